# The CUDA and HIP steps of ./dev.

gpu_ci_options=(-DCMAKE_CUDA_ARCHITECTURES=90 -DCMAKE_HIP_ARCHITECTURES=gfx90a)

install_cuda() {
  have nvcc || [ -x /usr/local/cuda/bin/nvcc ] && return 0
  if conda_install cuda cuda-version=13.0 cuda-nvcc-impl cuda-cudart-static libcurand-dev \
    cuda-nvrtc-dev; then
    export CUDAToolkit_ROOT=$tools/cuda
  else
    say "skipping CUDA: there is no nvcc, and conda-forge's could not be installed"
    return 1
  fi
}

install_gpu_tools() {
  if ! have hipcc && [ ! -x /opt/rocm/bin/hipcc ]; then
    apt_install hipcc libamdhip64-dev rocm-device-libs librocrand-dev || true
    have hipcc || say "skipping HIP: hipcc could not be installed"
  fi
  install_cuda || return 0
  have cuobjdump || conda_install cuobjdump cuda-cuobjdump cuda-nvdisasm ||
    say "skipping the checks of nvcc's output: cuobjdump could not be installed"
}

hipcc_knows() {
  hipcc --offload-arch="$1" -x hip -c /dev/null -o /dev/null >/dev/null 2>&1
}

# Sets $hipcc to conda-forge's clang, dressed as hipcc, over the installed HIP's headers. This is
# also a release whose logf depends on -ffp-contract.
install_recent_hipcc() {
  local prefix=$tools/hip-clang
  conda_install hip-clang clang-21 clang-tools=21 lld=21 rocm-device-libs=6.4.3 || return 1
  hipcc=$prefix/bin/hipcc
  # The -mllvm options are hipcc's own. The warning comes from inside GCC 12's std::stable_sort.
  cat >"$hipcc" <<END
#!/bin/sh
exec "$prefix/bin/clang++-21" --rocm-path="$(hipconfig --path)" \\
  --hip-version="$(hipconfig --version)" --rocm-device-lib-path="$prefix/lib/amdgcn/bitcode" \\
  -mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false \\
  -Wno-deprecated-declarations "\$@"
END
  chmod +x "$hipcc"
}

# Compiles the HIP back end for an MI300, which Debian's hipcc is too old to know.
test_gfx942() {
  local hipcc=hipcc
  if ! have hipcc || ! { hipcc_knows gfx942 || install_recent_hipcc; }; then
    say "skipping gfx942: it needs a hipcc that knows it, or an older one and conda-forge"
    return 0
  fi
  configure_in gfx942 -DSHARDRAND_WERROR=ON -DSHARDRAND_BENCH=OFF -DSHARDRAND_CUDA=OFF \
    -DSHARDRAND_HIP=ON -DSHARDRAND_HIPCC="$(command -v "$hipcc")" -DCMAKE_HIP_ARCHITECTURES=gfx942
  build gfx942 shardrand_hip
  run_tests gfx942 --tests-regex '^hip\.(no_spills|arithmetic)$'
}

# Compiles and links for the architectures that CI leaves out, and looks for spills.
test_gpu_all() {
  install_gpu_tools
  local backend
  configure_in gpu-all -DSHARDRAND_WERROR=ON -DSHARDRAND_BENCH=OFF \
    -DCMAKE_CUDA_ARCHITECTURES="75-real;80-real;100-real" -DCMAKE_HIP_ARCHITECTURES=gfx1030
  for backend in cuda hip; do
    if grep -q "/${backend}_test.dir/" "$root/build/gpu-all/compile_commands.json"; then
      build gpu-all "${backend}_test"
      run_tests gpu-all --tests-regex "^$backend\.(no_spills|arithmetic)$"
      run_tests gpu-all --label-regex "^$backend$"
    else
      say "skipping $backend: its compiler is missing, or lacks one of the architectures"
    fi
  done
  test_gfx942
}

# bench_gpu OUTPUT_DIR, once build/release is built.
bench_gpu() {
  local shardrand=$root/build/release/shardrand backend torch=${PYTHON:-python3}
  for backend in cuda hip; do
    if ! "$shardrand" bench --backend $backend --sampler rand --shape 1 >/dev/null; then
      say "skipping the $backend benchmarks"
      continue
    fi
    "$shardrand" bench --backend $backend --plot "$1/$backend.svg" | tee "$1/$backend.txt"
    "$torch" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null || continue
    "$shardrand" bench --backend $backend --json | tee "$1/$backend.json" |
      "$torch" "$root/bench/gpu/time_torch.py" | tee "$1/$backend-torch.md"
  done
}

# Packs build/gpu-bundle. Its machine supplies the driver, cuRAND, the C and C++ libraries, and
# perhaps PyTorch under Python 3.12 or later.
gpu_bundle() {
  local built=$root/build/gpu-bundle-build bundle=$root/build/gpu-bundle
  local options=(SHARDRAND_CUDA=ON SHARDRAND_HIP=OFF CMAKE_SKIP_RPATH=ON
    CMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-75-real;80-real;90}")
  install_build_tools "${test_packages[@]}"
  install_cuda || fail "the bundle needs nvcc"
  install_python
  configure_in gpu-bundle-build "${options[@]/#/-D}"
  build gpu-bundle-build shardrand_command cuda_test

  rm -rf "$bundle"
  mkdir -p "$bundle/lib"
  cp "$built"/{shardrand,cuda_test} "$root/tests/gpu/bundle/run" "$bundle"
  say "building the Python package"
  pip_of "$python" install --no-build-isolation --no-deps --no-compile --target "$bundle/python" \
    "$root" -C build-dir="$built-python" "${options[@]/#/-Ccmake.define.}"
  ldd "$bundle"/{shardrand,cuda_test} | awk '$1 ~ /^lib(crypto|gtest|hwy)/ { print $3 }' | sort -u |
    xargs -r cp -L -t "$bundle/lib"
  local size
  size=$(du -sm "$bundle" | cut -f1)
  [ "$size" -lt 50 ] || fail "the bundle has grown to $size MiB; its limit is 50"
  say "copy $bundle ($size MiB) to the machine with the GPU, and start its ./run"
}
