/* The kernels for x86-64. */
#include "kernels.h"

const char lp_kernels_name[] = "x86-64";

/* The address is in both %rdi and %rsi, and %rax starts as zero. The fence keeps queued stores inside the timing. */
#define KERNEL(name, before, step, after)                                        \
    void name(void *address, size_t rounds) {                                    \
        size_t zero = 0;                                                         \
        __asm__ volatile(before "\n.p2align 6\n1:\n" LP_REPEAT(step)             \
                         "dec %[rounds]\njnz 1b\n" after "\nmfence"              \
                         : [rounds] "+c"(rounds), "+a"(zero)                     \
                         : "D"(address), "S"(address)                            \
                         : "xmm0", "cc", "memory");                              \
    }

/* Register to register, because recent Intel cores fold chains of immediate additions. */
KERNEL(lp_clock_chain, "", "add %%rdi, %%rax", "")
KERNEL(lp_crowd_probe, "", "nop\nnop\nnop\nnop", "")

/* Loads that queue far ahead of their stores fall into one of several rhythms on Zen 3, up to 15% apart. These NOPs
 * hold them back, and take less time than forwarding does on a core that is at least three wide. */
#define SPACER "\n.rept 8\nnop\n.endr"

/* Narrow loads zero-extend: one that merged into the register would wait for the last, and hide any penalty.
 * Forwarding stores and loads through different registers, so that the core cannot rename the memory away. */
#define SCALAR(bytes, load, whole, store, part, whole_size, part_size)                                     \
    static KERNEL(latency_##bytes, "", load " (%%rdi,%%rax), %%" whole, "")                                \
    static KERNEL(loads_##bytes, "", load " (%%rdi), %%" whole, "")                                        \
    static KERNEL(stores_##bytes, "", store " %%" part ", (%%rdi)", "")                                    \
    static KERNEL(forward_##bytes, "", store " %%" part ", (%%rdi)\n" load " (%%rsi), %%" whole SPACER, "") \
    static inline lp_word load_##bytes(const char *at) {                                                   \
        lp_word value;                                                                                     \
        __asm__ volatile(load " %1, %" whole_size "0" : "=r"(value) : "m"(*(const char(*)[bytes])at));     \
        return value;                                                                                      \
    }                                                                                                      \
    static inline void store_##bytes(char *at, lp_word value) {                                            \
        __asm__ volatile(store " %" part_size "1, %0" : "=m"(*(char(*)[bytes])at) : "r"(value));           \
    }                                                                                                      \
    LP_WALKS(bytes, lp_word, )

SCALAR(1, "movzbl", "eax", "movb", "al", "k", "b")
SCALAR(2, "movzwl", "eax", "movw", "ax", "k", "w")
SCALAR(4, "movl", "eax", "movl", "eax", "k", "k")
SCALAR(8, "movq", "rax", "movq", "rax", "q", "q")

/* A vector cannot be an address, so the latency chain includes a move to %rax. */
#define VECTOR(bytes, feature, move, vector, to_integer, clear, after)                                     \
    static KERNEL(latency_##bytes, "", move " (%%rdi,%%rax), %%" vector "\n" to_integer " %%xmm0, %%rax", after) \
    static KERNEL(loads_##bytes, "", move " (%%rdi), %%" vector, after)                                    \
    static KERNEL(stores_##bytes, clear, move " %%" vector ", (%%rdi)", after)                             \
    static KERNEL(forward_##bytes, clear, move " %%" vector ", (%%rdi)\n" move " (%%rsi), %%" vector, after) \
    __attribute__((target(feature))) static inline lp_vector##bytes load_##bytes(const char *at) {         \
        lp_vector##bytes value;                                                                            \
        __asm__ volatile(move " %1, %0" : "=x"(value) : "m"(*(const char(*)[bytes])at));                   \
        return value;                                                                                      \
    }                                                                                                      \
    __attribute__((target(feature))) static inline void store_##bytes(char *at, lp_vector##bytes value) {  \
        __asm__ volatile(move " %1, %0" : "=m"(*(char(*)[bytes])at) : "x"(value));                         \
    }                                                                                                      \
    LP_WALKS(bytes, lp_vector##bytes, __attribute__((target(feature))))

VECTOR(16, "sse2", "movdqu", "xmm0", "movq", "movq %%rax, %%xmm0", "")
VECTOR(32, "avx2", "vmovdqu", "ymm0", "vmovq", "vmovq %%rax, %%xmm0", "vzeroupper")
VECTOR(64, "avx512f", "vmovdqu64", "zmm0", "vmovq", "vmovq %%rax, %%xmm0", "vzeroupper")

const struct lp_width *lp_widths(size_t *count) {
    static const struct lp_width widths[] = {
        LP_WIDTH(1), LP_WIDTH(2), LP_WIDTH(4), LP_WIDTH(8), LP_WIDTH(16), LP_WIDTH(32), LP_WIDTH(64),
    };
    *count = sizeof widths / sizeof *widths;
    return widths;
}
