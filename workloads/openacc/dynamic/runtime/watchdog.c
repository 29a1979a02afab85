/* Looks at the run at half time and at the limit. What has not moved between the two is stuck. */

#include "watchdog.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "process.h"
#include "region.h"

enum { MOST_WATCHED = 64 };

/* A running loop that no count bounds. */
struct watch {
    const char *site;
    uint64_t number;
    bool on_device;
};

struct thread {
    pthread_t id;
    int depth;
    uint64_t entered;
    struct watch watches[MOST_WATCHED];
};

static THREAD_LOCAL struct thread own;
static struct thread *main_thread, *volatile watched;
static double limit;
static void *stopped_frames[64];
static volatile int stopped_count;

int skerry_watch(const char *site) {
    if (own.depth < MOST_WATCHED)
        own.watches[own.depth] = (struct watch){site, ++own.entered, mode != ON_HOST};
    return own.depth++;
}

void skerry_watch_end(int *depth) { own.depth = *depth; }

void watch_this_thread(void) {
    own.id = pthread_self();
    watched = &own;
}

void watch_main_thread(void) { watched = main_thread; }

int stopped_call_stack(void **frames, int most) {
    int count = MIN(stopped_count, most);
    memcpy(frames, stopped_frames, (size_t)count * sizeof *frames);
    return count;
}

static void rest(double seconds) {
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

static void hold_still(int signal) {
    stopped_count = backtrace(stopped_frames, 64);
    for (;;) pause();
}

static void stop_thread(pthread_t thread) {
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = hold_still}, NULL);
    pthread_kill(thread, SIGRTMAX);
    for (int i = 0; i < 100 && !stopped_count; i++) rest(0.01);
}

/* The innermost loop that ran at half time and still runs. */
static const struct watch *lasting(const struct thread *then, const struct thread *thread) {
    for (int i = MIN(MIN(then->depth, thread->depth), MOST_WATCHED); i-- > 0;)
        if (pthread_equal(then->id, thread->id) &&
            then->watches[i].number == thread->watches[i].number)
            return &thread->watches[i];
    return NULL;
}

static void *keep_watch(void *unused) {
    rest(limit / 2);
    struct thread then = *watched;
    struct totals before = totals;
    clock_t used = clock();
    rest(limit / 2);
    bool idle = (double)(clock() - used) < limit / 200 * CLOCKS_PER_SEC;
    const struct thread *thread = watched;
    stop_thread(thread->id);

    const struct watch *loop = lasting(&then, thread);
    const char *in_region = region.directive ? region.directive->site : NULL;
    bool moving = totals.iterations != before.iterations || totals.regions != before.regions;
    struct where where = {in_region ? in_region : last_site, (uintptr_t)stopped_frames[1]};
    if (loop && loop->on_device) {
        finding("watchdog", ERROR, at_site(loop->site), NULL,
                "this loop of the region at %s had not ended after %g s: it is endless, or waits "
                "for an iteration that may never run beside it",
                in_region, limit);
    } else if (in_region && !moving) {
        finding("watchdog", ERROR, where, NULL,
                "the region at %s is stuck here: no iteration ended in %g s", in_region, limit / 2);
    } else if (loop) {
        finding("watchdog", moving ? WARNING : ERROR, at_site(loop->site), NULL,
                "this loop on the host had not ended after %g s%s", limit,
                moving ? ", though its regions keep running: it may be a livelock" : "");
    } else if (idle) {
        finding("watchdog", ERROR, where, NULL,
                "the host was blocked here for %g s, as in a deadlock", limit / 2);
    } else {
        finding("not-checked", WARNING, where, NULL,
                "the program was still at work after %g s, so the rest of its run is not checked",
                limit);
    }
    note(at_site(in_region), "in this region");
    help("if it is only slow, check a smaller input or raise the timeout");
    stop_early();
}

/* A process lives while any thread does, so the watchdog ends when `main` calls pthread_exit. */
static void dismiss(void *watchdog) { pthread_cancel((pthread_t)watchdog); }

void start_watchdog(double seconds) {
    main_thread = &own;
    watch_this_thread();
    limit = seconds;
    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    pthread_key_t key;
    if (pthread_create(&thread, NULL, keep_watch, NULL) == 0 &&
        pthread_key_create(&key, dismiss) == 0)
        pthread_setspecific(key, (void *)thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
