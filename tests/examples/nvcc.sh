#!/bin/sh
# The grid examples, as nvcc builds them, also run on the host.
. "${abs_top_srcdir:?}/tests/examples/grids.sh"
[ -n "$NVCC" ] || skip "no nvcc"
run_grids "$abs_top_builddir/examples/orbits-cuda" "$abs_top_builddir/examples/heat-cuda" host host
