/* The full check of an access, for when the hooks' quick one cannot pass it. */

#pragma once

#include "races.h"

void device_access(struct range, bool write, uintptr_t code);
void host_access(struct range, bool write, uintptr_t code);

static inline void any_access(struct range range, bool write, uintptr_t code) {
    if (mode == ON_HOST) host_access(range, write, code);
    else device_access(range, write, code);
}

/* Reports an access to memory that has no mapping, and returns as much of it as that explains. */
struct range check_unmapped(struct range part, bool write, struct where);
const struct name *name_at(uintptr_t at);

/* The first byte at which a read takes in a value that was never set, or `size`. Fewer bytes than
   a word are taken for padding, unless they are all of the `whole` read. */
static inline size_t first_unset(const uint8_t *state, const uint8_t *value, size_t size,
                                 size_t whole, uint8_t unset) {
    for (size_t i = 0, run = 0; i < size; i++) {
        run = (state[i] & unset) && (!value || value[i] == POISON) ? run + 1 : 0;
        if (run == MIN(whole, 8)) return i + 1 - run;
    }
    return size;
}
