/* A vortex ring with swirl, whose orbits are known. This is the mathematics alone.
 *
 * Space is the stereographic image of a sphere in four dimensions, and the flow is that sphere
 * turning steadily in two planes at once. So each orbit is a knot on one of a nest of tori. */
#ifndef VORTEX_H
#define VORTEX_H

#include "flow.h"

#include <math.h>

/* In a time of 2 pi, an orbit goes this often round the z axis, and this often round the core. */
enum { SWIRL = 2, ROLL = 3 };

static inline flow vortex_flow(double x, double y, double z) {
    const flow at = {{(float)(ROLL * x * z - SWIRL * y), (float)(ROLL * y * z + SWIRL * x),
                      (float)(ROLL * (1 + z * z - x * x - y * y) / 2)}};
    return at;
}

/* How much longer a short line at `p` is on the sphere: at most 2. */
static inline double vortex_scale(tracer p) { return 2 / (1 + p.x * p.x + p.y * p.y + p.z * p.z); }

/* Where the flow takes `p` in `time`. */
static inline tracer vortex_orbit(tracer p, double time) {
    const double s = vortex_scale(p), swirl = SWIRL * time, roll = ROLL * time;
    const double a = s * p.x, b = s * p.y, c = s * p.z, d = 1 - s;
    const double back = 1 / (1 - c * sin(roll) - d * cos(roll));
    const tracer later = {back * (a * cos(swirl) - b * sin(swirl)),
                          back * (a * sin(swirl) + b * cos(swirl)),
                          back * (c * cos(roll) - d * sin(roll))};
    return later;
}

/* The distance between two points on the sphere. The flow never changes it, so by this measure the
 * errors of a traced orbit only add up. */
static inline double vortex_distance(tracer p, tracer q) {
    return sqrt(vortex_scale(p) * vortex_scale(q)) * hypot(hypot(p.x - q.x, p.y - q.y), p.z - q.z);
}

/* How fast they can, with cells of side `h`. Linear interpolation is exact for all but the three
 * squares, and overshoots each by up to h^2 / 4; two of them have one sign. */
static inline double vortex_interpolation_error(double h) { return ROLL * h * h / 2; }

/* What weights that are each off by `slip` add to that. Across a cell, on the sphere, the roll
 * changes by up to ROLL * h along each of three axes, and the swirl by 2 * SWIRL * h along two. */
static inline double vortex_weight_error(double h, double slip) {
    return slip * h * (3 * ROLL + 4 * SWIRL);
}

#endif
