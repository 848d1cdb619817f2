# The three depths of ./dev test.

test_packages=(libssl-dev libgtest-dev libbenchmark-dev librandom123-dev pkgconf)

# Published GPU outputs and PyTorch's own answers, for those who keep them beside the checkout.
reference=$root/../shared/reference

check_reference() {
  [ -x "$reference/check" ] || return 0
  "$python" "$root/tests/cli/check_published.py" "$root/build/release/shardrand" "$reference"
  "$python" "$root/tests/cli/check_keys.py" "$root/build/release/shardrand" \
    "$reference/stateless_keys.jsonl"
  "$python" "$root/tests/cli/check_starting_points.py" "$root/build/release/shardrand" "$reference"
  build release shardrand_fit_sine
  diff <("$root/build/release/shardrand_fit_sine" "$reference/cuda_randn_seed200.npy" \
    --gpu nvidia:170:1536 --seed 200 | tr -d ' \n') \
    <(grep -E '^ +\{[0-9]' "$root/include/shardrand/detail/values/sine_table.hpp" | tr -d ' \n')
}

# test_preset PRESET [CMAKE ARGUMENTS]
test_preset() {
  say "building and testing the $1 preset (${SECONDS}s in)"
  configure "$@"
  build "$1"
  run_tests "$1"
}

test_default() {
  install_build_tools "${test_packages[@]}"
  # Without a GPU, one architecture shows as much as all of them.
  local architectures=()
  have nvidia-smi || architectures=(-DCMAKE_CUDA_ARCHITECTURES=90)
  unpack_highway
  test_preset release "${architectures[@]}" "${own_highway[@]/#/-D}"
}

test_quick_start() {
  configure quick -DSHARDRAND_WERROR=ON # With the same flags, ccache has most of its objects.
  [ "$("$root/dev" run randn --seed 42 --shape 3)" = "tensor([ 0.1940,  2.1614, -0.1721])" ]
}

test_ci() {
  install_build_tools "${test_packages[@]}" ccache clang clang-format librocrand-dev python3 \
    rustc
  install_gpu_tools
  install_python
  check_format
  lint_python
  unpack_highway
  test_preset release -DSHARDRAND_WERROR=ON "${gpu_ci_options[@]}" "${own_highway[@]/#/-D}"
  check_reference
  test_quick_start
  say "testing the Python package, and running clang-tidy (${SECONDS}s in)"
  install_tidy
  configure_in lint -DCMAKE_UNITY_BUILD=OFF "${gpu_ci_options[@]}" # a command for each source
  build lint shardrand_module_stamp
  tidy lint 'src|bench|tests' & # It takes the core that pytest leaves idle.
  local tidying=$!
  test_python
  wait "$tidying"
  tidy python src/python
  say "all passed (${SECONDS}s)"
}

test_threads() {
  configure tsan
  build tsan cpu_test
  "$root/build/tsan/cpu_test" --gtest_filter='Threads.*'
}

fuzz() {
  local corpus=$root/build/asan/corpus line count=0
  mkdir -p "$corpus"
  while IFS= read -r line; do
    line=${line#*| }
    printf %s "${line% |}" >"$corpus/seed-$((++count))"
  done < <(grep -v '^#' "$root/tests/cli/fuzz_seeds.txt")
  printf 's\x93NUMPY\1\0\x2f\0%s%016d' "{'descr': '|u1', 'fortran_order': False, 'shape': (16,)}" 0 \
    >"$corpus/seed-npy"
  printf 'f\x93NUMPY\1\0\x38\0%s%016d' "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)}" 0 \
    >"$corpus/seed-fortran"
  build asan cli_fuzzer
  "$root/build/asan/cli_fuzzer" "$corpus" -max_total_time=120 -timeout=5 -max_len=300 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$root/build/asan/"
}

# Unpacks arm64 libraries into build/, without making arm64 an architecture of this system. Fails
# where the mirror has none.
unpack_arm_libraries() {
  local state=$tools/arm64/apt package
  [ ! -d "$tools/arm64/usr/include/openssl" ] || return 0
  mkdir -p "$state/lists/partial"
  local apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state")
  quietly "${apt[@]}" update || return 1
  (cd "$state" && quietly "${apt[@]}" download 'libhwy?*' libfmt-dev 'libfmt[0-9]+$' libgtest-dev \
    libxxhash-dev libssl-dev 'libssl[0-9]+(t64)?$') || return 1
  for package in "$state"/*.deb; do dpkg -x "$package" "$tools/arm64"; done
}

test_arm() {
  apt_install g++-aarch64-linux-gnu qemu-user
  if ! unpack_arm_libraries; then
    say "skipping aarch64: the tests need its OpenSSL, which the mirror does not offer"
    return 0
  fi
  test_preset aarch64 -DCMAKE_PREFIX_PATH="$tools/arm64/usr" \
    -DCMAKE_CXX_FLAGS="-isystem $tools/arm64/usr/include/aarch64-linux-gnu"
}

test_windows() {
  apt_install g++-mingw-w64-x86-64-posix
  have wine || say "building for Windows without running: there is no Wine"
  quietly "$root/tests/consumers/windows.sh"
}

test_slow() {
  apt_install "libclang-rt-$(clang++ -dumpversion | cut -d. -f1)-dev"
  test_preset asan -DSHARDRAND_WERROR=ON
  test_preset clang -DSHARDRAND_WERROR=ON
  test_threads
  fuzz
  [ "$(uname -m)" = aarch64 ] || test_arm
  test_windows
  quietly env CMAKE=cmake CXX=c++ bash "$root/tests/consumers/consume.sh" shared_command
  test_gpu_all
  test_python_all
  say "all slow checks passed (${SECONDS}s)"
}
