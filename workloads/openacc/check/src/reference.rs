//! The list of rules, and the reference that is made from it.

use skerry_openacc_findings::{NOT_CHECKED, Rule, UNKNOWN_RULE};

/// Every rule, by name.
pub fn rules() -> Vec<&'static Rule> {
    let mut rules = skerry_openacc_rules::rules();
    rules.extend(skerry_openacc_dynamic::rules());
    rules.extend([&NOT_CHECKED, &UNKNOWN_RULE]);
    rules.sort_by_key(|rule| rule.name);
    rules.dedup_by_key(|rule| rule.name);
    rules
}

/// One rule's part of the reference, in Markdown.
pub fn explanation(rule: &Rule) -> String {
    let Rule { name, summary, explanation, faulty, fix, fixed } = rule;
    let [faulty, fixed] =
        [faulty, fixed].map(|program| format!("```c\n{}\n```", program.trim_end()));
    format!("## {name}\n\n{summary}\n\n{explanation}\n\n{faulty}\n\n{fix}\n\n{fixed}\n")
}

/// The text of docs/openacc-rules.md.
pub fn reference() -> String {
    let mut text = String::from(
        "# OpenACC rules\n\n\
         <!-- Generated from the rules. To rewrite it: \
         SKERRY_UPDATE_DOCS=1 cargo test -p skerry-openacc-check --test reference -->\n\n\
         Each rule has a faulty program, in which `// here` marks the line of the finding, and the \
         same program mended. `coordinator check --explain RULE` prints one rule. The \
         [guide](openacc-guide.md) says how to run the checker and silence a finding.\n\n\
         A run can report under a static rule's name too, for a fault that reading could not settle.\n\n\
         | Rule | Kind | Meaning |\n|---|---|---|\n",
    );
    let (rules, dynamic) = (rules(), skerry_openacc_dynamic::rules());
    for Rule { name, summary, .. } in &rules {
        let kind = if dynamic.iter().any(|rule| rule.name == *name) { "dynamic" } else { "static" };
        text += &format!("| [{name}](#{name}) | {kind} | {} |\n", summary.replace('|', r"\|"));
    }
    rules.iter().fold(text, |text, rule| text + "\n" + &explanation(rule))
}
