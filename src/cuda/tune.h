#include <stdio.h>
#include <stdlib.h>
static inline unsigned tune(const char *n, unsigned d) {
    const char *t = getenv(n);
    return t ? (unsigned)atoi(t) : d;
}
