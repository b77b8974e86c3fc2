/* Running a loop with its encoding's formats as literals, on the host or in a kernel. */
#ifndef TXS_FORMATS_H
#define TXS_FORMATS_H

#include <texelstore/encoding.h>

#define TXS_FORMATS_CASE(e, from, to, statement)                                                   \
    case (from)*8 + (to):                                                                          \
        (e).value = from;                                                                          \
        (e).code = to;                                                                             \
        (statement);                                                                               \
        break;

/* The assignments change nothing, but let the compiler fold the statement's conversions. */
/* clang-format off */
#define TXS_WITH_FORMATS(e, statement) \
    switch ((e).value * 8 + (e).code) { \
        TXS_FORMATS_CASE(e, TXS_F64, TXS_F32, statement) \
        TXS_FORMATS_CASE(e, TXS_F64, TXS_F16, statement) \
        TXS_FORMATS_CASE(e, TXS_F64, TXS_UNORM16, statement) \
        TXS_FORMATS_CASE(e, TXS_F64, TXS_UNORM32, statement) \
        TXS_FORMATS_CASE(e, TXS_F32, TXS_F16, statement) \
        TXS_FORMATS_CASE(e, TXS_F32, TXS_BF16, statement) \
        TXS_FORMATS_CASE(e, TXS_F32, TXS_UNORM8, statement) \
        TXS_FORMATS_CASE(e, TXS_F32, TXS_UNORM16, statement) \
    default: (statement); \
    }
/* clang-format on */

#endif
