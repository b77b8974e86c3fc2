/* Each record's accessors, beside the way that the compiler reaches the same members.
 *
 * ONE(r, name, path) is a member, ALL a whole array, and BITS a bit-field with no store.
 * EACH(r, name, path, n, subscripts...) is the elements for k below n. */
#ifndef TESTS_CODEC_MEMBERS_H
#define TESTS_CODEC_MEMBERS_H

/* clang-format off */
#define cell_key_MEMBERS(r) ONE(r, address, address) ONE(r, address_x, address.x) \
    ONE(r, address_w, address.w)
#define detector_hit_MEMBERS(r) ONE(r, channel, channel) ONE(r, arrival, arrival) \
    ONE(r, charge, charge)
#define dust_grain_MEMBERS(r) ONE(r, species, species) ALL(r, place, place) \
    EACH(r, place_at, place[k], 3, k) ONE(r, charge_number, charge_number) \
    ONE(r, radius, radius) ONE(r, birth_step, birth_step) ONE(r, coated, coated)
#define dye_voxel_MEMBERS(r) ONE(r, red, red) ONE(r, green, green) ONE(r, blue, blue)
#define galaxy_body_MEMBERS(r) ONE(r, mass, mass) ALL(r, place, place) \
    EACH(r, place_at, place[k], 3, k) ALL(r, motion, motion) EACH(r, motion_at, motion[k], 3, k)
#define gauge_link_MEMBERS(r) ALL(r, entry, entry) \
    EACH(r, entry_at_at, entry[k / 3][k % 3], 9, k / 3, k % 3)
#define half_flow_MEMBERS(r) ONE(r, along, along) ONE(r, across, across) ONE(r, vertical, vertical)
#define lattice19_MEMBERS(r) ALL(r, population, population) \
    EACH(r, population_at, population[k], 19, k)
#define md_bead_MEMBERS(r) ONE(r, place, place) ONE(r, place_z, place.z) ONE(r, heading, heading) \
    ONE(r, heading_y, heading.y) ONE(r, wraps, wraps) ONE(r, kind, kind) ONE(r, kind_y, kind.y)
#define orbiter_MEMBERS(r) ALL(r, state, state) EACH(r, state_at, state[k], 6, k) \
    ONE(r, weight, weight) ONE(r, catalogue_number, catalogue_number) ONE(r, owner, owner) \
    ONE(r, title, title) ONE(r, on_impact, on_impact)
#define radiance_blob_MEMBERS(r) ONE(r, centre, centre) ONE(r, log_extent, log_extent) \
    ONE(r, log_extent_c, log_extent.c) ALL(r, turn, turn) ONE(r, density, density) \
    ALL(r, harmonic, harmonic) EACH(r, harmonic_at, harmonic[k], 16, k) \
    EACH(r, harmonic_at_b, harmonic[k].b, 16, k)
#define site_coord_MEMBERS(r) EACH(r, at, v[k], 3, k)
#define smoothed_parcel_MEMBERS(r) ONE(r, serial, serial) ALL(r, centre, centre) \
    ALL(r, drift, drift) ONE(r, reach, reach) ONE(r, counting, counting) \
    ONE(r, counting_weight_slope, counting.weight_slope) ONE(r, pushing, pushing) \
    EACH(r, pushing_push_at, pushing.push[k], 3, k) ONE(r, pushing_partners, pushing.partners) \
    ONE(r, rung, rung)
#define tracer_MEMBERS(r) ALL(r, where, where) EACH(r, where_at, where[k], 3, k) ONE(r, label, label)
#define wall_flags_MEMBERS(r) BITS(r, open_faces, open_faces) BITS(r, tilt, tilt) \
    BITS(r, patch, patch) ONE(r, dirty, dirty) ONE(r, wet, wet) ONE(r, kind, kind) \
    ONE(r, roughness, roughness)
#define wind_sample_MEMBERS(r) ONE(r, east, east) ONE(r, north, north) ONE(r, up, up)
/* clang-format on */

#endif
