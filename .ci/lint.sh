# Formatting and clang-tidy. Python's linters are in python.sh.

cxx_sources() {
  find "$root"/{include,src,bench,tests} -type f -regextype egrep \
    -regex '.*\.(cpp|hpp|inl|cu|cuh|hip)' -print0
}

format() {
  apt_install clang-format
  cxx_sources | xargs -0 clang-format -i
  install_python
  "$python" -m ruff format "$root"
}

check_format() { cxx_sources | xargs -0 clang-format --dry-run --Werror; }

# Over every C++ file of the release build, and the headers that it includes.
check_tidy() {
  local database=$root/build/release
  grep -o "\"file\": \"$root/\(src\|bench\|tests\)/.*\.cpp" "$database/compile_commands.json" |
    cut -d'"' -f4 | sort -u | tr '\n' '\0' |
    xargs -0 -n1 -P"$jobs" clang-tidy -p "$database" --quiet --extra-arg=-w \
      --extra-arg=-Wno-error=ignored-optimization-argument 2>&1 |
    { grep -v 'warnings\? generated' || true; }
}
