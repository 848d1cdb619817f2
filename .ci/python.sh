# The Python package: its tools, wheel, tests and linters, for ./dev.

torch_version=2.14.1
oldest_torch=2.11.0
newest_torch=2.16.0
torch_libraries=('transformers==5.27.*' 'diffusers==0.43.*' 'accelerate==1.16.*'
  'lightning==2.6.*')
python_tools=('scikit-build-core>=1.1' 'nanobind>=3.1,<4' auditwheel patchelf build pytest
  'ruff==0.17.*' 'mypy==2.5.*')

# pip_of PYTHON ARGUMENTS
pip_of() {
  (
    # Under the compiler's usual name, ccache finds the objects of other builds.
    export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CXX=${CXX:-c++}
    if have ccache; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
    quietly "$1" -m pip --disable-pip-version-check "${@:2}"
  )
}

# Sets $python to an interpreter that has PyTorch and the tools.
install_python() {
  local prefix=$tools/python wanted=("torch==$torch_version" numpy "${python_tools[@]}")
  python=$prefix/bin/python
  [ "$(cat "$prefix/.requirements" 2>/dev/null)" != "${wanted[*]}" ] || return 0
  # conda-forge has a PyTorch without gigabytes of GPU libraries.
  if ! conda_install python python=3.13 "pytorch-cpu=$torch_version" numpy pip; then
    apt_install python3-venv python3-dev
    python3 -m venv --clear "$prefix"
  fi
  say "installing ${wanted[*]}"
  pip_of "$python" install "${wanted[@]}"
  echo "${wanted[*]}" >"$prefix/.requirements"
}

# build_wheel [WERROR]: sets $wheel to the portable one, which has no GPU back end. build/python/
# keeps its objects and compile commands.
build_wheel() {
  local out=$root/build/wheel
  install_build_tools
  install_python
  unpack_highway
  local settings=(CMAKE_EXPORT_COMPILE_COMMANDS=ON SHARDRAND_{CUDA,HIP}=OFF
    SHARDRAND_WERROR="${1:-OFF}" "${own_highway[@]}")
  say "building the wheel"
  rm -rf "$out"
  pip_of "$python" wheel --no-build-isolation --no-deps --wheel-dir "$out/untagged" "$root" \
    -C build-dir="$root/build/python" "${settings[@]/#/-Ccmake.define.}"
  PATH=${python%/*}:$PATH quietly "$python" -m auditwheel repair -w "$out" "$out"/untagged/*.whl
  wheel=$(echo "$out"/*.whl)
}

# Sets $sdist.
build_sdist() {
  rm -rf "$root/build/sdist"
  quietly "$python" -m build --sdist --no-isolation --outdir "$root/build/sdist" "$root"
  sdist=$(echo "$root"/build/sdist/*.tar.gz)
}

dist() {
  build_wheel
  "$python" "$root/tests/python/check_wheel.py" "$wheel"
  build_sdist
  mkdir -p "$root/dist"
  cp -v "$wheel" "$sdist" "$root/dist" >&2
}

install_python_package() {
  build_wheel
  pip_of "$python" install --force-reinstall --no-deps "$wheel"
}

lint_python() {
  install_python
  (
    cd "$root" &&
      "$python" -m ruff check &&
      "$python" -m ruff format --check &&
      "$python" -m mypy src/python/shardrand bench/*.py bench/gpu/*.py \
        tests/gpu/{,hip/}*.py tests/cli/*_test.py
  )
}

# test_installed WHAT [PYTEST ARGUMENTS]: has pip install WHAT into a new environment outside the
# checkout, tries it with NumPy alone, then lends it PyTorch and pytest for the tests.
test_installed() (
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
  unset PYTHONPATH
  export TORCHINDUCTOR_CACHE_DIR=$scratch/inductor # An older build's graphs would hide this one's.
  clean=$scratch/env/bin/python
  packages='import sysconfig; print(sysconfig.get_path("purelib"))'
  "$python" -m venv env &&
    pip_of "$clean" install "$1" &&
    "$clean" "$root/tests/python/numpy_only.py" &&
    "$python" -c "$packages" >"$("$clean" -c "$packages")/tools.pth" &&
    "$clean" -m pytest -q -p no:cacheprovider "${@:2}" &&
    { [ ! -e "$reference/check_streams.py" ] || "$clean" -B "$reference/check_streams.py"; } &&
    { [ ! -e "$reference/check_host.py" ] || "$clean" -B "$reference/check_host.py"; } &&
    { [ ! -e "$reference/check_ops.py" ] || "$clean" -B "$reference/check_ops.py" "$reference/ops.jsonl"; }
)

test_python() {
  build_wheel ON
  "$python" "$root/tests/python/check_wheel.py" "$wheel"
  pip_of "$python" install --no-compile "${torch_libraries[@]}"
  test_installed "$wheel" "$root/tests/python"
}

# test_with_torch VERSION [PACKAGES]: sets $python to an environment that has them, and runs the
# tests there. These releases are not on conda-forge, so each brings gigabytes of GPU libraries.
test_with_torch() {
  local prefix=$tools/torch-$1
  say "testing with PyTorch $1 (${SECONDS}s in)"
  [ -x "$prefix/bin/python" ] || "$python" -m venv "$prefix" || return
  python=$prefix/bin/python
  pip_of "$python" install --no-compile "torch==$1" pytest "${torch_libraries[@]}" "${@:2}" &&
    test_installed "$wheel" "$root/tests/python"
}

test_torch_releases() {
  build_wheel ON
  (test_with_torch $oldest_torch) && (
    test_with_torch $newest_torch 'megatron-core==0.21.*' &&
      test_installed "$wheel" "$root/tests/python/slow_libraries.py"
  )
}

# test_with_python VERSION WHAT: has that Python's pip install WHAT, and tries it with NumPy alone.
test_with_python() {
  local prefix=$tools/python-$1
  if ! conda_install "python-$1" "python=$1" numpy pip; then
    say "skipping Python $1: it comes from conda-forge"
    return 0
  fi
  SKBUILD_CMAKE_DEFINE='SHARDRAND_CUDA=OFF;SHARDRAND_HIP=OFF' \
    pip_of "$prefix/bin/python" install --force-reinstall --no-deps "$2"
  "$prefix/bin/python" "$root/tests/python/numpy_only.py"
}

# As users install it: with build isolation, and every GPU back end whose toolkit is found.
# The git URL builds the last commit.
test_python_all() {
  build_wheel ON
  build_sdist
  test_with_python 3.12 "$wheel"
  test_with_python 3.10 "$sdist"
  local source
  for source in "$sdist" "git+file://$root"; do
    say "pip install $source"
    test_installed "$source" "$root"/tests/python/test_{command,generator,memory}.py || return
  done
  test_torch_releases
}
