/* Copies between the host and the device. */

#pragma once

#include "queues.h"

void copy_to_device(struct mapping *, struct range, const struct label *, int queue, bool fresh);
void copy_to_host(struct mapping *, struct range, const struct label *, int queue);
void remove_mapping(struct mapping *, const struct label *, int queue);
/* Checks, counts and logs a copy whose bytes the caller moves. */
void record_copy(struct work copy, size_t size);
