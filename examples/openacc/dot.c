// The dot product of two vectors.
#include <stdio.h>

#define N 1000

int main(void) {
    static double x[N], y[N];
    for (int i = 0; i < N; i++) {
        x[i] = i;
        y[i] = 2;
    }
    double sum = 0;
    #pragma acc parallel loop copyin(x, y) reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += x[i] * y[i];
    printf("%g\n", sum);
    return sum != N * (N - 1);
}
