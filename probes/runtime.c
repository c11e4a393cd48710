/* The part of every probe that runs. It includes no library header, so that it compiles in an instant and needs no SDK.
 *
 * Each line of output is "layoutprobe TAG FIELD... CHECKSUM", with numbers and bytes in hex.
 * The checksum is the 32-bit FNV-1a of what lies between the first word and the last space. */
#include <stddef.h>

typedef unsigned word __attribute__((mode(DI)));

void *malloc(size_t);
void free(void *);
void _exit(int);
#ifdef _WIN32
int _write(int, const void *, unsigned);
#define write _write
#else
ptrdiff_t write(int, const void *, size_t);
int fork(void);
int waitpid(int, int *, int);
int posix_memalign(void **, size_t, size_t);
#endif

/* ---- Output ---- */

static char pending[1 << 16];
static size_t pending_length;
static unsigned checksum;

void layoutprobe_flush(void) {
    for (size_t done = 0; done < pending_length;) {
        ptrdiff_t written = write(1, pending + done, pending_length - done);
        if (written <= 0) _exit(3);
        done += written;
    }
    pending_length = 0;
}

static void put(char c) {
    if (pending_length == sizeof pending) layoutprobe_flush();
    pending[pending_length++] = c;
    checksum = (checksum ^ (unsigned char)c) * 16777619u;
}

static void put_text(const char *text) {
    while (*text) put(*text++);
}

void layoutprobe_begin(const char *tag) {
    put_text("layoutprobe ");
    checksum = 2166136261u;
    put_text(tag);
}

void layoutprobe_number(word value) {
    int digits = 1;
    while (digits < 16 && value >> 4 * digits) digits++;
    put(' ');
    while (digits--) put("0123456789abcdef"[value >> 4 * digits & 15]);
}

void layoutprobe_bytes(const void *start, size_t count) {
    put(' ');
    for (const unsigned char *byte = start; count--; byte++) {
        put("0123456789abcdef"[*byte >> 4]);
        put("0123456789abcdef"[*byte & 15]);
    }
}

void layoutprobe_text(const char *text) {
    size_t length = 0;
    while (text && text[length]) length++;
    layoutprobe_bytes(text, length);
}

void layoutprobe_end(void) {
    layoutprobe_number(checksum);
    put('\n');
}

/* Ends the probe without running anything that was registered for exit. */
void layoutprobe_finish(void) {
    layoutprobe_begin("end");
    layoutprobe_end();
    layoutprobe_flush();
    _exit(0);
}

/* Prints a long run of bytes as lines that each say where they start. */
static void print_blob(const char *tag, const void *start, size_t count) {
    for (size_t at = 0; at < count; at += 1024) {
        layoutprobe_begin(tag);
        layoutprobe_number(at);
        layoutprobe_bytes((const char *)start + at, count - at < 1024 ? count - at : 1024);
        layoutprobe_end();
    }
}

/* ---- The heap ---- */

#if defined(_WIN32)
size_t _msize(void *);
#define usable_size _msize
#elif defined(__APPLE__)
size_t malloc_size(const void *);
#define usable_size malloc_size
#else
size_t malloc_usable_size(void *);
#define usable_size malloc_usable_size
#endif

#if defined(_MSC_VER)
void *_aligned_malloc(size_t, size_t);
size_t _aligned_msize(void *, size_t, size_t);
#elif defined(_WIN32)
/* MinGW's msvcrt.dll cannot tell the size of an aligned block. */
void *__stdcall LoadLibraryA(const char *);
void *__stdcall GetProcAddress(void *, const char *);
#define from_ucrt(name) GetProcAddress(LoadLibraryA("ucrtbase.dll"), name)
#define _aligned_malloc ((void *(*)(size_t, size_t))from_ucrt("_aligned_malloc"))
#define _aligned_msize ((size_t(*)(void *, size_t, size_t))from_ucrt("_aligned_msize"))
#endif

/* `align` is 0 for a plain malloc. */
static void *allocate(size_t size, size_t align, size_t *usable) {
    void *block = 0;
#ifdef _WIN32
    block = align ? _aligned_malloc(size, align) : malloc(size);
    if (block) *usable = align ? _aligned_msize(block, align, 0) : usable_size(block);
#else
    if (!align) block = malloc(size);
    else if (posix_memalign(&block, align, size) != 0) block = 0;
    if (block) *usable = usable_size(block);
#endif
    return block;
}

