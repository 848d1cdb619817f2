#!/usr/bin/env bash
# consume.sh BACKEND BUILD_DIR: uses the back end from an installed package.
set -euxo pipefail
backend=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$CMAKE" --install "$build" --prefix "$work/first"
mv "$work/first" "$work/prefix"
"$CMAKE" -S "$(dirname "$0")" -B "$work/out" -DBACKEND="$backend" -DCMAKE_PREFIX_PATH="$work/prefix"
"$CMAKE" --build "$work/out"

# Both programs reach the vendor's runtime: they print the value, or its word that there is no GPU.
output=$("$work/out/consumer")
[[ $output = 0.3990 || $output = "$backend: cannot find a GPU: "* ]]
if [ -x "$work/prefix/bin/shardrand" ]; then
  PATH=$work/prefix/bin:$PATH
  output=$(shardrand rand --seed 0 --shape 1 --backend "$backend" 2>&1) ||
    [[ $output = *"cannot find a GPU: "* ]]
fi
