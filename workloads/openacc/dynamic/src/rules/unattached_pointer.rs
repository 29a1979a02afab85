//! The `unattached-pointer` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "unattached-pointer",
    summary: "The device follows a pointer member that still holds the host's address.",
    explanation: "A pointer in a struct is set to the device's address only if the struct is present \
        when the target is mapped. It is a warning, since some compilers attach it anyway. The rule also covers an \
        `update` of a whole struct whose pointer is attached, which some compilers overwrite.",
    faulty: r"int main(void) {
    double values[4];
    struct { double *data; } v = {values};
    #pragma acc data copyout(v.data[0:4])
    #pragma acc data copyin(v)
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        v.data[i] = i; // here
    return values[3] != 3;
}
",
    fix: "Map the struct before its members, or add `attach`.",
    fixed: r"int main(void) {
    double values[4];
    struct { double *data; } v = {values};
    #pragma acc data copyin(v)
    #pragma acc data copyout(v.data[0:4])
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        v.data[i] = i;
    return values[3] != 3;
}
",
};
