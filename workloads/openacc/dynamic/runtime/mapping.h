/* The present table: which of the host's memory has a copy on the device. */

#pragma once

#include "report.h"
#include "shadow.h"

/* How a clause or a routine named some memory. */
struct label {
    const char *site, *clause, *variable, *text;
    /* Element 0, from which messages count. */
    uintptr_t origin;
    size_t element;
};

struct mapping {
    struct range host;
    uint8_t *device;
    /* The host's bytes as last seen. A difference is a write that no hook saw, as by a library. */
    uint8_t *seen;
    uint64_t id;
    unsigned structured, dynamic;
    /* The directives that made it and that last counted it. Clauses on one directive count once. */
    uint64_t made_by, counted_by;
    /* The latest region that is known not to write it. */
    uint64_t only_read_by;
    struct label label;
    /* What removed it. It is then kept only to explain the host's stale bytes. */
    const char *removed_at, *removed_by;
    /* The latest copy that overwrote newer values. */
    const char *overwritten_at;
    bool overwritten_on_device;
    uintptr_t host_writer;
    bool implicit, temporary, by_value, lasting;
    /* Set once a clause has been reported for reaching beyond it. */
    bool too_small;
    /* The device's side is the program's own, from acc_malloc. */
    bool borrowed;
    /* Set once the program has been given the device's address. */
    struct exposure *exposure;
};

/* Device memory whose address the program holds: a mapping's, or acc_malloc's. */
struct exposure {
    struct range device;
    struct mapping *mapping;
    const char *site;
};

/* Bytes after each block of device memory that belong to nothing. */
enum { DEVICE_PADDING = 64 };

extern range_set present, removed, exposed, blocks;
extern uint64_t device_bytes;

struct mapping *mapping_at(uintptr_t at);
static inline uint8_t *device_side(const struct mapping *mapping, uintptr_t at) {
    return mapping->device + (at - mapping->host.start);
}
static inline uint8_t *seen_side(const struct mapping *mapping, uintptr_t at) {
    return mapping->seen + (at - mapping->host.start);
}

/* With no `device`, it has new memory that holds no values. */
struct mapping *map(struct range host, struct label, void *device);
void unmap(struct mapping *, const char *site, const char *clause);
void *device_allocate(size_t size, const char *site, const char *text);
void *expose(struct mapping *, uintptr_t at);
/* Takes account of writes on the host that no hook saw. */
void reconcile(struct mapping *, struct range);

/* The program gives up this memory, by `free` or by returning. */
void forget(struct range, uintptr_t code, bool freed);
/* The lowest address on this thread's stack that the shadow may know. */
extern THREAD_LOCAL uintptr_t stack_mark;
void mark_stack(struct range);
struct range thread_stack(void);
void report_leaks(void);

/* "`x`", or "element 3 of `a`". It lasts until the next call. */
const char *describe(const struct label *, struct range whole, uintptr_t at);
