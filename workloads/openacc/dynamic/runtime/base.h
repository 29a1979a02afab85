/* What every part of the run-time uses: ranges of addresses, its own memory, and the one lock. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "calls.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define CALLER ((uintptr_t)__builtin_return_address(0))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Where the calling thread's code counts as running. */
enum mode { ON_HOST, ON_DEVICE, IN_ATOMIC, MUTED };
extern THREAD_LOCAL enum mode mode;

/* Held for each directive, and for the whole of a compute region, so host threads take turns. */
void lock(void);
void unlock(void);
void lock_reset(void);

struct range {
    uintptr_t start, end;
};

static inline struct range range_of(skerry_address start, size_t size) {
    return (struct range){(uintptr_t)start, (uintptr_t)start + size};
}
static inline struct range byte_at(uintptr_t at) { return (struct range){at, at + 1}; }
static inline size_t size_of(struct range range) { return range.end - range.start; }
static inline bool overlap(struct range a, struct range b) {
    return MAX(a.start, b.start) < MIN(a.end, b.end);
}
static inline bool covers(struct range outer, struct range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}
static inline struct range common(struct range a, struct range b) {
    return (struct range){MAX(a.start, b.start), MIN(a.end, b.end)};
}

/* A set of values that each start with a range, no two of which overlap. */
typedef void *range_set;
void set_add(range_set *set, void *value);
void set_remove(range_set *set, void *value);
/* The lowest value that overlaps the range, or null. */
void *set_first(range_set *set, struct range range);

/* Set while the C library allocates for the run-time, which is not the program's memory. */
extern THREAD_LOCAL bool own_allocation;
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);

/* Zeroed. These end the run if memory is short. */
void *allocate(size_t size);
void *reallocate(void *memory, size_t size);

#define LIST(type)          \
    struct {                \
        type *at;           \
        size_t count, room; \
    }

#define PUSH(list, ...)                                                         \
    do {                                                                        \
        if ((list).count == (list).room) {                                      \
            (list).room = 2 * (list).room + 8;                                  \
            (list).at = reallocate((list).at, (list).room * sizeof *(list).at); \
        }                                                                       \
        (list).at[(list).count++] = (__VA_ARGS__);                              \
    } while (0)

#define EACH(element, list) \
    for (__auto_type element = (list).at; element != (list).at + (list).count; element++)
