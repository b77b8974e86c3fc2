# shellcheck shell=sh disable=SC2034 # the scripts use these variables
# What the scripts here share. Each runs in a scratch folder, which it then removes.
set -eu
: "${abs_top_srcdir:?run this through make check}" "${abs_top_builddir:?}"
tool=$abs_top_builddir/texelstore
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() { echo "FAIL: $*"; exit 1; }
skip() { echo "SKIP: $*"; exit 77; }

# Installs the build under $scratch/root, and copies the examples to $scratch/examples.
install_copy() {
    MAKEFLAGS='' "${MAKE:-make}" -s -C "$abs_top_builddir" install DESTDIR="$scratch/root"
    libdir=$(dirname "$(find "$scratch/root" -name libtexelstore.la)")
    tool=$(find "$scratch/root" -type f -name texelstore)
    mkdir examples
    for file in CMakeLists.txt example.h first.c lennard_jones.h md.c particle.h; do
        cat "$abs_top_srcdir/examples/$file" >"examples/$file"
    done
}
