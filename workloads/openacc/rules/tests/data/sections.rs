//! The bounds of sections, and pointers that have none.

use skerry_openacc_source::Language;

use crate::{expect, expect_in, expect_in_main};

#[test]
fn sections_are_judged_by_their_allocations() {
    expect_in_main(&[
        "#pragma acc data copy(a[0:n*n]) // error section-too-large
         {}
         #pragma acc data copy(b[-1:n]) // error section-too-large
         {}
         #pragma acc data copy(a[0:n*sizeof(double)]) // error section-too-large
         {}
         #pragma acc data copy(a[0:n*argc]) // warning section-too-large
         {}
         #pragma acc data copy(a[argc:n-argc], b[0:100])
         {}",
        "double m[4][5];
         #pragma acc data copy(m[0:5][0:4]) // error section-too-large
         {}
         #pragma acc data copy(m[1:][:5])
         {}",
        "a = (double *)realloc(a, 2 * n * 8);
         #pragma acc data copy(a[0:2*n])
         {}",
        "n++;
         #pragma acc data copy(a[0:n-1], b[0:n+1])
         {}",
    ]);
    expect_in(
        Language::Cxx,
        &["struct point { double x, y; };
           void f(int n) {
               point *p = new point[n], *q = (point *)malloc(n * sizeof(point));
               #pragma acc data copy(p[0:n+1]) // error section-too-large
               {}
               #pragma acc data copy(q[1:n]) // error section-too-large
               {}
           }"],
    );
}

#[test]
fn accesses_are_judged_by_their_sections() {
    expect_in_main(&[
        "#pragma acc parallel loop copy(a[0:n])
         for (int i = 0; i <= n; i++) a[i] = 0; // error section-too-small",
        "#pragma acc parallel loop copy(a[0:n], b[0:n])
         for (int i = n - 1; i >= 0; i--) b[i] = a[i - 1]; // error section-too-small",
        "#pragma acc parallel loop copy(a[0:n])
         EACH for (int j = 0; j < n; j++) {
             int at = j + i * n;
             a[at] = 0; // error section-too-small
         }",
        "#pragma acc parallel loop copy(a[0:n], b[0:n])
         EACH {
             if (i + 1 < n) b[i] = a[i + 1];
             b[i] += i > 0 ? a[i - 1] : 0;
             for (int j = i + 1; j < n; j++) b[i] += a[i + 1];
             b[i] += a[i + argc];
             if (i == 0) continue;
             b[i] += a[i - 1];
         }",
        "#pragma acc data copy(a[0:n])
         #pragma acc parallel loop copy(a[0:1])
         EACH a[i] = 0;",
    ]);
}

#[test]
fn pointers_need_bounds() {
    expect_in_main(&[
        "#pragma acc data copy(a) // error missing-bounds
         #pragma acc parallel loop
         EACH a[i] = 0;",
        "#pragma acc data copy(a[1:]) // error missing-bounds
         {}",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc parallel loop present(a)
             EACH a[i] = 0;
             #pragma acc update self(a) // error missing-bounds
         }",
    ]);
    expect(&[
        "void f(int n, double a[n], double *b, double **rows, double **full) {
             #pragma acc parallel loop copy(a, full[0:n][0:n]) copyin(rows[0:n]) // warning missing-bounds
             EACH a[i] = b[i] + rows[i][0] + full[i][0];
         }",
        "struct v { double *x, *y, z[9]; };
         void f(int n) {
             struct v v;
             v.x = malloc(n * 8);
             v.y = malloc(n * 8);
             #pragma acc parallel loop copy(v, v.y[0:n])
             EACH v.y[i] = v.z[0];
             #pragma acc parallel loop copy(v) // warning missing-bounds
             EACH v.x[i] = 0;
         }",
    ]);
}

#[test]
fn data_needs_a_clause() {
    expect_in_main(&["int j; const int k = 2;
         #pragma acc parallel loop default(none) copy(a[0:n]) firstprivate(n)
         for (j = 0; j < n; j++)
             a[j] = k * s; // error missing-data-clause"]);
    expect(&["double rate = 2, known; const double fixed = 3;
         #pragma acc declare create(known)
         #pragma acc routine seq
         double f(void) {
             return known * fixed
                 * rate; // warning missing-data-clause
         }"]);
}

#[test]
fn what_is_mapped_together_must_fit() {
    expect(&["long n = 1L << 30;
         void f(double *a, double *b, double *c) {
             #pragma acc data copy(a[0:n], b[0:n])
             {
                 #pragma acc data copy(a[0:n])
                 {}
                 #pragma acc data copy(c[0:1]) // warning device-memory
                 {}
             }
             #pragma acc data copy(c[0:n])
             {}
         }
         int main() {}"]);
}
