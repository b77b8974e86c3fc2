#include "tests/store/square.h"

txs_status square_round_trip_in_cxx(int device, const void *from, void *to) {
    return square_round_trip(device, from, to);
}
