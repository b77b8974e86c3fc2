# shellcheck shell=sh
# What the grid examples must print, on either back end.
. "${abs_top_srcdir:?}/tests/codec/common.sh"

# From the same scheme in NumPy, hashed as docs/digest.md defines.
heat_digest=f51fb6387b71b78c

# run_grids ORBITS HEAT ARGUMENT NAME: runs the two programs on the back end of that name.
run_grids() {
    "$1" "$3" orbits.ppm >out
    "$2" "$3" >>out
    cat out
    for line in "^32 tracers, .* on the $4$" '^sampled: error' '^filtered: error' \
        " cells, .* on the $4: " "^digest $heat_digest$"; do
        grep -q "$line" out || fail "no line matches $line"
    done

    head -n 3 orbits.ppm >header
    { read -r magic && read -r width height; } <header
    [ "$magic" = P6 ] || fail "the picture is not a PPM file"
    tail -n +4 orbits.ppm >pixels
    [ "$(wc -c <pixels)" -eq $((3 * width * height)) ] || fail "the picture has the wrong size"
    [ "$(tr -d '\000' <pixels | wc -c)" -gt $((width * height / 2)) ] || fail "the picture is dark"
}
