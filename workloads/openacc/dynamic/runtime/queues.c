/* Orders the work of the queues with vector clocks, and finds races between them. */

#include "queues.h"

#include <stdio.h>

#include "process.h"

/* Beyond either, earlier work counts as finished. */
enum { MOST_QUEUES = 256, MOST_UNFINISHED = 2048 };

static struct queue {
    int number;
    LIST(struct work) unfinished;
    /* For each other queue, the time up to which its work comes before this one's next. */
    stamp after[MOST_QUEUES];
} queues[MOST_QUEUES];

static size_t queue_count, unfinished_downloads;
static LIST(const struct work *) unordered_regions, unordered_copies;
static int current_queue;

THREAD_LOCAL int default_queue = INITIAL_QUEUE;
stamp now = TICK;

stamp tick(void) {
    if (__builtin_add_overflow(now, TICK, &now)) {
        finding("not-checked", WARNING, at_site(last_site), NULL,
                "the run has more iterations than the checker can count");
        help("check with a smaller input");
        stop_early();
    }
    return now;
}

static int resolved(int number) {
    return number == DEFAULT_QUEUE || number == RESET_QUEUE ? default_queue : number;
}

const char *on_queue(int number) {
    static char text[32];
    number = resolved(number);
    if (number == NO_QUEUE) return "";
    if (number == INITIAL_QUEUE) return " on the default queue";
    snprintf(text, sizeof text, " on queue %d", number);
    return text;
}

static void finish_first(struct queue *queue, size_t count) {
    if (!count) return;
    for (size_t i = 0; i < count; i++)
        unfinished_downloads -= queue->unfinished.at[i].kind == TO_HOST;
    queue->unfinished.count -= count;
    memmove(queue->unfinished.at, queue->unfinished.at + count,
            queue->unfinished.count * sizeof(struct work));
}

static struct queue *queue_of(int number) {
    number = resolved(number);
    if (number == NO_QUEUE) return NULL;
    for (struct queue *queue = queues; queue < queues + queue_count; queue++)
        if (queue->number == number) return queue;
    if (queue_count == MOST_QUEUES) {
        while (queue_count > 0) {
            struct queue *queue = &queues[--queue_count];
            finish_first(queue, queue->unfinished.count);
        }
    }
    /* What the slot says of order is from before any unfinished work. */
    queues[queue_count].number = number;
    return &queues[queue_count++];
}

static void order(const struct queue *awaited, struct queue *waiter) {
    for (size_t i = 0; i < queue_count; i++) {
        struct queue *queue = &queues[i];
        stamp until = queue == awaited ? now : awaited->after[i];
        if (waiter) {
            waiter->after[i] = MAX(waiter->after[i], until);
            continue;
        }
        size_t done = 0;
        while (done < queue->unfinished.count && queue->unfinished.at[done].start <= until) done++;
        finish_first(queue, done);
    }
}

static void log_wait(int waiter, const char *site, const char *awaited) {
    totals.waits++;
    history(site, "wait%s for the work%s", on_queue(waiter), awaited);
}

void wait_for(int queue, int waiter, const char *site) {
    const struct queue *awaited = queue_of(queue);
    if (!awaited) return;
    char name[32];
    snprintf(name, sizeof name, "%s", on_queue(queue));
    log_wait(waiter, site, name);
    order(awaited, queue_of(waiter));
}

void wait_for_all(int waiter, const char *site) {
    log_wait(waiter, site, " on all queues");
    struct queue *waiting = queue_of(waiter);
    for (size_t i = 0; i < queue_count; i++) order(&queues[i], waiting);
}

void begin_work(int number) {
    const struct queue *own = queue_of(number);
    current_queue = resolved(number);
    unordered_regions.count = unordered_copies.count = 0;
    for (size_t i = 0; i < queue_count; i++) {
        const struct queue *queue = &queues[i];
        for (size_t j = queue == own ? 0 : queue->unfinished.count; j-- > 0;) {
            const struct work *work = &queue->unfinished.at[j];
            if (own && work->start <= own->after[i]) break;
            if (work->kind == REGION) PUSH(unordered_regions, work);
            else PUSH(unordered_copies, work);
        }
    }
    tick();
}

