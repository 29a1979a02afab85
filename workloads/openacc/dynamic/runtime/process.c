/* Sets the run up, and ends it: at exit, on a crash, or for the watchdog. */

#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "heap.h"
#include "region.h"
#include "watchdog.h"

uint64_t device_memory = (uint64_t)16 << 30;
const char *last_site;

static char reporter[PATH_MAX + 16];
static bool forked;

int call_stack(void **frames, int most) {
    int count = stopped_call_stack(frames, most);
    return count ? count : backtrace(frames, most);
}

/* Ends the reports. Returns whether the launcher's reporter, if there is one, found errors. */
static bool conclude(bool finished) {
    static bool concluded;
    if (__atomic_exchange_n(&concluded, true, __ATOMIC_SEQ_CST)) return false;
    char *arguments[] = {reporter, (char *)report_end(finished), NULL};
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    pid_t child;
    int status = 0;
    if (access(reporter, X_OK) != 0 ||
        posix_spawn(&child, reporter, NULL, NULL, arguments, environ) != 0)
        return false;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status != 0;
}

void stop_early(void) {
    conclude(false);
    _exit(1);
}

void out_of_memory(void) {
    finding("not-checked", WARNING, at_site(last_site), NULL,
            "the checker ran out of memory here, so the rest of the run is not checked");
    help("check a smaller input: the checker needs five to eight times the mapped data");
    stop_early();
}

static void on_crash(int signal) {
    void *frames[2] = {0};
    backtrace(frames, 2);
    const char *in_region = mode == ON_HOST ? NULL : region.directive->site;
    finding("crash", ERROR, (struct where){in_region ? in_region : last_site, (uintptr_t)frames[1]},
            NULL, "the program crashed %s: %s", in_region ? "in a region" : "on the host",
            signal == SIGABRT  ? "it aborted"
            : signal == SIGFPE ? "an arithmetic fault, such as a division by zero"
            : signal == SIGILL ? "an illegal instruction"
                               : "an invalid access to memory");
    note(at_site(in_region), "in this region");
    help("mend any other error first, since a crash often follows from one");
    conclude(false);
    raise(signal);
}

static void catch_crashes(void) {
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_crash,
                               .sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
}

static double setting(const char *name, double otherwise) {
    const char *text = getenv(name);
    if (!text || !*text) return otherwise;
    char *end;
    double value = strtod(text, &end);
    if (!*end && value > 0 && value < 1e18) return value;
    dprintf(2, "error: %s is \"%s\". Give it a positive number.\n", name, text);
    _exit(2);
}

static void after_fork(void) {
    heap_unlock();
    lock_reset();
    report_forked();
    forked = true;
}

__attribute__((constructor)) static void start(void) {
    char folder[PATH_MAX] = ".", runs[PATH_MAX + 16], prefix[2 * PATH_MAX];
    Dl_info library;
    if (dladdr((void *)start, &library) && realpath(library.dli_fname, folder))
        *strrchr(folder, '/') = 0;
    snprintf(reporter, sizeof reporter, "%s/report", folder);
    const char *chosen = getenv("SKERRY_CHECK_RUNS");
    snprintf(runs, sizeof runs, chosen ? "%s" : "%s/../runs", chosen ? chosen : folder);
    mkdir(runs, 0777);
    /* The program may change its working folder. */
    snprintf(prefix, sizeof prefix, "%s/%s", realpath(runs, folder) ? folder : runs,
             program_invocation_short_name);
    device_memory = (uint64_t)setting("SKERRY_CHECK_DEVICE_MEMORY", (double)device_memory);
    double timeout = setting("SKERRY_CHECK_TIMEOUT", 600);
    report_start(prefix);

    /* The first backtrace loads the unwinder, which a signal handler could not. */
    void *frame;
    backtrace(&frame, 1);
    catch_crashes();
    pthread_atfork(heap_lock, heap_unlock, after_fork);
    start_watchdog(timeout);
    errno = 0;
}

__attribute__((destructor)) static void finish(void) {
    lock();
    /* What a child has on the device is its parent's. */
    if (!forked) report_leaks(), report_unfinished_work();
    bool failed = conclude(true);
    unlock();
    if (!failed) return;
    fflush(NULL);
    _exit(1);
}
