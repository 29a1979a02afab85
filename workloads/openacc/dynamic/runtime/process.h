/* The start and the end of a checked process. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

extern uint64_t device_memory;
/* The directive or routine that began last. */
extern const char *last_site;

/* The return addresses of the thread that a finding is about. */
int call_stack(void **frames, int most);
/* Writes the reports of a run that cannot go on, and exits. */
_Noreturn void stop_early(void);
_Noreturn void out_of_memory(void);