void end_work(struct work work) {
    unordered_regions.count = unordered_copies.count = 0;
    struct queue *queue = queue_of(work.queue);
    work.end = tick();
    if (!queue || work.kind == REMOVAL) return;
    work.queue = resolved(work.queue);
    if (queue->unfinished.count == MOST_UNFINISHED) finish_first(queue, MOST_UNFINISHED / 2);
    PUSH(queue->unfinished, work);
    if (work.kind == REGION) return;
    unfinished_downloads += work.kind == TO_HOST;
    change_states(work.host, 0, PENDING);
    mark_stack(work.host);
}

stamp unordered_since(void) {
    stamp since = now;
    EACH(work, unordered_regions) since = MIN(since, (*work)->start);
    return since;
}

static bool during(const struct work *work, stamp time) {
    return work->start <= time && time < work->end;
}

const struct work *unordered_region_at(stamp time) {
    static size_t last;
    if (last < unordered_regions.count && during(unordered_regions.at[last], time))
        return unordered_regions.at[last];
    for (size_t i = 0; i < unordered_regions.count; i++)
        if (during(unordered_regions.at[i], time)) return unordered_regions.at[last = i];
    return NULL;
}

static void suggest_wait(const struct work *other, bool on_host) {
    char queue[16] = "";
    if (other->queue != INITIAL_QUEUE) snprintf(queue, sizeof queue, "(%d)", other->queue);
    if (on_host) help("add `#pragma acc wait%s` before it", queue);
    else help("add `wait%s` to the later directive, or put both on one queue", queue);
}

void report_queue_race(struct where where, const char *variable, const char *what, bool write,
                       const struct work *other, uintptr_t other_code, bool other_writes) {
    if (!first_time(where.site, other->label.site, variable)) return;
    finding("queue-race", ERROR, where, variable, "%s is %s here while %s%s may still %s it", what,
            write ? "written" : "read", other->kind == REGION ? "a region" : "a copy",
            on_queue(other->queue), other_writes ? "write" : "read");
    note((struct where){NULL, other_code}, "it is %s here", other_writes ? "written" : "read");
    note(at_site(other->label.site), "that is started here, and not waited for");
    suggest_wait(other, current_queue == NO_QUEUE);
}

void watch_copies(struct range range, uint64_t within) {
    EACH(work, unordered_copies) {
        if ((*work)->within == within && overlap((*work)->device, range))
            change_states(common((*work)->device, range), 0, WATCHED);
    }
}

void check_region_against_copies(struct range range, uint64_t within, bool write,
                                 struct where where) {
    EACH(entry, unordered_copies) {
        const struct work *copy = *entry;
        if (copy->within != within || !overlap(copy->device, range)) continue;
        if ((write || copy->kind == TO_DEVICE) &&
            !reported(where.site, copy->label.site, copy->label.variable))
            report_queue_race(where, copy->label.variable,
                              describe(&copy->label, copy->device, range.start), write, copy, 0,
                              copy->kind == TO_DEVICE);
    }
}

/* The region of the first access in a part for which `region_at` has one. */
static const struct work *find_access(struct range part, bool reads_too, stamp since,
                                      const struct work *(*region_at)(stamp), bool *wrote) {
    struct page *page = page_find(part.start);
    if (!page || !page->cells) return NULL;
    size_t first = part.start % PAGE >> page->shift, last = (part.end - 1) % PAGE >> page->shift;
    for (const struct cell *cell = page->cells + first; cell <= page->cells + last; cell++) {
        const struct work *region;
        *wrote = cell->write >= since && (region = region_at(cell->write));
        if (*wrote || (reads_too && cell->read >= since && (region = region_at(cell->read))))
            return region;
    }
    return NULL;
}

