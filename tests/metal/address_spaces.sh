#!/usr/bin/env bash
# Parses each .metal file of a folder as C++ for OpenCL, whose address spaces clang checks: address_spaces.sh CLANG FOLDER
set -euo pipefail
clang=$1
shim=$(dirname "$(readlink -f "$0")")/shim.hpp
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# `global` and `local` are names in Metal, and keywords only here.
parse() {
  "$clang" -x clcpp -cl-std=clc++2021 -cl-no-stdinc --target=spir64 -fforce-enable-int128 -fbracket-depth=1024 \
    -fsyntax-only -w -Dglobal=global_name -Dlocal=local_name -include "$shim" -
}

# One run for all, each in a namespace and with a kernel's name of its own.
count=0
for file in "$2"/*.metal; do
  count=$((count + 1))
  printf 'namespace file_%d {\n#line 1 "%s"\n' "$count" "$file"
  sed -e 's/^#include <metal_stdlib>$//' -e "s/^kernel void /&file_${count}_/" "$file"
  printf '}\n'
done >"$scratch/all"
parse <"$scratch/all"

# The check must be able to fail.
for mistake in 's/(device atomic_/(threadgroup atomic_/' 's/^  device /  threadgroup /'; do
  if sed "$mistake" "$scratch/all" | parse 2>/dev/null; then
    echo "clang did not notice $mistake" >&2
    exit 1
  fi
done
echo "$count kernels parsed"
