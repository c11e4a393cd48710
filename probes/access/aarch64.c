/* The kernels for AArch64. */
#include "kernels.h"

const char lp_kernels_name[] = "aarch64";

/* The address is in both [to] and [from], and [value] starts as zero.
 * The barrier keeps queued stores inside the timing. */
#define KERNEL(name, before, step)                                                       \
    void name(void *address, size_t rounds) {                                            \
        size_t value = 0;                                                                \
        void *to = address, *from = address;                                             \
        __asm__ volatile(before "\n.p2align 6\n1:\n" LP_REPEAT(step)                     \
                         "subs %[rounds], %[rounds], #1\nb.ne 1b\ndsb ish"               \
                         : [rounds] "+r"(rounds), [value] "+r"(value), [to] "+r"(to), [from] "+r"(from) \
                         :                                                               \
                         : "v0", "cc", "memory");                                        \
    }

KERNEL(lp_clock_chain, "", "add %[value], %[value], %[to]")
KERNEL(lp_crowd_probe, "", "nop\nnop\nnop\nnop")

/* Forwarding stores and loads through different registers, so that the core cannot rename the memory away. */
#define SCALAR(bytes, load, store, size)                                                                   \
    static KERNEL(latency_##bytes, "", load " %" size "[value], [%[from], %[value]]")                      \
    static KERNEL(loads_##bytes, "", load " %" size "[value], [%[from]]")                                  \
    static KERNEL(stores_##bytes, "", store " %" size "[value], [%[to]]")                                  \
    static KERNEL(forward_##bytes, "", store " %" size "[value], [%[to]]\n" load " %" size "[value], [%[from]]") \
    static inline lp_word load_##bytes(const char *at) {                                                   \
        lp_word value;                                                                                     \
        __asm__ volatile(load " %" size "0, %1" : "=r"(value) : "Q"(*(const char(*)[bytes])at));           \
        return value;                                                                                      \
    }                                                                                                      \
    static inline void store_##bytes(char *at, lp_word value) {                                            \
        __asm__ volatile(store " %" size "1, %0" : "=Q"(*(char(*)[bytes])at) : "r"(value));                \
    }                                                                                                      \
    LP_WALKS(bytes, lp_word, )

SCALAR(1, "ldrb", "strb", "w")
SCALAR(2, "ldrh", "strh", "w")
SCALAR(4, "ldr", "str", "w")
SCALAR(8, "ldr", "str", "x")

/* A vector cannot be an address, so the latency chain includes a move to an integer register. */
static KERNEL(latency_16, "", "ldr q0, [%[from], %[value]]\nfmov %[value], d0")
static KERNEL(loads_16, "", "ldr q0, [%[from]]")
static KERNEL(stores_16, "fmov d0, %[value]", "str q0, [%[to]]")
static KERNEL(forward_16, "fmov d0, %[value]", "str q0, [%[to]]\nldr q0, [%[from]]")

static inline lp_vector16 load_16(const char *at) {
    lp_vector16 value;
    __asm__ volatile("ldr %q0, %1" : "=w"(value) : "Q"(*(const char(*)[16])at));
    return value;
}

static inline void store_16(char *at, lp_vector16 value) {
    __asm__ volatile("str %q1, %0" : "=Q"(*(char(*)[16])at) : "w"(value));
}

LP_WALKS(16, lp_vector16, )

const struct lp_width *lp_widths(size_t *count) {
    static const struct lp_width widths[] = {LP_WIDTH(1), LP_WIDTH(2), LP_WIDTH(4), LP_WIDTH(8), LP_WIDTH(16)};
    *count = sizeof widths / sizeof *widths;
    return widths;
}
