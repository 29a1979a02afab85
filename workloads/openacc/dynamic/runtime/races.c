/* Races between iterations, between gang loops, and between queues. */

#include "races.h"

#include <stdio.h>

bool double_write_open;

static struct {
    struct access access;
    struct label label;
    uint8_t before[16];
    const char *site;
    uintptr_t other;
} double_write;

static const char *variable_of(const struct access *access) {
    return access->label ? access->label->variable : NULL;
}

static const char *what(const struct access *access) {
    return access->label ? describe(access->label, access->whole, access->part.start)
                         : "one location";
}

static bool is_scalar(const struct access *access) {
    return access->label && size_of(access->whole) == size_of(access->part);
}

static void advise(const struct access *access) {
    const char *name = variable_of(access);
    if (is_scalar(access) && access->label->text == access->label->variable)
        help(
            "add a `reduction` of `%s` if it accumulates, or `private(%s)` if it is a temporary; "
            "otherwise make each access `atomic`",
            name, name);
    else if (access->local)
        help("add `private(%s)` to the loop if it is scratch space; otherwise write `seq`", name);
    else
        help(
            "use `reduction` or `atomic` if it accumulates, `private` if it is scratch space, or "
            "`seq` if the order matters");
}

void close_double_write(void) {
    double_write_open = false;
    const struct access *access = &double_write.access;
    size_t size = MIN(size_of(access->part), sizeof double_write.before);
    bool same = memcmp(access->value, double_write.before, size) == 0;
    if (!first_time(same ? "same" : "race", double_write.site, variable_of(access))) return;
    finding("write-write-race", same ? WARNING : ERROR, access->where, variable_of(access),
            same ? "two iterations of a parallel loop write the same value to %s"
                 : "two iterations of a parallel loop write %s",
            what(access));
    note((struct where){NULL, double_write.other}, "another iteration writes it here");
    note(at_site(double_write.site), "this loop runs in parallel");
    advise(access);
}

static void report_iterations(const struct access *access, const struct loop *loop, stamp earlier,
                              bool wrote) {
    const char *name = variable_of(access);
    if (reported("race", loop->site, name)) return;
    uintptr_t other = code_of(earlier, access->where.code);
    bool mixed = (earlier & ATOMIC) || mode == IN_ATOMIC;
    if (access->write && wrote && !mixed) {
        if (double_write_open) return;
        double_write.access = *access;
        if (access->label) {
            double_write.label = *access->label;
            double_write.access.label = &double_write.label;
        }
        memcpy(double_write.before, access->value,
               MIN(size_of(access->part), sizeof double_write.before));
        double_write.site = loop->site;
        double_write.other = other;
        double_write_open = true;
        return;
    }
    first_time("race", loop->site, name);
    struct where where = access->where;
    bool write = access->write;
    /* The plain access is the one to mend. */
    if (mode == IN_ATOMIC && !(earlier & ATOMIC)) {
        where.code = other, other = access->where.code;
        write = wrote, wrote = access->write;
    }
    if (access->local && (access->local->flags & SKERRY_ACCUMULATES))
        finding("missing-reduction", ERROR, where, name,
                "%s is carried from one iteration of a parallel loop to the next", what(access));
    else
        finding(write && wrote ? "write-write-race" : "read-write-race", ERROR, where, name,
                "one iteration of a parallel loop %s %s, which another %s%s",
                write ? "writes" : "reads", what(access), wrote ? "writes" : "reads",
                mixed ? ", and only one of the two is atomic" : "");
    note((struct where){NULL, other}, "another iteration %s it here", wrote ? "writes" : "reads");
    note(at_site(loop->site), "this loop runs in parallel");
    if (mixed) help("make both accesses `atomic`, or do both in one `atomic capture`");
    else advise(access);
}

static void report_gangs(const struct access *access, const struct gang_loop *loop, stamp earlier,
                         bool wrote) {
    const char *name = variable_of(access);
    bool same = in_same_trip(loop, earlier);
    if (reported("barrier", loop->site, name) ||
        !first_time(same ? "same gang" : "barrier", loop->site, name))
        return;
    finding("missing-barrier", same ? WARNING : ERROR, access->where, name,
            "%s is %s here, and an earlier gang loop of the region may still %s it%s", what(access),
            access->write ? "written" : "read", wrote ? "write" : "read",
            same ? ", unless both loops give each gang the same iterations" : "");
    note((struct where){NULL, code_of(earlier, access->where.code)}, "it is %s here",
         wrote ? "written" : "read");
    note(at_site(loop->site), "gangs do not wait at the end of this loop");
    help("end the `parallel` region after that loop, and start another");
}

/* Says whether an earlier access is concurrent, and reports it if the two conflict. */
static bool compare(const struct access *access, stamp earlier, bool wrote, bool conflicts) {
    if (earlier < settled) return false;
    int flags = access->local ? access->local->flags : 0;
    bool temporary = (flags & SKERRY_TEMPORARY) || (access->mapping && access->mapping->temporary);
    /* Each gang has its own locals, but for a carried value that is no help. */
    bool per_gang = access->local && !temporary;
    if ((flags & SKERRY_REDUCED) && earlier >= region.start) return false;
    conflicts &= !temporary || !access->write;

    if (earlier >= recent) {
        struct loop *loop = carrier_of(earlier);
        if (!loop || (per_gang && !(loop->flags & SKERRY_LANES))) return false;
        if (!conflicts) return true;
        if (loop->flags & SKERRY_INDEPENDENT) report_iterations(access, loop, earlier, wrote);
        /* Compilers find the reductions and temporaries of an `auto` loop themselves. */
        else if (!is_scalar(access)) run_in_order(loop);
        return true;
    }
    if (access->local) return false;
    if (earlier >= region.start) {
        const struct gang_loop *loop = gang_loop_at(earlier);
        if (loop && conflicts) report_gangs(access, loop, earlier, wrote);
        return loop;
    }
    const struct work *other = unordered_region_at(earlier);
    if (other && conflicts && !reported(access->where.site, other->label.site, variable_of(access)))
        report_queue_race(access->where, variable_of(access), what(access), access->write, other,
                          code_of(earlier, access->where.code), wrote);
    return other;
}

void check_races(const struct access *access) {
    /* The second half of a wide store comes here before either half is stored. */
    const struct access *open = &double_write.access;
    if (access->where.code != open->where.code || access->part.start != open->part.end)
        judge_double_write();
    stamp atomic =
        mode == IN_ATOMIC && overlap(region.atomic, range_of(access->value, 1)) ? ATOMIC : 0;
    stamp own = now | atomic | (access->where.code & CODE_MASK);
    size_t count;
    struct cell *cell = cells_of(access->part, &count);
    /* Of two concurrent accesses the earlier is kept: whatever races with the later races with it.
     */
    for (; count-- > 0; cell++) {
        bool both_atomic = cell->write & atomic;
        bool racing_write = compare(access, cell->write, true, !both_atomic);
        bool racing_read =
            compare(access, cell->read, false,
                    access->write && !(cell->read & atomic) && (!racing_write || both_atomic));
        if (access->write && !(racing_write && both_atomic)) cell->write = own;
        if (!access->write && !racing_read) cell->read = own;
    }
}
