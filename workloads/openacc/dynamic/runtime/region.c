/* Starts and ends compute regions, and swaps the device's values in and out. */

#include "region.h"

#include <inttypes.h>

#include "access.h"
#include "attach.h"
#include "heap.h"
#include "loops.h"
#include "watchdog.h"

struct region region;

struct swap {
    struct range part;
    /* Null for borrowed memory. */
    struct mapping *mapping;
    /* The state that it had in place of RESIDENT. */
    uint8_t before;
};

static LIST(struct swap) swaps;
static uint64_t iterations_before;

void make_resident(struct mapping *mapping, uintptr_t at) {
    struct range part = common(mapping->host, page_around(at));
    reconcile(mapping, part);
    share_states(part);
    change_states(part, 0, RESIDENT);
    const uint8_t *device = device_side(mapping, part.start);
    /* Constants may be in read-only memory. */
    if (memcmp((void *)part.start, device, size_of(part)))
        memcpy((void *)part.start, device, size_of(part));
    watch_copies(part, mapping->id);
    if (!mapping->by_value) watch_pointers(mapping, part);
    PUSH(swaps, (struct swap){part, mapping, 0});
    if (size_of(part) < PAGE || mapping->only_read_by != region.directive->id) return;
    uint8_t any = 0;
    const uint8_t *state = page_find(at)->state;
    if (shared_state(part) != MIXED) any = *state;
    else
        for (size_t i = 0; i < PAGE; i++) any |= state[i];
    if (!(any & (DEVICE_STALE | DEVICE_UNSET | WATCHED))) set_free_to_read(at, true);
}

void borrow(struct range part) {
    uint8_t before = state_at(part.start) & WATCHED;
    change_states(part, WATCHED, RESIDENT);
    if (before) watch_copies(part, 0);
    PUSH(swaps, (struct swap){part, NULL, before});
}

/* No hook sees a struct that a call returns, or what a library writes. */
static void mark_changes(struct range part, const uint8_t *before) {
    share_states(part);
    int shared = shared_state(part);
    if (shared != MIXED && after_device_write((uint8_t)shared) == (uint8_t)shared) return;
    const uint8_t *after = (const uint8_t *)part.start;
    uint8_t *state = states_of(part);
    for (size_t i = 0, size = size_of(part); i < size; i++)
        state[i] = after[i] == before[i] ? state[i] : (uint8_t)after_device_write(state[i]);
}

static void swap_out(struct swap swap) {
    uint8_t *host = (uint8_t *)swap.part.start;
    size_t size = size_of(swap.part);
    if (swap.mapping) {
        uint8_t *device = device_side(swap.mapping, swap.part.start);
        const uint8_t *seen = seen_side(swap.mapping, swap.part.start);
        if (memcmp(host, device, size)) {
            mark_changes(swap.part, device);
            memcpy(device, host, size);
        }
        if (memcmp(host, seen, size)) memcpy(host, seen, size);
    }
    set_free_to_read(swap.part.start, false);
    change_states(swap.part, RESIDENT | WATCHED, swap.before);
}

const struct mapping *holder_of(struct range target) {
    const uintptr_t word = sizeof(void *);
    EACH(swap, swaps) {
        if (!swap->mapping || swap->mapping->by_value) continue;
        for (uintptr_t at = (swap->part.start + word - 1) & -word; at + word <= swap->part.end;
             at += word)
            if (*(const uintptr_t *)at - target.start < size_of(target)) return swap->mapping;
    }
    return NULL;
}

void evict(uintptr_t at) {
    for (size_t i = state_at(at) & RESIDENT ? swaps.count : 0; i-- > 0;) {
        if (!covers(swaps.at[i].part, byte_at(at))) continue;
        swap_out(swaps.at[i]);
        swaps.at[i] = swaps.at[--swaps.count];
        return;
    }
}

/* Marks the mappings that the region reaches only by names that it never stores through. */
static void mark_only_read(const struct skerry_directive *directive) {
    bool any = false;
    EACH(name, directive->names) {
        struct mapping *mapping = name->only_read ? mapping_at(name->range.start) : NULL;
        if (!mapping || mapping->exposure || size_of(mapping->host) < PAGE) continue;
        mapping->only_read_by = directive->id;
        any = true;
    }
    EACH(name, directive->names) {
        if (!any || name->only_read) continue;
        struct range reach = name->range;
        if (!size_of(reach)) reach = allocation_at(reach.start).range;
        if (!size_of(reach)) reach = byte_at(name->range.start);
        for (struct mapping *mapping; (mapping = set_first(&present, reach));) {
            mapping->only_read_by = 0;
            reach.start = mapping->host.end;
        }
    }
}

