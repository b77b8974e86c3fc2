/* Draws lines in space as lit tubes, and writes them as a PPM file. */
#ifndef PICTURE_H
#define PICTURE_H

#include "flow.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum { PICTURE_WIDTH = 1600, PICTURE_HEIGHT = 1240, TUBE_RADIUS = 5 };
#define PICTURE_ZOOM 300 /* pixels to a unit of length */
#define PICTURE_TILT 0.9 /* radians from looking down the z axis */

/* All zero is an empty picture. */
typedef struct picture {
    unsigned char pixels[PICTURE_HEIGHT][PICTURE_WIDTH][3];
    float nearness[PICTURE_HEIGHT][PICTURE_WIDTH];
} picture;

/* In pixels: x to the right, y down, and z towards the eye from behind the scene. */
static inline tracer picture_project(tracer p) {
    const double up = p.y * cos(PICTURE_TILT) + p.z * sin(PICTURE_TILT);
    const double out = p.z * cos(PICTURE_TILT) - p.y * sin(PICTURE_TILT);
    const tracer seen = {PICTURE_WIDTH / 2.0 + PICTURE_ZOOM * p.x,
                         PICTURE_HEIGHT / 2.0 - PICTURE_ZOOM * up,
                         PICTURE_WIDTH / 2.0 + PICTURE_ZOOM * out};
    return seen;
}

/* A ball is brightest where it faces the eye, and dimmer far away. */
static inline void picture_ball(picture *image, tracer centre, const unsigned char colour[3]) {
    for (int y = (int)centre.y - TUBE_RADIUS; y <= (int)centre.y + TUBE_RADIUS; y++)
        for (int x = (int)centre.x - TUBE_RADIUS; x <= (int)centre.x + TUBE_RADIUS; x++) {
            if (x < 0 || x >= PICTURE_WIDTH || y < 0 || y >= PICTURE_HEIGHT) continue;
            const double dx = x - centre.x, dy = y - centre.y;
            const double inside = TUBE_RADIUS * TUBE_RADIUS - dx * dx - dy * dy;
            if (inside <= 0) continue;
            const double bulge = sqrt(inside), nearness = centre.z + bulge;
            if (nearness <= image->nearness[y][x]) continue;
            const double light = bulge / TUBE_RADIUS * fmin(1.8 * nearness / PICTURE_WIDTH, 1);
            for (int c = 0; c < 3; c++) image->pixels[y][x][c] = (unsigned char)(light * colour[c]);
            image->nearness[y][x] = (float)nearness;
        }
}

static inline void picture_line(picture *image, tracer from, tracer to,
                                const unsigned char colour[3]) {
    const tracer a = picture_project(from), b = picture_project(to);
    const int balls = 1 + (int)hypot(hypot(b.x - a.x, b.y - a.y), b.z - a.z);
    for (int n = 0; n < balls; n++) {
        const double t = (double)n / balls;
        const tracer centre = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.z + t * (b.z - a.z)};
        picture_ball(image, centre, colour);
    }
}

static inline bool picture_write(const picture *image, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    fprintf(file, "P6\n%d %d\n255\n", PICTURE_WIDTH, PICTURE_HEIGHT);
    const bool written = fwrite(image->pixels, sizeof image->pixels, 1, file) == 1;
    return fclose(file) == 0 && written;
}

#endif
