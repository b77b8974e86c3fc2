/* Records that are hard on the emitter, and the plain ones that some tests need. */
#ifndef TESTS_CODEC_ODD_H
#define TESTS_CODEC_ODD_H

#include <stdint.h>

typedef float level;

typedef struct wind {
    float speed;
} wind;
typedef uint8_t octet;

typedef struct triple {
    float x, y, z;
} triple;

/* Names that collide with each other or with the codec's own, and members that are read-only. */
typedef struct clash {
    struct {
        int32_t b;
    } a;
    int32_t a_b, a_b_2;
    int32_t view, list, source;
    const int32_t fixed;
    const int16_t limits[2];
    int32_t grid[2][3];
    int64_t lone : 40;
} clash;

/* Its codec omits scratch, pos.y and history[1]. */
typedef struct sparse {
    triple pos;
    int32_t scratch, history[3];
} sparse;

/* The codec called thin encodes points and samples[350]. */
typedef struct wide {
    uint8_t tag;
    triple points[100];
    float samples[701];
    uint8_t marks[301];
} wide;

/* The first union can be interpolated, and the second cannot. */
typedef struct variant {
    union {
        float all[3];
        triple each;
    } same;
    union {
        float real;
        int32_t whole;
    } mixed;
    struct {
        float weight;
        int32_t tag;
        double sum;
    } parts[5];
} variant;

typedef struct extended {
    char tag;
    long double sum;
} extended;

/* The two kinds of body in a Tipsy snapshot. */
typedef struct dark {
    float mass, position[3], velocity[3], softening;
    int32_t id;
} dark;

typedef struct star {
    float mass, position[3], velocity[3], metals, birth_time, softening;
    int32_t id;
} star;

#ifdef __cplusplus
#include <array>

struct standard {
    std::array<std::array<int16_t, 2>, 3> grid;
    std::array<triple, 2> ends;
};

struct keyed {
    int32_t key;
};

/* No default constructor, a const member, a private one, and one that hides its base's. */
class sealed : public keyed {
  public:
    sealed(int32_t outer, int32_t inner, int64_t hidden)
        : keyed{inner}, key(outer), secret(hidden) {}
    int64_t reveal() const { return secret; }
    const int32_t key;

  private:
    int64_t secret;
};
#endif

#endif