void skerry_launch(struct skerry_directive *directive, void *frame) {
    if (!directive->begun) return;
    lock();
    directive->launched = true;
    totals.regions++;
    iterations_before = totals.iterations;
    history(directive->site, "%s begins%s", directive->name, on_queue(directive->queue));
    begin_work(directive->queue);
    region.directive = directive;
    region.start = now;
    region.frame = (uintptr_t)frame;
    region.call_depth = 0;
    begin_loops();
    watch_this_thread();
    /* Against work on other queues, every read matters. */
    if (directive->queue == NO_QUEUE && settled == recent) mark_only_read(directive);
    mode = ON_DEVICE;
}

void end_region(void) {
    const struct skerry_directive *directive = region.directive;
    end_loops();
    mode = ON_HOST;
    drop_locals(0);
    EACH(swap, swaps) swap_out(*swap);
    swaps.count = 0;
    history(directive->site, "%s ends after %" PRIu64 " iterations", directive->name,
            totals.iterations - iterations_before);
    end_work((struct work){.kind = REGION,
                           .queue = directive->queue,
                           .start = region.start,
                           .label.site = directive->site});
    region.directive = NULL;
    watch_main_thread();
    unlock();
}

const struct local *local_at(uintptr_t at) {
    for (size_t i = region.locals.count; i-- > 0;)
        if (covers(region.locals.at[i].range, byte_at(at))) return &region.locals.at[i];
    return NULL;
}

void renew_local(const struct local *local) {
    bool unset = local->flags & SKERRY_UNSET;
    change_states(local->range, 0xff, RESIDENT | PER_GANG | (unset ? DEVICE_UNSET : 0));
    if (unset) memset((void *)local->range.start, POISON, size_of(local->range));
    clear_cells(local->range);
}

void skerry_local(int loop, const char *variable, skerry_address start, size_t size, size_t element,
                  int flags) {
    if (mode == ON_HOST || loop == NO_LOOP || !size) return;
    struct local local = {
        range_of(start, size),
        {loop_site(loop), "private", variable, variable, (uintptr_t)start, element},
        flags};
    if (flags & SKERRY_REDUCED) {
        /* The partial results meet the original once, outside the loop's iterations. */
        device_access(local.range, false, CALLER);
        device_access(local.range, true, CALLER);
    } else if (state_at(local.range.start) & (RESIDENT | MAPPED)) {
        return;
    } else {
        renew_local(&local);
    }
    PUSH(region.locals, local);
}

void drop_locals(size_t kept) {
    while (region.locals.count > kept) {
        const struct local *local = &region.locals.at[--region.locals.count];
        if (!(local->flags & SKERRY_REDUCED)) change_states(local->range, 0xff, 0);
    }
}

void *skerry_scratch(size_t size) { return allocate(size + 1); }
void skerry_scratch_end(void **scratch) { __libc_free(*scratch); }

void skerry_copy(skerry_address to, skerry_address from, size_t size) {
    any_access(range_of(from, size), false, CALLER);
    memcpy((void *)to, (const void *)from, size);
}

void skerry_touch(skerry_address start, size_t size, int check) {
    struct range range = range_of(start, size);
    if (check) {
        any_access(range, check == 2, CALLER);
    } else if (mode != ON_HOST) {
        EACH_PART(part, range) {
            if ((state_at(part.start) & (MAPPED | RESIDENT)) == MAPPED)
                make_resident(mapping_at(part.start), part.start);
        }
    }
}

void skerry_atomic(skerry_address target, size_t size) {
    if (mode == ON_HOST) return;
    region.atomic = size ? range_of(target, size) : (struct range){0, UINTPTR_MAX};
    mode = IN_ATOMIC;
}

void skerry_mute(int muted) {
    if (mode != ON_HOST) mode = muted ? MUTED : ON_DEVICE;
}

void skerry_atomic_end(void) {
    if (mode == IN_ATOMIC) mode = ON_DEVICE;
}
