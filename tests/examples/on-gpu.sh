#!/bin/sh
# The grid examples meet their analytic solutions on a GPU, and heat flow has the host's digest.
. "${abs_top_srcdir:?}/tests/examples/grids.sh"
devices=$("$tool" devices)
case $devices,${TEXELSTORE_REQUIRE_GPU:-0} in
*cuda:0*) ;;
*,1) fail "no GPU, and TEXELSTORE_REQUIRE_GPU is set" ;;
*) skip "no GPU" ;;
esac
run_grids "$abs_top_builddir/examples/orbits-cuda" "$abs_top_builddir/examples/heat-cuda" gpu GPU
