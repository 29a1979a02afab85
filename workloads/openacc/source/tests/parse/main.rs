//! Tests of `Unit::parse`, on text as the preprocessor leaves it.

mod c;
mod cxx;
mod directives;
mod lines;
mod robustness;
mod show;

use skerry_openacc_source::{GapKind, Language, Unit, Variable};

fn parse(language: Language, text: &str) -> Unit {
    let unit = Unit::parse(text.into(), language);
    robustness::check_spans(&unit);
    unit
}

fn sound(language: Language, text: &str) -> Unit {
    let unit = parse(language, text);
    assert!(unit.gaps.is_empty(), "{:?}", unit.gaps);
    unit
}

/// The last statement of a function that starts with the declarations.
fn last_statement(language: Language, declarations: &str, statement: &str) -> String {
    let unit = sound(language, &format!("void f(void) {{\n{declarations}\n{statement}\n}}"));
    let body = unit.functions[0].body.children();
    show::statement(&unit, body[body.len() - 1])
}

fn variable<'u>(unit: &'u Unit, name: &str) -> &'u Variable {
    unit.variables.iter().find(|variable| variable.name == name).expect(name)
}

/// The kind, line and reason of each gap.
fn gaps(unit: &Unit) -> Vec<(GapKind, u32, &str)> {
    unit.gaps.iter().map(|gap| (gap.kind, unit.place(gap.span).line, &*gap.reason)).collect()
}
