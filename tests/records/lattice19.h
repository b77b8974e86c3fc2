/* Lattice-Boltzmann node with 19 populations; -DLATTICE_DOUBLE doubles it. */
#ifndef CORPUS_LATTICE19_H
#define CORPUS_LATTICE19_H

#ifdef LATTICE_DOUBLE
#define LATTICE_SCALAR double
#else
#define LATTICE_SCALAR float
#endif
enum { LATTICE_DIRECTIONS = 19 };
typedef struct {
    LATTICE_SCALAR population[LATTICE_DIRECTIONS];
} record_t;

#endif
