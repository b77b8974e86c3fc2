#!/bin/sh
# No accessor of a test record uses local memory, and each costs the surface calls that it should.
. "${abs_top_srcdir:?}/tests/codec/common.sh"
[ -n "$NVCC" ] || skip "built without CUDA"

"$NVCC" -cubin --keep "$CODEC_ARCH" -I"$abs_top_builddir" -I"$abs_top_srcdir" \
    -I"$abs_top_srcdir/include" \
    -Werror all-warnings -Xptxas --warn-on-spills,--warn-on-local-memory-usage,-Werror \
    "$abs_top_srcdir/tests/codec/registers.cu"

# costs ACCESSOR INSTRUCTION COUNT, on a 3D grid
costs() {
    body=$(sed -n "/\.entry _Z[0-9]*$1_kernel/,/^}/p" registers.ptx)
    [ -n "$body" ] || fail "no kernel for $1"
    found=$(echo "$body" | grep -c "$2\.b\.3d" || true)
    [ "$found" = "$3" ] || fail "$1 has $found $2, not $3"
}
costs wind_sample_load suld 2
costs wind_sample_gather_load suld 1
costs cell_key_store sust 2
costs radiance_blob_load_density suld 1
costs radiance_blob_load_turn suld 1
costs dye_voxel_store_green sust 1
costs dye_voxel_store_green suld 0
costs wall_flags_store_dirty suld 0
