//! The `device-pointer` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "device-pointer",
    summary: "A device's address is used as the host's, or the other way round.",
    explanation: "The host cannot follow a pointer from `acc_malloc`, `acc_deviceptr` or `use_device`. \
        `deviceptr`, `acc_free` and the `acc_memcpy` routines need just such a pointer.",
    faulty: r"#include <openacc.h>

int main(void) {
    double *a = acc_malloc(4 * sizeof *a), last;
    #pragma acc parallel loop deviceptr(a)
    for (int i = 0; i < 4; i++)
        a[i] = i;
    last = a[3]; // here
    acc_free(a);
    return last != 3;
}
",
    fix: "Copy the values across.",
    fixed: r"#include <openacc.h>

int main(void) {
    double *a = acc_malloc(4 * sizeof *a), last;
    #pragma acc parallel loop deviceptr(a)
    for (int i = 0; i < 4; i++)
        a[i] = i;
    acc_memcpy_from_device(&last, a + 3, sizeof last);
    acc_free(a);
    return last != 3;
}
",
};
