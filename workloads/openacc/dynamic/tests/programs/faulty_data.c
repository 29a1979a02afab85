// Faults of data that only a run shows.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int n = 600;
double sink;

static double *fresh(void) { return calloc(n, sizeof(double)); }

static void bump(double *a) {
    #pragma acc parallel loop copyin(a[0:n])
    for (int i = 0; i < n; i++) a[i] += 1; // error: stale-device-read
}

static void stale_through_libraries(void) {
    double *a = fresh(), *b = fresh(), *c = fresh();
    bump(a), bump(b), bump(c), bump(c);
    fwrite(a, sizeof *a, n, tmpfile()); // error: stale-host-read
    memcpy(a, b, n * sizeof *a); // error: stale-host-read
}

static void read_by_a_library_and_not_sent(void) {
    double *a = fresh();
    #pragma acc data copyin(a[0:n])
    {
        sscanf("4", "%lf", &a[9]);
        #pragma acc parallel loop reduction(+:sink)
        for (int i = 0; i < n; i++) sink += a[i]; // error: stale-device-read
    }
}

static void overwritten_by_copyout(void) {
    double *a = fresh();
    #pragma acc data copy(a[0:n])
    a[3] = 1;
    sink = a[3]; // error: stale-host-read
    #pragma acc data copy(a[0:n])
    {
        #pragma acc serial
        a[4] = 1;
        #pragma acc update device(a[0:n])
    }
    sink = a[4]; // warning: stale-host-read
}

static void scalar_left_on_the_device(void) {
    double error = 0;
    #pragma acc data copy(error)
    {
        #pragma acc parallel loop reduction(+:error)
        for (int i = 0; i < n; i++) error += i;
        sink = error; // error: stale-host-read
    }
}

static void sections(int extra) {
    double *a = fresh(), own[16] = {0}, *into = own;
    #pragma acc data copyin(a[0:n + extra]) // error: section-too-large
    {}
    #pragma acc parallel loop copy(into[0:8])
    for (int i = 0; i < 8; i++) into[i + extra] = 0; // error: outside-section
    #pragma acc parallel loop copy(a[0:n])
    for (int i = 0; i < n; i++) a[i] = (&a[i])[i == n - 1]; // error: outside-section
    #pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = 2; // warning: missing-data-clause
    #pragma acc parallel loop default(present)
    for (int i = 0; i < n; i++) a[i] = 3; // error: not-present
    #pragma acc update self(a[0:n]) // error: not-present
    #pragma acc parallel deviceptr(a) // error: device-pointer
    {}
}

struct triple { double x, y, z; };
static double first(struct triple t) { return t.x; }

static void round_the_hooks(void) {
    char text[4] = "abc";
    struct triple t[2] = {{0}};
    double **rows = calloc(1, sizeof *rows);
    rows[0] = fresh();
    #pragma acc serial copyin(text, t, rows[0:1])
    {
        text[1] = t[1].x = 'B';
        rows[0][0] = 1; // error: missing-bounds
    }
    fprintf(tmpfile(), "%d %.1f %s", 1, 2.0, text); // error: stale-host-read
    sink = first(t[1]); // error: stale-host-read
}

static void pairs(void) {
    double *a = fresh(), *b = fresh();
    acc_copyin(a, n * sizeof *a); // warning: unpaired-enter-data
    free(a);
    #pragma acc exit data delete(b[0:n]) // warning: unpaired-exit-data
    #pragma acc enter data create(b[0:n]) // warning: unpaired-enter-data
}

static void probe(void) {
    int *separate = calloc(1, sizeof *separate);
    #pragma acc enter data copyin(separate[0:1])
    #pragma acc parallel present(separate[0:1])
    separate[0] = 1;
    sink = separate[0]; // warning: stale-host-read
    #pragma acc exit data delete(separate[0:1])
}

int main(void) {
    stale_through_libraries(), read_by_a_library_and_not_sent(), overwritten_by_copyout();
    scalar_left_on_the_device(), sections(1), round_the_hooks(), pairs(), probe();
}
