# ./dev run and ./dev install

# Most commands run from the quick preset, and the rest from the full one. There a GPU back end
# waits until a command may need it, because it takes the longest to compile.
run_command() {
  local preset=quick backend options=()
  install_build_tools
  [[ ${1:-} != bench ]] || preset=command
  for backend in cuda hip; do
    [[ ${1:-} = verify || " ${*,,} " =~ --backend[=\ ]$backend ]] || continue
    preset=command
    grep -qs "^SHARDRAND_${backend^^}:STRING=AUTO" "$root/build/command/CMakeCache.txt" ||
      options+=("-DSHARDRAND_${backend^^}=AUTO")
  done
  local command=$root/build/$preset/shardrand
  [ -x "$command" ] || options=(-DSHARDRAND_{CUDA,HIP}=OFF "${options[@]}")
  if [ ${#options[@]} -gt 0 ]; then
    say "building; this takes a minute or more, once"
    configure $preset "${options[@]}"
  fi
  quietly build $preset shardrand_command
  exec "$command" "$@"
}

# install_to PREFIX [CMAKE ARGUMENTS]
install_to() {
  install_build_tools
  unpack_highway
  configure_in install -DSHARDRAND_{TESTS,BENCH}=OFF "${own_highway[@]/#/-D}" "${@:2}"
  build install
  cmake --install "$root/build/install" --prefix "$1" >&2
}
