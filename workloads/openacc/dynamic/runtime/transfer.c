/* Copies between the host and the device, carrying along what is wrong with each byte. */

#include "transfer.h"

void record_copy(struct work copy, size_t size) {
    totals.transfers++;
    totals.bytes += size;
    history(copy.label.site, "%s: %s, %zu bytes, to the %s%s", copy.label.clause, copy.label.text,
            size, copy.kind == TO_HOST ? "host" : "device", on_queue(copy.queue));
    begin_work(copy.queue);
    copy.start = now;
    check_copy(&copy);
    end_work(copy);
}

void copy_to_device(struct mapping *mapping, struct range range, const struct label *label,
                    int queue, bool fresh) {
    uint8_t lost = 0;
    reconcile(mapping, range);
    EACH_PART(part, range) {
        const uint8_t *host = (const uint8_t *)part.start;
        uint8_t *device = device_side(mapping, part.start);
        if (state_without(part, HOST_STALE | HOST_UNSET) != MIXED) {
            memcpy(device, host, PAGE);
            change_states(part, DEVICE_STALE | DEVICE_UNSET, 0);
            continue;
        }
        uint8_t *state = states_of(part);
        for (size_t i = 0, size = size_of(part); i < size; i++) {
            uint8_t old = state[i];
            bool outdated = (old & HOST_STALE) && (fresh || host[i] != device[i]);
            state[i] = (old & ~(LOST | DEVICE_UNSET)) | (outdated ? LOST : 0) |
                       (old & HOST_UNSET ? DEVICE_UNSET : 0);
            device[i] = old & HOST_UNSET ? POISON : host[i];
            lost |= outdated;
        }
    }
    if (lost && !fresh) {
        mapping->overwritten_at = label->site;
        mapping->overwritten_on_device = true;
    }
    record_copy((struct work){TO_DEVICE, queue, 0, 0, *label, range, range, mapping->id},
                size_of(range));
}

void copy_to_host(struct mapping *mapping, struct range range, const struct label *label,
                  int queue) {
    struct range written = {0, 0};
    bool lost = false;
    reconcile(mapping, range);
    EACH_PART(part, range) {
        uint8_t *host = (uint8_t *)part.start;
        const uint8_t *device = device_side(mapping, part.start);
        size_t size = size_of(part);
        int whole = state_without(part, DEVICE_STALE | DEVICE_UNSET | HOST_UNSET);
        if (whole != MIXED) {
            bool same = memcmp(host, device, size) == 0;
            if (whole & HOST_STALE) {
                if (!same) memcpy(host, device, size);
                memcpy(seen_side(mapping, part.start), device, size);
                change_states(part, HOST_STALE, 0);
                written = (struct range){written.end ? written.start : part.start, part.end};
                continue;
            }
            if (same) continue;
        }
        uint8_t any = 0, *state = states_of(part);
        for (size_t i = 0; i < size; i++) any |= state[i];
        /* Constants may be in read-only memory. */
        if (!(any & (LOST | DEVICE_UNSET | HOST_UNSET)) && memcmp(host, device, size) == 0)
            continue;
        for (size_t i = 0; i < size; i++) {
            uint8_t old = state[i];
            /* The host keeps its bytes in place of garbage, so that the run goes on unharmed. */
            if ((old & DEVICE_UNSET) && device[i] == POISON) {
                state[i] = (old & ~HOST_STALE) | HOST_UNSET;
                continue;
            }
            bool differs = host[i] != device[i], overwrites = (old & DEVICE_STALE) && differs;
            bool outdated = overwrites || (old & LOST) == LOST;
            state[i] = (old & ~(LOST | HOST_UNSET)) | (outdated ? LOST : 0);
            lost |= overwrites;
            if (differs) host[i] = device[i];
            if (differs || (old & HOST_STALE))
                written = (struct range){written.end ? written.start : part.start + i,
                                         part.start + i + 1};
        }
        memcpy(seen_side(mapping, part.start), host, size);
    }
    if (lost) {
        mapping->overwritten_at = label->site;
        mapping->overwritten_on_device = false;
    }
    record_copy((struct work){TO_HOST, queue, 0, 0, *label, written, range, mapping->id},
                size_of(range));
}

void remove_mapping(struct mapping *mapping, const struct label *label, int queue) {
    struct work removal = {.kind = REMOVAL, .queue = queue, .label = *label};
    removal.device = mapping->host;
    begin_work(queue);
    check_copy(&removal);
    end_work(removal);
    history(label->site, "%s: %s, %zu bytes, freed on the device%s", label->clause,
            mapping->label.text, size_of(mapping->host), on_queue(queue));
    unmap(mapping, label->site, label->clause);
}
