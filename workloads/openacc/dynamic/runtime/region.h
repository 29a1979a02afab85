/* The compute region that is running.

   Its code is the host's own and uses the host's addresses. So when it first touches a page of
   mapped data, the device's values are swapped in there, and when it ends they are swapped out. */

#pragma once

#include "directive.h"

/* A variable that lives on the device alone: a private copy, or one declared in device code. */
struct local {
    struct range range;
    struct label label;
    int flags;
};

extern struct region {
    /* Null while none runs. */
    const struct skerry_directive *directive;
    stamp start;
    /* The stack below this belongs to the region. */
    uintptr_t frame;
    unsigned call_depth;
    struct range atomic;
    LIST(struct local) locals;
} region;

void end_region(void);
void make_resident(struct mapping *, uintptr_t at);
/* Makes the device's own buffer current, for an access through the device's address. */
void evict(uintptr_t at);
/* Lets the region use memory that has no mapping: acc_malloc's, or the host's as if managed. */
void borrow(struct range part);

/* A mapping in use that holds a pointer into `target`, or null. */
const struct mapping *holder_of(struct range target);

const struct local *local_at(uintptr_t at);
void renew_local(const struct local *);
void drop_locals(size_t kept);
