/* Writes the events file and the history log. Signal handlers come here, so nothing allocates. */

#include "report.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "process.h"

enum { MOST_FINDINGS = 1000, MOST_HISTORY_LINES = 100000, KEYS = 1 << 15, MOST_FRAMES = 12 };

struct totals totals;

struct buffer {
    size_t size;
    char text[1 << 17];
};

static struct buffer event, log_lines;
static char path_prefix[PATH_MAX], program[PATH_MAX];
static uint64_t findings, history_lines;
static const void *keys[KEYS][3];
static size_t key_count;

static const void **key_slot(const void *a, const void *b, const void *c) {
    const uint64_t odd = 0x9e3779b97f4a7c15u;
    size_t slot = ((((uintptr_t)a * odd + (uintptr_t)b) * odd + (uintptr_t)c) * odd >> 40) % KEYS;
    while (keys[slot][0] && (keys[slot][0] != a || keys[slot][1] != b || keys[slot][2] != c))
        slot = (slot + 1) % KEYS;
    return keys[slot];
}

bool reported(const void *a, const void *b, const void *c) {
    return key_count == KEYS / 2 || *key_slot(a, b, c);
}

bool first_time(const void *a, const void *b, const void *c) {
    if (reported(a, b, c)) return false;
    const void **key = key_slot(a, b, c);
    key[0] = a, key[1] = b, key[2] = c;
    key_count++;
    return true;
}

static void append_list(struct buffer *buffer, const char *format, va_list arguments) {
    size_t room = sizeof buffer->text - buffer->size;
    int wanted = vsnprintf(buffer->text + buffer->size, room, format, arguments);
    if (wanted > 0) buffer->size += MIN((size_t)wanted, room - 1);
}

FORMAT(2) static void append(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(buffer, format, arguments);
    va_end(arguments);
}

/* Files are opened for each write, since a program may close descriptors or fork. */
static const char *flush(struct buffer *buffer, const char *suffix, int flags) {
    static char path[PATH_MAX + 32];
    int program_errno = errno;
    snprintf(path, sizeof path, "%s-%d.%s", path_prefix, (int)getpid(), suffix);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (file < 0 || write(file, buffer->text, buffer->size) != (ssize_t)buffer->size) {
        dprintf(2,
                "error: the OpenACC checker cannot write %s: %m. Set SKERRY_CHECK_RUNS to a "
                "folder that has room.\n",
                path);
        _exit(3);
    }
    close(file);
    buffer->size = 0;
    errno = program_errno;
    return path;
}

static void append_string(const char *text) {
    append(&event, "\"");
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        append(&event, c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
    }
    append(&event, "\"");
}

static void append_text(const char *key, const char *format, va_list arguments) {
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    append(&event, "\"%s\":", key);
    append_string(text);
}

static int append_frame(struct dl_phdr_info *module, size_t size, void *code) {
    uintptr_t offset = (uintptr_t)code - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || offset - segment->p_vaddr >= segment->p_memsz) continue;
        append(&event, "%s[", event.text[event.size - 1] == '[' ? "" : ",");
        append_string(*module->dlpi_name ? module->dlpi_name : program);
        append(&event, ",%" PRIuPTR "]", offset);
        return 1;
    }
    return 0;
}

/* An access may stand in a library's header, so its callers go along if it is the running one. */
static void append_where(struct where where) {
    append(&event, "\"at\":{\"site\":");
    append_string(where.site ? where.site : "");
    append(&event, ",\"frames\":[");
    if (where.code) {
        void *frames[64];
        int count = call_stack(frames, 64), first = 0;
        while (first < count && (uintptr_t)frames[first] != where.code) first++;
        /* A return address may belong to the line after the call. */
        dl_iterate_phdr(append_frame, (void *)(where.code - 1));
        for (int i = first + 1; i < MIN(count, first + MOST_FRAMES); i++)
            dl_iterate_phdr(append_frame, (char *)frames[i] - 1);
    }
    append(&event, "]},");
}

void finding(const char *rule, enum severity severity, struct where where, const char *variable,
             const char *message, ...) {
    event.size = 0;
    append(&event, "{\"finding\":{\"rule\":\"%s\",\"severity\":\"%s\",\"variable\":", rule,
           severity == ERROR ? "error" : "warning");
    append_string(variable ? variable : "");
    append(&event, ",");
    append_where(where);
    va_list arguments;
    va_start(arguments, message);
    append_text("message", message, arguments);
    va_end(arguments);
    append(&event, ",\"notes\":[");
}

void note(struct where where, const char *text, ...) {
    if (!where.site && !where.code) return;
    append(&event, "%s{", event.text[event.size - 1] == '[' ? "" : ",");
    append_where(where);
    va_list arguments;
    va_start(arguments, text);
    append_text("text", text, arguments);
    va_end(arguments);
    append(&event, "}");
}

void help(const char *text, ...) {
    append(&event, "],");
    va_list arguments;
    va_start(arguments, text);
    append_text("help", text, arguments);
    va_end(arguments);
    append(&event, "}}\n");
    if (++findings <= MOST_FINDINGS) flush(&event, "events", O_APPEND);
}

void history(const char *site, const char *text, ...) {
    if (++history_lines > MOST_HISTORY_LINES) return;
    append(&log_lines, "%s: ", site ? site : "?");
    va_list arguments;
    va_start(arguments, text);
    append_list(&log_lines, text, arguments);
    va_end(arguments);
    append(&log_lines, "\n");
    if (log_lines.size > sizeof log_lines.text / 2) flush(&log_lines, "history", O_APPEND);
}

void report_start(const char *prefix) {
    snprintf(path_prefix, sizeof path_prefix, "%s", prefix);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        snprintf(program, sizeof program, "%s", program_invocation_name);
    flush(&log_lines, "history", O_TRUNC);
    append(&event, "{\"start\":{\"version\":1}}\n");
    flush(&event, "events", O_TRUNC);
}

const char *report_end(bool finished) {
    if (history_lines > MOST_HISTORY_LINES)
        append(&log_lines, "%" PRIu64 " more events are left out.\n",
               history_lines - MOST_HISTORY_LINES);
    flush(&log_lines, "history", O_APPEND);
    event.size = 0;
    append(&event,
           "{\"end\":{\"finished\":%s,\"totals\":{\"regions\":%" PRIu64 ",\"iterations\":%" PRIu64
           ",\"transfers\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"waits\":%" PRIu64 "}}}\n",
           finished && findings <= MOST_FINDINGS ? "true" : "false", totals.regions,
           totals.iterations, totals.transfers, totals.bytes, totals.waits);
    return flush(&event, "events", O_APPEND);
}

void report_forked(void) {
    log_lines.size = 0;
    totals = (struct totals){0};
}
