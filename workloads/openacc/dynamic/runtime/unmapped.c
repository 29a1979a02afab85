/* Explains an access of device code to memory that is not on the device. */

#include <link.h>

#include "access.h"
#include "heap.h"

/* The array that holds an address, or else the nearest pointer into its allocation. */
static const struct name *find_name(uintptr_t at, struct range allocation) {
    const struct name *nearest = NULL;
    EACH(name, region.directive->names) {
        if (covers(name->range, byte_at(at))) return name;
        uintptr_t start = name->range.start;
        if (!size_of(name->range) && start <= at && covers(allocation, byte_at(start)) &&
            (!nearest || start > nearest->range.start))
            nearest = name;
    }
    return nearest;
}

const struct name *name_at(uintptr_t at) {
    bool on_stack = at >= (uintptr_t)__builtin_frame_address(0) && at < region.frame;
    return find_name(at, on_stack ? (struct range){0, 0} : allocation_at(at).range);
}

static int holds_constant(struct dl_phdr_info *module, size_t size, void *at) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        bool constant = segment->p_type == PT_GNU_RELRO ||
                        (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
        if (constant && (uintptr_t)at - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    return 0;
}

/* The mapping that an access has most likely run out of. */
static const struct mapping *section_near(struct range part, struct range object) {
    const struct mapping *mapping = NULL;
    if (size_of(object)) {
        /* Of an object's sections, one that starts from the pointer in use comes first. */
        const struct mapping *other;
        for (struct range rest = object; (other = set_first(&present, rest));) {
            if (!mapping || other->host.start <= part.start) mapping = other;
            if (other->host.start > part.start) break;
            rest.start = other->host.end;
        }
        return mapping;
    }
    mapping = mapping_at(part.start - 1);
    if (!mapping) mapping = mapping_at(part.end);
    bool array = mapping && size_of(mapping->host) > mapping->label.element;
    return array && mapping->label.element >= size_of(part) ? mapping : NULL;
}

static void report(struct range part, bool write, struct where where,
                   struct allocation allocation) {
    const struct name *name = find_name(part.start, allocation.range);
    const char *verb = write ? "writes" : "reads";
    const struct mapping *mapping =
        section_near(part, name && size_of(name->range) ? name->range : allocation.range);
    if (mapping) {
        const struct label *label = &mapping->label;
        if (!first_time("outside", (void *)where.code, NULL) || mapping->too_small) return;
        finding("outside-section", ERROR, where, label->variable,
                "the device %s %s, which is outside `%s`", verb,
                describe(label, mapping->host, part.start), label->text);
        note(at_site(label->site), "only `%s` is mapped here", label->text);
        help("widen the section to all that the region touches, or correct the subscript");
        return;
    }
    const struct exposure *block =
        set_first(&blocks, (struct range){part.start - DEVICE_PADDING, part.start});
    if (block && first_time("outside", (void *)where.code, NULL)) {
        finding("outside-section", ERROR, where, NULL,
                "the device %s past the end of %zu bytes from `acc_malloc`", verb,
                size_of(block->device));
        note(at_site(block->site), "they are allocated here");
        help("allocate all that the region touches, or correct the subscript");
    }
    if (reported("outside", (void *)where.code, NULL) ||
        !first_time("unmapped", name ? (void *)where.site : (void *)where.code,
                    name ? name->variable : NULL))
        return;
    if (dl_iterate_phdr(holds_constant, (void *)part.start)) return;
    const struct mapping *holder = name ? NULL : holder_of(allocation.range);
    if (holder) {
        const struct label *label = &holder->label;
        /* A program that names no clause may be written for managed memory. */
        finding("missing-bounds", holder->implicit ? WARNING : ERROR, where, label->variable,
                "the device follows a pointer in `%s`, whose target was not copied with it",
                label->variable);
        note(at_site(label->site), "`%s` is mapped here, with the host's addresses in it",
             label->text);
        help("map the targets too, as in `a[0:n][0:m]` for rows, or `s, s.data[0:n]` for a member");
        return;
    }
    /* Some compilers infer a clause, and managed memory needs none. */
    bool required = region.directive->flags & SKERRY_DEFAULT_PRESENT;
    const char *rule = required ? "not-present" : "missing-data-clause";
    enum severity severity = required ? ERROR : WARNING;
    const char *clause = write ? "copy" : "copyin";
    if (name)
        finding(rule, severity, where, name->variable,
                "the device %s through `%s`, and no data clause maps what that points to", verb,
                name->variable);
    else
        finding(rule, severity, where, NULL, "the device %s host memory that no data clause maps",
                verb);
    note(at_site(where.site), "in this region");
    note((struct where){NULL, allocation.code}, "the memory is allocated here");
    if (name) help("add `%s(%s[0:n])`, with its length for `n`", clause, name->variable);
    else
        help(
            "map a pointer's target, as in `%s(s.data[0:n])`; a global that a routine uses needs "
            "`#pragma acc declare create`",
            clause);
}

struct range check_unmapped(struct range part, bool write, struct where where) {
    const uint8_t known = MAPPED | RESIDENT | WATCHED;
    const uint8_t *state = states_of(part) - part.start % PAGE;
    struct range page = page_around(part.start), run = byte_at(part.start);
    struct allocation allocation = allocation_at(part.start);
    /* The rest of an allocation's page would only draw the same finding. */
    struct range most = size_of(allocation.range) ? common(allocation.range, page) : part;
    while (run.start > most.start && !(state[run.start - 1 - page.start] & known)) run.start--;
    while (run.end < most.end && !(state[run.end - page.start] & known)) run.end++;
    part = common(part, run);
    if (!allocation.on_device) report(part, write, where, allocation);
    borrow(run);
    return part;
}
