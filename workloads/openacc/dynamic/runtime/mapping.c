/* Makes and removes mappings. */

#include "mapping.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "attach.h"
#include "process.h"
#include "queues.h"

range_set present, removed, exposed, blocks;
uint64_t device_bytes;
THREAD_LOCAL uintptr_t stack_mark = UINTPTR_MAX;

/* Loops go through a few arrays in turn. */
static struct mapping *recent[4];

struct mapping *mapping_at(uintptr_t at) {
    static unsigned next;
    for (int i = 0; i < 4; i++)
        if (recent[i] && covers(recent[i]->host, byte_at(at))) return recent[i];
    struct mapping *mapping = set_first(&present, byte_at(at));
    if (mapping) recent[next++ % 4] = mapping;
    return mapping;
}

struct range thread_stack(void) {
    static THREAD_LOCAL struct range stack;
    pthread_attr_t attributes;
    if (!stack.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start;
        size_t size;
        if (pthread_attr_getstack(&attributes, &start, &size) == 0) stack = range_of(start, size);
        pthread_attr_destroy(&attributes);
    }
    return stack;
}

void mark_stack(struct range range) {
    if (range.start >= (uintptr_t)__builtin_frame_address(0) && overlap(thread_stack(), range))
        stack_mark = MIN(stack_mark, range.start);
}

void *device_allocate(size_t size, const char *site, const char *text) {
    if (size > device_memory - MIN(device_bytes, device_memory) &&
        first_time("device-memory", NULL, NULL)) {
        finding("device-memory", WARNING, at_site(site), NULL,
                "with `%s` the device holds %.0f bytes, and it has %" PRIu64, text,
                (double)device_bytes + (double)size, device_memory);
        help("work on the data in parts, or give your device's size with --device-memory");
    }
    /* Aligned as devices align, and padded so that the program's heap is not next to it. */
    uint8_t *memory = size < PTRDIFF_MAX ? __libc_memalign(64, size + DEVICE_PADDING) : NULL;
    if (!memory) return NULL;
    device_bytes += size;
    return memset(memory, POISON, size);
}

void reconcile(struct mapping *mapping, struct range range) {
    EACH_PART(part, range) {
        const uint8_t *host = (const uint8_t *)part.start;
        uint8_t *seen = seen_side(mapping, part.start);
        size_t size = size_of(part);
        if (memcmp(host, seen, size) == 0) continue;
        uint8_t *state = states_of(part);
        for (size_t i = 0; i < size; i++)
            state[i] = host[i] == seen[i] ? state[i] : (uint8_t)after_host_write(state[i]);
        /* A byte may keep its value in a write, so the rest of a written word counts too. */
        for (size_t i = 0; i < size; i += 4)
            if (memcmp(host + i, seen + i, MIN(4, size - i)))
                for (size_t j = i; j < MIN(i + 4, size); j++)
                    state[j] &= ~(HOST_STALE | HOST_UNSET);
        memcpy(seen, host, size);
    }
}

static void discard(struct mapping *old) {
    set_remove(&removed, old);
    __libc_free(old->seen);
    __libc_free(old);
}

struct mapping *map(struct range host, struct label label, void *device) {
    static uint64_t ids;
    struct mapping *mapping = allocate(sizeof *mapping);
    *mapping = (struct mapping){.host = host, .id = ++ids, .label = label, .borrowed = device};
    mapping->device = device ? device : device_allocate(size_of(host), label.site, label.text);
    if (!mapping->device) out_of_memory();
    mapping->seen = memcpy(reallocate(NULL, size_of(host)), (void *)host.start, size_of(host));

    /* An earlier mapping that reaches further still explains its other bytes. */
    struct mapping *old;
    for (struct range rest = host; (old = set_first(&removed, rest));) {
        rest.start = old->host.end;
        reconcile(old, common(old->host, host));
        mapping->removed_at = old->removed_at;
        mapping->removed_by = old->removed_by;
        if (covers(host, old->host)) discard(old);
    }
    change_states(host, DEVICE_STALE, MAPPED | DEVICE_UNSET);
    clear_cells(host);
    mark_stack(host);
    set_add(&present, mapping);
    return mapping;
}

/* Leaves on the host's bytes only the faults that outlast the mapping, and says if there are any.
 */
