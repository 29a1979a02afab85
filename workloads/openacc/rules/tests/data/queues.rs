//! Work that is queued, and what waits for it.

use crate::{expect, expect_in_main};

#[test]
fn uses_before_a_wait_are_found() {
    expect_in_main(&[
        "#pragma acc data copy(a[0:n]) // error missing-wait
         {
             #pragma acc parallel loop async
             EACH a[i]++;
         }
         #pragma acc wait",
        "#pragma acc data copy(a[0:n], b[0:n])
         {
             #pragma acc parallel loop async(1)
             EACH a[i]++;
             #pragma acc parallel loop async(2) // error missing-wait
             EACH b[i] = a[i];
             #pragma acc wait
         }",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc update device(a[0:n]) async(1)
             #pragma acc wait(2)
             a[0] = 1; // error missing-wait
             acc_wait(1);
         }",
        "#pragma acc parallel loop reduction(+:s) async(3)
         EACH s += i;
         return s; // error missing-wait",
        "#pragma acc parallel loop copy(a[0:n]) async(argc)
         EACH a[i]++;
         return a[0]; // warning missing-wait",
        "#pragma acc parallel loop copy(a[0:n]) async
         EACH a[i]++;
         free(a); // error missing-wait",
    ]);
    expect(&["double g[9];
         void start(void) {
             #pragma acc parallel loop async
             for (int i = 0; i < 9; i++) g[i] = i;
         }
         double last(void) { return g[8]; } // error missing-wait
         int main() { start(); return last(); }"]);
}

#[test]
fn ordered_and_disjoint_work_draws_nothing() {
    expect_in_main(&[
        "#pragma acc data copy(a[0:n], b[0:n])
         {
             #pragma acc parallel loop async(1)
             EACH a[i]++;
             #pragma acc wait(1) async(2)
             #pragma acc parallel loop async(3) wait(2)
             EACH b[i] = a[i];
             #pragma acc wait(3)
         }",
        "#pragma acc data copy(a[0:n])
         {
             #pragma acc parallel loop async(1)
             for (int i = 0; i < 8; i++) a[i]++;
             #pragma acc parallel loop async(2)
             for (int i = 8; i < n; i++) a[i]++;
             acc_wait_all();
         }",
        "#pragma acc data create(a[0:n])
         {
             for (int k = 0; k < n / 8; k++) {
                 #pragma acc update device(a[k*8:8]) async(k % 2)
                 #pragma acc parallel loop async(k % 2)
                 for (int i = k * 8; i < k * 8 + 8; i++) a[i]++;
                 #pragma acc update self(a[k*8:8]) async(k % 2)
             }
             #pragma acc wait
         }",
        "#pragma acc kernels copy(a[0:n]) copyin(b[0:n]) async(1)
         EACH a[i] += b[i] * s;
         EACH s += b[i];
         while (!acc_async_test(1)) {}
         return a[0];",
        "#pragma acc parallel loop copy(a[0:n]) async(acc_async_sync)
         EACH a[i]++;
         return a[0];",
    ]);
}
