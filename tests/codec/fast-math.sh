#!/bin/sh
# A program's floating-point flags change neither the codes nor the decoded values.
. "${abs_top_srcdir:?}/tests/codec/common.sh"

# writes FILE COMPILER FLAGS...
writes() {
    file=$1
    shift
    "$@" -I"$abs_top_builddir" -I"$abs_top_srcdir" -I"$abs_top_srcdir/include" -o program \
        "$abs_top_srcdir/tests/codec/fast_math.c"
    ./program >"$file"
}

# shellcheck disable=SC2086 # a compiler may come with flags
writes plain $CC -std=c11 -O0
[ -s plain ] || fail "the program wrote nothing"
for compiler in "$CC" clang; do
    command -v "${compiler%% *}" >/dev/null || continue
    # shellcheck disable=SC2086
    writes fast $compiler -O2 -ffast-math -march=native
    cmp plain fast || fail "-ffast-math changes what $compiler gives"
done
