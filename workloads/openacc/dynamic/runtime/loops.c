/* Follows the loops of a region, and predicts whether any of them would run in parallel. */

#include "loops.h"

#include "races.h"

enum { MOST_TRIPS_KEPT = 1 << 24 };

struct loop loops[MOST_LOOPS];
int loop_count;
stamp settled, recent, calm_start, calm_length;

static LIST(struct gang_loop) gang_loops;
/* When each iteration of the gang loops began. */
static LIST(stamp) trip_starts;
static size_t first_trip;
static bool any_parallel;
/* A loop that was meant to be parallel and is not, and why. */
static const char *serial_site, *serial_cause;

static void find_calm(void) {
    calm_start = MAX(recent, loop_count > 1 ? loops[loop_count - 2].iteration : 0);
    stamp end = loop_count > 0 ? loops[loop_count - 1].start : now;
    calm_length = MAX(end, calm_start) - calm_start;
}

void begin_loops(void) {
    settled = unordered_since();
    recent = now;
    loop_count = 0;
    gang_loops.count = trip_starts.count = 0;
    any_parallel = false;
    serial_site = NULL;
    find_calm();
}

void end_loops(void) {
    judge_double_write();
    const struct skerry_directive *directive = region.directive;
    if (any_parallel || !serial_site || !first_time("serial", directive->site, NULL)) return;
    finding("serial-region", WARNING, at_site(directive->site), NULL,
            "prediction: this region would run serially, since %s", serial_cause);
    note(at_site(serial_site), "this loop would run in order");
    help("give it a loop with independent iterations and more than one gang, or write `serial`");
}

const char *loop_site(int loop) { return loop < 0 ? region.directive->site : loops[loop].site; }

int skerry_loop(const char *site, int flags) {
    if (mode == ON_HOST || loop_count == MOST_LOOPS) return NO_LOOP;
    const struct skerry_directive *directive = region.directive;
    bool one_gang = directive->gangs == 1;
    bool one_lane = directive->lanes == 1 && directive->lane_clauses == 2;
    bool outermost = true;
    for (int i = 0; i < loop_count; i++) outermost &= !(loops[i].flags & SKERRY_GANG);
    if (directive->kind == SKERRY_SERIAL) flags = 0;
    if (one_gang) flags &= ~SKERRY_GANG;
    if (one_lane) flags &= ~SKERRY_LANES;
    if ((flags & SKERRY_INDEPENDENT) && !(flags & (SKERRY_GANG | SKERRY_LANES))) {
        serial_site = site;
        serial_cause = "it has one gang and no other parallelism";
        flags = 0;
    }
    /* In `kernels` each loop nest is a launch of its own, which the next waits for. */
    bool splits_gangs = outermost && directive->kind == SKERRY_PARALLEL && (flags & SKERRY_GANG) &&
                        (flags & SKERRY_INDEPENDENT);
    if (splits_gangs) first_trip = trip_starts.count;
    loops[loop_count] =
        (struct loop){now, now, site, flags, 0, region.locals.count, splits_gangs, false};
    loop_count++;
    find_calm();
    return loop_count - 1;
}

__attribute__((noinline)) static void keep_trip_start(void) {
    if (trip_starts.count < MOST_TRIPS_KEPT) PUSH(trip_starts, now);
}

/* What only some iterations need, kept apart so that the others stay short. */
__attribute__((noinline)) static void begin_iteration(struct loop *loop) {
    judge_double_write();
    loop->iteration = tick();
    if (loop->trips == 1 || !(loop->flags & (SKERRY_INDEPENDENT | SKERRY_AUTO))) loop->start = now;
    find_calm();
    if (loop->splits_gangs) keep_trip_start();
    loop->plain = loop->flags & (SKERRY_INDEPENDENT | SKERRY_AUTO);
    for (size_t i = loop->first_local; i < region.locals.count; i++) {
        if (!(region.locals.at[i].flags & SKERRY_EACH_ITERATION)) continue;
        renew_local(&region.locals.at[i]);
        loop->plain = false;
    }
}

void skerry_iteration(int index) {
    if (index == NO_LOOP) return;
    struct loop *loop = &loops[index];
    totals.iterations++;
    loop->trips++;
    if (!loop->plain || double_write_open || now >= (stamp)-TICK) {
        begin_iteration(loop);
        return;
    }
    loop->iteration = now += TICK;
    if (loop->splits_gangs) keep_trip_start();
}

void skerry_loop_end(int *index) {
    if (*index == NO_LOOP) return;
    const struct loop *loop = &loops[*index];
    judge_double_write();
    loop_count = *index;
    drop_locals(loop->first_local);
    any_parallel |= loop->trips > 1 && (loop->flags & (SKERRY_INDEPENDENT | SKERRY_AUTO));
    tick();
    if (loop->splits_gangs && loop->trips && gang_loops.count < MOST_TRIPS_KEPT) {
        PUSH(gang_loops, (struct gang_loop){loop->start, now, loop->site, first_trip,
                                            trip_starts.count - first_trip});
        recent = now;
    }
    find_calm();
}

void run_in_order(struct loop *loop) {
    loop->flags = 0;
    loop->plain = false;
    loop->start = loop->iteration;
    serial_site = loop->site;
    serial_cause = "each of its loops carries a dependence";
}

const struct gang_loop *gang_loop_at(stamp access) {
    size_t low = 0, high = gang_loops.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (access < gang_loops.at[middle].start) high = middle;
        else if (access >= gang_loops.at[middle].end) low = middle + 1;
        else return &gang_loops.at[middle];
    }
    return NULL;
}

bool in_same_trip(const struct gang_loop *earlier, stamp access) {
    for (const struct loop *loop = loops; loop < loops + loop_count; loop++) {
        if (!loop->splits_gangs || !loop->trips) continue;
        if (trip_starts.count == MOST_TRIPS_KEPT) return true;
        size_t trip = loop->trips - 1;
        const stamp *starts = trip_starts.at + earlier->first_trip;
        return trip < earlier->trips && starts[trip] <= access &&
               (trip + 1 == earlier->trips || access < starts[trip + 1]);
    }
    return false;
}
