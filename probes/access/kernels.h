/* What each set of kernels provides. src/access/kernel.rs declares the same for Rust.
 * One of x86_64.c, aarch64.c and portable.c is linked, with common.c. */
#ifndef LAYOUTPROBE_KERNELS_H
#define LAYOUTPROBE_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* The operations in one round of a kernel: enough to hide the loop, few enough for any micro-op cache. */
#define LP_UNROLL 96
#define LP_TEXT_OF(x) #x
#define LP_TEXT(x) LP_TEXT_OF(x)
#define LP_REPEAT(instructions) ".rept " LP_TEXT(LP_UNROLL) "\n" instructions "\n.endr\n"

/* Makes rounds * LP_UNROLL accesses at one address; rounds is at least 1.
 * The bytes there must be zero, and stay so: a chain adds what it loads to its next address. */
typedef void lp_kernel(void *address, size_t rounds);

/* Visits count places that lie stride bytes apart.
 * A read gives the low byte of their sum; an update adds one to each. */
typedef unsigned lp_walk(void *first, size_t stride, size_t count);

struct lp_width {
    size_t bytes;
    lp_kernel *tests[4]; /* load latency, load throughput, store throughput, forwarding */
    lp_walk *walks[2];   /* read, update */
};

extern const char lp_kernels_name[];
extern const size_t lp_unroll;

/* The widths, rising. The caller checks that the CPU has AVX2 for 32 bytes and AVX-512F for 64. */
const struct lp_width *lp_widths(size_t *count);

/* rounds * LP_UNROLL dependent operations of one cycle each. The address is unused. */
lp_kernel lp_clock_chain;

/* Work that needs the whole width of the core, and so slows when another thread shares it. The address is unused. */
lp_kernel lp_crowd_probe;

/* Each adds one to an aligned counter, count times. */
void lp_count_plain(size_t *counter, size_t count);
void lp_count_atomic(size_t *counter, size_t count);

#define LP_WIDTH(bytes) \
    {bytes, {latency_##bytes, loads_##bytes, stores_##bytes, forward_##bytes}, {read_##bytes, update_##bytes}}

/* Defines both walks from load_BYTES and store_BYTES. They are unrolled so that the loop does not hide the access. */
#define LP_WALKS(bytes, type, attributes)                                               \
    attributes static unsigned read_##bytes(void *first, size_t stride, size_t count) { \
        char *at = (char *)first;                                                       \
        type sum = {0};                                                                 \
        LP_EACH(sum += load_##bytes(at))                                                \
        return LP_LOW_BYTE_##type(sum);                                                 \
    }                                                                                   \
    attributes static unsigned update_##bytes(void *first, size_t stride, size_t count) { \
        char *at = (char *)first;                                                       \
        LP_EACH(store_##bytes(at, load_##bytes(at) + 1))                                \
        return 0;                                                                       \
    }

#define LP_EACH(step)                  \
    for (; count >= 4; count -= 4) {   \
        step, at += stride;            \
        step, at += stride;            \
        step, at += stride;            \
        step, at += stride;            \
    }                                  \
    for (; count > 0; count--) step, at += stride;

typedef size_t lp_word;
#define LP_LOW_BYTE_lp_word(sum) (unsigned char)(sum)

#ifdef __GNUC__
typedef uint64_t lp_vector16 __attribute__((vector_size(16)));
typedef uint64_t lp_vector32 __attribute__((vector_size(32)));
typedef uint64_t lp_vector64 __attribute__((vector_size(64)));
#define LP_LOW_BYTE_lp_vector16(sum) (unsigned char)(sum)[0]
#define LP_LOW_BYTE_lp_vector32(sum) (unsigned char)(sum)[0]
#define LP_LOW_BYTE_lp_vector64(sum) (unsigned char)(sum)[0]
#endif

#endif
