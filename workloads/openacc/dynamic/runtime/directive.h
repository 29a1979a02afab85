/* A directive while it runs. The data routines run as directives too. */

#pragma once

#include "transfer.h"

struct dimension {
    long lower, length;
    bool to_end;
    size_t stride, bytes;
};

/* What a clause names. */
struct item {
    struct label label;
    int flags;
    size_t size;
    uintptr_t holder;
    size_t first_dimension, dimensions;
};

/* Contiguous bytes of an item. */
struct piece {
    struct range range;
    struct label label;
    int flags;
    uintptr_t holder;
    size_t order;
    /* The mapping whose reference count it raised. */
    uint64_t counted;
};

struct name {
    const char *variable;
    struct range range;
    bool only_read;
};

struct skerry_directive {
    const char *site, *name;
    enum skerry_directive_kind kind;
    int flags, queue;
    uint64_t id;
    bool begun, launched, waits_for_all;
    /* 0 where the compiler chooses. */
    long gangs, lanes;
    int lane_clauses;
    LIST(int) waits;
    LIST(struct item) items;
    LIST(struct dimension) dimensions;
    LIST(struct piece) pieces;
    LIST(struct name) names;
};

/* Set while the program has chosen the host as its device. */
extern THREAD_LOCAL bool host_is_device;
/* Set once the program has tested whether memory is separate, so that it may mean a stale read. */
extern bool probes_memory;

/* Turns the items into pieces, within the bounds of their variables. */
void cut_into_pieces(struct skerry_directive *);
void enter_data(struct skerry_directive *);
void exit_data(struct skerry_directive *);
void update_data(struct skerry_directive *);
void report_absent(const struct label *, const char *advice);
