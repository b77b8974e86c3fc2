/* The assertions that stop a stale codec from compiling. Programs do not use these themselves.
 *
 * A compiler shows a macro's name when a member that it mentions is gone, so the names say what to
 * do. */
#ifndef TEXELSTORE_GUARD_H
#define TEXELSTORE_GUARD_H

#include <texelstore.h>

/* TXS_KIND_OF gives the txs_kind of a standard scalar, and TXS_BYTES for anything else. */
#ifdef __cplusplus

extern "C++" {
#include <type_traits>

struct __half;
struct __nv_bfloat16;

/* clang-format off */
template <class Type, bool = std::is_enum<Type>::value> struct txs_kind_of {
    static const txs_kind value =
        std::is_same<Type, bool>::value ? TXS_BOOL :
        std::is_integral<Type>::value && sizeof(Type) <= 8 ? /* NOLINT(bugprone-sizeof-expression) */
            (std::is_signed<Type>::value ? TXS_INT : TXS_UINT) :
        std::is_same<Type, float>::value || std::is_same<Type, double>::value ||
        std::is_same<Type, long double>::value || std::is_same<Type, __half>::value ? TXS_FLOAT :
        std::is_same<Type, __nv_bfloat16>::value ? TXS_BFLOAT :
        std::is_pointer<Type>::value ? TXS_POINTER : TXS_BYTES;
};
/* clang-format on */
template <class Type>
struct txs_kind_of<Type, true> : txs_kind_of<typename std::underlying_type<Type>::type> {};

template <class Member, class Owner> Owner txs_owner_of(Member Owner::*);
}

/* The class that declares `member`: `derived`, or one of its bases. */
#define TXS_OWNER_OF(derived, member) decltype(txs_owner_of(&std::remove_cv<derived>::type::member))

#define TXS_KIND_OF(x) (txs_kind_of<std::remove_cv<__typeof__(x)>::type>::value)
#define TXS_REGENERATE_UNLESS(claim, what)                                                         \
    static_assert(claim, what " has changed: regenerate this codec with texelstore gen")

/* The arguments after `name` are initialisers: one more than the aggregate `type` had members. */
#define TXS_REGENERATE_IF_IT_TAKES(type, name, ...)                                                \
    extern "C++" {                                                                                 \
    template <class Type> std::true_type name(decltype(Type{__VA_ARGS__}) *);                      \
    template <class Type> std::false_type name(...);                                               \
    }                                                                                              \
    TXS_REGENERATE_UNLESS(!__is_aggregate(type) || !decltype(name<type>(nullptr))::value,          \
                          "the number of members")

#else

/* The comma turns an array into a pointer, which tells the two apart. */
#define TXS_IS_POINTER(x)                                                                          \
    (__builtin_classify_type(x) == __builtin_classify_type((void *)0) &&                           \
     __builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, x)))

/* clang-format off */
#define TXS_KIND_OF(x) __extension__ _Generic(x, \
    _Bool: TXS_BOOL, char: (char)-1 < 1 ? TXS_INT : TXS_UINT, \
    signed char: TXS_INT, short: TXS_INT, int: TXS_INT, long: TXS_INT, long long: TXS_INT, \
    unsigned char: TXS_UINT, unsigned short: TXS_UINT, unsigned: TXS_UINT, \
    unsigned long: TXS_UINT, unsigned long long: TXS_UINT, \
    float: TXS_FLOAT, double: TXS_FLOAT, long double: TXS_FLOAT, \
    default: TXS_IS_POINTER(x) ? TXS_POINTER : TXS_BYTES)
/* clang-format on */
#define TXS_REGENERATE_UNLESS(claim, what)                                                         \
    __extension__ _Static_assert(claim,                                                            \
                                 what " has changed: regenerate this codec with texelstore gen")

#endif

#define TXS_MEMBER_OF(type, member) (((type *)0)->member)

#define TXS_REGENERATE_UNLESS_RECORD(type, size, align)                                            \
    TXS_REGENERATE_UNLESS(sizeof(type) == (size) && __alignof__(type) == (align),                  \
                          "the size or alignment of " #type)

#define TXS_REGENERATE_UNLESS_MEMBER(type, member, offset, size, kind)                             \
    TXS_REGENERATE_UNLESS(offsetof(type, member) == (offset) &&                                    \
                              sizeof TXS_MEMBER_OF(type, member) == (size) &&                      \
                              TXS_KIND_OF(TXS_MEMBER_OF(type, member)) == (kind),                  \
                          "member " #member)

#define TXS_REGENERATE_UNLESS_ARRAY(type, member, offset, count, size, kind)                       \
    TXS_REGENERATE_UNLESS_MEMBER(type, member, offset, (count) * (size), TXS_BYTES);               \
    TXS_REGENERATE_UNLESS(sizeof TXS_MEMBER_OF(type, member)[0] == (size) &&                       \
                              TXS_KIND_OF(TXS_MEMBER_OF(type, member)[0]) == (kind),               \
                          "the element type of " #member)

#endif
