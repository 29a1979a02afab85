//! The `watchdog` rule.

use skerry_openacc_findings::Rule;

pub(super) const RULE: Rule = Rule {
    name: "watchdog",
    summary: "The run did not end: a deadlock, a livelock or an endless loop.",
    explanation: "The watchdog looks at half time and at the timeout. A loop of device code that ran \
        all that while is an error, and so is a host that is blocked, or loops without \
        starting a region. A host loop that keeps starting regions is a warning. A run that \
        is only slow is `not-checked`. Iterations run in order, so one that waits for a \
        later one never ends, as may happen on any device.",
    faulty: r"int main(void) {
    int next[4] = {1, 2, 0, -1}, steps[4];
    #pragma acc parallel loop copyin(next) copyout(steps)
    for (int i = 0; i < 4; i++) {
        steps[i] = 0;
        for (int at = i; at >= 0; at = next[at]) // here
            steps[i]++;
    }
    return steps[3] != 1;
}
",
    fix: "Give the loop an end that does not depend on another iteration. Here the list had a \
        cycle.",
    fixed: r"int main(void) {
    int next[4] = {1, 2, 3, -1}, steps[4];
    #pragma acc parallel loop copyin(next) copyout(steps)
    for (int i = 0; i < 4; i++) {
        steps[i] = 0;
        for (int at = i; at >= 0; at = next[at])
            steps[i]++;
    }
    return steps[3] != 1;
}
",
};
