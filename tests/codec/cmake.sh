#!/bin/sh
# An example builds against an installed copy through CMake, and its codec follows its headers.
. "${abs_top_srcdir:?}/tests/codec/common.sh"
command -v cmake >/dev/null || skip "no cmake"
install_copy
unset MAKEFLAGS

# The record gains a member from a header of its own, of a type that the target defines.
mv examples 'my examples'
cd 'my examples'
sed -i 's/int32_t id;/&\n#include "more.h"/' particle.h
echo 'MORE one;' >more.h
echo 'target_compile_definitions(first PRIVATE MORE=int32_t)' >>CMakeLists.txt

CFLAGS=$BUILD_CFLAGS LDFLAGS=$BUILD_LDFLAGS cmake -B build -Dtexelstore_DIR="$libdir/cmake/texelstore"
cmake --build build
build/first | grep 'x = 99999$'

sleep 1 # for file systems with coarse time stamps
echo 'MORE one, two;' >more.h
cmake --build build
grep -q particle_load_two build/first_codecs/particle_txs.h || fail "the codec is stale"
build/first | grep 'x = 99999$'
