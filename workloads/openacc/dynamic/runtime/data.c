/* The actions of data clauses, with both reference counts. */

#include "attach.h"
#include "directive.h"

void report_absent(const struct label *label, const char *advice) {
    if (!first_time("absent", label->site, label->text)) return;
    finding("not-present", ERROR, at_site(label->site), label->variable,
            "`%s` is not on the device, and `%s` needs it there", label->text, label->clause);
    const struct mapping *old = set_first(&removed, byte_at(label->origin));
    if (old) note(at_site(old->removed_at), "it was removed from the device here");
    help("put it in an enclosing `data` region, or add `#pragma acc enter data %s(%s)` before",
         advice, label->text);
}

/* The mapping that holds all of a piece. `partly` says whether any holds some of it. */
static struct mapping *holding(const struct piece *piece, bool *partly) {
    struct mapping *mapping = set_first(&present, piece->range);
    *partly = mapping && !covers(mapping->host, piece->range);
    const struct label *label = &piece->label;
    if (*partly && !(piece->flags & SKERRY_IMPLICIT) &&
        first_time("partly", label->site, label->text)) {
        finding("partly-present", ERROR, at_site(label->site), label->variable,
                "only %zu of the %zu bytes of `%s` are on the device",
                size_of(common(mapping->host, piece->range)), size_of(piece->range), label->text);
        note(at_site(mapping->label.site), "`%s` is mapped here", mapping->label.text);
        help("map all of `%s` there, or name only what was mapped", label->text);
    }
    if (*partly && !(piece->flags & SKERRY_IMPLICIT)) mapping->too_small = true;
    return *partly ? NULL : mapping;
}

/* Whether an address is element 0 of a section that starts further on in device memory. */
static bool is_device_origin(uintptr_t at) {
    const struct exposure *next = set_first(&exposed, (struct range){at, UINTPTR_MAX});
    return next && (uintptr_t)device_side(next->mapping, next->mapping->label.origin) == at;
}

static void check_pointer(const struct piece *piece) {
    const struct label *label = &piece->label;
    uintptr_t target = *(const uintptr_t *)piece->range.start;
    if (!target || (state_at(target) & (WATCHED | MAPPED)) == WATCHED) return;
    if (piece->flags & SKERRY_POINTER) {
        /* A section may start further on, so any mapping with that origin will do. */
        const struct mapping *next = set_first(&present, (struct range){target, UINTPTR_MAX});
        if (!mapping_at(target) && !mapping_at(piece->range.start) &&
            !(next && next->label.origin == target))
            report_absent(label, "copyin");
    } else if (!is_device_origin(target) && first_time("deviceptr", label->site, label->text)) {
        finding("device-pointer", ERROR, at_site(label->site), label->variable,
                "`%s` is in `deviceptr`, but does not point to device memory", label->variable);
        help("take it from `acc_malloc` or `acc_deviceptr`, or use a data clause instead");
    }
}

static void enter(struct skerry_directive *directive, struct piece *piece) {
    bool partly;
    struct mapping *mapping = holding(piece, &partly);
    const struct label *label = &piece->label;
    if (partly) return;
    /* An implicit copy adds nothing to what a clause has mapped. */
    if (mapping && (piece->flags & SKERRY_IMPLICIT)) piece->flags &= ~(SKERRY_IN | SKERRY_OUT);
    int flags = piece->flags;
    if (!mapping && (flags & SKERRY_REQUIRE)) {
        report_absent(label, "copyin");
        /* The run goes on as if it were a copy, so that one fault is one finding. */
        flags = piece->flags |= SKERRY_ALLOCATE | SKERRY_IN | SKERRY_OUT;
    }
    if (!mapping && !(flags & SKERRY_ALLOCATE)) return;
    if (!mapping) {
        mapping = map(piece->range, *label, NULL);
        mapping->made_by = directive->id;
        mapping->temporary = flags & SKERRY_TEMPORARY;
        mapping->implicit = flags & SKERRY_IMPLICIT;
        mapping->by_value = flags & SKERRY_BY_VALUE;
        mapping->lasting = directive->kind == SKERRY_DECLARE;
        history(label->site, "%s: %s, %zu bytes, allocated on the device", label->clause,
                label->text, size_of(piece->range));
    } else if (mapping->made_by != directive->id && directive->kind >= SKERRY_DATA) {
        history(label->site, "%s: %s is present already", label->clause, label->text);
    }
    if (mapping->counted_by != directive->id) {
        mapping->counted_by = directive->id;
        piece->counted = mapping->id;
        ++*(directive->kind == SKERRY_ENTER ? &mapping->dynamic : &mapping->structured);
    }
    if (mapping->made_by != directive->id) return;
    if (mapping->by_value) {
        memcpy(mapping->device, mapping->seen, size_of(mapping->host));
        change_states(mapping->host, DEVICE_UNSET, 0);
    } else if (flags & SKERRY_IN) {
        copy_to_device(mapping, piece->range, label, directive->queue, true);
    } else if (flags & SKERRY_ZERO) {
        memset(device_side(mapping, piece->range.start), 0, size_of(piece->range));
        change_states(piece->range, DEVICE_UNSET, 0);
    }
}

