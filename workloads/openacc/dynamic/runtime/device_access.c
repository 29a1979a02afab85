/* Checks an access that device code makes. */

#include "access.h"
#include "attach.h"
#include "heap.h"

static void report_unset(const struct access *access, size_t offset) {
    const struct label *label = access->label;
    if (!label || !first_time("unset", (void *)access->where.code, NULL)) return;
    const char *what = describe(label, access->whole, access->part.start + offset);
    if (access->local) {
        finding("uninitialised-private", ERROR, access->where, label->variable,
                "%s is read before its private copy has a value", what);
        note(at_site(label->site), "it is made private here");
        help("assign it first, or write `firstprivate(%s)` or a `reduction`", label->variable);
        return;
    }
    finding("uninitialised-device-read", ERROR, access->where, label->variable,
            "the device reads %s, which has no value there", what);
    if (!access->mapping) {
        note(at_site(label->site), "it is allocated here");
        help("fill it first, in a region or with `acc_memcpy_to_device`");
    } else if (state_at(access->part.start + offset) & HOST_UNSET) {
        note(at_site(access->mapping->removed_at), "this copied unset values to the host");
        help("write all of `%s` on the device, or `copy` it rather than `copyout`", label->text);
    } else {
        note(at_site(label->site), "`%s` allocates it here, and copies nothing in", label->clause);
        help("write `%s(%s)`, or add `#pragma acc update device(%s)` before the region",
             strstr(label->clause, "out") ? "copy" : "copyin", label->text, label->text);
    }
}

static void report_stale(const struct access *access, size_t offset, bool lost) {
    const struct mapping *mapping = access->mapping;
    const struct label *label = access->label;
    if (!first_time("stale", (void *)access->where.code, NULL)) return;
    /* An update may be meant to start again from the host's values. */
    bool meant = probes_memory || (lost && mapping->overwritten_on_device);
    finding("stale-device-read", meant ? WARNING : ERROR, access->where, label->variable,
            lost ? "the device reads an old value of %s: its newer one was lost"
                 : "the device reads an old value of %s, which the host has changed",
            describe(label, access->whole, access->part.start + offset));
    if (!lost) {
        note((struct where){NULL, mapping->host_writer}, "the host writes it here");
        note(at_site(label->site), "it has been on the device since here");
        if (mapping->lasting && size_of(mapping->host) == sizeof(void *) &&
            size_of(allocation_at(*(const uintptr_t *)mapping->seen).range))
            help("map what it points to, with `#pragma acc enter data copyin(%s[0:n])`",
                 label->text);
        else
            help(
                "add `#pragma acc update device(%s)` before the region, or update just what the "
                "host changed if the device has newer values too",
                label->text);
    } else if (mapping->overwritten_at) {
        note(at_site(mapping->overwritten_at), "this copy overwrote the newer value");
        help("update the other side before that copy, or copy only the part that changed");
    } else {
        note(at_site(mapping->removed_at),
             "the device's value is dropped here, and not copied out");
        help("write `copy(%s)` or `copyout` there, or keep it in one `data` region", label->text);
    }
}

static void check_read(const struct access *access, uint8_t *state) {
    size_t size = size_of(access->part),
           unset = first_unset(state, access->value, size, size, DEVICE_UNSET);
    const uint8_t *host = access->mapping ? seen_side(access->mapping, access->part.start) : NULL;
    if (unset < size) {
        report_unset(access, unset);
        /* The run goes on with the host's value, so that one fault is one finding. */
        for (size_t i = 0; i < size; i++) {
            if (state[i] & DEVICE_UNSET) access->value[i] = host ? host[i] : 0;
            state[i] &= ~(DEVICE_UNSET | HOST_UNSET);
        }
        return;
    }
    for (size_t i = 0; host && i < size; i++) {
        if ((state[i] & (DEVICE_STALE | DEVICE_UNSET)) != DEVICE_STALE) continue;
        bool lost = (state[i] & LOST) == LOST;
        if (lost || host[i] != access->value[i]) report_stale(access, i, lost);
        if (lost || host[i] == access->value[i]) state[i] &= ~LOST;
    }
}

