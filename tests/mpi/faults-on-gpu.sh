#!/bin/sh
# Each CUDA call and allocation fails in turn, on one of two ranks.
. "${abs_top_srcdir:?}/tests/mpi/common.sh"
need_gpu
export CK_RUN_CASE=faults
run_suite gpu 2
