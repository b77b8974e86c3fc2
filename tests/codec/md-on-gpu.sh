#!/bin/sh
# The molecular dynamics example conserves energy on a GPU.
. "${abs_top_srcdir:?}/tests/codec/common.sh"
"$tool" devices >list
if ! grep -q '^cuda:0' list; then
    [ "${TEXELSTORE_REQUIRE_GPU:-0}" != 1 ] || fail "no GPU, and TEXELSTORE_REQUIRE_GPU is set"
    skip "no GPU"
fi
"$abs_top_builddir/examples/md-cuda" gpu | grep 'on the GPU: .* conserved'
