/* C11's and C++'s atomics, which -fsanitize=thread turns into calls. Each is done as asked, with
   the strongest order, and counts on the device as an atomic access. */

#include "access.h"

static void touch(const volatile void *at, size_t size, bool write, uintptr_t code) {
    enum mode before = mode;
    skerry_atomic(at, size);
    any_access(range_of(at, size), write, code);
    mode = before;
}

#define ORDER __ATOMIC_SEQ_CST

#define CHANGE(bits, name, builtin)                                                       \
    EXPORT uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *at,       \
                                                       uint##bits##_t value, int order) { \
        touch(at, sizeof *at, true, CALLER);                                              \
        return builtin(at, value, ORDER);                                                 \
    }

#define COMPARE(bits, name)                                                                     \
    EXPORT bool __tsan_atomic##bits##_compare_exchange_##name(                                  \
        volatile uint##bits##_t *at, uint##bits##_t *expected, uint##bits##_t value, int order, \
        int failure_order) {                                                                    \
        touch(at, sizeof *at, true, CALLER);                                                    \
        return __atomic_compare_exchange_n(at, expected, value, false, ORDER, ORDER);           \
    }

#define ATOMICS(bits)                                                                          \
    EXPORT uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *at,        \
                                                     int order) {                              \
        touch(at, sizeof *at, false, CALLER);                                                  \
        return __atomic_load_n(at, ORDER);                                                     \
    }                                                                                          \
    EXPORT void __tsan_atomic##bits##_store(volatile uint##bits##_t *at, uint##bits##_t value, \
                                            int order) {                                       \
        touch(at, sizeof *at, true, CALLER);                                                   \
        __atomic_store_n(at, value, ORDER);                                                    \
    }                                                                                          \
    CHANGE(bits, exchange, __atomic_exchange_n)                                                \
    CHANGE(bits, fetch_add, __atomic_fetch_add)                                                \
    CHANGE(bits, fetch_sub, __atomic_fetch_sub)                                                \
    CHANGE(bits, fetch_and, __atomic_fetch_and)                                                \
    CHANGE(bits, fetch_or, __atomic_fetch_or)                                                  \
    CHANGE(bits, fetch_xor, __atomic_fetch_xor)                                                \
    CHANGE(bits, fetch_nand, __atomic_fetch_nand)                                              \
    COMPARE(bits, strong)                                                                      \
    COMPARE(bits, weak)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

EXPORT void __tsan_atomic_thread_fence(int order) { __atomic_thread_fence(ORDER); }
EXPORT void __tsan_atomic_signal_fence(int order) { __atomic_signal_fence(ORDER); }
