#!/bin/sh
# The grid examples build against an installed copy by the commands at their heads, and run.
. "${abs_top_srcdir:?}/tests/examples/grids.sh"
install_copy
cp -f "$abs_top_srcdir"/examples/*.[ch] examples
cd examples
rm -f ./*_txs.h # left by a build in the source tree

# The copy is not at its prefix, and may have no shared library.
export LD_LIBRARY_PATH="$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
set -- --define-variable=libdir="$libdir" \
    --define-variable=includedir="$(find "$scratch/root" -name texelstore.h -printf %h)"
[ -e "$libdir/libtexelstore.so" ] || set -- "$@" --static
flags=$(pkg-config "$@" --cflags --libs "$(find "$scratch/root" -name texelstore.pc)")

"$tool" gen flow.h flow --filter vel --name flow -o flow_txs.h
"$tool" gen flow.h tracer --name tracer -o tracer_txs.h
"$tool" gen cell.h cell --name cell -o cell_txs.h
for example in orbits heat; do
    # shellcheck disable=SC2086 # lists of words
    $CC $BUILD_CFLAGS -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror \
        $example.c -o $example $flags -lm $BUILD_LDFLAGS
done
run_grids ./orbits ./heat host host

refuses() {
    message=$1
    shift
    if "$@" 2>errors; then fail "$* succeeded"; fi
    grep "$message" errors
}
refuses 'with nvcc' ./heat gpu
refuses 'host or gpu' ./heat cpu
refuses '^absent/orbits.ppm: ' ./orbits host absent/orbits.ppm
