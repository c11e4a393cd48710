/* Proves that each kernel touches exactly the bytes that it claims. It must run beside a forbidden page on either side,
 * and fault one byte further in. Prints the kernels' name and widths, or what is wrong. */
#define _DEFAULT_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels.h"

static sigjmp_buf escape;
static unsigned char *open_start, *open_end;
static size_t page;

static void on_fault(int number) { siglongjmp(escape, number); }

#define REQUIRE(condition)                                                                       \
    if (!(condition)) {                                                                          \
        printf("width %zu, kernel %d, line %d: %s\n", width->bytes, which, __LINE__, #condition); \
        exit(1);                                                                                 \
    }

enum { STORES = 2, FORWARD = 3, READ = 4, UPDATE = 5 };

/* The signal that kernel `which` raises at this address, or 0. */
static int run(const struct lp_width *width, int which, unsigned char *at) {
    int raised = sigsetjmp(escape, 1);
    if (raised) return raised;
    if (which < READ) width->tests[which](at, 2);
    else width->walks[which - READ](at, 0, 1);
    return 0;
}

static void check_reach(const struct lp_width *width, int which) {
    memset(open_start, 0, 2 * page);
    REQUIRE(run(width, which, open_start) == 0);
    REQUIRE(run(width, which, open_start - 1) == SIGSEGV);
    REQUIRE(run(width, which, open_end - width->bytes) == 0);
    REQUIRE(run(width, which, open_end - width->bytes + 1) == SIGSEGV);

    mprotect(open_start, 2 * page, PROT_READ);
    int writes = which == STORES || which == FORWARD || which == UPDATE;
    REQUIRE(run(width, which, open_start + page + 1) == (writes ? SIGSEGV : 0));
    mprotect(open_start, 2 * page, PROT_READ | PROT_WRITE);
}

/* At every offset across a page, with other bytes all around: a chain that loaded one of them would fly off. */
static void check_bytes(const struct lp_width *width, int which) {
    for (size_t offset = page - width->bytes; offset <= page; offset++) {
        unsigned char *at = open_start + offset;
        memset(open_start, 0xff, 2 * page);
        if (which != STORES && which != FORWARD) memset(at, 0, width->bytes);
        REQUIRE(run(width, which, at) == 0);
        for (int i = -70; i < 140; i++) REQUIRE(at[i] == (i >= 0 && (size_t)i < width->bytes ? 0 : 0xff));
    }
}

/* An update adds one to each place and to nothing else, and a read sums those places. */
static void check_walks(const struct lp_width *width) {
    const int which = UPDATE;
    const size_t lanes = width->bytes > 8 ? width->bytes / 8 : 1;
    for (size_t count = 0; count < 11; count++) {
        for (size_t skew = 0; skew < 2; skew++) {
            size_t stride = 2 * width->bytes + skew, total = 0;
            memset(open_start, 0, 2 * page);
            width->walks[1](open_start + skew, stride, count);
            for (size_t i = 0; i < 2 * page; i++) {
                total += open_start[i];
                REQUIRE(open_start[i] == 0 || ((i - skew) % stride < width->bytes && (i - skew) / stride < count));
            }
            REQUIRE(total == count * lanes);
            REQUIRE(width->walks[0](open_start + skew, stride, 20) == count);
        }
    }
}

static int can_run(size_t bytes) {
#ifdef __x86_64__
    if (bytes == 32) return __builtin_cpu_supports("avx2");
    if (bytes == 64) return __builtin_cpu_supports("avx512f");
#endif
    return bytes > 0;
}

int main(void) {
    page = (size_t)sysconf(_SC_PAGESIZE);
    open_start = (unsigned char *)mmap(NULL, 4 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    open_end = open_start + 2 * page;
    if (mprotect(open_start, 2 * page, PROT_READ | PROT_WRITE) != 0) return 2;
    signal(SIGSEGV, on_fault);

    size_t count, counter = 0;
    const struct lp_width *widths = lp_widths(&count);
    printf("%s", lp_kernels_name);
    for (const struct lp_width *width = widths; width < widths + count && can_run(width->bytes); width++) {
        for (int which = 0; which <= UPDATE; which++) check_reach(width, which);
        for (int which = 0; which < READ; which++) check_bytes(width, which);
        check_walks(width);
        printf(" %zu", width->bytes);
    }
    lp_clock_chain(NULL, 3);
    lp_crowd_probe(NULL, 3);
    lp_count_plain(&counter, 5);
    lp_count_atomic(&counter, 7);
    return counter == 12 ? 0 : 1;
}
