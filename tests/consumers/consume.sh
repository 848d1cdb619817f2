#!/usr/bin/env bash
# consume.sh WAY BUILD_DIR: builds and runs small programs that get shardrand in one way.
set -euxo pipefail
way=$1 build=${2:-}
here=$(cd "$(dirname "$0")" && pwd)
source=$here/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# These are tests of linking, for which one instruction set will do.
one_target=-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_SCALAR

consume() {
  rm -rf out
  "$CMAKE" -S "$here/project" -B out -DWAY="$way" "$@"
  "$CMAKE" --build out
  [ "$(out/uses_core)" = -2.6438 ]
}

# shardrand::core must not need, or try to download, anything.
consume_core_alone() {
  consume -DCMAKE_DISABLE_FIND_PACKAGE_{hwy,fmt,CLI11,nlohmann_json,CUDAToolkit}=ON \
    -DCMAKE_DISABLE_FIND_PACKAGE_{GTest,OpenSSL,benchmark}=ON "$@"
  [ -z "$(find out -name '*.a' -o -name '*-subbuild' | grep -vE '/(shardrand|fmt|gtest|nlohmann_json)-')" ]
}

consume_cpu() {
  consume -DCOMPONENTS=cpu "$@"
  [[ $(out/uses_cpu) = "0.1940 2.1614"* ]]
}

install_from() {
  "$CMAKE" --install "$1" --prefix "$work/first"
  mv first prefix # the package must not depend on where it was installed
}

