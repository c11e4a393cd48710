/* The kernels that are the same on every CPU. */
#include "kernels.h"

#ifndef __GNUC__
#include <intrin.h>
#endif

const size_t lp_unroll = LP_UNROLL;

void lp_count_plain(size_t *counter, size_t count) {
    volatile size_t *in_memory = counter;
    while (count--) *in_memory = *in_memory + 1;
}

void lp_count_atomic(size_t *counter, size_t count) {
    while (count--) {
#if defined __GNUC__
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#elif defined _WIN64
        _InterlockedIncrement64((volatile __int64 *)counter);
#else
        _InterlockedIncrement((volatile long *)counter);
#endif
    }
}
