/* A particle as a simulation would declare it. Nothing here knows about texelstore. */
#ifndef PARTICLE_H
#define PARTICLE_H

#include <stdint.h>

typedef struct vec3 {
    double x, y, z;
} vec3;

typedef struct particle {
    vec3 pos, vel, force;
    double mass;
    int32_t id;
} particle;

#endif
