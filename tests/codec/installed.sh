#!/bin/sh
# The examples build against an installed copy through pkg-config, and run.
# shellcheck disable=SC2086 # flags are lists of words
. "${abs_top_srcdir:?}/tests/codec/common.sh"
install_copy
cd examples

PKG_CONFIG_PATH=$(dirname "$(find "$scratch/root" -name texelstore.pc)")
LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PKG_CONFIG_PATH LD_LIBRARY_PATH
static=
[ -e "$libdir/libtexelstore.so" ] || static=--static
flags=$(pkg-config $static --define-variable=libdir="$libdir" \
    --define-variable=includedir="$(dirname "$(find "$scratch/root" -name texelstore.h)")" \
    --cflags --libs texelstore)

"$tool" gen particle.h particle --name particle -o particle_txs.h
for example in first md; do
    $CC $BUILD_CFLAGS -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror \
        $example.c -o $example $flags -lm $BUILD_LDFLAGS
done
./first | grep 'x = 99999$'
./md | grep 'on the host: .* conserved'

# nvcc does not link a sanitizer's runtime.
case $BUILD_CFLAGS in *-fsanitize*) exit 0 ;; esac
if [ -n "$NVCC" ]; then
    "$NVCC" -O2 -x cu md.c -o md $flags
    ./md host | grep 'on the host: .* conserved'
fi