void enter_data(struct skerry_directive *directive) {
    EACH(piece, directive->pieces) {
        if (piece->flags & (SKERRY_POINTER | SKERRY_DEVICE_POINTER)) check_pointer(piece);
        else if (size_of(piece->range)) enter(directive, piece);
    }
    EACH(piece, directive->pieces) {
        if (piece->holder) attach(piece->holder, &piece->label);
    }
}

static void release(const struct skerry_directive *directive, const struct piece *piece) {
    const struct label *label = &piece->label;
    bool partly;
    struct mapping *mapping = holding(piece, &partly);
    if (partly || (mapping && mapping->counted_by == directive->id)) return;
    if (mapping && mapping->dynamic) {
        mapping->counted_by = directive->id;
        mapping->dynamic = directive->flags & SKERRY_FINALIZE ? 0 : mapping->dynamic - 1;
    } else if (first_time("exit", label->site, label->text)) {
        finding("unpaired-exit-data", WARNING, at_site(label->site), label->variable,
                mapping ? "`%s` does nothing for `%s`, which a region holds on the device"
                        : "`%s` does nothing for `%s`, which is not on the device",
                label->clause, label->text);
        if (mapping) note(at_site(mapping->label.site), "it is mapped here");
        help("pair each `exit data` with one `enter data`");
    }
}

/* The mapping of a piece, if nothing holds it on the device any longer. */
static struct mapping *unheld(const struct piece *piece) {
    struct mapping *mapping = size_of(piece->range) ? mapping_at(piece->range.start) : NULL;
    return mapping && !mapping->structured && !mapping->dynamic ? mapping : NULL;
}

void exit_data(struct skerry_directive *directive) {
    EACH(piece, directive->pieces) {
        if (piece->holder) detach(piece->holder, directive->flags & SKERRY_FINALIZE);
        if (!size_of(piece->range)) continue;
        struct mapping *mapping = mapping_at(piece->range.start);
        if (directive->kind == SKERRY_EXIT) release(directive, piece);
        else if (mapping && mapping->id == piece->counted) mapping->structured--;
    }
    EACH(piece, directive->pieces) {
        struct mapping *mapping = unheld(piece);
        if (!mapping || !(piece->flags & SKERRY_OUT)) continue;
        struct range range = common(piece->range, mapping->host);
        if (!(piece->flags & SKERRY_IMPLICIT)) check_pointer_copy(mapping, range, &piece->label);
        copy_to_host(mapping, range, &piece->label, directive->queue);
    }
    EACH(piece, directive->pieces) {
        struct mapping *mapping = unheld(piece);
        if (!mapping) continue;
        if (mapping->by_value) change_states(mapping->host, HOST_STALE, 0);
        remove_mapping(mapping, &piece->label, directive->queue);
    }
}

void update_data(struct skerry_directive *directive) {
    EACH(piece, directive->pieces) {
        if (!size_of(piece->range)) continue;
        bool partly, inward = piece->flags & SKERRY_IN;
        struct mapping *mapping = holding(piece, &partly);
        if (mapping) check_pointer_copy(mapping, piece->range, &piece->label);
        if (mapping && inward)
            copy_to_device(mapping, piece->range, &piece->label, directive->queue, false);
        else if (mapping) copy_to_host(mapping, piece->range, &piece->label, directive->queue);
        else if (!partly && !(directive->flags & SKERRY_IF_PRESENT))
            report_absent(&piece->label, "create");
    }
}
