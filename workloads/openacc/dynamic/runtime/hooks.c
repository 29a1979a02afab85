/* The hooks that -fsanitize=thread calls before each load and store. Most accesses end here. */

/* Hidden, the other parts' variables are reached without a table. */
#include <stdint.h>
#include <string.h>
#pragma GCC visibility push(hidden)
#include "access.h"
#include "process.h"
#pragma GCC visibility pop

enum { DEEPEST_CALLS = 2000 };

#define INLINE static inline __attribute__((always_inline))

INLINE uint64_t states_at(const uint8_t *page_states, uintptr_t at, size_t size) {
    uint64_t states = 0;
    memcpy(&states, page_states + at % PAGE, size);
    return states;
}

/* A state in each of the first bytes. */
INLINE uint64_t each(uint8_t bits, size_t size) {
    uint64_t all = EACH_BYTE(bits), first = 0;
    memcpy(&first, &all, size);
    return first;
}

INLINE bool pass_read(struct cell *cell, uint64_t states, uintptr_t code) {
    if (!surely_ordered(cell->write)) return false;
    stamp read = cell->read;
    if (!plainly_ordered(read)) {
        if (read < recent) return false;
        /* A concurrent read is kept. For a gang's own variable, an earlier gang's is not one. */
        const struct loop *carrier = carrier_of(read);
        if (carrier)
            return (states & (MAPPED | PER_GANG)) != PER_GANG || (carrier->flags & SKERRY_LANES);
    }
    cell->read = now | (code & CODE_MASK);
    return true;
}

INLINE bool pass_write(struct cell *cell, uintptr_t code) {
    if (!surely_ordered(cell->write) || !surely_ordered(cell->read)) return false;
    cell->write = now | (code & CODE_MASK);
    return true;
}

/* Whether an aligned access of the device, to `count` cells of a page, is plainly right. */
INLINE bool pass(const struct shortcut *page, uintptr_t at, size_t size, size_t count, bool write,
                 uintptr_t code) {
    uint64_t states = states_at(page->state, at, size);
    const uint8_t flawed = WATCHED | DEVICE_STALE | DEVICE_UNSET;
    const uint8_t usual = write ? RESIDENT | HOST_STALE : RESIDENT;
    bool unusual = (states & each(usual | flawed, size)) != each(usual, size);
    /* A first write is the only such access that may still be right. */
    if (__builtin_expect(unusual, false)) {
        if (!write || (states & each(RESIDENT | WATCHED, size)) != each(RESIDENT, size))
            return false;
        if (after_device_write(states) == states) unusual = false;
        else if (!page->own_state) return false;
    }
    struct cell *cell = page->cells + at % PAGE / size * count;
    for (size_t i = 0; i < count; i++)
        if (!(write ? pass_write(cell + i, code) : pass_read(cell + i, states, code))) return false;
    if (unusual) {
        uint64_t written = after_device_write(states);
        memcpy(page->own_state + at % PAGE, &written, size);
    }
    return true;
}

/* For a page that has no shortcut yet, or that holds smaller values too. */
__attribute__((noinline)) static void on_other_page(uintptr_t at, size_t size, bool write,
                                                    uintptr_t code) {
    struct page *page = page_find(at);
    if (page && page->free_to_read && !write) {
        shortcut_of(at)->key = free_key(at);
        return;
    }
    bool plain = page && page->cells && mode == ON_DEVICE && !(at & (size - 1));
    size_t count = plain ? size >> page->shift : 0;
    if (count) {
        struct shortcut found = {shortcut_key(at, size), page->cells, page->state,
                                 page->state == page->own_state ? page->own_state : NULL};
        if (count == 1 && !page->free_to_read) *shortcut_of(at) = found;
        if (size == 8   ? pass(&found, at, 8, count, write, code)
            : size == 4 ? pass(&found, at, 4, count, write, code)
                        : size == 2 && pass(&found, at, 2, count, write, code))
            return;
    }
    device_access((struct range){at, at + size}, write, code);
}

/* These take what the hooks have at hand, so that those save no registers. */
__attribute__((noinline)) static void check_on_host(uintptr_t at, size_t size, bool write,
                                                    uintptr_t code) {
    host_access((struct range){at, at + size}, write, code);
}
__attribute__((noinline)) static void check_on_device(uintptr_t at, size_t size, bool write,
                                                      uintptr_t code) {
    device_access((struct range){at, at + size}, write, code);
}

/* Inlined, so CALLER is the hook's own caller. */
INLINE void on_access(uintptr_t at, size_t size, bool write) {
    if (__builtin_expect(mode == ON_DEVICE, true)) {
        const struct shortcut *shortcut = shortcut_of(at);
        if (!write && shortcut->key == free_key(at)) return;
        if (shortcut->key != shortcut_key(at, size)) on_other_page(at, size, write, CALLER);
        else if (!pass(shortcut, at, size, 1, write, CALLER))
            check_on_device(at, size, write, CALLER);
    } else if (mode == ON_HOST) {
        const struct page *page = page_find(at);
        uint64_t states = page ? states_at(page->state, at, size) : 0;
        if ((states & EACH_BYTE(HOST_STALE | HOST_UNSET | RESIDENT | PENDING | WATCHED)) ||
            (write && after_host_write(states) != states))
            check_on_host(at, size, write, CALLER);
    } else {
        on_other_page(at, size, write, CALLER);
    }
}

#define HOOK(name, size, write)                                   \
    EXPORT void __tsan_##name(void *at) {                         \
        for (size_t done = 0; done < size; done += 8)             \
            on_access((uintptr_t)at + done, MIN(size, 8), write); \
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
EXPORT void __tsan_vptr_read(void **at) { on_access((uintptr_t)at, 8, false); }

EXPORT void __tsan_vptr_update(void **at, void *value) { on_access((uintptr_t)at, 8, true); }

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
