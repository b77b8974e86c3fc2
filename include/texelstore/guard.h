/* The assertions that stop a codec from compiling where its offsets would be wrong. Programs do not
 * use these themselves.
 *
 * A compiler shows a macro's name when a member that it mentions is gone, so the names say what to
 * do. */
#ifndef TEXELSTORE_GUARD_H
#define TEXELSTORE_GUARD_H

#include <texelstore.h>

/* nvcc works out layouts for itself, so under it there is a second cause. */
#ifdef __NVCC__
#define TXS_ADVICE                                                                                 \
    " is not as this codec has it. If the header has changed, regenerate the codec with "          \
    "texelstore gen. If not, nvcc lays the record out unlike the host compiler: take away its "    \
    "#pragma pack or its packed or aligned attributes, or use the codec only outside nvcc"
#else
#define TXS_ADVICE " has changed: regenerate this codec with texelstore gen"
#endif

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
#define TXS_REGENERATE_UNLESS(claim, what) static_assert(claim, what TXS_ADVICE)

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
#define TXS_REGENERATE_UNLESS(claim, what) __extension__ _Static_assert(claim, what TXS_ADVICE)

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

/* ---- Where nvcc's device code puts members ---- */

#if defined __NVCC__ && defined __CUDA_ARCH__
#define TXS_NVCC_KERNEL
#define TXS_IF_NVCC_KERNEL(call) call

/* No constant expression sees that layout, but the optimiser does. It removes each refusal that
 * does not apply, and ptxas quotes any other as a syntax error. Where nothing would be removed, the
 * kernel stops with the same words. */
#define TXS_STOP_KERNEL(words) __assert_fail(words, __FILE__, __LINE__, __func__)
#if defined __CUDACC_DEBUG__ || defined TXS_CHECK_AT_RUN_TIME
#define TXS_REFUSE_KERNEL(words) TXS_STOP_KERNEL(words)
#else
#define TXS_REFUSE_KERNEL(words) asm volatile("\"" words "\"")
#endif

#define TXS_MISPLACED(what, cure)                                                                  \
    "texelstore: nvcc " what " in device code. Load and store scalars one by one, or " cure
#define TXS_PACK_INSTEAD "use a packed member in place of a typedef that lowers an alignment"

/* Declares the object that the other checks look at. */
#define TXS_CHECK_IN(type)                                                                         \
    alignas(type) char txs_bytes[sizeof(type)] = {0};                                              \
    const auto txs_object = (type *)(void *)txs_bytes

#define TXS_CHECK_MEMBER(member, offset, path)                                                     \
    if ((char *)__builtin_addressof(txs_object->member) - txs_bytes != (offset))                   \
    TXS_REFUSE_KERNEL(TXS_MISPLACED("misplaces member " path, TXS_PACK_INSTEAD))

#define TXS_CHECK_SIZE(path)                                                                       \
    if ((size_t)((char *)(txs_object + 1) - txs_bytes) != sizeof txs_bytes)                        \
    TXS_REFUSE_KERNEL(TXS_MISPLACED("pads what holds member " path, TXS_PACK_INSTEAD))

/* The optimiser keeps a volatile load. */
#define TXS_CHECK_BIT_FIELD(member, offset, bit, path)                                             \
    txs_bytes[offset] = (char)(1 << (bit));                                                        \
    if (!((unsigned)txs_object->member & 1)) {                                                     \
        if (std::is_volatile<std::remove_reference<decltype((txs_object->member))>::type>::value)  \
            TXS_STOP_KERNEL(TXS_MISPLACED_BITS(path));                                             \
        else                                                                                       \
            TXS_REFUSE_KERNEL(TXS_MISPLACED_BITS(path));                                           \
    }                                                                                              \
    txs_bytes[offset] = 0
#define TXS_MISPLACED_BITS(path)                                                                   \
    TXS_MISPLACED("misplaces bit-field " path,                                                     \
                  "fill the gap before it with named bits, in place of :0 or aligned. "            \
                  "Under -Ofc=max, first define TXS_CHECK_AT_RUN_TIME")

#else
#define TXS_IF_NVCC_KERNEL(call) (void)0
#endif

#endif
