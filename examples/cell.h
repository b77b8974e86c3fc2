/* A cell of a solid that conducts heat. */
#ifndef CELL_H
#define CELL_H

typedef struct cell {
    double temperature;
    float source; /* degrees gained in a step */
} cell;

#endif
