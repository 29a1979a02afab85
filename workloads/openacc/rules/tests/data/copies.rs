//! Which copy holds the values, and whether each `enter data` has its `exit data`.

use skerry_openacc_source::Language;

use crate::{expect, expect_in, expect_in_main};

#[test]
fn reads_of_the_wrong_copy_are_errors() {
    expect_in_main(&[
        "if (a) s = 1;
         #pragma acc parallel loop copyout(a[0:n])
         EACH a[i] += 1; // error wrong-data-clause",
        "#pragma acc data copy(a[0:n])
         {
             EACH a[i] = i;
             #pragma acc parallel loop
             EACH a[i] *= 2; // error wrong-data-clause
         }",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc parallel loop
             EACH a[i] = i;
             EACH if (a[i] != i) return 1; // error wrong-data-clause, error invalid-directive
         }",
        "#pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n]) // error wrong-data-clause
         EACH s = a[i];
         EACH s += b[i];",
        // The ends are never set, and are copied over the host's.
        "#pragma acc parallel loop copyout(a[0:n]) // error wrong-data-clause
         for (int i = 1; i < n - 1; i++) a[i] = i;
         EACH s += a[i];",
        // Only the second step reads what the host wrote.
        "#pragma acc data copyin(a[0:n]) copyout(b[0:n])
         for (int t = 0; t < 9; t++) {
             #pragma acc parallel loop
             EACH b[i] = a[i]; // error wrong-data-clause
             a[0] = t;
         }",
        "acc_create(a, n * sizeof(double));
         #pragma acc parallel loop copy(a[0:n])
         EACH a[i]++; // error wrong-data-clause
         acc_delete(a, n * sizeof(double));",
        "#pragma acc data copy(s)
         {
             #pragma acc parallel loop reduction(+:s)
             EACH s += i;
             printf(\"%f\", s); // error wrong-data-clause
         }",
    ]);
}

#[test]
fn correct_movements_draw_nothing() {
    expect_in_main(&[
        "#pragma acc data create(a[0:n]) copyout(b[0:n])
         for (int t = 0; t < 9; t++) {
             if (t > 0) {
                 #pragma acc parallel loop
                 EACH b[i] = a[i];
             }
             #pragma acc parallel loop
             EACH a[i] = t;
         }",
        "#pragma acc data create(a[0:n])
         for (int t = 0; t < 9; t++) {
             if (t == 0) {
                 #pragma acc parallel loop
                 EACH a[i] = 0;
                 continue;
             }
             #pragma acc parallel loop
             EACH a[i]++;
         }",
        "#pragma acc serial copyout(a[0:n])
         { a[0] = 1; for (int i = 1; i < n; i++) a[i] = a[i - 1] + 1; }
         EACH s += a[i];",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc parallel loop
             for (int i = 1; i < n; i++) a[i] = i;
             s = a[0];
             #pragma acc update self(a[n-1:1])
             s += a[n - 1];
         }",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc parallel loop create(a[0:n])
             EACH a[i]++;
         }
         s = a[0];",
        "double *alias = a;
         #pragma acc enter data copyin(alias[0:n])
         #pragma acc parallel loop create(a[0:n])
         EACH a[i]++;
         #pragma acc exit data copyout(a[0:n])",
        "#pragma acc parallel loop copyin(a[0:n]) copyout(a[0:n]) copyout(zero: b[0:n])
         EACH { a[i]++; b[i]++; }
         s = a[0] + b[0];",
        "#pragma acc parallel loop copyout(a[0:n])
         EACH { double *at = a + i; *at = 1; a[i]++; }
         s = a[0];",
        "if (argc > 2) {
             #pragma acc enter data copyin(a[0:n])
         }
         #pragma acc parallel loop copy(a[0:n])
         EACH a[i]++;
         if (argc > 2) {
             #pragma acc exit data copyout(a[0:n])
         }
         s = a[0];",
        "double *there = (double *)acc_create(a, n * 8);
         #pragma acc parallel loop deviceptr(there)
         EACH there[i] = 1;
         #pragma acc exit data copyout(a[0:n])
         s = a[0];",
        "#pragma acc data create(a[0:n]) if(argc > 2)
         #pragma acc parallel loop copy(a[0:n])
         EACH a[i]++;",
    ]);
}

