#!/bin/sh
# The grid examples build against an installed copy by the commands at their heads, and run.
. "${abs_top_srcdir:?}/tests/examples/grids.sh"
install_copy
find_copy
cd examples

sed -n 's/^ \*  *texelstore gen /gen /p' orbits.c heat.c | xargs -L 1 "$tool"
build_examples orbits heat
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
