# ./dev bench

install_mkl() {
  [ "$(uname -m)" = x86_64 ] && [ ! -e "$tools/mkl/include/mkl.h" ] || return 0
  # The last release that lets the benchmark choose its fast path on any vendor's CPU.
  conda_install mkl mkl-devel=2023.2 ||
    quietly "$python" -m pip install --ignore-installed --prefix "$tools/mkl" mkl-devel==2023.2.0 ||
    say "oneMKL could not be installed; its rows will be missing"
}

# measure NAME FILTER: many short runs in random order, so that a busy moment hits every case alike.
measure() {
  local seconds=0.01
  "$root/build/release/shardrand_bench" --help | grep -q 'min_time=.*<float>s' && seconds+=s
  quietly "$root/build/release/shardrand_bench" --benchmark_filter="$2" \
    --benchmark_min_time=$seconds --benchmark_repetitions=100 \
    --benchmark_enable_random_interleaving=true --benchmark_out="$root/build/bench/$1.json"
}

bench() {
  local out=$root/build/bench
  install_build_tools "${test_packages[@]}"
  install_python
  install_mkl
  install_python_package
  configure release
  build release
  rm -rf "$out"
  mkdir -p "$out"

  say "measuring; keep the machine quiet for a few minutes"
  measure cpu '^(cpu|host|mkl|random123|memset|serial|at|identify)/'
  "$python" "$root/bench/python_bench.py" --json "$out/python.json" >/dev/null
  "$python" "$root/bench/mode_bench.py" >"$out/mode.json"
  "$python" "$root/bench/ops_bench.py" >"$out/ops.json"
  if grep -q '"shardrand_target": "AVX3"' "$out/cpu.json"; then
    MKL_ENABLE_INSTRUCTIONS=AVX2 measure avx2 '^(cpu|host|mkl|identify)-avx2/'
  fi
  "$python" "$root/bench/report.py" "$out" "$root/docs"
  cat "$root/docs/results.md"
  bench_gpu "$out"
}
