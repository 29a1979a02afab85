/* Checks an access that the host makes. */

#include "access.h"

static enum severity staleness(void) { return probes_memory ? WARNING : ERROR; }

/* The device's latest write to a byte. */
static uintptr_t device_writer(uintptr_t at, uintptr_t near) {
    const struct page *page = page_find(at);
    stamp write = page->cells ? page->cells[at % PAGE >> page->shift].write : 0;
    return write ? code_of(write, near) : 0;
}

static void report_stale(const struct mapping *mapping, uintptr_t at, uintptr_t code) {
    const struct label *label = &mapping->label;
    if (!first_time("stale", (void *)code, NULL)) return;
    struct where where = {label->site, code};
    const char *what = describe(label, mapping->host, at);
    uintptr_t writer = device_writer(at, code);
    if (mapping->overwritten_on_device && (state_at(at) & DEVICE_STALE)) {
        /* The update may be meant to start again from the host's values. */
        finding("stale-host-read", WARNING, where, label->variable,
                "the host reads an old value of %s: the device's newer one was overwritten", what);
        note(at_site(mapping->overwritten_at), "this copies the host's older value over it");
        help("write `update self(%s)` there, unless the device's results are to be dropped",
             label->text);
        return;
    }
    if (mapping->overwritten_at && (state_at(at) & DEVICE_STALE)) {
        finding("stale-host-read", staleness(), where, label->variable,
                "the host reads an old value of %s: its own newer one was overwritten", what);
        note((struct where){NULL, mapping->host_writer}, "the host writes it here");
        note(at_site(mapping->overwritten_at), "this copies the device's older value over it");
        help("add `#pragma acc update device(%s)` after the host's write", label->text);
        return;
    }
    finding("stale-host-read", staleness(), where, label->variable,
            "the host reads an old value of %s, which the device has changed", what);
    note((struct where){NULL, writer}, "the device writes it here");
    if (mapping->device) {
        note(at_site(label->site), "it has been on the device since here");
        help("add `#pragma acc update self(%s)` before the read", label->text);
    } else {
        note(at_site(mapping->removed_at),
             "the device's value is dropped here, and not copied out");
        bool one_directive = mapping->removed_at == label->site;
        help("write `%s(%s)` there",
             one_directive && strstr(label->clause, "in") ? "copy" : "copyout", label->text);
    }
}

static void report_unset(const struct mapping *mapping, uintptr_t at, uintptr_t code) {
    const struct label *label = &mapping->label;
    if (!first_time("unset", (void *)code, NULL)) return;
    finding("uninitialised-host-read", staleness(), (struct where){label->site, code},
            label->variable,
            "the host reads %s, which was copied from the device but never written there",
            describe(label, mapping->host, at));
    note(at_site(label->site), "`%s` allocates it here, and copies nothing in", label->clause);
    help("write `copy(%s)`, or copy out only what the device writes", label->text);
}

static void check_read(struct mapping *mapping, struct range part, size_t whole, uintptr_t code) {
    uint8_t *state = states_of(part);
    const uint8_t *host = (const uint8_t *)part.start;
    size_t size = size_of(part);
    reconcile(mapping, part);
    for (size_t i = 0; i < size; i++) {
        if (!(state[i] & HOST_STALE)) continue;
        bool lost = (state[i] & LOST) == LOST;

        if (lost || !mapping->device || *device_side(mapping, part.start + i) != host[i]) {
            report_stale(mapping, part.start + i, code);
            return;
        }
        state[i] &= ~HOST_STALE;
    }
    size_t unset = first_unset(state, NULL, size, whole, HOST_UNSET);
    if (unset < size) report_unset(mapping, part.start + unset, code);
}

static void report_device_address(uintptr_t at, bool write, uintptr_t code) {
    const struct exposure *exposure = set_first(&exposed, byte_at(at));
    if (!exposure) exposure = set_first(&blocks, byte_at(at));
    if (!exposure || !first_time("device address", (void *)code, NULL)) return;
    finding("device-pointer", ERROR, (struct where){exposure->site, code}, NULL,
            "the host %s through a pointer to device memory", write ? "writes" : "reads");
    note(at_site(exposure->site), "the device's memory is allocated here");
    help("use it in a region with `deviceptr`, or copy it with `acc_memcpy_from_device`");
}

/* Checks the start of a part, and returns where it stopped. */
static uintptr_t check(struct range part, size_t whole, bool write, uintptr_t code) {
    uint8_t *state = states_of(part);
    size_t plain = 0;
    while (plain < size_of(part) && !state[plain]) plain++;
    if (plain) return part.start + plain;
    if (*state & WATCHED) {
        report_device_address(part.start, write, code);
        return part.end;
    }
    struct mapping *mapping = *state & MAPPED ? mapping_at(part.start) : NULL;
    if (!mapping) {
        mapping = set_first(&removed, byte_at(part.start));
        size_t own = 1;
        while (own < size_of(part) && state[own] && !(state[own] & MAPPED)) own++;
        part.end = part.start + own;
    }
    if (mapping) part = common(part, mapping->host);
    uint8_t any = 0;
    for (size_t i = 0; i < size_of(part); i++) any |= state[i];
    if (any & PENDING) check_host_against_copies(part, write, code, write ? "writes" : "reads");
    if (write) {
        if (any & MAPPED) {
            mapping->host_writer = code;
            check_host_against_regions(mapping, part, code);
        }
        for (size_t i = 0; i < size_of(part); i++) state[i] = (uint8_t)after_host_write(state[i]);
    } else if (!mapping) {
        change_states(part, LOST | HOST_UNSET, 0);
    } else if (any & (HOST_STALE | HOST_UNSET)) {
        check_read(mapping, part, whole, code);
    }
    return part.end;
}

void host_access(struct range range, bool write, uintptr_t code) {
    EACH_PART(part, range) {
        if (!page_find(part.start)) continue;
        lock();
        for (struct range rest = part; rest.start < rest.end;)
            rest.start = check(rest, size_of(range), write, code);
        unlock();
    }
}
