// Correct uses of queues, of the routines and of the device's own addresses.
#include <assert.h>
#include <openacc.h>
#include <pthread.h>
#include <stdlib.h>

enum { N = 2048, PARTS = 4, PART = N / PARTS };
int table[N];

static void pipeline(void) {
    int *a = calloc(N, sizeof *a), i, t;
    #pragma acc data create(a[0:N])
    {
        for (int part = 0; part < PARTS; part++) {
            #pragma acc update device(a[part * PART:PART]) async(part)
            #pragma acc kernels loop independent async(part)
            for (i = part * PART; i < (part + 1) * PART; i++) {
                t = table[i];
                a[i] += t + i;
            }
            #pragma acc update self(a[part * PART:PART]) async(part)
        }
        #pragma acc wait
    }
    assert(a[N - 1] == N - 1);
    free(a);
}

static void chain(void) {
    int a[N], sum = 0;
    acc_create_async(a, sizeof a, 1);
    #pragma acc parallel loop async(1)
    for (int i = 0; i < N; i++) a[i] = 1;
    #pragma acc wait(1) async(2)
    #pragma acc parallel loop async(3) wait(2) reduction(+:sum)
    for (int i = 0; i < N; i++) sum += a[i];
    while (!acc_async_test(3)) continue;
    acc_copyout(a, sizeof a);
    assert(sum == N && a[0] == 1);
}

static void addresses(void) {
    int a[8] = {1, 2, 3, 4, 5, 6, 7, 8}, b[8], *own = acc_malloc(sizeof a), *alias;
    acc_memcpy_to_device(own, a, sizeof a);
    #pragma acc data copy(a)
    {
        #pragma acc host_data use_device(a)
        alias = a;
        #pragma acc parallel loop deviceptr(own, alias)
        for (int i = 0; i < 8; i++) {
            alias[i] += own[i];
            own[i] = a[i] + 1;
        }
    }
    acc_memcpy_from_device(b, own, sizeof b);
    acc_free(own);
    assert(a[7] == 16 && b[7] == 17);
}

static void *in_a_thread(void *unused) {
    for (int round = 0; round < 50; round++) {
        int a[100];
        #pragma acc parallel loop copyout(a)
        for (int i = 0; i < 100; i++) a[i] = round;
        assert(a[99] == round);
    }
    return unused;
}

int main(void) {
    pthread_t other;
    pipeline(), chain(), addresses();
    pthread_create(&other, NULL, in_a_thread, NULL);
    in_a_thread(NULL);
    pthread_join(other, NULL);
}
