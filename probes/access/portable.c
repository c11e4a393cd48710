/* The kernels in plain C, for any other CPU or compiler.
 * An aligned address takes an ordinary access, and any other takes that of a packed member. So a CPU that traps is
 * never made to, and what is timed is what the compiler makes of a packed struct. */
#include "kernels.h"

const char lp_kernels_name[] = "portable";

#define TWICE(step) step step
#define TIMES_48(step) TWICE(TWICE(TWICE(TWICE(step step step))))
#define ROUNDS(step) do { TWICE(TIMES_48(step)) } while (--rounds);
typedef char the_unrolling_matches[LP_UNROLL == 96 ? 1 : -1];

/* The compiler must not know that the chains hold zero, nor that nobody wants their results. */
static volatile lp_word unknown_zero;

void lp_clock_chain(void *address, size_t rounds) {
    lp_word a = unknown_zero, b = unknown_zero;
    (void)address;
    /* No compiler can shorten additions that take turns with exclusive ors. */
    do { TIMES_48(a += b; b ^= a;) } while (--rounds);
    unknown_zero = b;
}

void lp_crowd_probe(void *address, size_t rounds) {
    (void)address;
    ROUNDS((void)unknown_zero; (void)unknown_zero;)
}

#define KERNELS(name, type)                                                                                    \
    struct name { volatile type value; };                                                                      \
    static inline lp_word load_##name(const char *at) { return ((const struct name *)at)->value; }             \
    static inline void store_##name(char *at, lp_word value) { ((struct name *)at)->value = (type)value; }     \
    static void latency_##name(char *at, size_t rounds) {                                                      \
        lp_word value = unknown_zero;                                                                          \
        ROUNDS(value = load_##name(at + value);)                                                               \
    }                                                                                                          \
    static void loads_##name(char *at, size_t rounds) { ROUNDS(load_##name(at);) }                             \
    static void stores_##name(char *at, size_t rounds) {                                                       \
        lp_word value = unknown_zero;                                                                          \
        ROUNDS(store_##name(at, value);)                                                                       \
    }                                                                                                          \
    static void forward_##name(char *at, size_t rounds) {                                                      \
        lp_word value = unknown_zero;                                                                          \
        char *from = at + unknown_zero;                                                                        \
        ROUNDS(store_##name(at, value); value = load_##name(from);)                                            \
    }                                                                                                          \
    LP_WALKS(name, lp_word, )

#define IS_64_BIT (SIZE_MAX > UINT32_MAX)

KERNELS(aligned1, uint8_t)
KERNELS(aligned2, uint16_t)
KERNELS(aligned4, uint32_t)
#if IS_64_BIT
KERNELS(aligned8, uint64_t)
#endif

#pragma pack(push, 1)
KERNELS(packed1, uint8_t)
KERNELS(packed2, uint16_t)
KERNELS(packed4, uint32_t)
#if IS_64_BIT
KERNELS(packed8, uint64_t)
#endif
#pragma pack(pop)

#define CHOOSE_KERNEL(name, bytes)                                                                 \
    static void name##_##bytes(void *address, size_t rounds) {                                     \
        ((uintptr_t)address % bytes ? name##_packed##bytes : name##_aligned##bytes)((char *)address, rounds); \
    }

#define CHOOSE_WALK(name, bytes)                                                                   \
    static unsigned name##_##bytes(void *first, size_t stride, size_t count) {                     \
        int is_packed = ((uintptr_t)first | stride) % bytes != 0;                                  \
        return (is_packed ? name##_packed##bytes : name##_aligned##bytes)(first, stride, count);   \
    }

#define CHOOSE(bytes)                                                                              \
    CHOOSE_KERNEL(latency, bytes) CHOOSE_KERNEL(loads, bytes)                                      \
    CHOOSE_KERNEL(stores, bytes) CHOOSE_KERNEL(forward, bytes)                                     \
    CHOOSE_WALK(read, bytes) CHOOSE_WALK(update, bytes)

CHOOSE(1)
CHOOSE(2)
CHOOSE(4)
#if IS_64_BIT
CHOOSE(8)
#endif

const struct lp_width *lp_widths(size_t *count) {
    static const struct lp_width widths[] = {
        LP_WIDTH(1), LP_WIDTH(2), LP_WIDTH(4),
#if IS_64_BIT
        LP_WIDTH(8),
#endif
    };
    *count = sizeof widths / sizeof *widths;
    return widths;
}