static void sort(size_t *values, int count) {
    for (int next = 1; next < count; next++) {
        size_t value = values[next];
        int at = next;
        for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
        values[at] = value;
    }
}

/* The commonest value, the least of them on a tie, and how often it occurs. */
static size_t mode(size_t *values, int count, int *occurrences) {
    size_t best = 0;
    sort(values, count);
    *occurrences = 0;
    for (int start = 0, end = 0; start < count; start = end) {
        while (end < count && values[end] == values[start]) end++;
        if (end - start > *occurrences) *occurrences = end - start, best = values[start];
    }
    return best;
}

/* The mean distance between sorted addresses, if the distances go round in a cycle. The first may stand apart. */
static size_t mean_of_cycle(const size_t *addresses, int count) {
    for (int period = 1; 2 * period + 2 <= count; period++) {
        size_t span = addresses[1 + period] - addresses[1];
        int at = 2;
        while (at + period < count && addresses[at + period] - addresses[at] == span) at++;
        if (at + period == count) return span / period;
    }
    return 0;
}

enum { SAMPLES = 16, MUSL_WARM_UP = 160 };

/* Blocks are never written to. Only huge ones are freed, since glibc's answers change after a free. */
void layoutprobe_heap(word size, word align) {
    size_t addresses[SAMPLES], usable[SAMPLES];
    int wanted = size <= 64 << 20 ? SAMPLES : SAMPLES / 2, count = 0, occurrences;
#ifdef LAYOUTPROBE_MUSL
    /* musl serves a size class from the next one up until it has seen some use. */
    for (int i = 0; i < MUSL_WARM_UP && size < 1 << 17; i++) allocate(size, align, usable);
#endif
    while (count < wanted && (addresses[count] = (size_t)allocate(size, align, &usable[count]))) count++;
    for (int i = 0; i < count && size > 64 << 20; i++)
#ifdef _WIN32
        if (!align)
#endif
            free((void *)addresses[i]);
    sort(addresses, count);
    /* glibc pads aligned blocks by different amounts in turn, so the commonest distance would mislead. */
    size_t cycle = align ? mean_of_cycle(addresses, count) : 0;
    for (int i = 0; i + 1 < count; i++) addresses[i] = addresses[i + 1] - addresses[i];
    size_t stride = mode(addresses, count - 1, &occurrences);
    /* jemalloc shifts large blocks at random, and there a few distances agree by chance. */
    if (occurrences < 5) stride = 0;
    layoutprobe_begin("heap");
    layoutprobe_number(size);
    layoutprobe_number(align);
    layoutprobe_number(count);
    layoutprobe_number(mode(usable, count, &occurrences));
    layoutprobe_number(cycle ? cycle : stride);
    layoutprobe_end();
}

/* Prints the libraries that answer, and tells whether one library both allocates and gives sizes. */
int layoutprobe_name_allocator(void) {
    const char *allocates = "", *tells_size = "";
    int is_one = 1;
#ifdef LAYOUTPROBE_DYNAMIC
    typedef struct { const char *file; void *base; const char *symbol; void *address; } Dl_info;
    int dladdr(const void *, Dl_info *);
    void *dlsym(void *, const char *);
    Dl_info a = {"", 0, 0, 0}, b = {"", 0, 0, 0};
#ifdef __APPLE__
    dladdr(dlsym((void *)-2, "malloc"), &a), dladdr(dlsym((void *)-2, "malloc_size"), &b);
#else
    dladdr(dlsym(0, "malloc"), &a), dladdr(dlsym(0, "malloc_usable_size"), &b);
#endif
    allocates = a.file, tells_size = b.file, is_one = a.base == b.base;
#endif
    layoutprobe_begin("allocator");
    layoutprobe_number(_Alignof(max_align_t) > 2 * sizeof(void *) ? _Alignof(max_align_t) : 2 * sizeof(void *));
    layoutprobe_text(allocates);
    layoutprobe_text(tells_size);
    layoutprobe_end();
    return is_one;
}

#ifdef LAYOUTPROBE_OWN_MAIN
void layoutprobe_main(void);

int main(void) {
    layoutprobe_main();
    layoutprobe_finish();
}
#else

/* ---- The table ---- */