static bool settle(struct mapping *mapping) {
    uint8_t left = 0;

    reconcile(mapping, mapping->host);
    EACH_PART(part, mapping->host) {
        if (state_without(part, HOST_STALE | HOST_UNSET) != MIXED) {
            change_states(part, (uint8_t)~PENDING, 0);
            continue;
        }
        const uint8_t *host = (const uint8_t *)part.start;
        const uint8_t *device = device_side(mapping, part.start);
        uint8_t *state = states_of(part);
        for (size_t i = 0, size = size_of(part); i < size; i++) {
            /* Where the device wrote the value that the host has, the host is right after all. */
            uint8_t kept = host[i] != device[i] ? HOST_STALE | HOST_UNSET : HOST_UNSET;
            if ((state[i] & LOST) == LOST) kept |= LOST;
            state[i] &= kept | PENDING;
            left |= state[i];
        }
    }
    return left & (HOST_STALE | HOST_UNSET);
}

void unmap(struct mapping *mapping, const char *site, const char *clause) {
    bool faults_left = settle(mapping);
    set_remove(&present, mapping);
    memset(recent, 0, sizeof recent);
    if (mapping->exposure) {
        if (!mapping->borrowed) change_states(mapping->exposure->device, WATCHED, 0);
        set_remove(&exposed, mapping->exposure);
        __libc_free(mapping->exposure);
    }
    if (!mapping->borrowed) {
        device_bytes -= size_of(mapping->host);
        __libc_free(mapping->device);
    }
    mapping->device = NULL;
    mapping->removed_at = site;
    mapping->removed_by = clause;

    struct mapping *old = set_first(&removed, mapping->host);
    if (old && covers(old->host, mapping->host)) {
        memcpy(seen_side(old, mapping->host.start), mapping->seen, size_of(mapping->host));
        faults_left = false;
    } else {
        for (; old; old = set_first(&removed, mapping->host)) discard(old);
    }
    if (faults_left) {
        set_add(&removed, mapping);
    } else {
        __libc_free(mapping->seen);
        __libc_free(mapping);
    }
}

void *expose(struct mapping *mapping, uintptr_t at) {
    if (!mapping->exposure) {
        struct range device = range_of(mapping->device, size_of(mapping->host));
        mapping->exposure = allocate(sizeof *mapping->exposure);
        *mapping->exposure = (struct exposure){device, mapping, mapping->label.site};
        set_add(&exposed, mapping->exposure);
        change_states(device, 0xff, WATCHED);
    }
    return device_side(mapping, at);
}

static void report_leak(const struct mapping *mapping, struct where end, const char *how) {
    const struct label *label = &mapping->label;
    if (mapping->lasting || !first_time("leak", label->site, label->text)) return;
    finding("unpaired-enter-data", WARNING, at_site(label->site), label->variable,
            "`%s` is still on the device when %s", label->text, how);
    note(end, "that happens here");
    help("add `#pragma acc exit data delete(%s)` after its last use", label->text);
}

void report_leaks(void) {
    struct mapping *mapping;
    for (struct range rest = {0, UINTPTR_MAX}; (mapping = set_first(&present, rest));) {
        if (mapping->dynamic) report_leak(mapping, at_site(NULL), "the program ends");
        rest.start = mapping->host.end;
    }
}

void forget(struct range range, uintptr_t code, bool freed) {
    if (!has_shadow(range)) return;
    lock();
    struct mapping *mapping;
    if (mode == ON_HOST) {
        check_host_against_copies(range, true, code, freed ? "frees" : "gives up");
        while ((mapping = set_first(&present, range))) {
            if (mapping->dynamic)
                report_leak(mapping, (struct where){NULL, code},
                            freed ? "the host frees it" : "its function returns");
            unmap(mapping, NULL, NULL);
        }
    }
    while ((mapping = set_first(&removed, range))) discard(mapping);
    forget_pointers(range);
    if (!set_first(&present, range)) change_states(range, 0xff, 0);
    clear_cells(range);
    unlock();
}

const char *describe(const struct label *label, struct range whole, uintptr_t at) {
    static char text[512];
    if (!label->element || (whole.start == label->origin && size_of(whole) <= label->element &&
                            covers(whole, byte_at(at)))) {
        snprintf(text, sizeof text, "`%s`", label->variable);
    } else {
        intptr_t offset = (intptr_t)(at - label->origin), element = (intptr_t)label->element;
        snprintf(text, sizeof text, "element %" PRIdPTR " of `%s`",
                 (offset - (offset < 0 ? element - 1 : 0)) / element, label->variable);
    }
    return text;
}
