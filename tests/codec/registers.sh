#!/bin/sh
# No accessor of a test record uses local memory, and each costs the surface calls that it should.
. "${abs_top_srcdir:?}/tests/codec/common.sh"
[ -n "$NVCC" ] || skip "built without CUDA"

"$NVCC" -cubin --keep "$CODEC_ARCH" -I"$abs_top_builddir" -I"$abs_top_srcdir" \
    -I"$abs_top_srcdir/include" \
    -Werror all-warnings -Xptxas --warn-on-spills,--warn-on-local-memory-usage,-Werror \
    "$abs_top_srcdir/tests/codec/registers.cu"

# has ACCESSOR PATTERN COUNT
has() {
    body=$(sed -n "/\.entry _Z[0-9]*$1_kernel/,/^}/p" registers.ptx)
    [ -n "$body" ] || fail "no kernel for $1"
    found=$(echo "$body" | grep -c -E "$2" || true)
    [ "$found" = "$3" ] || fail "$1 has $found $2, not $3"
}
# costs ACCESSOR INSTRUCTION COUNT, on a 3D grid
costs() { has "$1" "$2\.b\.3d" "$3"; }

costs wind_sample_load suld 2
costs wind_sample_gather_load suld 1
costs cell_key_store sust 2
costs radiance_blob_load_density suld 1
costs radiance_blob_load_turn suld 1
costs dye_voxel_store_green sust 1
costs dye_voxel_store_green suld 0
costs wall_flags_store_dirty suld 0
costs packed_load_vel suld 1
costs wind_sample_sample suld 16
costs packed_sample_vel suld 8
costs packed_filter_vel suld 0

# Floats take no double arithmetic, and an encoding's constants are worked out by the compiler.
for accessor in wind_sample_sample packed_sample_vel exact_filter_vel packed_filter_dye_at \
    exact_blend_vel; do
    has $accessor '(add|sub|mul|fma|setp)[.a-z]*\.f64' 0
done
has packed_load 'div[.a-z]*\.f64' 0
