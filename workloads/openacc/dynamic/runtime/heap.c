/* Stands in front of the C library's allocator, for the program and for its libraries. */

#include "heap.h"

#include <errno.h>
#include <pthread.h>

#include "mapping.h"

static range_set allocations;
/* Not the one lock, which a compute region holds for long. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void heap_lock(void) { pthread_mutex_lock(&mutex); }
void heap_unlock(void) { pthread_mutex_unlock(&mutex); }

struct allocation allocation_at(uintptr_t at) {
    heap_lock();
    struct allocation *found = set_first(&allocations, byte_at(at));
    struct allocation allocation = found ? *found : (struct allocation){0};
    heap_unlock();
    return allocation;
}

static void *track(void *memory, size_t size, uintptr_t code) {
    if (!memory || !size || own_allocation) return memory;
    struct allocation *allocation = allocate(sizeof *allocation);
    *allocation = (struct allocation){range_of(memory, size), code, mode != ON_HOST};
    heap_lock();
    set_add(&allocations, allocation);
    heap_unlock();
    return memory;
}

static void release(void *memory, uintptr_t code) {
    if (!memory || own_allocation) return;
    heap_lock();
    struct allocation *allocation = set_first(&allocations, byte_at((uintptr_t)memory));
    if (allocation) set_remove(&allocations, allocation);
    heap_unlock();
    if (allocation) forget(allocation->range, code, true);
    __libc_free(allocation);
}

EXPORT void *malloc(size_t size) { return track(__libc_malloc(size), size, CALLER); }

EXPORT void *calloc(size_t count, size_t size) {
    return track(__libc_calloc(count, size), count * size, CALLER);
}

EXPORT void free(void *memory) {
    release(memory, CALLER);
    __libc_free(memory);
}

EXPORT void *realloc(void *memory, size_t size) {
    release(memory, CALLER);
    return track(__libc_realloc(memory, size), size, CALLER);
}

EXPORT void *memalign(size_t alignment, size_t size) {
    return track(__libc_memalign(alignment, size), size, CALLER);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) __attribute__((alias("memalign")));

EXPORT int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
    void *memory = track(__libc_memalign(alignment, size), size, CALLER);
    if (!memory) return ENOMEM;
    *result = memory;
    return 0;
}
