/* Counts attachments. Regions run on the host's addresses, so attaching changes no address. */

#include "attach.h"

struct pointer {
    struct range holder;
    unsigned count;
    /* The mapping in which it was attached. A later one starts unattached. */
    uint64_t within;
    struct label label;
};

static range_set pointers;

void attach(uintptr_t holder, const struct label *label) {
    struct range range = {holder, holder + sizeof(void *)};
    struct pointer *pointer = set_first(&pointers, range);
    if (!pointer) {
        pointer = allocate(sizeof *pointer);
        pointer->holder = range;
        set_add(&pointers, pointer);
        /* With a shadow, `forget` will come here. */
        states_of(byte_at(holder));
        mark_stack(range);
    }
    pointer->label = *label;
    struct mapping *parent = mapping_at(holder);
    if (!parent || !covers(parent->host, range)) return;
    pointer->count = pointer->within == parent->id ? pointer->count + 1 : 1;
    pointer->within = parent->id;
    reconcile(parent, range);
    memcpy(device_side(parent, holder), (void *)holder, size_of(range));
    change_states(range, LOST | DEVICE_UNSET | HOST_UNSET, 0);
}

void detach(uintptr_t holder, bool finalize) {
    struct pointer *pointer = set_first(&pointers, byte_at(holder));
    if (pointer && pointer->count) pointer->count = finalize ? 0 : pointer->count - 1;
}

void forget_pointers(struct range range) {
    for (struct pointer *pointer; (pointer = set_first(&pointers, range));) {
        set_remove(&pointers, pointer);
        __libc_free(pointer);
    }
}

static bool attached(const struct pointer *pointer, const struct mapping *parent) {
    return pointer->count && pointer->within == parent->id;
}

void watch_pointers(const struct mapping *parent, struct range range) {
    struct pointer *pointer;
    for (struct range rest = range; (pointer = set_first(&pointers, rest));) {
        if (!attached(pointer, parent)) change_states(common(pointer->holder, range), 0, WATCHED);
        rest.start = pointer->holder.end;
    }
}

void check_pointer_read(const struct mapping *parent, struct range read, struct where where) {
    struct pointer *pointer = set_first(&pointers, read);
    if (!pointer || attached(pointer, parent) || !covers(read, pointer->holder)) return;
    uintptr_t target;
    memcpy(&target, (void *)pointer->holder.start, sizeof target);
    const struct label *label = &pointer->label;
    if (!mapping_at(target) || !first_time("attach", where.site, label->text)) return;
    finding("unattached-pointer", WARNING, where, label->variable,
            "the device's `%s` is not attached, so it holds the host's address", label->variable);
    note(at_site(label->site), "`%s` is mapped here", label->text);
    note(at_site(parent->label.site), "`%s`, which holds the pointer, is mapped here",
         parent->label.text);
    help("map `%s` first, or add `attach(%s)`", parent->label.text, label->variable);
}

void check_pointer_copy(const struct mapping *parent, struct range range,
                        const struct label *update) {
    struct pointer *pointer;
    while ((pointer = set_first(&pointers, range)) && !attached(pointer, parent))
        range.start = pointer->holder.end;
    if (!pointer || !first_time("attach", update->site, update->text)) return;
    finding("unattached-pointer", WARNING, at_site(update->site), update->variable,
            "copying `%s` may overwrite the pointer `%s` with the other side's address",
            update->text, pointer->label.variable);
    note(at_site(pointer->label.site), "it is attached here");
    help("update the members by name, or take `%s` off the device before `%s`", pointer->label.text,
         update->text);
}
