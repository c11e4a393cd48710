/* Tries accesses at each offset below their width, and prints what came of each:
 *     ACCESS <tab> WIDTH <tab> OFFSET <tab> ok | wrong | a signal's name
 * The last line is "end". */
#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define sigjmp_buf jmp_buf
#define sigsetjmp(buffer, save_mask) setjmp(buffer)
#define siglongjmp longjmp
#endif

/* No atomic here is wider than 8 bytes or starts past byte 7, so none leaves the first 16 bytes of a cache line.
 * One across a line would lock the bus of a real machine. */
static unsigned char memory[64] __attribute__((aligned(64)));
static unsigned char value[16] __attribute__((aligned(16)));
static volatile int unknown_zero;

/* Each access copies between `at` and `value`, and its compiler cannot know that `at` is misaligned. */
#define ACCESS(name) static __attribute__((noinline)) void name(void *at)
#define KEEP(type, expression) type loaded = (expression); memcpy(value, &loaded, sizeof loaded)

#define INTEGER(bits)                                                                    \
    ACCESS(load##bits) { KEEP(uint##bits##_t, *(volatile uint##bits##_t *)at); }         \
    ACCESS(store##bits) {                                                                \
        uint##bits##_t stored;                                                           \
        memcpy(&stored, value, sizeof stored);                                           \
        *(volatile uint##bits##_t *)at = stored;                                         \
    }
INTEGER(16)
INTEGER(32)
INTEGER(64)

/* The addition keeps the value out of the integer registers. */
ACCESS(load_float) { KEEP(float, *(volatile float *)at + unknown_zero); }
ACCESS(load_double) { KEEP(double, *(volatile double *)at + unknown_zero); }

struct __attribute__((packed)) packed { uint64_t member; };
ACCESS(load_packed) { KEEP(uint64_t, ((volatile struct packed *)at)->member); }

#define ATOMIC(bits)                                                                                        \
    ACCESS(atomic_load##bits) { KEEP(uint##bits##_t, __atomic_load_n((uint##bits##_t *)at, __ATOMIC_SEQ_CST)); } \
    ACCESS(atomic_add##bits) {                                                                              \
        KEEP(uint##bits##_t, __atomic_fetch_add((uint##bits##_t *)at, unknown_zero, __ATOMIC_SEQ_CST));     \
    }
/* Other atomics are calls into a library that takes a lock. */
#if __GCC_ATOMIC_INT_LOCK_FREE == 2 && __SIZEOF_INT__ == 4
#define HAS_ATOMIC32
ATOMIC(32)
#endif
#if __GCC_ATOMIC_LLONG_LOCK_FREE == 2
#define HAS_ATOMIC64
ATOMIC(64)
#endif

#if defined __SSE2__ || defined __ARM_NEON || defined __ALTIVEC__ || defined __VX__
#define HAS_VECTOR
typedef uint32_t vector16 __attribute__((vector_size(16)));
ACCESS(load_vector) { KEEP(vector16, *(volatile vector16 *)at + (uint32_t)unknown_zero); }
#endif

#ifdef __SSE2__
ACCESS(x86_movaps) {
    __asm__ volatile("movaps (%0), %%xmm0\nmovups %%xmm0, (%1)" : : "r"(at), "r"(value) : "memory", "xmm0");
}
#endif

/* 32-bit Arm forgives ldr and str, but not the instructions that compilers merge them into. */
#if defined __arm__ && (defined __thumb2__ || (!defined __thumb__ && __ARM_ARCH >= 6))
#define HAS_ARM_PAIRS
#define ARM(name, instructions, ...) \
    ACCESS(name) { __asm__ volatile(instructions : : "r"(at), "r"(value) : "memory", __VA_ARGS__); }
ARM(arm_ldrd, "ldrd r2, r3, [%0]\nstm %1, {r2, r3}", "r2", "r3")
ARM(arm_ldm, "ldm %0, {r2, r3}\nstm %1, {r2, r3}", "r2", "r3")
#ifdef __ARM_FP
ARM(arm_vldr, "vldr d0, [%0]\nvstr d0, [%1]", "d0")
#endif
#endif

static const struct {
    const char *name;
    int width;
    void (*access)(void *at);
} accesses[] = {
    {"load", 2, load16}, {"load", 4, load32}, {"load", 8, load64},
    {"store", 2, store16}, {"store", 4, store32}, {"store", 8, store64},
    {"float load", sizeof(float), load_float}, {"double load", sizeof(double), load_double},
#ifdef HAS_VECTOR
    {"vector load", 16, load_vector},
#endif
#ifdef __SSE2__
    {"movaps", 16, x86_movaps},
#endif
#ifdef HAS_ARM_PAIRS
    {"ldrd", 8, arm_ldrd}, {"ldm", 8, arm_ldm},
#ifdef __ARM_FP
    {"vldr", 8, arm_vldr},
#endif
#endif
#ifdef HAS_ATOMIC32
    {"atomic load", 4, atomic_load32}, {"atomic add", 4, atomic_add32},
#endif
#ifdef HAS_ATOMIC64
    {"atomic load", 8, atomic_load64}, {"atomic add", 8, atomic_add64},
#endif
    {"packed member load", 8, load_packed},
};

static const struct {
    int number;
    const char *name;
} signals[] = {
#ifdef SIGBUS
    {SIGBUS, "SIGBUS"},
#endif
    {SIGSEGV, "SIGSEGV"}, {SIGILL, "SIGILL"},
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static sigjmp_buf escape;
static volatile sig_atomic_t caught;

static void on_signal(int number) {
    caught = number;
    siglongjmp(escape, 1);
}

static const char *attempt(size_t index, int offset) {
    unsigned char *volatile at = memory + offset;
    size_t i;
    /* Unlike each other, and ordinary numbers when read as floating point. */
    for (i = 0; i < sizeof memory; i++) memory[i] = (unsigned char)(0x41 + i % 32);
    for (i = 0; i < sizeof value; i++) value[i] = (unsigned char)(0x21 + i);
    for (i = 0; i < COUNT(signals); i++) signal(signals[i].number, on_signal);
    if (sigsetjmp(escape, 1) == 0) {
        accesses[index].access(at);
        return memcmp(at, value, (size_t)accesses[index].width) == 0 ? "ok" : "wrong";
    }
    for (i = 0; signals[i].number != caught; i++) continue;
    return signals[i].name;
}

int main(void) {
    size_t index;
    int offset;
    for (index = 0; index < COUNT(accesses); index++) {
        for (offset = 0; offset < accesses[index].width; offset++) {
            printf("%s\t%d\t%d\t%s\n", accesses[index].name, accesses[index].width, offset, attempt(index, offset));
        }
    }
    puts("end");
    return 0;
}