extern word layoutprobe_table_0[];
/* Tells in `is_set` whether bit-field number `which` of the object `at` reads as non-zero. */
void layoutprobe_read(void);
extern unsigned long layoutprobe_which;
extern void *layoutprobe_at;
extern int layoutprobe_is_set;
enum { WORDS = 2, HEAP_TYPES, TYPES, BIT_FIELDS, HEADER = 8, WINDOW_BITS = 192, REACH = 960 };

/* Whether the field sees these bits in the byte at `offset`. The memory stands for the kilobyte on
   each side of `near`, so no room is needed for the rest of the object. */
static int sees(size_t near, size_t offset, int bits) {
    static unsigned char memory[4096] __attribute__((aligned(1024)));
    size_t object = (size_t)memory + 1024 + near % 1024 - near;
    layoutprobe_at = (void *)object;
    *(volatile unsigned char *)(object + offset) = bits;
    layoutprobe_read();
    *(volatile unsigned char *)(object + offset) = 0;
    return layoutprobe_is_set;
}

/* Sets one bit at a time in a window, and tells whether the field lies well inside it. */
static int scan(word *answer) {
    size_t first = answer[0] - 1;
    answer[1] = answer[2] = answer[3] = 0;
    for (int bit = 0; bit < WINDOW_BITS; bit++)
        if (sees(first, first + bit / 8, 1 << bit % 8)) answer[1 + bit / 64] |= 1ULL << bit % 64;
    return (answer[1] || answer[2]) && !answer[3] && (first == 0 || !(answer[1] & 0xff));
}

/* The window starts where the debug info points, and moves to where the field is. */
static void find_bits(unsigned long which, word *answer) {
    size_t near = answer[0] - 1;
    layoutprobe_which = which;
    if (scan(answer)) return;
    for (size_t at = near > REACH ? near - REACH : 0; at < near + REACH; at++)
        if (sees(near, at, 0xff)) {
            answer[0] = at ? at : 1;
            scan(answer);
            return;
        }
}

static word extra_alignment(const word *type) {
    word align = type[1] - 1;
    return align > _Alignof(max_align_t) && align > 2 * sizeof(void *) ? align : 0;
}

/* Whether this is the first type of its size and extra alignment. */
static int is_new(const word *type) {
    enum { SLOTS = 1 << 20 };
    static const word *seen[SLOTS];
    size_t slot = (size_t)type[0] % SLOTS;
    for (; seen[slot]; slot = (slot + 1) % SLOTS)
        if (seen[slot][0] == type[0] && extra_alignment(seen[slot]) == extra_alignment(type)) return 0;
    seen[slot] = type;
    return 1;
}

/* A child has a fresh heap, and gives its memory back. */
static void measure_batch(const word **types, int count) {
    if (count == 0) return;
#ifndef _WIN32
    layoutprobe_flush();
    int status = 0, child = fork();
    if (child > 0) {
        if (waitpid(child, &status, 0) == child && status != 0) _exit(4);
        return;
    }
#endif
    for (int i = 0; i < count; i++) layoutprobe_heap(types[i][0] - 1, extra_alignment(types[i]));
#ifndef _WIN32
    layoutprobe_flush();
    if (child == 0) _exit(0);
#endif
}

static void measure_heap(const word *types, word count) {
    enum { BATCH = 512 };
    static const word *batch[BATCH];
    int waiting = 0;
    /* Aligned allocations leave scraps behind, so each has a heap to itself. */
    for (int aligned = 0; aligned < 2; aligned++) {
        for (const word *type = types; type < types + 2 * count; type += 2) {
            if (!type[0] || !type[1] || !extra_alignment(type) == aligned || !is_new(type)) continue;
            batch[waiting++] = type;
            if (waiting == BATCH || aligned) measure_batch(batch, waiting), waiting = 0;
        }
        measure_batch(batch, waiting), waiting = 0;
    }
}

#ifdef LAYOUTPROBE_PLAN
#include "plan.h"
#endif

int main(void) {
    word *table = layoutprobe_table_0, *bit_fields = table + HEADER + 2 * table[TYPES];
    for (unsigned long which = 0; which < table[BIT_FIELDS]; which++) find_bits(which, bit_fields + 4 * which);
#ifdef LAYOUTPROBE_PLAN
    print_blob("plan", plan, sizeof plan - 1);
#endif
    print_blob("table", table, table[WORDS] * sizeof *table);
    if (table[HEAP_TYPES] && layoutprobe_name_allocator()) measure_heap(table + HEADER, table[HEAP_TYPES]);
    layoutprobe_finish();
}
#endif