/* acc_malloc's memory, unless acc_map_data has given it a side on the host. */
static const struct exposure *block_at(uintptr_t at) {
    const struct exposure *block = set_first(&blocks, byte_at(at));
    return block && !set_first(&exposed, byte_at(at)) ? block : NULL;
}

/* Finds what an access is in, and cuts it to that. Returns false for the region's own stack. */
static bool locate(struct access *access) {
    static struct label unmapped;
    uintptr_t at = access->part.start;
    uint8_t state = state_at(at);
    const struct exposure *block;
    if (state & MAPPED) {
        access->mapping = mapping_at(at);
        if (!(state & RESIDENT)) make_resident(access->mapping, at);
    } else if ((state & (RESIDENT | WATCHED)) && (block = block_at(at))) {
        struct range part = common(block->device, page_around(at));
        if (!(state & RESIDENT) && !set_first(&exposed, part)) borrow(part);
        access->part = common(access->part, block->device);
        unmapped = (struct label){block->site, "acc_malloc",        "acc_malloc",
                                  "",          block->device.start, size_of(access->part)};
        access->label = &unmapped;
        access->whole = block->device;
        return true;
    } else if (state & WATCHED) {
        const struct exposure *exposure = set_first(&exposed, byte_at(at));
        struct mapping *mapping = access->mapping = exposure->mapping;
        access->part = common(access->part, exposure->device);
        at = mapping->host.start + (at - exposure->device.start);
        access->part = first_part((struct range){at, at + size_of(access->part)});
        evict(at);
        reconcile(mapping, access->part);
    } else if (!(state & RESIDENT)) {
        bool on_stack = at >= (uintptr_t)__builtin_frame_address(0) && at < region.frame;
        if (on_stack && !name_at(at)) return false;
        access->part = check_unmapped(access->part, access->write, access->where);
    }
    access->local = region.locals.count ? local_at(at) : NULL;
    if (access->mapping) {
        access->label = &access->mapping->label;
        access->whole = access->mapping->host;
    } else if (access->local) {
        access->label = &access->local->label;
        access->whole = access->local->range;
    } else {
        const struct name *name = name_at(at);
        if (name) {
            unmapped = (struct label){.variable = name->variable,
                                      .origin = name->range.start,
                                      .element = size_of(access->part)};
            access->label = &unmapped;
        }
        return true;
    }
    access->part = common(access->part, access->whole);
    return true;
}

/* Most accesses find their bytes as they should be, and so need not end a page's sharing. */
static bool affects_states(const struct access *access) {
    int shared = shared_state(page_around(access->part.start));
    if (shared == MIXED) return true;
    return access->write ? after_device_write((uint8_t)shared) != (uint8_t)shared
                         : shared & (DEVICE_STALE | DEVICE_UNSET);
}

void device_access(struct range range, bool write, uintptr_t code) {
    while (range.start < range.end && mode != MUTED) {
        struct access access = {.part = first_part(range),
                                .value = (uint8_t *)range.start,
                                .write = write,
                                .where = {region.directive->site, code}};
        /* The fault that follows is reported as a crash. */
        if (range.start < PAGE || !locate(&access)) return;
        range.start += size_of(access.part);
        if ((state_at(access.part.start) & WATCHED) ||
            access.value != (uint8_t *)access.part.start) {
            check_region_against_copies(access.part, access.mapping ? access.mapping->id : 0, write,
                                        access.where);
            if (access.mapping && !write)
                check_pointer_read(access.mapping, access.part, access.where);
        }
        if (affects_states(&access)) {
            uint8_t *state = states_of(access.part);
            if (!write) check_read(&access, state);
            for (size_t i = 0; write && i < size_of(access.part); i++)
                state[i] = (uint8_t)after_device_write(state[i]);
        }
        check_races(&access);
    }
}
