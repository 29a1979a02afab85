/* Sets of ranges, the run-time's own memory, and the one lock. */

#include "base.h"

#include <pthread.h>
#include <search.h>

#include "process.h"

THREAD_LOCAL enum mode mode;
THREAD_LOCAL bool own_allocation;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL unsigned held;

void lock(void) {
    if (held++ == 0) pthread_mutex_lock(&mutex);
}

void unlock(void) {
    if (--held == 0) pthread_mutex_unlock(&mutex);
}

/* After a fork, the thread that held the lock may not exist. */
void lock_reset(void) {
    if (!held) pthread_mutex_init(&mutex, NULL);
}

static int compare(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

void set_add(range_set *set, void *value) {
    own_allocation = true;
    void *node = tsearch(value, set, compare);
    own_allocation = false;
    if (!node) out_of_memory();
}

void set_remove(range_set *set, void *value) {
    own_allocation = true;
    tdelete(value, set, compare);
    own_allocation = false;
}

void *set_first(range_set *set, struct range range) {
    struct range *first = NULL, **node;
    while (range.start < range.end && (node = tfind(&range, set, compare))) {
        first = *node;
        range.end = first->start;
    }
    return first;
}

void *allocate(size_t size) {
    void *memory = __libc_calloc(1, size);
    if (!memory) out_of_memory();
    return memory;
}

void *reallocate(void *memory, size_t size) {
    memory = __libc_realloc(memory, size);
    if (!memory) out_of_memory();
    return memory;
}
