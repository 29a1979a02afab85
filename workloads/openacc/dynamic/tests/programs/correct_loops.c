// Correct loops, each of which a simpler model would take for a race.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define N 40
#define PARALLEL _Pragma("acc parallel loop")
int i, j, width = 4;
double t, a[N][N], sums[N];

#pragma acc routine seq
static double through_the_stack(double x) {
    double own[4];
    for (int k = 0; k < 4; k++) own[k] = x;
    return own[3];
}

#pragma acc routine vector
static double row_sum(const double *row) {
    double sum = 0;
    #pragma acc loop vector reduction(+:sum)
    for (int k = 0; k < N; k++) sum += row[k];
    return sum;
}

static void temporaries(void) {
    PARALLEL
    for (i = 0; i < N; i++)
        for (j = 0; j < N; j++) {
            double pair[2] = {i, j};
            t = through_the_stack(pair[0]);
            a[i][j] = t + pair[1];
        }
    #pragma acc kernels
    for (i = 0; i < N; i++) {
        t = 0;
        for (j = 0; j < N; j++) t += a[i][j];
        sums[i] = t;
    }
    #pragma acc parallel loop collapse(2) private(i, j, t)
    for (i = 0; i < N; i++)
        for (j = 0; j < N; j++) t = a[i][j], a[i][j] = t;
    #pragma acc parallel loop gang private(i)
    for (i = 0; i < N; i++) sums[i] -= row_sum(a[i]);
    assert(sums[N - 1] == 0);
}

static void privates(void) {
    double cache[N], *heap = malloc(width * sizeof *heap), bias[2] = {1, 2};
    #pragma acc parallel loop gang private(cache) firstprivate(bias)
    for (int row = 0; row < N; row++) {
        #pragma acc loop vector
        for (int k = 0; k < N; k++) cache[k] = a[row][k];
        #pragma acc loop vector private(heap[0:width])
        for (int k = 0; k < N; k++) {
            heap[1] = cache[N - 1 - k];
            a[row][k] = heap[1] + bias[1];
        }
    }
    assert(a[0][0] == N + 1);
    free(heap);
}

static void reductions(void) {
    int bins[4] = {0}, counts[4] = {0}, total = 0, most = 0, next = 0, order[N];
    #pragma acc parallel loop reduction(+:bins) reduction(max:most) copy(next)
    for (int k = 0; k < N; k++) {
        int at;
        bins[k % 4]++;
        most = k > most ? k : most;
        #pragma acc atomic
        counts[k % 4] += 2;
        #pragma acc atomic capture
        { at = next; next++; }
        order[at] = k;
    }
    #pragma acc parallel copy(total)
    {
        int of_gang = 0;
        #pragma acc loop gang
        for (int k = 0; k < N; k++) of_gang += order[k];
        #pragma acc atomic
        total += of_gang;
    }
    assert(bins[1] == 10 && counts[1] == 20 && most == N - 1 && total == N * (N - 1) / 2);
}

static void in_order(void) {
    char steps[N] = {0};
    #pragma acc serial loop
    for (int k = 1; k < N; k++) steps[k] = steps[k - 1] + 1;
    #pragma acc parallel loop
    for (int k = 0; k < N; k++) steps[k]++;
    #pragma acc kernels
    for (int step = 1; step < N; step++) {
        #pragma acc loop independent
        for (register int k = 0; k < N; k++) {
            if (k % 2) continue;
            a[step][k] = a[step - 1][k];
        }
    }
    assert(steps[N - 1] == N && a[N - 1][0] == a[0][0]);
}

int main(void) {
    temporaries(), privates(), reductions(), in_order();
    puts("done");
}
