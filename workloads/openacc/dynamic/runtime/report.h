/* Writes the events file, which holds the findings as JSON Lines, and the history log. */

#pragma once

#include "base.h"

#define FORMAT(at) __attribute__((format(printf, at, at + 1)))

enum severity { WARNING, ERROR };

/* An instruction, and a site that stands in where that has no line. Either may be missing. */
struct where {
    const char *site;
    uintptr_t code;
};

static inline struct where at_site(const char *site) { return (struct where){site, 0}; }

/* A fault is usually met once for each element, and reported for the first. */
bool reported(const void *a, const void *b, const void *c);
bool first_time(const void *a, const void *b, const void *c);

/* A finding is one call of `finding`, any of `note`, and one of `help`. None allocates. */
void finding(const char *rule, enum severity, struct where, const char *variable,
             const char *message, ...) FORMAT(5);
void note(struct where, const char *text, ...) FORMAT(2);
void help(const char *text, ...) FORMAT(1);

void history(const char *site, const char *text, ...) FORMAT(2);

extern struct totals {
    uint64_t regions, iterations, transfers, bytes, waits;
} totals;

/* `prefix` lacks the process id and the suffix. */
void report_start(const char *prefix);
/* Returns the path of the events file. */
const char *report_end(bool finished);
void report_forked(void);
