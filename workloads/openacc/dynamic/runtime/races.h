/* Finds races by comparing an access with the stamps of earlier ones. */

#pragma once

#include "loops.h"

/* An access of device code, within one page and one variable. */
struct access {
    /* In the shadow's addresses. */
    struct range part;
    /* The bytes themselves. */
    uint8_t *value;
    bool write;
    struct where where;
    /* What it is in, if known. */
    const struct label *label;
    struct range whole;
    struct mapping *mapping;
    const struct local *local;
};

/* Checks the access, and stamps it. */
void check_races(const struct access *);

extern bool double_write_open;
void close_double_write(void);
/* A hook runs before its store. So whether two writes stored one value is judged a little later. */
static inline void judge_double_write(void) {
    if (double_write_open) close_double_write();
}
