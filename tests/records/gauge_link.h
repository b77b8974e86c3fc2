/* Gauge link: a 3x3 matrix of C99 complex doubles. */
#ifndef CORPUS_GAUGE_LINK_H
#define CORPUS_GAUGE_LINK_H

typedef struct {
    double _Complex entry[3][3];
} record_t;

#endif
