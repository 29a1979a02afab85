//! The grammar of directives, and the statements that they are attached to.

use skerry_openacc_source::GapKind::{Invalid, Unread};
use skerry_openacc_source::Language::{C, Cxx};
use skerry_openacc_source::{
    Atomic, ClauseKind, DataAction, Directive, DirectiveKind, ReductionOp, StmtKind, Unit,
};

use crate::{gaps, last_statement, parse, show, sound};

const LOCALS: &str = "int i, n, m, **a; struct s { int *a; } s, *p; const int two = 2;";

fn program(line: &str) -> String {
    format!("void f(void) {{ {LOCALS}\n#pragma acc {line}\nn = 0; }}")
}

fn first_directive(unit: &Unit) -> &Directive {
    let mut found = unit.functions[0].body.children().into_iter().filter_map(|s| match &s.kind {
        StmtKind::Acc { directive, .. } => Some(directive),
        _ => None,
    });
    found.next().unwrap()
}

#[test]
fn items_are_split_into_a_base_and_ranges() {
    for language in [C, Cxx] {
        for (text, tree, root) in [
            ("a[:]", "a[:]", "a"),
            ("a[i]", "Index(a, i)", "a"),
            ("a[i][0:n]", "Index(a, i)[0:n]", "a"),
            ("a[1:n][:m]", "a[1:n][:m]", "a"),
            ("a[1:][i]", "a[1:][i]", "a"),
            ("s.a[0:n]", ".a(s)[0:n]", "s"),
            ("p->a[:(n) - 1]", "->a(p)[:Subtract(n, 1)]", "p"),
            (
                "(*a)[i ? 1 : 2 : g(n, m)]",
                "Dereference(a)[Conditional(i, 1, 2):Call(@g, n, m)]",
                "a",
            ),
        ] {
            let unit = sound(language, &program(&format!("data copy(n, {text})")));
            let (_, item) = first_directive(&unit).data_items().nth(1).unwrap();
            assert_eq!(show::item(&unit, item), tree);
            assert_eq!((&*unit.text_of(item.span), &*unit[item.root.unwrap()].name), (text, root));
        }
    }
}

#[test]
fn this_and_qualified_names_may_be_in_clauses() {
    let unit = sound(Cxx, crate::cxx::CLASS);
    let mut items = Vec::new();
    for function in &unit.functions {
        function.body.walk(&mut |statement| {
            if let StmtKind::Acc { directive, .. } = &statement.kind {
                items.extend(directive.data_items().map(|(_, item)| show::item(&unit, item)));
            }
        });
    }
    assert_eq!(items, ["This", "cells[0:length]", "->cells(This)[:@N]", "This[0:1]"]);
    let unit = sound(
        Cxx,
        &format!(
            "namespace k {{ int w; }} {}",
            program("data copy(a[k::w:std::min<int, int>(n, m)])")
        ),
    );
    let (_, item) = first_directive(&unit).data_items().next().unwrap();
    assert_eq!(show::item(&unit, item), "a[k::w:Call(@std::min, n, m)]");
}

#[test]
fn clauses_keep_their_modifiers() {
    let holds = |line: &str, test: fn(&ClauseKind) -> bool| {
        let unit = sound(C, &program(line));
        let last = first_directive(&unit).clauses.last().unwrap();
        assert!(test(&last.kind), "{line}: {last:?}");
    };
    use ClauseKind::*;
    holds("data if(n), present_or_copyin(readonly: n)", |k| {
        matches!(k, Data { action: DataAction::CopyIn, zero: false, .. })
    });
    holds("data copyout(always, zero: n)", |k| {
        matches!(k, Data { action: DataAction::CopyOut, zero: true, .. })
    });
    holds("update self(n)", |k| matches!(k, Data { action: DataAction::UpdateSelf, .. }));
    holds("parallel self(n > 1 ? i : m)", |k| matches!(k, OnHost(Some(_))));
    holds("parallel num_gangs(1, 2, n)", |k| matches!(k, NumGangs(counts) if counts.len() == 3));
    holds("loop gang(static:*, dim:2)", |k| matches!(k, Gang { count: None, dimension: Some(_) }));
    holds("loop gang(num:n)", |k| matches!(k, Gang { count: Some(_), dimension: None }));
    holds("loop worker(num:2) vector(length:32)", |k| matches!(k, Vector(Some(_))));
    holds("loop collapse(force:two)", |k| matches!(k, Collapse { loops: 2, force: true }));
    holds("loop tile(*, 8)", |k| matches!(k, Tile(sizes) if matches!(sizes[..], [None, Some(_)])));
    holds(
        "loop reduction(&&:n, m)",
        |k| matches!(k, Reduction(ReductionOp::And, items) if items.len() == 2),
    );
    holds("loop dtype(nvidia, *)", |k| matches!(k, DeviceType(names) if names == &["nvidia", "*"]));
    holds("wait(devnum: i : queues: 1, n)", |k| matches!(k, Wait(queues) if queues.len() == 2));
    holds("cache(readonly: a[i:2])", |k| matches!(k, Cache(items) if items.len() == 1));
    holds("routine(f) bind(\"g\")", |k| matches!(k, Bind(name) if name == "g"));
    let unit = sound(C, &program("atomic capture"));
    assert_eq!(first_directive(&unit).kind, DirectiveKind::Atomic(Atomic::Capture));
}

