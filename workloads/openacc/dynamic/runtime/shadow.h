/* What is known of each byte that the device has had, kept by the byte's address on the host. */

#pragma once

#include "base.h"

/* Both stale bits together mean that a copy overwrote the newer value, or that it was deleted. */
enum state {
    MAPPED = 1,
    HOST_STALE = 2,
    DEVICE_STALE = 4,
    HOST_UNSET = 8,
    DEVICE_UNSET = 16,
    RESIDENT = 32, /* the running region may use it: the address holds the device's value */
    PENDING = 64,  /* an asynchronous copy may be using the host's side */
    WATCHED = 128, /* a device's own address if not MAPPED; otherwise in need of a closer look */
    LOST = HOST_STALE | DEVICE_STALE,
    PER_GANG = HOST_STALE, /* without MAPPED: a variable of the device's own */
};

/* What device memory holds until it is written. It shows writes that no hook saw. */
enum { POISON = 0xa5 };

/* A state for each of eight bytes. */
#define EACH_BYTE(bits) ((uint64_t)(bits) * 0x0101010101010101u)

/* These take the states of one byte or of eight. */
static inline uint64_t after_device_write(uint64_t states) {
    return (states & ~EACH_BYTE(DEVICE_STALE | DEVICE_UNSET)) |
           (states & EACH_BYTE(MAPPED)) * HOST_STALE;
}
static inline uint64_t after_host_write(uint64_t states) {
    return (states & ~EACH_BYTE(LOST | HOST_UNSET)) | (states & EACH_BYTE(MAPPED)) * DEVICE_STALE;
}

/* An access: the logical time, whether it was atomic, and the low bits of its instruction. */
typedef uint64_t stamp;
#define CODE_BITS 24
#define CODE_MASK (((stamp)1 << CODE_BITS) - 1)
#define ATOMIC ((stamp)1 << CODE_BITS)
#define TICK (ATOMIC << 1)

/* A stamp keeps only the low bits of its instruction, which is taken to be the nearest such. */
static inline uintptr_t code_of(stamp earlier, uintptr_t near) {
    const int unused = 64 - CODE_BITS;
    return near + (uintptr_t)((int64_t)((earlier - near) << unused) >> unused);
}

struct cell {
    stamp write, read;
};

enum { PAGE_BITS = 12, PAGE = 1 << PAGE_BITS, TABLE_BITS = 18, NO_CELLS = 64 };

/* An unaligned access may look past the end. */
enum { STATE_BYTES = PAGE + 8 };

struct page {
    /* One for each 1 << shift bytes, which is the smallest access that the device has made. */
    struct cell *cells;
    unsigned shift;
    /* Set while any read by the device is right, and need not be remembered. */
    bool free_to_read;
    /* `own_state`, or one of the constant pages that all those in a single state share. Such a
       page changes state in one step, and its accesses find their states in the cache. */
    const uint8_t *state;
    uint8_t own_state[STATE_BYTES];
};

extern struct page **page_tables[1 << TABLE_BITS];

static inline struct page *page_find(uintptr_t at) {
    const uintptr_t mask = (1 << TABLE_BITS) - 1;
    struct page **table = page_tables[at >> (PAGE_BITS + TABLE_BITS) & mask];
    return table ? table[at >> PAGE_BITS & mask] : NULL;
}

/* The pages that the device has used lately. A hook is as slow as its chain of dependent loads is
   long, and this halves the chain. */
struct shortcut {
    /* A `shortcut_key`, a `free_key` or 0. */
    uintptr_t key;
    struct cell *cells;
    const uint8_t *state;
    /* The same, or null if the page shares its states. */
    uint8_t *own_state;
} __attribute__((aligned(32)));

enum { SHORTCUTS = 4096 };
extern struct shortcut shortcuts[SHORTCUTS];

static inline struct shortcut *shortcut_of(uintptr_t at) {
    return &shortcuts[at / PAGE % SHORTCUTS];
}

/* An unaligned access has a key that no page has. */
static inline uintptr_t shortcut_key(uintptr_t at, size_t size) {
    return (at & ~(PAGE - size)) + 16 * size;
}

/* For a page that is free to read, which needs nothing more of its shortcut. */
static inline uintptr_t free_key(uintptr_t at) { return at | (PAGE - 1); }

static inline uint8_t state_at(uintptr_t at) {
    struct page *page = page_find(at);
    return page ? page->state[at % PAGE] : 0;
}

static inline struct range page_around(uintptr_t at) {
    return (struct range){at - at % PAGE, at - at % PAGE + PAGE};
}

static inline struct range first_part(struct range range) {
    return common(range, page_around(range.start));
}

/* Goes through a range in parts that each lie in one page. */
#define EACH_PART(part, whole)                                         \
    for (struct range part = first_part(whole); part.start < part.end; \
         part = first_part((struct range){part.end, (whole).end}))

/* The states of a part, which are made if need be. */
uint8_t *states_of(struct range part);
/* The one state of a whole page that shares its states, or else MIXED. */
enum { MIXED = -1 };
int shared_state(struct range part);
/* Lets a whole page share its states if they are alike. It voids what `states_of` returned. */
void share_states(struct range part);
/* The one state of a whole page that has none of these bits, or else MIXED. It voids that too. */
int state_without(struct range part, uint8_t bits);
void set_free_to_read(uintptr_t at, bool free_to_read);
/* The cells of a part, made fine enough that none holds other bytes too. */
struct cell *cells_of(struct range part, size_t *count);
void change_states(struct range range, uint8_t clear, uint8_t set);
void clear_cells(struct range range);
bool has_shadow(struct range range);
