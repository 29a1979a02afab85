//! Clauses, nesting, jumps, `atomic` and the functions that run on the device.

use crate::{expect, expect_in_main};

#[test]
fn clauses_must_suit_their_directive() {
    let lines = [
        "enter data copyout(s) // error invalid-directive",
        "exit data async // error invalid-directive",
        "update if(n) // error invalid-directive",
        "kernels reduction(+:s) // error invalid-directive",
        "serial num_gangs(2) // error invalid-directive",
        "parallel loop seq gang // error invalid-directive",
        "parallel loop independent auto // error invalid-directive",
        "parallel if(n) if(argc) // error invalid-directive",
        "parallel loop collapse(2) // error invalid-directive",
        "parallel loop vector(32) // warning invalid-directive",
        "parallel device_type(nvidia) copy(s) // warning invalid-directive",
        "data // warning invalid-directive",
        "kernels loop gang(4) vector(32) reduction(+:s) pcopy(s)",
        "parallel loop gang async(1) device_type(host) seq async(2)",
    ];
    let parts = lines.map(|line| format!("#pragma acc {line}\nEACH {{}}"));
    expect_in_main(&parts.each_ref().map(String::as_str));
}

#[test]
fn levels_nest_from_gang_to_vector() {
    expect(&["#pragma acc routine worker
         void row(int n);
         #pragma acc routine vector
         void f(int n) {
             #pragma acc loop worker // error invalid-directive
             EACH {}
         }
         void g(int n) {
             #pragma acc parallel loop gang(dim: 2)
             EACH {
                 #pragma acc loop gang(dim: 1)
                 EACH row(n);
                 #pragma acc loop worker
                 EACH {
                     row(n); // error invalid-directive
                     #pragma acc loop gang // error invalid-directive
                     EACH {}
                     f(n);
                 }
             }
         }"]);
}

#[test]
fn directives_and_jumps_keep_their_places() {
    expect_in_main(&[
        "EACH {
             #pragma acc data copy(s)
             {
                 EACH { if (s) break; if (n) continue; }
                 switch (n) { case 1: break; }
                 if (s) goto in;
                 in: if (n) break; // error invalid-directive
                 if (argc) goto out; // error invalid-directive
             }
         }
         out:;",
        "#pragma acc parallel loop
         EACH {
             if (i) continue;
             #pragma acc update self(s) // error invalid-directive
             #pragma acc loop seq
             EACH if (i) break; // warning invalid-directive
             if (s) break; // error invalid-directive
         }",
        "#pragma acc parallel loop // error invalid-directive
         while (n) {}",
    ]);
    expect(&["static void helper(int n) {
             #pragma acc loop
             EACH {}
         }
         void f(void) {
             #pragma acc parallel
             helper(3);
         }"]);
}

#[test]
fn atomic_statements_have_set_forms() {
    let cases = [
        ("", "a[n] = 2 * s + a[ n ];", ""),
        ("update", "s = s + 1 - n;", ""),
        ("capture", "{ a[0] = s; s = 1; }", ""),
        ("capture", "{ --s; a[0] = s; }", ""),
        ("capture", "a[0] = s *= 2;", ""),
        ("read", "s = *a;", ""),
        ("", "s = a[0] + 1;", "// error invalid-directive"),
        ("", "n %= 2;", "// error invalid-directive"),
        ("", "s = s * 2 + 1;", "// error invalid-directive"),
        ("read", "s = a[0] + 1;", "// error invalid-directive"),
        ("write", "s++;", "// error invalid-directive"),
        ("capture", "{ a[0] = a[1]; s++; }", "// error invalid-directive"),
    ];
    let parts = cases.map(|(kind, code, mark)| format!("#pragma acc atomic {kind} {mark}\n{code}"));
    expect_in_main(&parts.each_ref().map(String::as_str));
}

#[test]
fn device_functions_are_known_and_end() {
    expect(&[
        "#include <math.h>
         double far(double), named(double), other(double);
         #pragma acc routine(named) seq
         #pragma acc routine(other) seq bind(far) // warning not-checked
         static double near(double x) { return far(x); } // warning missing-routine
         void f(double x) {
             #pragma acc serial
             x = sqrt(near(named(x)));
         }",
        "int odd(int n);
         int even(int n) { if (n) return odd(n - 1); else return odd(n); } // error endless-recursion
         int odd(int n) { for (int i = 0; i < 2; i++) even(n); return 0; }
         int tree(int n) { EACH tree(i); return n > 0 && tree(n - 1); }
         int down(int n) { if (!n) return 0; return down(n - 1); }
         int host(int n) { return host(n); }
         void f(void) {
             #pragma acc serial
             even(tree(down(3)));
         }",
    ]);
}
