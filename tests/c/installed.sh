#!/usr/bin/env bash
# The C and NumPy examples run against an installed library that has since been moved: installed.sh BUILD PYTHON
set -euo pipefail
examples=$(dirname "${BASH_SOURCE[0]}")/../../examples/c
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved"
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name kiln.pc)")
export PKG_CONFIG_PATH KILN_DEVICE=cpu
libraries=$(pkg-config --variable=libdir kiln)

exported=$(nm --dynamic --defined-only --format=just-symbols "$libraries/libkiln.so" | sort)
declared=$(grep -oE 'kiln_[a-z_]+\(' "$work/moved/include/kiln.h" | tr -d '(' | sort)
diff <(echo "$exported") <(echo "$declared")

read -ra flags < <(pkg-config --cflags --libs kiln)
cc -std=c99 -Wall -Wextra -pedantic -Werror "$examples/saxpy.c" -o "$work/saxpy" "${flags[@]}"
export LD_LIBRARY_PATH=$libraries
[[ $("$work/saxpy" "$examples/saxpy.kir") == "12 24 36" ]]
[[ $("$2" "$examples/row_sums.py") == "[12.0, 15.0, 18.0, 21.0]"$'\n'"[9.0, 1.0]" ]]
