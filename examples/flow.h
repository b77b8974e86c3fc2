/* A cell of a flow, and a particle that it carries. */
#ifndef FLOW_H
#define FLOW_H

typedef struct flow {
    struct {
        float x, y, z;
    } vel;
} flow;

typedef struct tracer {
    double x, y, z;
} tracer;

#endif
