// Correct uses of data clauses, each of which a simpler model would take for a fault.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1500 };
static const double weights[3] = {0.25, 0.5, 0.25};
int size = N;
double scale = 2;
#pragma acc declare copyin(scale)

#pragma acc routine seq
static double scaled(double x) { return x * scale; }

struct padded { char tag; double value; };
struct big { double x[5]; };

#pragma acc routine seq
static struct big make(double x) { return (struct big){{x, 0, 0, 0, x}}; }

static void partial_results(void) {
    double *a = calloc(N, sizeof *a), *b = malloc(N * sizeof *b);
    #pragma acc parallel loop copyin(a[0:size]) copyout(b[:size])
    for (int i = 1; i < size - 1; i++)
        b[i] = weights[0] * a[i - 1] + weights[1] * scaled(i) + weights[2] * a[i + 1];
    assert(b[7] == 7);
    b[0] = 0;
    assert(b[0] == 0);
    free(a), free(b);
}

static void same_on_both_sides(void) {
    float a[N];
    #pragma acc data create(a)
    {
        #pragma acc kernels
        for (int i = 0; i < N; i++) a[i] = 3;
        for (int i = 0; i < N; i++) a[i] = 3;
        float sum = 0;
        #pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < N; i++) sum += a[i];
        assert(sum == 3 * N && a[5] == 3);
    }
}

static void scratch(void) {
    double t[64];
    #pragma acc parallel loop create(t)
    for (int i = 0; i < 64; i++) t[i] = i;
}

static void zeroed(void) {
    int a[4] = {1, 1, 1, 1};
    #pragma acc data create(zero: a)
    {}
    assert(a[0] == 1);
}

static void reuses_the_stack(void) {
    char text[512];
    snprintf(text, sizeof text, "%0500d", 0);
    for (int i = 0; i < 500; i++) assert(text[i] == '0');
}

static void filled_by_a_library(void) {
    double x = 0;
    #pragma acc data create(x)
    {
        #pragma acc serial
        x = 1;
        sscanf("2.5", "%lf", &x);
        assert(x == 2.5);
    }
}

static void structs(void) {
    struct padded p[8], copy;
    struct big b[8];
    int exponent[8];
    #pragma acc parallel loop copyout(p, b, exponent)
    for (int i = 0; i < 8; i++) {
        p[i].tag = 'a', p[i].value = frexp(i, &exponent[i]);
        b[i] = make(i);
    }
    copy = p[4];
    assert(copy.value == 0.5 && exponent[4] == 3 && b[3].x[4] == 3 && b[0].x[1] == 0);
}

static void deep_copy(int n) {
    struct { int **rows; } m = {malloc(n * sizeof *m.rows)};
    for (int i = 0; i < n; i++) m.rows[i] = calloc(n, sizeof(int));
    #pragma acc enter data copyin(m, m.rows[0:n][0:n])
    #pragma acc parallel loop collapse(2) default(present)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) m.rows[i][j] += i * j;
    #pragma acc update self(m.rows[2:1][0:n])
    assert(m.rows[2][3] == 6);
    #pragma acc exit data copyout(m.rows[0:n][0:n]) delete(m)
    assert(m.rows[3][3] == 9);
}

static void halo(int n, double grid[n][n]) {
    #pragma acc data copy(grid[0:n][0:n])
    {
        for (int i = 0; i < n; i++) grid[i][0] = 5;
        #pragma acc update device(grid[0:n][0:1])
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) grid[i][1] = grid[i][0] + 1;
    }
    assert(grid[2][1] == 6);
}

static void counts(void) {
    int a[4] = {0}, *none = NULL, on_device = 0;
    #pragma acc enter data copyin(a, none[0:0])
    #pragma acc enter data copyin(a[1:2])
    #pragma acc parallel loop copyin(a) copyout(a)
    for (int i = 0; i < 4; i++) a[i] = i;
    #pragma acc exit data delete(a[1:2])
    #pragma acc exit data copyout(a)
    #pragma acc parallel loop if(on_device) present(a)
    for (int i = 0; i < 4; i++) a[i]++;
    #pragma acc update self(a) if_present
    assert(a[3] == 4);
}

int main(void) {
    double grid[6][6] = {{0}};
    partial_results(), same_on_both_sides(), scratch(), reuses_the_stack(), filled_by_a_library();
    zeroed(), structs(), deep_copy(5), halo(6, grid), counts();
    puts("done");
}
