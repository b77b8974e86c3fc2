#!/bin/sh
# The grid examples meet their analytic solutions on a GPU, and heat flow has the host's digest.
. "${abs_top_srcdir:?}/tests/examples/grids.sh"
need_gpu
run_grids "$abs_top_builddir/examples/orbits-cuda" "$abs_top_builddir/examples/heat-cuda" gpu GPU
