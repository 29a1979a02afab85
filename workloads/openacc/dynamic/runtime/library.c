/* Library functions that touch the program's memory. The linker's --wrap sends their calls here;
   build.rs finds the names in this file. */

#include <math.h>
#include <printf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "access.h"

#define WRAP(name) __wrap_##name
#define READS(at, size) any_access(range_of(at, size), false, CALLER)
#define WRITES(at, size) any_access(range_of(at, size), true, CALLER)

EXPORT void *WRAP(memmove)(void *to, const void *from, size_t size) {
    READS(from, size);
    WRITES(to, size);
    return memmove(to, from, size);
}

EXPORT void *WRAP(memcpy)(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));

EXPORT void *WRAP(memset)(void *to, int value, size_t size) {
    WRITES(to, size);
    return memset(to, value, size);
}

EXPORT int WRAP(memcmp)(const void *a, const void *b, size_t size) {
    READS(a, size);
    READS(b, size);
    return memcmp(a, b, size);
}

/* The length may change when the device's bytes are swapped in, so it goes byte by byte. */
static size_t read_string(const char *text, size_t most, uintptr_t code) {
    size_t length = 0;
    while (length < most && (any_access(range_of(text + length, 1), false, code), text[length]))
        length++;
    return length;
}

EXPORT size_t WRAP(strlen)(const char *text) {
    if (mode != ON_HOST) return read_string(text, SIZE_MAX, CALLER);
    size_t length = strlen(text);
    READS(text, length + 1);
    return length;
}

EXPORT int WRAP(strcmp)(const char *a, const char *b) {
    read_string(a, SIZE_MAX, CALLER);
    read_string(b, SIZE_MAX, CALLER);
    return strcmp(a, b);
}

EXPORT char *WRAP(strcpy)(char *to, const char *from) {
    WRITES(to, read_string(from, SIZE_MAX, CALLER) + 1);
    return strcpy(to, from);
}

EXPORT int WRAP(strncmp)(const char *a, const char *b, size_t most) {
    read_string(a, most, CALLER);
    read_string(b, most, CALLER);
    return strncmp(a, b, most);
}

EXPORT char *WRAP(strncpy)(char *to, const char *from, size_t size) {
    read_string(from, size, CALLER);
    WRITES(to, size);
    return strncpy(to, from, size);
}

EXPORT int WRAP(munmap)(void *start, size_t size) {
    forget(range_of(start, size), CALLER, true);
    return munmap(start, size);
}

EXPORT int WRAP(puts)(const char *text) {
    read_string(text, SIZE_MAX, CALLER);
    return puts(text);
}

EXPORT int WRAP(fputs)(const char *text, FILE *file) {
    read_string(text, SIZE_MAX, CALLER);
    return fputs(text, file);
}

/* Reads the strings that a format prints, if they have a shadow. */
static void read_printed(const char *format, va_list given, uintptr_t code) {
    enum { MOST = 32 };
    int types[MOST];
    va_list arguments;
    va_copy(arguments, given);
    /* A precision may end a string early. */
    size_t count = strstr(format, ".*s") ? 0 : parse_printf_format(format, MOST, types);
    for (size_t i = 0; i < MIN(count, MOST); i++) {
        if (types[i] == PA_STRING) {
            const char *text = va_arg(arguments, const char *);
            while (page_find((uintptr_t)text) && read_string(text, 1, code)) text++;
        } else if (types[i] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) {
            (void)va_arg(arguments, long double);
        } else if (types[i] == PA_DOUBLE) {
            (void)va_arg(arguments, double);
        } else {
            (void)va_arg(arguments, long);
        }
    }
    va_end(arguments);
}

#define PRINT(file)                                  \
    va_list arguments;                               \
    va_start(arguments, format);                     \
    read_printed(format, arguments, CALLER);         \
    int printed = vfprintf(file, format, arguments); \
    va_end(arguments);                               \
    return printed

EXPORT int WRAP(printf)(const char *format, ...) { PRINT(stdout); }
EXPORT int WRAP(fprintf)(FILE *file, const char *format, ...) { PRINT(file); }

EXPORT size_t WRAP(fwrite)(const void *from, size_t size, size_t count, FILE *file) {
    READS(from, size * count);
    return fwrite(from, size, count, file);
}

EXPORT size_t WRAP(fread)(void *to, size_t size, size_t count, FILE *file) {
    size_t got = fread(to, size, count, file);
    WRITES(to, size * got);
    return got;
}

EXPORT ssize_t WRAP(write)(int file, const void *from, size_t size) {
    READS(from, size);
    return write(file, from, size);
}

EXPORT ssize_t WRAP(read)(int file, void *to, size_t size) {
    ssize_t got = read(file, to, size);
    if (got > 0) WRITES(to, (size_t)got);
    return got;
}

EXPORT void WRAP(qsort)(void *at, size_t count, size_t size,
                        int (*order)(const void *, const void *)) {
    READS(at, count * size);
    WRITES(at, count * size);
    qsort(at, count, size, order);
}

EXPORT double WRAP(frexp)(double x, int *exponent) {
    WRITES(exponent, sizeof *exponent);
    return frexp(x, exponent);
}

EXPORT float WRAP(frexpf)(float x, int *exponent) {
    WRITES(exponent, sizeof *exponent);
    return frexpf(x, exponent);
}

EXPORT double WRAP(modf)(double x, double *whole) {
    WRITES(whole, sizeof *whole);
    return modf(x, whole);
}

EXPORT float WRAP(modff)(float x, float *whole) {
    WRITES(whole, sizeof *whole);
    return modff(x, whole);
}

EXPORT void WRAP(sincos)(double x, double *sine, double *cosine) {
    WRITES(sine, sizeof *sine);
    WRITES(cosine, sizeof *cosine);
    sincos(x, sine, cosine);
}

EXPORT void WRAP(sincosf)(float x, float *sine, float *cosine) {
    WRITES(sine, sizeof *sine);
    WRITES(cosine, sizeof *cosine);
    sincosf(x, sine, cosine);
}

/* std::ostream::write, which a C program never calls and so need not have. */
void *_ZNSo5writeEPKcl(void *, const char *, long) __attribute__((weak));

EXPORT void *WRAP(_ZNSo5writeEPKcl)(void *stream, const char *from, long size) {
    if (size > 0) READS(from, (size_t)size);
    return _ZNSo5writeEPKcl(stream, from, size);
}
