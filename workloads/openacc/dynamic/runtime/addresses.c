/* The acc_ routines that give or take the device's own addresses, and `host_data`. */

#include <stdlib.h>

#include "access.h"
#include "routines.h"

/* Device memory, as the shadow knows it. */
struct target {
    struct range range;
    struct mapping *mapping;
};

static void report_misuse(const char *routine, const char *fault, const char *remedy) {
    struct label label = call_label(routine, NULL);
    if (!first_time(fault, label.site, NULL)) return;
    finding("device-pointer", ERROR, at_site(label.site), NULL, "`%s` is given %s", routine, fault);
    help("%s", remedy);
}

static bool find_target(const char *routine, const void *device, size_t size,
                        struct target *target) {
    struct range range = range_of(device, size);
    const struct exposure *exposure = set_first(&exposed, byte_at(range.start));
    if (!exposure || !covers(exposure->device, range))
        exposure = set_first(&blocks, byte_at(range.start));
    if (!exposure || !covers(exposure->device, range)) {
        report_misuse(routine, "a range that is not all in one block of device memory",
                      "take the address from `acc_malloc` or `acc_deviceptr`, and check the size");
        return false;
    }
    *target = (struct target){range, exposure->mapping};
    if (target->mapping) {
        uintptr_t start = target->mapping->host.start + (range.start - exposure->device.start);
        target->range = range_of((void *)start, size);
        reconcile(target->mapping, target->range);
    }
    return true;
}

static void mark_written(struct target target) {
    change_states(target.range, DEVICE_STALE | DEVICE_UNSET, target.mapping ? HOST_STALE : 0);
}

static void carry_unset(struct range from, struct range to) {
    for (size_t i = 0; i < size_of(from); i++) {
        uint8_t *state = states_of(byte_at(to.start + i));
        *state = (*state & ~DEVICE_UNSET) | (state_at(from.start + i) & DEVICE_UNSET);
    }
}

void *acc_malloc(size_t size) {
    if (!has_device()) return malloc(size);
    if (!size) return NULL;
    lock();
    const char *site = call_label("acc_malloc", NULL).site;
    void *memory = device_allocate(size, site, "acc_malloc");
    if (memory) {
        struct exposure *block = allocate(sizeof *block);
        *block = (struct exposure){range_of(memory, size), NULL, site};
        set_add(&blocks, block);
        change_states(block->device, 0xff, WATCHED | DEVICE_UNSET);
        history(site, "acc_malloc: %zu bytes, allocated on the device", size);
    }
    unlock();
    return memory;
}

void acc_free(void *device) {
    if (!device) return;
    lock();
    struct exposure *block = set_first(&blocks, byte_at((uintptr_t)device));
    if (!block && !has_device()) {
        free(device);
    } else if (!block || block->device.start != (uintptr_t)device) {
        report_misuse("acc_free", "an address that `acc_malloc` did not return",
                      "free each block once; mapped data is freed by `exit data`");
    } else if (set_first(&exposed, block->device)) {
        report_misuse("acc_free", "memory that is still mapped", "call `acc_unmap_data` first");
    } else {
        history(call_label("acc_free", NULL).site, "acc_free: %zu bytes, freed on the device",
                size_of(block->device));
        change_states(block->device, 0xff, 0);
        clear_cells(block->device);
        device_bytes -= size_of(block->device);
        set_remove(&blocks, block);
        __libc_free(block);
        __libc_free(device);
    }
    unlock();
}

void acc_map_data(void *host, void *device, size_t size) {
    if (!has_device() || !host || !size) return;
    lock();
    struct target target;
    struct range range = range_of(host, size);
    if (set_first(&present, range) || set_first(&exposed, range_of(device, size))) {
        report_misuse("acc_map_data", "memory that is mapped already", "unmap it first");
    } else if (find_target("acc_map_data", device, size, &target)) {
        struct mapping *mapping = map(range, call_label("acc_map_data", host), device);
        mapping->structured = 1;
        carry_unset(target.range, range);
        expose(mapping, range.start);
        history(mapping->label.site, "acc_map_data: %s, %zu bytes", mapping->label.text, size);
    }
    unlock();
}

void acc_unmap_data(void *host) {
    if (!has_device() || !host) return;
    lock();
    struct mapping *mapping = mapping_at((uintptr_t)host);
    if (mapping && mapping->borrowed && mapping->host.start == (uintptr_t)host) {
        struct label label = call_label("acc_unmap_data", host);
        carry_unset(mapping->host, mapping->exposure->device);
        remove_mapping(mapping, &label, NO_QUEUE);
    } else {
        report_misuse("acc_unmap_data", "an address that `acc_map_data` did not map",
                      "unmap each address once; other data is freed by `exit data`");
    }
    unlock();
}

void *acc_deviceptr(const void *host) {
    if (!has_device()) return (void *)host;
    lock();
    struct mapping *mapping = mapping_at((uintptr_t)host);
    void *device = mapping ? expose(mapping, (uintptr_t)host) : NULL;
    unlock();
    return device;
}

