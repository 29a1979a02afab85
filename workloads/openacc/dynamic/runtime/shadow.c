/* Makes and clears the pages of the shadow. */

#include "shadow.h"

uintptr_t *page_tables[1 << TABLE_BITS];

struct shortcut shortcuts[SHORTCUTS];

static struct page *page_at(uintptr_t at) {
    struct page *page = page_find(at);
    if (page) return page;
    const uintptr_t mask = (1 << TABLE_BITS) - 1;
    uintptr_t **table = &page_tables[at >> (PAGE_BITS + TABLE_BITS) & mask];
    if (!*table) *table = allocate(sizeof **table << TABLE_BITS);
    page = allocate(sizeof *page);
    page->shift = NO_CELLS;
    /* Other host threads look pages up without the lock. */
    __atomic_store_n(entry_of(at), (uintptr_t)page, __ATOMIC_RELEASE);
    return page;
}

uint8_t *states_of(struct range part) { return page_at(part.start)->state + part.start % PAGE; }

struct cell *cells_of(struct range part, size_t *count) {
    struct page *page = page_at(part.start);
    size_t shift = (size_t)__builtin_ctzl(part.start | part.end | 8);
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
