//! What the reference says of a rule.

/// A kind of finding.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// Markdown: why it is wrong, and when it is an error rather than a warning.
    pub explanation: &'static str,
    /// A whole C program that draws the finding, on the line that ends in `// here`.
    pub faulty: &'static str,
    /// Markdown: how to mend it.
    pub fix: &'static str,
    /// That program mended. It draws no finding, and exits with 0.
    pub fixed: &'static str,
}

pub const NOT_CHECKED: Rule = Rule {
    name: "not-checked",
    summary: "A file, a directive or a run was not checked, so it may hold errors.",
    explanation: "The checker says what it could not read, build or finish, and never calls that \
        part clean. Fortran is one such case, and a section that goes on into a member is another.",
    faulty: r"struct point { double x, y; } points[8];

int main(void) {
    #pragma acc parallel loop copy(points[0:8].x) // here
    for (int i = 0; i < 8; i++)
        points[i].x = i;
    return 0;
}
",
    fix: "The message gives the cause. Where the code has a plainer form, use that.",
    fixed: r"struct point { double x, y; } points[8];

int main(void) {
    #pragma acc parallel loop copy(points[0:8])
    for (int i = 0; i < 8; i++)
        points[i].x = i;
    return 0;
}
",
};
