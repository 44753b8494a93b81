#!/usr/bin/env bash
# Packs the runner, programs and the libraries that they need into one archive: pack.sh ARCHIVE FILE...
# Each FILE is a program, or a `.so` that a program opens while it runs.
set -euo pipefail
archive=$1
limit_mebibytes=50
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
root=$folder/kiln-bundle
here=$(dirname "${BASH_SOURCE[0]}")
mkdir -p "$root"/{bin,lib,loaders,runner}

# Copies the libraries that some files need into the folder $1. The C and C++ libraries stay the machine's own, since
# its drivers may need newer ones.
copy_needed() {
  ldd "${@:2}" | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so/ { print $3 }' | sort -u |
    xargs -r cp -t "$1"
}

cp "$here"/*.py "$root/runner"
ln -s runner/run.py "$root/run"
git -C "$here" describe --always --dirty >"$root/COMMIT" 2>/dev/null || echo unknown >"$root/COMMIT"
for file in "${@:2}"; do
  place=bin
  [[ $file != *.so ]] || place=lib
  strip -o "$root/$place/${file##*/}" "$file"
done
copy_needed "$root/lib" "${@:2}"

# The runner falls back on these where a machine has a driver but not its loader. NVIDIA's Vulkan driver needs the
# last two.
for name in libvulkan.so.1 libOpenCL.so.1 libEGL.so.1 libXext.so.6; do
  loader=$(cc -print-file-name="$name")
  if [[ -e $loader ]]; then
    cp "$loader" "$root/loaders"
    copy_needed "$root/loaders" "$loader"
  else
    echo "This machine has no $name, so the bundle will depend on the other machine's." >&2
  fi
done

# The dictionary spans a whole program, so what the programs have in common is stored once. A shallow search for
# matches saves time, and machine code packs better if no alignment is assumed.
tar -C "$folder" --sort=name -c kiln-bundle |
  xz --threads=0 --block-size=128MiB --x86 --lzma2=preset=1,dict=32MiB,pb=0 >"$archive"
mebibytes=$((($(stat -c %s "$archive") + 1048575) / 1048576))
echo "$archive has $mebibytes MiB. On a machine with a GPU: tar xf ${archive##*/} && kiln-bundle/run"
if ((mebibytes > limit_mebibytes)); then
  echo "That is over the limit of $limit_mebibytes MiB." >&2
  exit 1
fi
