/* Gathers a directive's clauses, and runs it. */

#include "directive.h"

#include "process.h"
#include "region.h"

THREAD_LOCAL bool host_is_device;
bool probes_memory;

struct skerry_directive *skerry_open(const char *site, const char *name, int kind, int flags) {
    struct skerry_directive *directive = allocate(sizeof *directive);
    *directive = (struct skerry_directive){
        .site = site, .name = name, .kind = kind, .flags = flags, .queue = NO_QUEUE};
    return directive;
}

void skerry_item(struct skerry_directive *directive, const char *clause, int flags,
                 const char *variable, const char *text, skerry_address start, size_t size,
                 size_t element, skerry_address holder) {
    struct label label = {directive->site, clause, variable, text, (uintptr_t)start, element};
    PUSH(directive->items,
         (struct item){label, flags, size, (uintptr_t)holder, directive->dimensions.count, 0});
}

void skerry_range(struct skerry_directive *directive, long lower, long length, int to_end,
                  size_t stride, size_t bytes) {
    PUSH(directive->dimensions, (struct dimension){lower, length, to_end, stride, bytes});
    directive->items.at[directive->items.count - 1].dimensions++;
}

void skerry_async(struct skerry_directive *directive, int queue) { directive->queue = queue; }
void skerry_wait(struct skerry_directive *directive, int queue) { PUSH(directive->waits, queue); }
void skerry_wait_all(struct skerry_directive *directive) { directive->waits_for_all = true; }

void skerry_width(struct skerry_directive *directive, int gangs, long count) {
    long *width = gangs ? &directive->gangs : &directive->lanes;
    *width = MAX(*width, count);
    directive->lane_clauses += !gangs;
}

void skerry_name(struct skerry_directive *directive, const char *variable, skerry_address start,
                 size_t size, int only_read) {
    PUSH(directive->names, (struct name){variable, range_of(start, size), only_read});
}

void skerry_begin(struct skerry_directive *directive) {
    static uint64_t ids;
    if (mode != ON_HOST || host_is_device) return;
    lock();
    last_site = directive->site;
    directive->id = ++ids;
    directive->begun = true;
    probes_memory |= directive->flags & SKERRY_PROBE;
    if (directive->waits_for_all) wait_for_all(directive->queue, directive->site);
    EACH(queue, directive->waits) wait_for(*queue, directive->queue, directive->site);
    if (directive->kind == SKERRY_DATA) history(directive->site, "%s begins", directive->name);
    cut_into_pieces(directive);
    if (directive->kind == SKERRY_UPDATE) update_data(directive);
    else if (directive->kind == SKERRY_EXIT) exit_data(directive);
    else enter_data(directive);
    unlock();
}

void skerry_close(struct skerry_directive **handle) {
    struct skerry_directive *directive = *handle;
    if (directive->launched) end_region();
    if (directive->begun && directive->kind <= SKERRY_DATA) {
        lock();
        last_site = directive->site;
        if (directive->kind == SKERRY_DATA) history(directive->site, "%s ends", directive->name);
        exit_data(directive);
        unlock();
    }
    __libc_free(directive->waits.at);
    __libc_free(directive->items.at);
    __libc_free(directive->dimensions.at);
    __libc_free(directive->pieces.at);
    __libc_free(directive->names.at);
    __libc_free(directive);
}
