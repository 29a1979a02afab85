/* The acc_ routines for devices, queues and data. There is one device, which calls itself NVIDIA's.
 */

#include "routines.h"

#include "process.h"

static THREAD_LOCAL const char *call_site, *call_argument;

void skerry_call(const char *site, const char *argument) {
    call_site = site;
    call_argument = argument;
}

struct label call_label(const char *routine, const void *start) {
    const char *argument = call_argument ? call_argument : "data";
    return (struct label){
        call_site ? call_site : last_site, routine, argument, argument, (uintptr_t)start, 0};
}

void skerry_use_host(int host) { host_is_device = host; }

void skerry_default_queue(int queue) {
    if (queue != DEFAULT_QUEUE) default_queue = queue == RESET_QUEUE ? INITIAL_QUEUE : queue;
}

int acc_get_num_devices(acc_device_t type) {
    return type != acc_device_none && type != acc_device_radeon;
}
void acc_set_device_type(acc_device_t type) {
    if (type != acc_device_current && type != acc_device_none)
        host_is_device = type == acc_device_host;
}
acc_device_t acc_get_device_type(void) {
    return host_is_device ? acc_device_host : acc_device_nvidia;
}
void acc_set_device_num(int number, acc_device_t type) { acc_set_device_type(type); }
int acc_get_device_num(acc_device_t type) { return 0; }
void acc_init(acc_device_t type) {}
void acc_init_device(int number, acc_device_t type) {}
void acc_shutdown(acc_device_t type) { acc_wait_all(); }
void acc_shutdown_device(int number, acc_device_t type) { acc_wait_all(); }

int acc_on_device(int type) {
    if (mode == ON_HOST) return type == acc_device_host || type == acc_device_none;
    return type == acc_device_not_host || type == acc_device_nvidia;
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
    if (property == acc_property_free_memory)
        return device_memory - MIN(device_bytes, device_memory);
    return property == acc_property_memory ? device_memory : 0;
}

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
    return property >= acc_property_name ? "Skerry's model of a device" : NULL;
}

void acc_wait_async(int queue, int waiter) {
    if (!has_device()) return;
    lock();
    wait_for(queue, waiter, call_site);
    unlock();
}

void acc_wait_all_async(int waiter) {
    if (!has_device()) return;
    lock();
    wait_for_all(waiter, call_site);
    unlock();
}

void acc_wait(int queue) { acc_wait_async(queue, NO_QUEUE); }
void acc_async_wait(int queue) { acc_wait(queue); }
void acc_wait_device(int queue, int device) { acc_wait(queue); }
void acc_wait_device_async(int queue, int waiter, int device) { acc_wait_async(queue, waiter); }
void acc_wait_all(void) { acc_wait_all_async(NO_QUEUE); }
void acc_async_wait_all(void) { acc_wait_all(); }
void acc_wait_all_device(int device) { acc_wait_all(); }
void acc_wait_all_device_async(int waiter, int device) { acc_wait_all_async(waiter); }
/* The work has always run, and a program that is told so may rely on it. */
int acc_async_test(int queue) { return acc_wait(queue), 1; }
int acc_async_test_device(int queue, int device) { return acc_async_test(queue); }
int acc_async_test_all(void) { return acc_wait_all(), 1; }
int acc_async_test_all_device(int device) { return acc_async_test_all(); }
int acc_get_default_async(void) { return default_queue; }
void acc_set_default_async(int queue) { skerry_default_queue(queue); }

int acc_wait_any(int count, int queues[]) {
    for (int i = 0; i < count; i++)
        if (queues[i] != NO_QUEUE) return acc_wait(queues[i]), i;
    return -1;
}

int acc_wait_any_device(int count, int queues[], int device) { return acc_wait_any(count, queues); }

static void run(const char *routine, int kind, int flags, int action, const void *host, size_t size,
                void **holder, int queue) {
    if (!host && !holder) return;
    struct label label = call_label(routine, host);
    struct skerry_directive *directive = skerry_open(label.site, routine, kind, flags);
    skerry_item(directive, routine, action, label.variable, label.text, host, size, 0, holder);
    skerry_async(directive, queue);
    skerry_begin(directive);
    skerry_close(&directive);
}

#define DATA_ROUTINE(name, host_type, kind, flags, action)        \
    void name##_async(host_type *host, size_t size, int queue) {  \
        run(#name, kind, flags, action, host, size, NULL, queue); \
    }

#define PLAIN(name, host_type, kind, flags, action)    \
    DATA_ROUTINE(name, host_type, kind, flags, action) \
    void name(host_type *host, size_t size) { name##_async(host, size, NO_QUEUE); }

#define ENTERING(name, action)                                                          \
    DATA_ROUTINE(acc_##name, const void, SKERRY_ENTER, 0, action)                       \
    void *acc_##name(const void *host, size_t size) {                                   \
        acc_##name##_async(host, size, NO_QUEUE);                                       \
        return acc_deviceptr(host);                                                     \
    }                                                                                   \
    void *acc_p##name(const void *host, size_t size) { return acc_##name(host, size); } \
    void *acc_present_or_##name(const void *host, size_t size) { return acc_##name(host, size); }

#define ATTACHING(name, kind, flags)                                     \
    void name##_async(void **pointer, int queue) {                       \
        run(#name, kind, flags, SKERRY_ATTACH, NULL, 0, pointer, queue); \
    }                                                                    \
    void name(void **pointer) { name##_async(pointer, NO_QUEUE); }

ENTERING(copyin, SKERRY_ALLOCATE | SKERRY_IN)
ENTERING(create, SKERRY_ALLOCATE)
PLAIN(acc_copyout, void, SKERRY_EXIT, 0, SKERRY_OUT)
PLAIN(acc_copyout_finalize, void, SKERRY_EXIT, SKERRY_FINALIZE, SKERRY_OUT)
PLAIN(acc_delete, const void, SKERRY_EXIT, 0, 0)
PLAIN(acc_delete_finalize, const void, SKERRY_EXIT, SKERRY_FINALIZE, 0)
PLAIN(acc_update_device, const void, SKERRY_UPDATE, 0, SKERRY_IN)
PLAIN(acc_update_self, void, SKERRY_UPDATE, 0, SKERRY_OUT)
ATTACHING(acc_attach, SKERRY_ENTER, 0)
ATTACHING(acc_detach, SKERRY_EXIT, 0)
ATTACHING(acc_detach_finalize, SKERRY_EXIT, SKERRY_FINALIZE)

int acc_is_present(const void *host, size_t size) {
    if (!has_device()) return 1;
    lock();
    const struct mapping *mapping = mapping_at((uintptr_t)host);
    bool whole = mapping && covers(mapping->host, range_of(host, size));
    unlock();
    return whole;
}
