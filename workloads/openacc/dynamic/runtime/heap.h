/* The program's allocations, which give sections and stray accesses their bounds. */

#pragma once

#include "base.h"

struct allocation {
    struct range range;
    uintptr_t code;
    bool on_device;
};

/* The allocation that holds an address. Its range is empty if there is none. */
struct allocation allocation_at(uintptr_t at);
void heap_lock(void);
void heap_unlock(void);
