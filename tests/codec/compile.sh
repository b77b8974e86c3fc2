#!/bin/sh
# What a generated header lets a program say, and what it does not.
. "${abs_top_srcdir:?}/tests/codec/common.sh"

cat >cell.h <<'END'
#pragma once
typedef struct { unsigned low : 3, high : 5, alone : 8; float spare, ρ; } cell;
typedef struct { long double sum; } total;
extern int x, value, view;
END
"$tool" gen cell.h cell --omit spare --name r -o r.h
"$tool" gen cell.h cell --omit spare --name r -o again.h
cmp r.h again.h
"$tool" gen cell.h total --name t -o t.h
for name in 2d 'a b' 'a*/' ''; do
    ! "$tool" gen cell.h cell --name "$name" -o bad.h 2>log || fail "the name '$name' was accepted"
    [ ! -e bad.h ] || fail "a refused name left a file"
done

# compiles STATEMENT, with $compiler and in a function that begins with $prefix
compiles() {
    printf '#include "r.h"\n#include "t.h"\n%s void f(r_list w, r_const_list c, t_list t) {
        (void)w, (void)c, (void)t; %s; }\n' "$prefix" "$1" >use.c
    $compiler -I"$abs_top_srcdir/include" -c use.c >log 2>&1
}
accepts() { compiles "$1" || fail "$compiler refused $1: $(cat log)"; }
refuses() { ! compiles "$1" || fail "$compiler accepted $1"; }

warnings='-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror'
prefix=
for compiler in "$CC -std=c11" "$CXX -x c++ -std=c++11" "clang -std=c11" "clang++ -x c++ -std=c++11"; do
    command -v "${compiler%% *}" >/dev/null || continue
    compiler="$compiler $warnings"
    accepts 'r_store(w, 0, r_load(c, 0)); r_store_alone(w, 0, r_load_low(c, 0));
        r_store_xcfx81(w, 0, 1); t_store_sum(t, 0, t_load(t, 1).sum)'
    refuses 'r_store(c, 0, r_load(c, 0))'
    refuses 'r_store_alone(r_const(w), 0, 1)'
    refuses 'r_store_low(w, 0, 1)'
    refuses '(void)r_load_spare(c, 0)'
    refuses '(void)r_load(c, 0, 0)'
    refuses '(void)r_load(t, 0)'
    accepts 'cell tile[4]; r_stage(r_field(c, TXS_ZERO), tile, -1);
        r_store(w, 0, r_mix(tile[0], r_sample(r_layer(r_field(w, TXS_CLAMP), 1), 0.5F), 0.5))'
    refuses 'r_store_alone(r_field(w, TXS_ZERO), 0, 1)'
    refuses '(void)r_field(w, TXS_ZERO, TXS_ZERO)'
    refuses '(void)r_sample(c, 0.5)'
    refuses '(void)r_sample_alone(r_field(c, TXS_ZERO), 0.5)'
    refuses '(void)r_filter(r_field(c, TXS_ZERO), 0.5)'
    for tile in 'cell tile[4][4]' 'cell *tile = 0' 'float tile[4]'; do
        refuses "$tile; r_stage(r_field(c, TXS_ZERO), tile, -1)"
    done
done

if [ -n "$NVCC" ]; then
    compiler="$NVCC -x cu $CODEC_ARCH -Werror all-warnings"
    accepts 't_store_sum(t, 0, t_load(t, 1).sum)'
    compiler="$NVCC -x cu $CODEC_ARCH" prefix=__global__
    accepts 'r_store_xcfx81(w, 0, r_load_xcfx81(c, 0))'
    refuses 't_store(t, 0, t_load(t, 1))'
    grep -q t_load log || fail "the error does not name the accessor: $(cat log)"
fi

compiler=$CC prefix=
sed 's/TXS_CODEC_VERSION != .*/TXS_CODEC_VERSION != 0/' again.h >r.h
refuses ''
grep -q regenerate log || fail "the version guard does not say to regenerate: $(cat log)"
