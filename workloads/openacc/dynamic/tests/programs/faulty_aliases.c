// Arrays of many pages that a region seems only to read.
#include <stdlib.h>

enum { N = 4096 };
double sink;

static void shift(double *to, const double *from, int first) {
    #pragma acc parallel loop
    for (int i = first; i < first + 2; i++) to[i] = from[i + 1]; // error: read-write-race
}

int main(void) {
    double *a = calloc(N, sizeof *a);
    #pragma acc data copy(a[0:N])
    {
        shift(a, a, N / 2);
        #pragma acc parallel loop
        for (int i = N / 2; i < N / 2 + 2; i++) {
            double *own = a + i;
            *own = a[i + 1]; // error: read-write-race
        }
        a[N / 2 + 9] = 1;
        #pragma acc parallel loop reduction(+:sink)
        for (int i = 0; i < N; i++) sink += a[i]; // error: stale-device-read
        #pragma acc update device(a[0:N])
        #pragma acc parallel loop async(1)
        for (int i = N / 2; i < N / 2 + 2; i++) { double only_read = a[i]; }
        #pragma acc serial async(2)
        a[N / 2] = 0; // error: queue-race
        #pragma acc wait
    }
}
