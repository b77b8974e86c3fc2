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

# A header that needs the target's C++ standard.
mkdir ../modern
cd ../modern
echo 'template <class T> requires true struct cell { T v; };' >cell.hpp
printf '#include "cell_txs.h"\nint main() { return cell_schema.size != 2; }\n' >main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(modern CXX)
find_package(texelstore REQUIRED)
add_executable(modern main.cpp)
target_compile_features(modern PRIVATE cxx_std_20)
target_link_libraries(modern PRIVATE texelstore::texelstore)
texelstore_generate(TARGET modern HEADER cell.hpp TYPE cell<short> NAME cell)
END
LDFLAGS="$BUILD_CFLAGS $BUILD_LDFLAGS" cmake -B build -Dtexelstore_DIR="$libdir/cmake/texelstore"
cmake --build build
build/modern
