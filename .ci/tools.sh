# Installing and building, for ./dev. All of it reports on standard error.

tools=$root/build/tools
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
export CCACHE_BASEDIR=$root # so that builds share the objects of sources that CMake generates

say() { printf 'dev: %s\n' "$*" >&2; }
fail() {
  say "$*"
  exit 1
}
have() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local log status=0
  log=$(mktemp)
  "$@" >"$log" 2>&1 </dev/null || status=$?
  [ "$status" = 0 ] || cat "$log" >&2
  rm -f "$log"
  return "$status"
}

# Installs those of the given Debian packages that are missing. One that this release lacks is left
# out: CMake fetches a library, and a check that needs a program says so.
apt_install() {
  have apt-get || return 0
  local package missing=() available=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) = installed ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    have sudo || { say "that needs root; trying without them" && return 0; }
    as_root=(sudo)
  fi
  quietly "${as_root[@]}" apt-get update || say "apt-get update failed; using the lists at hand"
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
      available+=("$package")
    else
      say "this system offers no $package"
    fi
  done
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${available[@]}"
}

# Creates $tools/NAME from conda-forge packages, once. Fails if no conda client is installed.
conda_install() {
  local prefix=$tools/$1 client
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ] || return 0
  for client in micromamba mamba conda; do
    have $client || continue
    say "installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    quietly $client create -y -p "$prefix" --override-channels -c conda-forge "$@" || return 1
    echo "$*" >"$prefix/.packages"
    return 0
  done
  return 1
}

install_build_tools() {
  local packages=(libhwy-dev libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev)
  have c++ || packages+=(g++)
  have cmake || packages+=(cmake)
  have ninja || packages+=(ninja-build)
  have make || packages+=(make)
  have git || packages+=(git ca-certificates)
  apt_install "${packages[@]}" "$@"
  have cmake && have c++ || fail "please install CMake 3.22 or later and a C++17 compiler"
}

# Sets $own_highway to the CMake settings that compile Highway in, from the system's source package.
# Debian's own build of it is only shared, so a library that used it would need it installed.
unpack_highway() {
  local state=$tools/highway version
  own_highway=(CMAKE_DISABLE_FIND_PACKAGE_hwy=ON FETCHCONTENT_SOURCE_DIR_HWY="$state/source")
  [ ! -e "$state/source/CMakeLists.txt" ] || return 0
  mkdir -p "$state"/{lists/partial,source}
  local apt=(apt-get -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Cache="$state"
    -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Lists="$state/lists")
  have apt-get && version=$(dpkg-query -Wf '${source:Version}' libhwy-dev) &&
    dpkg --compare-versions "$version" ge 1.0.3 &&
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    sort -u >"$state/sources.list" &&
    quietly "${apt[@]}" update &&
    (cd "$state" && quietly "${apt[@]}" source --download-only highway) &&
    tar -xf "$state"/highway_*.orig.tar.* -C "$state/source" --strip-components=1 && return 0
  say "this system offers no source of Highway; using the one that CMake finds or fetches"
  own_highway=(CMAKE_DISABLE_FIND_PACKAGE_hwy=OFF)
}

# configure PRESET [CMAKE ARGUMENTS]
configure() {
  local preset=$1
  shift
  (
    cd "$root"
    if have ninja; then export CMAKE_GENERATOR=Ninja; fi
    if have ccache; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
    quietly cmake --preset "$preset" "$@"
  )
}

# configure_in NAME [CMAKE ARGUMENTS]: the release preset, in build/NAME.
configure_in() {
  local name=$1
  shift
  configure release -B "$root/build/$name" "$@"
}

# build PRESET [TARGETS]
build() {
  local preset=$1
  shift
  cmake --build "$root/build/$preset" --parallel "$jobs" ${1:+--target} "$@" >&2
}

# run_tests PRESET [CTEST ARGUMENTS]
run_tests() {
  local preset=$1
  shift
  ctest --test-dir "$root/build/$preset" --parallel "$jobs" --output-on-failure \
    --no-tests=error "$@"
}
