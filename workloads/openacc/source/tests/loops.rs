//! Mentions, counted loops, exposure and schedules.

use skerry_openacc_source::{
    BinaryOp, Compute, Language, Mode, Schedule, Stmt, Unit, Usage, VariableId,
};

/// The unit of one statement, in which `@` is short for `#pragma acc `.
fn parse(statement: &str) -> Unit {
    let statement = statement.replace('@', "\n#pragma acc ");
    let text = format!("void f(int t, int i, int n, int *p) {{\n{statement}\n}}\n");
    let unit = Unit::parse(text.into_bytes(), Language::C);
    assert!(unit.gaps.is_empty(), "{:?}", unit.gaps);
    unit
}

fn statement(unit: &Unit) -> &Stmt {
    unit.functions[0].body.unbraced()
}

fn t(unit: &Unit) -> VariableId {
    unit.functions[0].parameters[0]
}

#[test]
fn mentions_come_in_order_of_evaluation() {
    use Usage::*;
    let unit = parse("for (i = n; t; t++) p[i] = g(&n, t);");
    let mentions = statement(&unit).mentions();
    let found: Vec<_> = mentions.iter().map(|it| (&*unit[it.variable].name, it.usage)).collect();
    let header = [("n", Read), ("i", Write), ("t", Read)];
    let body = [("n", Escape), ("t", Argument), ("p", Read), ("i", Read)];
    assert_eq!(found, [&header[..], &body, &[("t", Update)]].concat());
}

#[test]
fn only_canonical_loops_are_counted() {
    for (text, expected) in [
        ("for (int k = 0; k < n; ++k);", Some((BinaryOp::Less, false))),
        ("for (i = n; 0 <= i; i = i - 2);", Some((BinaryOp::GreaterEqual, true))),
        ("for (i = 0; i != n; i = 2 + i);", Some((BinaryOp::NotEqual, false))),
        ("for (i = 1; i < n; i *= 2);", None),
        ("for (i = 1; i < n; i += i);", None),
        ("for (i = 0; i < n; t++);", None),
        ("for (i = 0; i < n; i++) i++;", None),
    ] {
        let unit = parse(text);
        let found = statement(&unit).counted().map(|it| (it.comparison, it.step.down));
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn a_read_is_exposed_unless_every_path_to_it_writes() {
    for (text, exposed) in [
        ("t = t + 1;", true),
        ("if (n) { t = 1; i = t; }", false),
        ("if (n) t = 1; i = t;", true),
        ("if (n) t = 1; else t = 2; i = t;", false),
        ("if (n) t = 1; else return; i = t;", false),
        ("n && (t = 1); i = t;", true),
        ("while (n--) for (t = 0; t < 9; t++) i += t;", false),
        ("while (n--) t = 1; i = t;", true),
        ("do t = 1; while (n--); i = t;", false),
        ("do { if (n) break; t = 1; } while (n--); i = t;", true),
        ("if (n) goto end; t = 1; end: i = t;", true),
        ("@loop private(t)\nfor (i = 0; i < n; i++) p[i] = t;", false),
        ("@loop\nfor (t = 0; t < n; t++) p[t] = 0;\ni = t;", true),
        ("@loop reduction(+:t)\nfor (i = 0; i < n; i++) t = 1;", true),
    ] {
        let unit = parse(text);
        assert_eq!(statement(&unit).exposes(t(&unit)), exposed, "{text}");
    }
}

#[test]
fn a_loop_without_a_level_takes_what_is_left() {
    use {Compute::*, Mode::*};
    let inner = "@loop\nfor (t = 0; t < n; t++);";
    for (clauses, body, compute, nested, expected) in [
        ("", ";", Parallel, false, (Independent, true, true)),
        ("", inner, Parallel, false, (Independent, true, false)),
        ("", ";", Parallel, true, (Independent, false, true)),
        ("worker", ";", Parallel, false, (Independent, false, true)),
        ("gang", ";", Kernels, false, (Auto, true, false)),
        ("gang independent", ";", Kernels, false, (Independent, true, false)),
        ("gang independent", ";", Serial, false, (Sequential, false, false)),
        ("seq", ";", Parallel, false, (Sequential, false, false)),
    ] {
        let unit = parse(&format!("@loop {clauses}\nfor (i = 0; i < n; i++) {body}"));
        let found = Schedule::of(statement(&unit), Some(compute), nested);
        assert_eq!((found.mode, found.gang, found.lanes), expected, "{clauses} {body}");
    }
}
