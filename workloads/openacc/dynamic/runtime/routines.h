/* What the acc_ routines share. */

#pragma once

#include "directive.h"
#include "include/openacc.h"

/* The label of the routine's call, from what the instrumented code last said. */
struct label call_label(const char *routine, const void *start);
static inline bool has_device(void) { return mode == ON_HOST && !host_is_device; }