void check_copy(const struct work *copy) {
    const struct label *label = &copy->label;
    char what[300];
    snprintf(what, sizeof what, "`%s`", label->text);
    EACH(entry, unordered_copies) {
        const struct work *other = *entry;
        if (other->kind == copy->kind || copy->kind == REMOVAL) continue;
        /* Copies both ways at once matter only if the one to the host changes something. */
        if (overlap(other->host, copy->host))
            report_queue_race(at_site(label->site), label->variable, what, copy->kind == TO_HOST,
                              other, 0, other->kind == TO_HOST);
    }
    if (!unordered_regions.count) return;
    stamp since = unordered_since();
    EACH_PART(part, copy->device) {
        bool wrote;
        const struct work *region =
            find_access(part, copy->kind != TO_HOST, since, unordered_region_at, &wrote);
        if (!region) continue;
        if (!first_time(label->site, region->label.site, label->variable)) return;
        /* Freeing device memory waits for the device in some implementations. */
        enum severity severity = copy->kind == REMOVAL ? WARNING : ERROR;
        const char *deed = copy->kind == TO_HOST     ? "copied to the host"
                           : copy->kind == TO_DEVICE ? "copied to the device"
                                                     : "deleted from the device";
        finding("queue-race", severity, at_site(label->site), label->variable,
                "%s is %s while a region%s may still %s it", what, deed, on_queue(region->queue),
                wrote ? "write" : "read");
        note(at_site(region->label.site), "that is started here, and not waited for");
        suggest_wait(region, current_queue == NO_QUEUE);
        return;
    }
}

void check_host_against_copies(struct range range, bool write, uintptr_t code, const char *verb) {
    bool near = false, any = false;
    for (size_t i = 0; i < queue_count; i++) any |= queues[i].unfinished.count;
    if (any && !write && !unfinished_downloads) return;
    for (size_t i = 0; i < queue_count; i++) {
        EACH(copy, queues[i].unfinished) {
            near |= overlap(copy->host, page_around(range.start));
            if (!overlap(copy->host, range) || (!write && copy->kind == TO_DEVICE)) continue;
            if (!first_time("host", (void *)code, NULL)) return;
            const struct label *label = &copy->label;
            finding("queue-race", ERROR, (struct where){label->site, code}, label->variable,
                    "the host %s %s while a copy%s may still %s it", verb,
                    describe(label, copy->device, MAX(range.start, copy->host.start)),
                    on_queue(copy->queue), copy->kind == TO_HOST ? "write" : "read");
            note(at_site(label->site), "that is started here, and not waited for");
            suggest_wait(copy, true);
            return;
        }
    }
    if (!near) change_states(page_around(range.start), PENDING, 0);
}

static const struct work *unfinished_region_at(stamp time) {
    for (size_t i = 0; i < queue_count; i++) {
        const struct work *work = queues[i].unfinished.at;
        size_t low = 0, high = queues[i].unfinished.count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (during(&work[middle], time)) return &work[middle];
            if (time < work[middle].start) high = middle;
            else low = middle + 1;
        }
    }
    return NULL;
}

void check_host_against_regions(const struct mapping *mapping, struct range part, uintptr_t code) {
    bool wrote;
    const struct work *region =
        queue_count ? find_access(part, true, TICK, unfinished_region_at, &wrote) : NULL;
    if (!region || reported("host", (void *)code, NULL) ||
        !first_time("shared", (void *)code, NULL))
        return;
    finding("queue-race", WARNING, (struct where){region->label.site, code},
            mapping->label.variable,
            "the host writes %s while a region%s may still %s it: a race if memory is shared",
            describe(&mapping->label, mapping->host, part.start), on_queue(region->queue),
            wrote ? "write" : "read");
    note(at_site(region->label.site), "that is started here, and not waited for");
    suggest_wait(region, true);
}

void report_unfinished_work(void) {
    for (size_t i = 0; i < queue_count; i++) {
        if (!queues[i].unfinished.count) continue;
        const struct work *last = &queues[i].unfinished.at[queues[i].unfinished.count - 1];
        if (!first_time("unfinished", last->label.site, NULL)) continue;
        finding("missing-wait", WARNING, at_site(last->label.site), NULL,
                "the program ends without waiting for this work%s", on_queue(last->queue));
        help("add `#pragma acc wait` after it");
    }
}
