//! Every static rule's faulty program draws it on the marked line, and its fixed one draws nothing.

mod support;

use std::collections::HashSet;

use skerry_openacc_findings::NOT_CHECKED;
use skerry_openacc_rules::rules;
use skerry_openacc_source::Language;
use support::findings;

#[test]
fn each_faulty_program_draws_its_rule_on_the_marked_line() {
    for rule in rules().into_iter().chain([&NOT_CHECKED]) {
        let marked = (1..).zip(rule.faulty.lines()).filter(|(_, line)| line.ends_with("// here"));
        let marked: Vec<u32> = marked.map(|(number, _)| number).collect();
        assert_eq!(marked.len(), 1, "{} should mark one line", rule.name);
        let found = findings(rule.faulty, Language::C);
        let drawn = found.iter().filter(|finding| finding.rule == rule.name);
        let lines: HashSet<_> = drawn.map(|finding| finding.place.line).collect();
        assert_eq!(lines, HashSet::from_iter(marked), "{}: {found:#?}", rule.name);
    }
}

#[test]
fn each_fixed_program_draws_nothing() {
    for rule in rules().into_iter().chain([&NOT_CHECKED]) {
        assert_eq!(findings(rule.fixed, Language::C), [], "{}", rule.name);
    }
}

#[test]
fn no_two_rules_share_a_name() {
    let names: HashSet<_> = rules().iter().map(|rule| rule.name).collect();
    assert_eq!(names.len(), rules().len());
}
