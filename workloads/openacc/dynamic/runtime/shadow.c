/* Makes and clears the pages of the shadow. */

#include "shadow.h"

struct page **page_tables[1 << TABLE_BITS];

struct shortcut shortcuts[SHORTCUTS];

/* A constant page in which every byte has this state. */
static const uint8_t *all_in(uint8_t state) {
    static uint8_t pages[256][STATE_BYTES];
    if (pages[state][0] != state) memset(pages[state], state, PAGE);
    return pages[state];
}

static void set_states(struct page *page, uintptr_t at, const uint8_t *states) {
    __atomic_store_n(&page->state, states, __ATOMIC_RELEASE);
    shortcut_of(at)->key = 0;
}

static struct page *page_at(uintptr_t at) {
    struct page *page = page_find(at);
    if (page) return page;
    const uintptr_t mask = (1 << TABLE_BITS) - 1;
    struct page ***table = &page_tables[at >> (PAGE_BITS + TABLE_BITS) & mask];
    if (!*table) *table = allocate(sizeof **table << TABLE_BITS);
    page = allocate(sizeof *page);
    page->shift = NO_CELLS;
    page->state = all_in(0);
    /* Other host threads look pages up without the lock. */
    __atomic_store_n(&(*table)[at >> PAGE_BITS & mask], page, __ATOMIC_RELEASE);
    return page;
}

uint8_t *states_of(struct range part) {
    struct page *page = page_at(part.start);
    if (page->state != page->own_state)
        set_states(page, part.start, memset(page->own_state, page->state[0], PAGE));
    return page->own_state + part.start % PAGE;
}

int shared_state(struct range part) {
    if (size_of(part) < PAGE) return MIXED;
    const struct page *page = page_at(part.start);
    return page->state == page->own_state ? MIXED : page->state[0];
}

void share_states(struct range part) {
    if (size_of(part) < PAGE || shared_state(part) != MIXED) return;
    struct page *page = page_at(part.start);
    if (memcmp(page->state, page->state + 1, PAGE - 1) == 0)
        set_states(page, part.start, all_in(page->state[0]));
}

int state_without(struct range part, uint8_t bits) {
    share_states(part);
    int shared = shared_state(part);
    return shared == MIXED || (shared & bits) ? MIXED : shared;
}

void set_free_to_read(uintptr_t at, bool free_to_read) {
    page_at(at)->free_to_read = free_to_read;
    shortcut_of(at)->key = 0;
}

struct cell *cells_of(struct range part, size_t *count) {
    struct page *page = page_at(part.start);
    unsigned shift = (unsigned)__builtin_ctzl(part.start | part.end | 8);
    if (shift < page->shift) {
        struct cell *finer = allocate((PAGE >> shift) * sizeof *finer);
        for (size_t i = 0; page->cells && i < (size_t)PAGE >> shift; i++)
            finer[i] = page->cells[i >> (page->shift - shift)];
        __libc_free(page->cells);
        shortcut_of(part.start)->key = 0;
        page->cells = finer;
        page->shift = shift;
    }
    *count = size_of(part) >> page->shift;
    return page->cells + (part.start % PAGE >> page->shift);
}

void change_states(struct range range, uint8_t clear, uint8_t set) {
    EACH_PART(part, range) {
        if (!set && !page_find(part.start)) continue;
        int shared = shared_state(part);
        if (shared != MIXED) {
            set_states(page_at(part.start), part.start, all_in((shared & ~clear) | set));
            continue;
        }
        uint8_t *state = states_of(part);
        for (size_t i = 0, size = size_of(part); i < size; i++)
            state[i] = (state[i] & ~clear) | set;
    }
}

void clear_cells(struct range range) {
    EACH_PART(part, range) {
        struct page *page = page_find(part.start);
        if (!page || !page->cells) continue;
        if (size_of(part) == PAGE) {
            __libc_free(page->cells);
            shortcut_of(part.start)->key = 0;
            page->cells = NULL;
            page->shift = NO_CELLS;
        } else {
            size_t count;
            struct cell *cells = cells_of(part, &count);
            memset(cells, 0, count * sizeof *cells);
        }
    }
}

bool has_shadow(struct range range) {
    EACH_PART(part, range) {
        if (page_find(part.start)) return true;
    }
    return false;
}
