/* The running loops of a region, which tell whether an earlier access could be concurrent.

   One clock ticks at each iteration. An earlier access is concurrent if its time lies between the
   start of a running parallel loop and the start of that loop's current iteration. */

#pragma once

#include "region.h"

enum { MOST_LOOPS = 64, NO_LOOP = -1 };

struct loop {
    /* Equal in a loop whose iterations run in order. */
    stamp start, iteration;
    const char *site;
    int flags;
    uint64_t trips;
    size_t first_local;
    bool splits_gangs;
    /* Whether its next iteration needs only a tick, and a note of its time. */
    bool plain;
};

extern struct loop loops[MOST_LOOPS];
extern int loop_count;
/* Accesses before `settled` are ordered before the region's, and from `recent` on only the running
   loops can make them concurrent. Between lie other queues' regions and finished gang loops. */
extern stamp settled, recent;

/* From the start of the current iteration of the loop around the innermost, or else `recent`, to
   the start of the innermost. Most earlier accesses lie here, or in the current iteration. */
extern stamp calm_start, calm_length;

/* The running loop in another iteration of which the access was made. */
static inline struct loop *carrier_of(stamp access) {
    for (struct loop *loop = loops + loop_count; loop-- > loops;) {
        if (access >= loop->iteration) return NULL;
        if (access >= loop->start) return loop;
    }
    return NULL;
}

static inline bool plainly_ordered(stamp access) {
    return access >= now || access - calm_start < calm_length || access < settled;
}

static inline bool surely_ordered(stamp access) {
    return __builtin_expect(plainly_ordered(access), true) ||
           (access >= recent && !carrier_of(access));
}

struct gang_loop {
    stamp start, end;
    const char *site;
    size_t first_trip, trips;
};

/* The finished gang loop in which an access was made. Gangs do not wait at its end. */
const struct gang_loop *gang_loop_at(stamp access);
/* Whether that access has the iteration number of the running gang loop, and so likely its gang. */
bool in_same_trip(const struct gang_loop *, stamp access);

/* An `auto` loop with a dependence runs in order. */
void run_in_order(struct loop *);
const char *loop_site(int loop);
void begin_loops(void);
void end_loops(void);
