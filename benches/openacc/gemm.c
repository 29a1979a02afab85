// C = alpha A B + beta C, for `gemm SIZE ORDER`. The order `ijk` walks down B's columns, and `ikj`
// along its rows, which is the faster without the checker.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void by_columns(int n, double alpha, double beta, const double *a, const double *b,
                       double *c) {
    #pragma acc parallel loop collapse(2) copyin(a[0:n * n], b[0:n * n]) copy(c[0:n * n])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] *= beta;
            for (int k = 0; k < n; k++)
                c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
        }
}

static void by_rows(int n, double alpha, double beta, const double *a, const double *b, double *c) {
    #pragma acc parallel loop gang copyin(a[0:n * n], b[0:n * n]) copy(c[0:n * n])
    for (int i = 0; i < n; i++) {
        #pragma acc loop vector
        for (int j = 0; j < n; j++)
            c[i * n + j] *= beta;
        for (int k = 0; k < n; k++) {
            #pragma acc loop vector
            for (int j = 0; j < n; j++)
                c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    int n = atoi(argv[1]);
    double *a = malloc(sizeof *a * n * n), *b = malloc(sizeof *b * n * n);
    double *c = malloc(sizeof *c * n * n), sum = 0;
    for (int i = 0; i < n * n; i++)
        a[i] = i % 7, b[i] = i % 5, c[i] = i % 3;
    (strcmp(argv[2], "ikj") == 0 ? by_rows : by_columns)(n, 1.5, 0.5, a, b, c);
    for (int i = 0; i < n * n; i++)
        sum += c[i];
    printf("%.1f\n", sum);
    free(a), free(b), free(c);
    return 0;
}