void *acc_hostptr(const void *device) {
    if (!has_device()) return (void *)device;
    lock();
    const struct exposure *exposure = set_first(&exposed, byte_at((uintptr_t)device));
    uintptr_t host =
        exposure ? exposure->mapping->host.start + ((uintptr_t)device - exposure->device.start) : 0;
    unlock();
    return (void *)host;
}

void *skerry_use_device(const char *site, const char *variable, skerry_address start, int flags) {
    uintptr_t at = (uintptr_t)start;
    if (!has_device() || !at) return (void *)at;
    lock();
    struct mapping *mapping = set_first(&present, (struct range){at, UINTPTR_MAX});
    if (mapping && (mapping->host.start <= at || mapping->label.origin == at)) {
        /* It is for a library, whose writes no hook sees. */
        reconcile(mapping, mapping->host);
        change_states(mapping->host, DEVICE_UNSET | DEVICE_STALE, 0);
        history(site, "use_device: %s", variable);
        at = (uintptr_t)expose(mapping, at);
    } else if (!(flags & SKERRY_IF_PRESENT)) {
        report_absent(&(struct label){site, "use_device", variable, variable, at, 0}, "copyin");
    }
    unlock();
    return (void *)at;
}

/* A copy that takes nothing but unset bytes is surely wrong; any other may take more than it needs.
 */
static void check_set(const struct label *label, struct range range, const uint8_t *device) {
    for (size_t i = 0; i < size_of(range); i++)
        if (!(state_at(range.start + i) & DEVICE_UNSET) || device[i] != POISON) return;
    if (!first_time("unset", label->site, NULL)) return;
    finding("uninitialised-device-read", ERROR, at_site(label->site), NULL,
            "`%s` copies device memory that was never written", label->clause);
    help("fill it first, in a region or with `acc_memcpy_to_device`");
}

static void copy(enum work_kind kind, void *device, void *host, size_t size, int queue,
                 uintptr_t code) {
    const char *routine = kind == TO_HOST ? "acc_memcpy_from_device" : "acc_memcpy_to_device";
    struct label label = call_label(routine, host);
    struct range range = range_of(host, size);
    struct target target;
    if (!size) return;
    lock();
    if (!has_device()) {
        memmove(kind == TO_HOST ? host : device, kind == TO_HOST ? device : host, size);
    } else if (!find_target(routine, device, size, &target)) {
        /* Reported. */
    } else if (target.mapping && target.range.start == range.start) {
        if (kind == TO_HOST) copy_to_host(target.mapping, range, &label, queue);
        else copy_to_device(target.mapping, range, &label, queue, false);
    } else {
        /* Queues order it with other copies, so it is not a plain access of the host. */
        change_states(range, PENDING, 0);
        host_access(range, kind == TO_HOST, code);
        if (kind == TO_DEVICE) mark_written(target);
        else check_set(&label, target.range, device);
        memmove(kind == TO_HOST ? host : device, kind == TO_HOST ? device : host, size);
        uint64_t within = target.mapping ? target.mapping->id : 0;
        record_copy((struct work){kind, queue, 0, 0, label, range, target.range, within}, size);
    }
    unlock();
}

void acc_memcpy_to_device_async(void *device, const void *host, size_t size, int queue) {
    copy(TO_DEVICE, device, (void *)host, size, queue, CALLER);
}

void acc_memcpy_to_device(void *device, const void *host, size_t size) {
    copy(TO_DEVICE, device, (void *)host, size, NO_QUEUE, CALLER);
}

void acc_memcpy_from_device_async(void *host, const void *device, size_t size, int queue) {
    copy(TO_HOST, (void *)device, host, size, queue, CALLER);
}

void acc_memcpy_from_device(void *host, const void *device, size_t size) {
    copy(TO_HOST, (void *)device, host, size, NO_QUEUE, CALLER);
}

void acc_memcpy_device_async(void *to, const void *from, size_t size, int queue) {
    const char *routine = "acc_memcpy_device";
    struct target source, target;
    if (!size) return;
    lock();
    if (!has_device()) {
        memmove(to, from, size);
    } else if (find_target(routine, from, size, &source) &&
               find_target(routine, to, size, &target)) {
        mark_written(target);
        carry_unset(source.range, target.range);
        memmove(to, from, size);
        struct work work = {.kind = TO_DEVICE, .queue = queue, .label = call_label(routine, to)};
        work.device = target.range;
        work.within = target.mapping ? target.mapping->id : 0;
        record_copy(work, size);
    }
    unlock();
}

void acc_memcpy_device(void *to, const void *from, size_t size) {
    acc_memcpy_device_async(to, from, size, NO_QUEUE);
}

void acc_memcpy_d2d_async(void *to, const void *from, size_t size, int to_device, int from_device,
                          int queue) {
    acc_memcpy_device_async(acc_deviceptr(to), acc_deviceptr(from), size, queue);
}

void acc_memcpy_d2d(void *to, const void *from, size_t size, int to_device, int from_device) {
    acc_memcpy_d2d_async(to, from, size, to_device, from_device, NO_QUEUE);
}