consume_with_pkg_config() {
  local folder major minor patch
  folder=$(dirname "$(find "$work/prefix" -name shardrand.pc)")
  export PKG_CONFIG_PATH=$folder${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  IFS=. read -r major minor patch < <(pkg-config --modversion shardrand)
  grep -x "#define SHARDRAND_VERSION $((10000 * major + 100 * minor + patch))" \
    "$(pkg-config --variable=includedir shardrand)/shardrand/version.hpp"
  "$CXX" -std=c++17 "$source/tests/docs/readme_example.cpp" -o uses_cpu \
    $(pkg-config --cflags --libs shardrand) -Wl,-rpath,"$(pkg-config --variable=libdir shardrand)"
  [[ $(./uses_cpu) = "0.1940 2.1614"* ]]
}

install_shared() {
  "$CMAKE" -S "$source" -B shared -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=None \
    "$one_target" -DSHARDRAND_{CUDA,HIP,TESTS}=OFF "$@"
  "$CMAKE" --build shared
  install_from shared
  rm -r shared
}

check_command() {
  [ "$(prefix/bin/shardrand rand --seed 0 --shape 1)" = "tensor([0.3990])" ]
  prefix/bin/shardrand verify --backend cpu --only hashes
  prefix/bin/shardrand bench --sampler rand --shape 64
}

# The latents are PyTorch's on a CPU and on an RTX 4090. The token is the largest ratio of weight to
# noise, by tests/python/oracle.py.
check_latent() {
  [ "$("$@")" = $'cpu 1.9269 1.4873\ngpu 0.1940 2.1614\ntoken 3' ]
}

# Installs, and sets $libdir.
install_c_library() {
  install_from "$build"
  libdir=$(dirname "$(find "$work/prefix" -name libshardrand.so)")
}

case $way in
  include_path)
    "$CXX" -std=c++17 -I"$source/include" "$here/project/uses_core.cpp" -o uses_core
    [ "$(./uses_core)" = -2.6438 ]
    for header in "$source"/include/shardrand/*.hpp; do
      printf '#include "%s"\nstatic_assert(SHARDRAND_VERSION >= 10100);\n' "$header" |
        "$CXX" -std=c++17 -I"$source/include" -fsyntax-only -x c++ -
    done
    echo '#include <shardrand/engine.hpp>
      int main() { return shardrand::Engine(0)() != 0x6627e8d5; }' |
      "$CXX" -std=c++17 -fno-exceptions -I"$source/include" -x c++ - -o engine
    ./engine
    ;;
  no_exceptions)
    "$CXX" -std=c++17 -fno-exceptions -I"$source/include" "$here/project/uses_headers.cpp" \
      -o program
    ./program
    ulimit -c 0
    ./program refuse 2>message || status=$?
    [ "$(kill -l "${status:-0}")" = ABRT ]
    grep -x 'shardrand: offset: expected a multiple of 4, got 3' message
    ;;
  standard_only)
    # What is left of the headers for a compiler that is neither g++, clang nor a GPU's.
    cd "$source/include/shardrand"
    cat detail/base/config.hpp $(find . -type f ! -name hardware.inl) |
      grep -vE '^#(include|pragma once)' |
      "$CXX" -E -P -undef -D_MSC_VER=1930 -x c++ - >"$work/left"
    grep -q 'class Engine' "$work/left"
    extensions='__builtin|__attribute|__int128|__PRETTY|gnu::|clang::|#pragma|\basm\b'
    if grep -E "$extensions" "$work/left"; then exit 1; fi
    ;;
  add_subdirectory)
    consume_core_alone -DSOURCE="$source"
    consume_cpu -DSOURCE="$source" -DSHARDRAND_CPU=ON "$one_target"
    ;;
  fetch_content)
    command -v git || exit 77
    mkdir repository
    cp -r "$source"/{CMakeLists.txt,include,src} repository
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@example.invalid \
      -c commit.gpgsign=false commit -qm Copy
    consume_core_alone -DSOURCE="file://$work/repository"
    ;;
  find_package)
    install_from "$build"
    consume_core_alone -DCMAKE_PREFIX_PATH="$work/prefix"
    consume_cpu -DCMAKE_PREFIX_PATH="$work/prefix"
    check_command
    ;;
  pkg_config)
    command -v pkg-config || exit 77
    install_from "$build"
    consume_with_pkg_config
    ;;
  c_symbols)
    install_c_library
    diff <(nm -D --defined-only -j "$libdir/libshardrand.so" | sort) \
      <(grep -v '^ *//' "$source/include/shardrand/shardrand.h" | grep -oP 'shardrand_\w+(?=\()' | sort)
    allowed='ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi)\.so\..*'
    allowed+=${USES_INSTALLED_HIGHWAY:+|libhwy.*}
    objdump -p "$libdir/libshardrand.so" | awk '$1 == "NEEDED" { print $2 }' >needed
    grep -q '^libc\.' needed
    if grep -vxE "$allowed" needed; then exit 1; fi
    ;;
  c_find_package)
    install_c_library
    "$CMAKE" -S "$here/c" -B out -DCMAKE_PREFIX_PATH="$work/prefix"
    "$CMAKE" --build out
    check_latent out/with_c
    rm -r prefix
    check_latent out/with_c_static
    ;;
  c_pkg_config)
    command -v pkg-config || exit 77
    install_c_library
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    compile=(cc -std=c99 -Wall -Wextra -Wpedantic -Wstrict-prototypes -Werror)
    "${compile[@]}" "$here/c/readme.c" $(pkg-config --cflags --libs shardrand-c)
    [ "$(LD_LIBRARY_PATH=$libdir ./a.out)" = "0.1940 2.1614 -0.1721" ]
    compile+=("$here/c/latent.c")
    "${compile[@]}" $(pkg-config --cflags --libs shardrand-c)
    LD_LIBRARY_PATH=$libdir check_latent ./a.out
    rm "$libdir"/libshardrand.so*
    "${compile[@]}" $(pkg-config --cflags --libs --static shardrand-c)
    check_latent ./a.out
    ;;
  c_from_rust)
    PATH=/usr/bin:$PATH # the system's own compiler comes first
    command -v rustc || exit 77
    install_c_library
    rustc --edition 2021 -D warnings -L "$libdir" "$here/c/latent.rs"
    LD_LIBRARY_PATH=$libdir check_latent ./latent
    ;;
  shared_libs)
    install_shared -DSHARDRAND_{C,CLI}=OFF
    way=find_package
    consume_cpu -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON
    ldd out/uses_cpu | grep "$work/prefix/.*/libshardrand_cpu.so"
    if command -v pkg-config; then consume_with_pkg_config; fi
    ;;
  default_architectures)
    env -u CUDAARCHS CUDA_VISIBLE_DEVICES=-1 "$CMAKE" -S "$source" -B out \
      -DSHARDRAND_{CPU,HIP,CLI,TESTS}=OFF >log
    grep -q 'CUDA .* back end for' log || exit 77
    for architecture in 75 80 90; do grep -rq "code=sm_$architecture" out; done
    ;;
  shared_command) # slow, so ./dev test --all runs it
    install_shared
    ldd prefix/bin/shardrand | grep "$work/prefix/.*/libshardrand_cpu.so"
    check_command
    ;;
esac