#[test]
fn a_bad_directive_is_a_gap_and_its_statement_stays() {
    for (line, kind, reason) in [
        ("paralel", Invalid, "unknown directive `paralel`; did you mean `parallel`?"),
        ("data copyni(n)", Invalid, "did you mean `copyin`?"),
        ("data copyin(zero: n)", Invalid, "unknown modifier of `copyin` `zero`"),
        ("data copy", Invalid, "needs an argument"),
        ("data copy(n,)", Invalid, "lacks an argument"),
        ("data copy(a[0:n)", Invalid, "do not match"),
        ("data copy(n + 1)", Invalid, "takes variables and sections"),
        ("data copy(a[0:n:2])", Invalid, "stride"),
        ("data copy(a[0:n] m)", Invalid, "expected `,`"),
        ("parallel if(n +)", Invalid, "is not an expression"),
        ("loop gang[0]", Invalid, "unexpected `[` after `gang`"),
        ("loop seq(1)", Invalid, "takes no arguments"),
        ("loop reduction(n)", Invalid, "needs an operator"),
        ("loop collapse(n)", Invalid, "positive constant"),
        ("enter copyin(n)", Invalid, "needs `data`"),
        ("atomic read write", Invalid, "takes one of"),
        ("", Invalid, "needs the name of a directive"),
        ("data copy(p[0:n].a)", Unread, "goes on into a member"),
        ("data copy(a[0:missing])", Unread, "no declaration of `missing`"),
    ] {
        let unit = parse(C, &program(line));
        let found = gaps(&unit);
        assert!(
            matches!(found[..], [(k, 2, r)] if k == kind && r.contains(reason)),
            "{line}: {found:?}"
        );
        let last = *unit.functions[0].body.children().last().unwrap();
        assert_eq!(unit.text_of(last.span), "n = 0;");
    }
}

/// Each `@name` is a line with that directive.
fn with_pragmas(text: &str) -> String {
    let word = |word: &str| match word.strip_prefix('@') {
        Some(name) => format!("\n#pragma acc {name}\n"),
        None => format!("{word} "),
    };
    text.split(' ').map(word).collect()
}

#[test]
fn constructs_take_the_next_statement_and_the_rest_stand_alone() {
    for language in [C, Cxx] {
        for (text, tree) in [
            (
                "@data @kernels @loop for (;;) @loop for (;;) n;",
                "#data(#kernels(#loop(For(#loop(For(n))))))",
            ),
            ("if (n) @serial i; else @kernels { m; }", "If(n, #serial(i), #kernels(Block(m)))"),
            ("{ @wait n; @init }", "Block(#wait, n, #init)"),
            ("{ here: @serial n; there: @wait m; }", "Block(Label(#serial(n)), Label(#wait), m)"),
            (
                "switch (n) { case 1: @serial i; @wait default: @init m; }",
                "Switch(n, Block(Case(#serial(i), #wait), Case(#init, m)))",
            ),
            ("do @atomic n++; while (i);", "DoWhile(i, #atomic(Post+1(n)))"),
        ] {
            assert_eq!(last_statement(language, LOCALS, &with_pragmas(text)), tree);
        }
    }
}

#[test]
fn a_directive_out_of_place_is_a_gap() {
    for (text, kind, reason) in [
        ("void f(int n) { if (n) @wait n++; }", Invalid, "put braces around"),
        ("void f(int n) { n++; @parallel }", Invalid, "needs a statement after it"),
        ("void f(int n) { @data int m; }", Invalid, "not a declaration"),
        ("void f(int n) { @data @wait n++; }", Invalid, "between a construct and its statement"),
        ("int n; @wait", Invalid, "must be inside a function"),
        ("void f(int n) { n = @wait 1; }", Unread, "not between statements"),
        ("void f(int n) { sizeof(({ @wait n; })); }", Unread, "not between statements"),
        ("int m; @routine int n;", Unread, "no function was found"),
        ("int m; @routine(g)", Unread, "no declaration of `g`"),
    ] {
        let unit = parse(C, &with_pragmas(text));
        let found = gaps(&unit);
        assert!(
            matches!(found[..], [(k, _, r)] if k == kind && r.contains(reason)),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn a_routine_directive_finds_its_function() {
    let text = "@routine int a(int); int b(int); @routine(b) @routine int c(int n) { return n; } \
        int a(int n) { return n; } int a(int n, int m) { return m; } int b(int n) { return n; } \
        int d() { @routine(d) return 0; } int e() { return 0; }";
    let unit = sound(Cxx, &with_pragmas(text));
    let found = unit.functions.iter().map(|function| (&*function.name, function.routine.is_some()));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [("c", true), ("a", true), ("a", false), ("b", true), ("d", true), ("e", false)]
    );
    assert_eq!(unit.directives.len(), 3);
}

#[test]
fn a_statement_starts_at_what_belongs_to_it() {
    let statements =
        ["#pragma omp parallel for\n#pragma GCC ivdep\nfor (;;);", "__extension__ ({ 1; });"];
    let unit = sound(
        C,
        &format!(
            "void f(void) {{\n#pragma scop\n{}\n}}",
            statements.join("\n#pragma omp barrier\n")
        ),
    );
    let found = unit.functions[0].body.children().into_iter().map(|s| unit.text_of(s.span));
    assert_eq!(found.collect::<Vec<_>>(), statements);
}
