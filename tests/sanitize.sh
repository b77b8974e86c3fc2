#!/bin/sh
# tests/sanitize.sh TOOL PROGRAM
# From the build folder, runs a GPU test program under one of compute-sanitizer's tools: memcheck,
# racecheck, initcheck or synccheck. Fails on any report, and exits 77 without a GPU.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 TOOL PROGRAM" >&2; exit 2; }
tool=$1
program=$2

top=$(cd "$(dirname "$0")/.." && pwd)
export srcdir="$top" abs_top_srcdir="$top" abs_top_builddir="$PWD" CC="${CC:-cc}" CXX="${CXX:-c++}"
export TEXELSTORE_TEST_CASES="${TEXELSTORE_TEST_CASES:-12}"

# tests/runner.h explains the tags.
CK_EXCLUDE_TAGS="huge provokes holds traced"
[ "$tool" != racecheck ] || CK_EXCLUDE_TAGS="$CK_EXCLUDE_TAGS long"
export CK_EXCLUDE_TAGS

# A program looks for its GPU before it looks for the case.
status=0
CK_RUN_CASE=none "$program" >/dev/null || status=$?
[ $status -ne 77 ] || { echo "SKIP: $tool $program: no GPU"; exit 77; }

log=$program.$tool.log
status=0
# When threads launch at once, CUDA 13.0's memcheck now and then prints garbled records, and its
# initcheck faults. Blocking launches avoid both.
"${COMPUTE_SANITIZER:-compute-sanitizer}" --tool "$tool" --target-processes all \
    --force-blocking-launches --error-exitcode 1 "$program" >"$log" 2>&1 || status=$?
# A warning leaves the exit status alone. So does a report from a child process, or a garbled one.
if [ $status -eq 0 ] && ! grep -Eq '^=+ (.* SUMMARY: [1-9]|Error)' "$log"; then
    echo "PASS: $tool $program"
else
    grep -v ':P:' "$log" | head -n 100
    echo "FAIL: $tool $program; see $log"
    exit 1
fi
