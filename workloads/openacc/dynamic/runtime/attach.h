/* Pointers inside mapped data, which on a real device are of use only once attached. */

#pragma once

#include "mapping.h"

/* Attaches the pointer at `holder` if that is present, and otherwise remembers that it is not. */
void attach(uintptr_t holder, const struct label *);
void detach(uintptr_t holder, bool finalize);
void forget_pointers(struct range);

/* Marks the unattached pointers in a range as WATCHED. */
void watch_pointers(const struct mapping *, struct range);
void check_pointer_copy(const struct mapping *, struct range, const struct label *);
void check_pointer_read(const struct mapping *, struct range, struct where);
