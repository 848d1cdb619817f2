# Formatting and clang-tidy. Python's linters are in python.sh.

cxx_sources() {
  find "$root"/{include,src,bench,tests} -type f -regextype egrep \
    -regex '.*\.(c|cpp|h|hpp|inl|cu|cuh|hip)' -print0
}

format() {
  apt_install clang-format
  cxx_sources | xargs -0 clang-format -i
  install_python
  "$python" -m ruff format "$root"
}

check_format() { cxx_sources | xargs -0 clang-format --dry-run --Werror; }

# Sets $clang_tidy. From release 22 it skips system headers, which makes it several times as fast.
install_tidy() {
  clang_tidy=$tools/clang-tidy/bin/clang-tidy
  conda_install clang-tidy clang-tools=22 clang-22 && return 0
  apt_install clang-tidy
  clang_tidy=clang-tidy
}

# tidy BUILD PATTERN: clang-tidy over that build's C and C++ files under the matching folders, and the
# headers that they include.
tidy() {
  local database=$root/build/$1
  grep -Eo "\"file\": \"$root/($2)/.*\.c(pp)?\"" "$database/compile_commands.json" |
    cut -d'"' -f4 | sort -u | tr '\n' '\0' |
    xargs -0 -n1 -P"$jobs" nice "$clang_tidy" -p "$database" --quiet --extra-arg=-w 2>&1 |
    sed -E '/warnings? generated|Processing file/d'
}
