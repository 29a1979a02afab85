/* Turns the items of clauses into ranges of bytes, and checks them against their variables. */

#include <stdlib.h>

#include "directive.h"
#include "heap.h"

static bool first_fault(const struct label *label) {
    return first_time("section", label->site, label->text);
}

static void add(struct skerry_directive *directive, const struct item *item, struct range range,
                uintptr_t origin, uintptr_t holder, int flags) {
    struct piece piece = {range, item->label, flags, holder, directive->pieces.count, 0};
    const struct label *label = &piece.label;
    piece.label.origin = origin;
    struct allocation allocation = allocation_at(range.start);
    if (size_of(range) && size_of(allocation.range) && !covers(allocation.range, range)) {
        if (first_fault(label)) {
            finding("section-too-large", ERROR, at_site(label->site), label->variable,
                    "`%s` is %zu bytes, but only %zu are allocated from its start", label->text,
                    size_of(range), allocation.range.end - range.start);
            note((struct where){NULL, allocation.code}, "allocated here");
            help(
                "a section is `[first:length]`, counted in elements: make it end where the "
                "allocation does");
        }
        piece.range.end = allocation.range.end;
    }
    PUSH(directive->pieces, piece);
}

/* Fills in an omitted length, and cuts a range to its array. Returns whether any of it is left. */
static bool bound(struct dimension *dimension, const struct label *label) {
    long extent = dimension->stride ? (long)(dimension->bytes / dimension->stride) : 0, end;
    if (dimension->to_end && !extent) {
        if (first_fault(label)) {
            finding("missing-bounds", ERROR, at_site(label->site), label->variable,
                    "`%s` gives no length, and a pointer has none of its own", label->text);
            help("write the length, as in `%s[0:n]`", label->variable);
        }
        return false;
    }
    if (dimension->to_end) dimension->length = extent - dimension->lower;
    size_t bytes;
    bool absurd = dimension->length < 0 ||
                  __builtin_add_overflow(dimension->lower, dimension->length, &end) ||
                  __builtin_mul_overflow(dimension->length, dimension->stride, &bytes) ||
                  bytes >> 47;
    if (absurd || (extent && dimension->length && (dimension->lower < 0 || end > extent))) {
        if (first_fault(label)) {
            if (absurd)
                finding("section-too-large", ERROR, at_site(label->site), label->variable,
                        "`%s` has a length of %ld", label->text, dimension->length);
            else
                finding("section-too-large", ERROR, at_site(label->site), label->variable,
                        "`%s` names elements %ld to %ld of an array of %ld", label->text,
                        dimension->lower, end - 1, extent);
            help("a section is `[first:length]`, counted in elements: keep it inside the array");
        }
        if (absurd) return false;
        dimension->lower = MAX(dimension->lower, 0);
        dimension->length = MIN(end, extent) - dimension->lower;
    }
    return dimension->length > 0;
}

static void cut(struct skerry_directive *directive, const struct item *item, size_t level,
                uintptr_t array, uintptr_t origin, uintptr_t holder) {
    const struct dimension *own = directive->dimensions.at + item->first_dimension + level;
    const struct dimension *end = own + (item->dimensions - level);
    if (!array) {
        if (first_fault(&item->label)) {
            finding("section-too-large", ERROR, at_site(directive->site), item->label.variable,
                    "`%s` goes through a null pointer", item->label.text);
            help("allocate it first, or give it a length of 0");
        }
        return;
    }
    bool direct = true, whole_rows = true;
    uintptr_t first = array, last = array;
    for (const struct dimension *inner = own; inner < end; inner++) {
        direct &= inner == own || inner->bytes;
        whole_rows &= inner == own || (size_t)inner->length * inner->stride == inner->bytes;
        first += (uintptr_t)inner->lower * inner->stride;
        last += (uintptr_t)(inner->lower + inner->length - 1) * inner->stride;
    }
    /* Only an update may leave gaps. */
    if (direct && (whole_rows || directive->kind != SKERRY_UPDATE)) {
        add(directive, item, (struct range){first, last + end[-1].stride}, origin, holder,
            item->flags);
        return;
    }
    struct range rows = range_of((void *)(array + (uintptr_t)own->lower * own->stride),
                                 (size_t)own->length * own->stride);
    bool of_pointers = !own[1].bytes;
    if (of_pointers && directive->kind != SKERRY_UPDATE) {
        int flags = item->flags & ~(SKERRY_OUT | SKERRY_ZERO);
        add(directive, item, rows, origin, holder, flags);
        struct piece *added = &directive->pieces.at[directive->pieces.count - 1];
        added->label.element = own->stride;
        rows = added->range;
    }
    for (uintptr_t row = rows.start; row + own->stride <= rows.end; row += own->stride) {
        uintptr_t target = of_pointers ? *(uintptr_t *)row : row;
        cut(directive, item, level + 1, target, of_pointers ? target : origin,
            of_pointers ? row : 0);
    }
}

/* What may make a mapping goes first, and a whole before its parts. */
static int compare(const void *left, const void *right) {
    const struct piece *a = left, *b = right;
    int rank = !(a->flags & SKERRY_ALLOCATE) - !(b->flags & SKERRY_ALLOCATE);
    if (!rank) rank = (a->flags & SKERRY_IMPLICIT) - (b->flags & SKERRY_IMPLICIT);
    size_t a_size = size_of(a->range), b_size = size_of(b->range);
    if (!rank) rank = (a_size < b_size) - (a_size > b_size);
    return rank ? rank : (a->order > b->order) - (a->order < b->order);
}

void cut_into_pieces(struct skerry_directive *directive) {
    EACH(item, directive->items) {
        bool empty = false;
        for (size_t i = 0; i < item->dimensions; i++)
            empty |= !bound(&directive->dimensions.at[item->first_dimension + i], &item->label);
        uintptr_t start = item->label.origin;
        if (empty) continue;
        if (item->dimensions) cut(directive, item, 0, start, start, item->holder);
        else
            add(directive, item, range_of((void *)start, item->size), start, item->holder,
                item->flags);
    }
    if (directive->pieces.count)
        qsort(directive->pieces.at, directive->pieces.count, sizeof(struct piece), compare);
}