#[test]
fn doubts_are_warnings() {
    expect(&["void scale(int n, double *a) {
         #pragma acc parallel loop copyout(a[0:n])
         EACH a[i] *= 2; // warning wrong-data-clause
     }"]);
    expect_in_main(&[
        "#pragma acc parallel loop copyin(a[0:n])
         EACH a[i] = 1;
         if (argc > 2) s = a[0]; // warning wrong-data-clause",
        "#pragma acc parallel loop create(b[0:n])
         EACH b[i] = 1;
         #pragma acc parallel loop copyin(b[0:n]) copyout(a[0:n])
         EACH a[i] = b[i]; // warning wrong-data-clause",
        "int *probe = (int *)malloc(sizeof(int));
         probe[0] = 1;
         #pragma acc enter data copyin(probe[0:1])
         #pragma acc parallel present(probe[0:1])
         { probe[0] = 0; }
         s = probe[0]; // warning wrong-data-clause
         #pragma acc exit data delete(probe[0:1])
         #pragma acc parallel loop copyin(a[0:n])
         EACH a[i] = 1;
         s = a[0]; // warning wrong-data-clause",
    ]);
}

#[test]
fn calls_are_followed() {
    let twice = "static void twice(double *x, int n) {
        #pragma acc parallel loop copyout(x[0:n])
        EACH x[i] *= 2;";
    expect(&[
        &format!(
            "{twice} // error wrong-data-clause\n}} int main() {{ double a[9]; twice(a, 9); }}"
        ),
        &format!(
            "{twice} }} int main() {{ double a[9] = {{0}};
             #pragma acc data copy(a)
             twice(a, 9);
             return a[0]; }}"
        ),
        "double g[9]; void fetch(void);
         int main() {
             #pragma acc enter data copyin(g)
             #pragma acc parallel loop
             for (int i = 0; i < 9; i++) g[i] = i;
             fetch();
             return g[0];
         }",
        "int g;
         #pragma acc declare create(g)
         int main() {
             int r;
             g = 4;
             #pragma acc serial copyout(r)
             r = g; // error wrong-data-clause
             return r;
         }",
    ]);
    expect_in(
        Language::Cxx,
        &["static void put(double *&p, int n) {
               #pragma acc enter data copyin(p[0:n])
           }
           int main() {
               int n = 9;
               double *a = new double[n]();
               put(a, n);
               #pragma acc parallel loop create(a[0:n])
               EACH a[i]++;
               #pragma acc exit data copyout(a[0:n])
           }"],
    );
}

#[test]
fn entries_and_exits_are_paired_along_paths() {
    expect_in_main(&[
        "#pragma acc enter data copyin(a[0:n]) // warning unpaired-enter-data
         if (argc > 2) return 1;
         #pragma acc exit data delete(a[0:n])",
        "acc_copyin(a, n * 8); // warning unpaired-enter-data
         acc_copyin(a, n * 8);
         acc_delete(a, n * 8);
         free(a);",
        "acc_copyin(a, n * 8);
         acc_copyin(a, n * 8);
         #pragma acc exit data delete(a[0:n]) finalize
         acc_delete(a, n * 8); // warning unpaired-exit-data",
        "for (int k = 0; k < 2; k++) {
             #pragma acc enter data copyin(a[k*2:2])
         }
         #pragma acc exit data delete(a[0:2], a[2:2])",
        "#pragma acc enter data copyin(a[0:n])
         if (argc > 2) exit(1);
         #pragma acc exit data delete(a[0:n])",
    ]);
    expect(&["double *make(int n) {
         double *a = malloc(n * 8);
         #pragma acc enter data create(a[0:n])
         return a;
     }
     void drop(double *a, int n) {
         #pragma acc exit data delete(a[0:n])
         free(a);
     }"]);
}
