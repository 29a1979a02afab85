/* Asynchronous queues. Everything runs at once, in program order; this keeps what a real device
   might not have finished yet, and what is ordered after what. */

#pragma once

#include "mapping.h"

/* The values of acc_async_noval, acc_async_sync and acc_async_default. */
enum { DEFAULT_QUEUE = -1, NO_QUEUE = -2, RESET_QUEUE = -3 };
/* The default queue at the start, which no program is likely to name. */
enum { INITIAL_QUEUE = 1 << 30 };

enum work_kind { REGION, TO_DEVICE, TO_HOST, REMOVAL };

struct work {
    enum work_kind kind;
    int queue;
    stamp start, end;
    struct label label;
    /* A copy's two sides. The device's is in the shadow's addresses, in the mapping `within`. */
    struct range host, device;
    uint64_t within;
};

extern THREAD_LOCAL int default_queue;
/* The logical time. */
extern stamp now;
stamp tick(void);

/* Makes `waiter`, which is the host if NO_QUEUE, wait for a queue. */
void wait_for(int queue, int waiter, const char *site);
void wait_for_all(int waiter, const char *site);

/* Starts a region or a copy, and finds the unfinished work that nothing orders before it. */
void begin_work(int queue);
void end_work(struct work);
/* The earliest time of an unordered region, or the present. */
stamp unordered_since(void);
const struct work *unordered_region_at(stamp);
/* Marks as WATCHED the bytes that unordered copies use. */
void watch_copies(struct range, uint64_t within);

void check_region_against_copies(struct range, uint64_t within, bool write, struct where);
void check_copy(const struct work *);
void check_host_against_copies(struct range, bool write, uintptr_t code, const char *verb);
void check_host_against_regions(const struct mapping *, struct range part, uintptr_t code);
void report_queue_race(struct where, const char *variable, const char *what, bool write,
                       const struct work *other, uintptr_t other_code, bool other_writes);
void report_unfinished_work(void);
/* "", or " on queue 3". It lasts until the next call. */
const char *on_queue(int queue);
