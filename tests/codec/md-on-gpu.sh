#!/bin/sh
# The molecular dynamics example conserves energy on a GPU.
. "${abs_top_srcdir:?}/tests/codec/common.sh"
need_gpu
"$abs_top_builddir/examples/md-cuda" gpu | grep 'on the GPU: .* conserved'
