//! `device-memory`: more data mapped at once than the device holds.

use skerry_openacc_findings::{Finding, Rule};

use super::flow::FaultKind;
use crate::Context;

pub(super) const RULE: Rule = Rule {
    name: "device-memory",
    summary: "The data that is on the device at one time is more than its memory.",
    explanation: "A failed allocation on the device ends the program. Reading adds up the sections \
        of constant size that are present together, and compares them with the device memory that \
        the check is given, 16 GiB unless it is told otherwise. It is a warning, since another device \
        may have more.",
    faulty: r"#include <stdlib.h>

int main(void) {
    size_t n = (size_t)1 << 32;
    double *a = malloc(n * sizeof(double));
    if (!a)
        return 0;
    #pragma acc parallel loop create(a[0:n]) // here
    for (size_t i = 0; i < 100; i++)
        a[i] = i;
    free(a);
    return 0;
}
",
    fix: "Map only what the region uses, or work through the data a part at a time.",
    fixed: r"#include <stdlib.h>

int main(void) {
    size_t n = 100;
    double *a = malloc(n * sizeof(double));
    if (!a)
        return 0;
    #pragma acc parallel loop create(a[0:n])
    for (size_t i = 0; i < 100; i++)
        a[i] = i;
    free(a);
    return 0;
}
",
};

pub(super) fn check(context: &Context, findings: &mut Vec<Finding>) {
    for fault in context.faults() {
        let FaultKind::DeviceFull { bytes } = fault.kind else { continue };
        let name = &context.unit[fault.variable].name;
        let (needed, limit) = (size(bytes as f64), size(context.settings.device_memory as f64));
        context
            .warning(&RULE, fault.at, format!("with `{name}`, {needed} are on a device of {limit}"))
            .variable(fault.variable)
            .help("map a part of the data at a time")
            .report(findings);
    }
}

fn size(bytes: f64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|(_, size)| bytes >= f64::from(*size)) {
        Some((unit, size)) => format!("{:.1} {unit}", bytes / f64::from(size)),
        None => format!("{bytes} bytes"),
    }
}
