//! The `queue-race` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "queue-race",
    summary: "Work that nothing orders uses the same data, and one side writes.",
    explanation: "Work on a queue may run at any time until something waits for it. That holds against \
        other queues, against directives without `async`, and against the host for the \
        memory that a copy uses. A write on the host to data that a region is using is a \
        warning, since it races only where memory is \
        shared. So is freeing such data on the device, for which some implementations wait.",
    faulty: r"static void add(double *a, int queue) {
    #pragma acc parallel loop present(a[0:4]) async(queue)
    for (int i = 0; i < 4; i++)
        a[i] += 1; // here
}

int main(void) {
    double a[4] = {0};
    #pragma acc data copy(a)
    {
        add(a, 1);
        add(a, 2);
        #pragma acc wait
    }
    return a[0] != 2;
}
",
    fix: "Add a `wait`, or put both on one queue.",
    fixed: r"static void add(double *a, int queue) {
    #pragma acc parallel loop present(a[0:4]) async(queue)
    for (int i = 0; i < 4; i++)
        a[i] += 1;
}

int main(void) {
    double a[4] = {0};
    #pragma acc data copy(a)
    {
        add(a, 1);
        add(a, 1);
        #pragma acc wait
    }
    return a[0] != 2;
}
",
};
