/* The hooks that -fsanitize=thread calls before each load and store. Most accesses end here. */

#include "access.h"
#include "process.h"

enum { DEEPEST_CALLS = 2000 };

#define INLINE static inline __attribute__((always_inline))

INLINE uint64_t states_at(const struct page *page, uintptr_t at, size_t size) {
    uint64_t states = 0;
    memcpy(&states, page->state + at % PAGE, size);
    return states;
}

/* A state in each of the first bytes. */
INLINE uint64_t each(uint8_t bits, size_t size) {
    uint64_t all = EACH_BYTE(bits), first = 0;
    memcpy(&first, &all, size);
    return first;
}

/* The cells of an access whose bytes are resident and have none of the states `wrong`. */
INLINE struct cell *plain_cells(struct page *page, uintptr_t at, size_t size, uint8_t wrong) {
    if (mode != ON_DEVICE || !page || at % size || page->shift > (size_t)__builtin_ctzl(size) ||
        (states_at(page, at, size) & each(RESIDENT | WATCHED | wrong, size)) !=
            each(RESIDENT, size))
        return NULL;
    return page->cells + (at % PAGE >> page->shift);
}

INLINE bool pass_device_read(struct page *page, uintptr_t at, size_t size, uintptr_t code) {
    struct cell *cell = plain_cells(page, at, size, DEVICE_STALE | DEVICE_UNSET);
    if (!cell) return false;
    for (size_t count = size >> page->shift; count > 0; count--, cell++) {
        if (!surely_ordered(cell->write)) return false;
        stamp read = cell->read;
        if (read >= settled) {
            if (read < recent) return false;
            const struct loop *carrier = carrier_of(read);
            /* For a gang's own variable, a read in an earlier gang's iteration hides nothing. */
            if (carrier && ((carrier->flags & SKERRY_LANES) || (page->state[at % PAGE] & MAPPED)))
                continue;
            if (carrier) return false;
        }
        cell->read = now | (code & CODE_MASK);
    }
    return true;
}

INLINE bool pass_device_write(struct page *page, uintptr_t at, size_t size, uintptr_t code) {
    struct cell *cell = plain_cells(page, at, size, 0);
    if (!cell) return false;
    for (size_t count = size >> page->shift; count > 0; count--, cell++) {
        if (!surely_ordered(cell->write) || !surely_ordered(cell->read)) return false;
        cell->write = now | (code & CODE_MASK);
    }
    uint64_t states = after_device_write(states_at(page, at, size));
    memcpy(page->state + at % PAGE, &states, size);
    return true;
}

INLINE void on_access(uintptr_t at, size_t size, bool write, uintptr_t code) {
    struct page *page = page_find(at);
    struct range range = {at, at + size};
    if (mode != ON_HOST) {
        if (!(write ? pass_device_write : pass_device_read)(page, at, size, code))
            device_access(range, write, code);
    } else if (page) {
        uint64_t states = states_at(page, at, size);
        if ((states & EACH_BYTE(HOST_STALE | HOST_UNSET | RESIDENT | PENDING | WATCHED)) ||
            (write && after_host_write(states) != states))
            host_access(range, write, code);
    }
}

#define HOOK(name, size, write)                                           \
    EXPORT void __tsan_##name(void *at) {                                 \
        for (size_t done = 0; done < size; done += 8)                     \
            on_access((uintptr_t)at + done, MIN(size, 8), write, CALLER); \
    }

#define HOOKS(size)                                                                              \
    HOOK(read##size, size, false)                                                                \
    HOOK(write##size, size, true)                                                                \
    EXPORT void __tsan_unaligned_read##size(void *) __attribute__((alias("__tsan_read" #size))); \
    EXPORT void __tsan_unaligned_write##size(void *) __attribute__((alias("__tsan_write" #size)));

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

EXPORT void __tsan_read_range(void *at, size_t size) {
    any_access(range_of(at, size), false, CALLER);
}
EXPORT void __tsan_write_range(void *at, size_t size) {
    any_access(range_of(at, size), true, CALLER);
}
EXPORT void __tsan_vptr_read(void **at) { on_access((uintptr_t)at, 8, false, CALLER); }

EXPORT void __tsan_vptr_update(void **at, void *value) {
    on_access((uintptr_t)at, 8, true, CALLER);
}

/* The run-time starts when it is loaded, which is earlier. */
EXPORT void __tsan_init(void) {}

EXPORT void __tsan_func_entry(void *caller) {
    if (mode == ON_HOST || ++region.call_depth < DEEPEST_CALLS) return;
    finding("endless-recursion", ERROR, (struct where){region.directive->site, (uintptr_t)caller},
            NULL, "device code is %d calls deep, which overflows a device's stack", DEEPEST_CALLS);
    note(at_site(region.directive->site), "in this region");
    help("give the recursion an end, or write it as a loop");
    stop_early();
}

EXPORT void __tsan_func_exit(void) {
    if (mode != ON_HOST) {
        region.call_depth--;
        return;
    }
    /* Instrumented code keeps frame pointers, and its variables lie below. */
#pragma GCC diagnostic ignored "-Wframe-address"
    uintptr_t frame = (uintptr_t)__builtin_frame_address(1);
    if (stack_mark >= frame || frame > thread_stack().end) return;
    struct range dead = {stack_mark, frame};
    stack_mark = frame;
    forget(dead, CALLER, false);
}
