#!/usr/bin/env bash
# Packs programs, the libraries that they need and `run` into one archive: pack.sh ARCHIVE PROGRAM...
set -euo pipefail
archive=$1
limit_mebibytes=50
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
root=$folder/kiln-bundle
mkdir -p "$root/bin" "$root/lib"

cp "$(dirname "${BASH_SOURCE[0]}")/run" "$root"
cp "${@:2}" "$root/bin"
strip "$root"/bin/*
# The C and C++ libraries stay the machine's own, since its drivers may need newer ones.
ldd "${@:2}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|stdc\+\+|gcc_s)\.so/ { print $3 }' | sort -u | xargs cp -t "$root/lib"
/sbin/ldconfig -p | awk '$1 == "libvulkan.so.1" && /64/ { print $NF }' | xargs -r cp -t "$root/lib"
# LLVM links libxml2, which links ICU's 30 MB of tables. Nothing here reads them, so an empty one takes their place.
for tables in "$root"/lib/libicudata.so.*; do
  [[ ! -e $tables ]] || cc -shared -x c -o "$tables" - <<<"const char icudt${tables##*.}_dat[64] = {0};"
done
# Nor does anything call its solver, of 23 MB, which is for clang's static analyser.
for solver in "$root"/lib/libz3.so.*; do
  [[ ! -e $solver ]] || nm -D --undefined-only "$root"/lib/libLLVM* |
    awk '$2 ~ /^Z3_/ { print "void " $2 "(void) { __builtin_trap(); }" }' | cc -shared -x c -o "$solver" -
done

# The dictionary spans a whole program, so what the programs have in common is stored once.
tar -C "$folder" --sort=name -c kiln-bundle | xz --threads=0 --block-size=128MiB --x86 --lzma2=preset=3,dict=32MiB >"$archive"
mebibytes=$((($(stat -c %s "$archive") + 1048575) / 1048576))
echo "$archive has $mebibytes MiB. On a machine with a GPU: tar xf ${archive##*/} && kiln-bundle/run"
if ((mebibytes > limit_mebibytes)); then
  echo "That is over the limit of $limit_mebibytes MiB." >&2
  exit 1
fi
