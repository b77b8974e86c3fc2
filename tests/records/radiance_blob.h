/* Anisotropic Gaussian blob with degree-3 colour harmonics. */
#ifndef CORPUS_RADIANCE_BLOB_H
#define CORPUS_RADIANCE_BLOB_H

typedef struct {
    float a, b, c;
} blob_triple;
typedef struct {
    blob_triple centre, log_extent;
    float turn[4];
    float density;
    blob_triple harmonic[16];
} record_t;

#endif
