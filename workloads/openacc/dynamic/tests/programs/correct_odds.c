// Correct programs that go round the hooks: structs by value, libraries, mmap and threads.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 600 };
struct triple { double x, y, z; unsigned flag : 1; };

#pragma acc routine seq
static struct triple make(double x) { return (struct triple){x, x, x, 0}; }
#pragma acc routine seq
static double sum(struct triple t) { return t.x + t.y + t.z + abs(t.flag); }

static void by_value(void) {
    struct { struct triple *all; } g = {calloc(N, sizeof *g.all)};
    double total = 0;
    div_t whole = div(0, 1);
    #pragma acc data copyin(g) create(g.all[1:N - 1])
    {
        #pragma acc parallel loop
        for (int i = 1; i < N; i++) g.all[i] = make(1);
        #pragma acc parallel loop reduction(+:total)
        for (int i = 1; i < N; i++) total += sum(g.all[i]);
    }
    #pragma acc serial
    whole = (div_t){7, 1};
    assert(total == 3 * (N - 1) && whole.quot == 7);
}

static void device_addresses(void) {
    char *text = calloc(100, 1), *alias;
    #pragma acc data copy(text[10:90])
    {
        text[20] = 1;
        #pragma acc host_data use_device(text)
        alias = text;
        #pragma acc serial deviceptr(alias)
        strncpy(alias + 10, "checked", 8);
    }
    assert(strncmp(text + 10, "check", 5) == 0);
}

static void many_queues(void) {
    int a[N] = {0};
    #pragma acc data copy(a)
    {
        for (int i = 0; i < N; i++) {
            #pragma acc serial async(i)
            a[i] = i;
        }
        for (int i = 0; i < N; i++) {
            #pragma acc update self(a[i:1]) wait(i)
        }
    }
}

static void mapped_twice(void) {
    for (int round = 0; round < 2; round++) {
        int *a = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        #pragma acc parallel loop copyin(a[0:N])
        for (int i = 0; i < N; i++) a[i] += 1;
        munmap(a, 8192);
    }
}

static void *nothing(void *unused) { return unused; }

int main(void) {
    pthread_t other;
    by_value(), device_addresses(), many_queues(), mapped_twice();
    pthread_create(&other, NULL, nothing, NULL);
    pthread_exit(NULL);
}
