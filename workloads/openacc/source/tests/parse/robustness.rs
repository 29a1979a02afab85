//! Code that is broken, huge or mangled.

use skerry_openacc_source::GapKind::Unread;
use skerry_openacc_source::Language::{C, Cxx};
use skerry_openacc_source::{Expr, Span, Stmt, StmtKind, Unit};

use crate::{gaps, parse, show, sound, variable};

/// Each span lies within its parent's, and statements do not overlap.
pub fn check_spans(unit: &Unit) {
    let whole = Span { start: 0, end: unit.text.len() };
    let inside = |outer: Span, inner: Span| {
        let text = String::from_utf8_lossy(&unit.text);
        assert!(
            inner.start <= inner.end && outer.contains(inner),
            "{inner:?} in {outer:?} of:\n{text}"
        );
    };
    unit.gaps.iter().for_each(|gap| inside(whole, gap.span));
    unit.variables.iter().for_each(|variable| inside(whole, variable.span));
    for function in &unit.functions {
        inside(whole, function.span);
        inside(function.span, function.body.span);
        assert!(matches!(function.body.kind, StmtKind::Block(_)));
        function.body.walk(&mut |statement: &Stmt| {
            let mut rest = statement.span;
            for child in statement.children() {
                inside(rest, child.span);
                rest.start = child.span.end;
            }
            statement.expressions().into_iter().for_each(|own| inside(statement.span, own.span));
            if let StmtKind::Acc { directive, .. } = &statement.kind {
                inside(statement.span, directive.span);
                directive.clauses.iter().for_each(|clause| inside(directive.span, clause.span));
            }
        });
        function.body.walk_expressions(&mut |expression: &Expr| {
            expression.children().for_each(|child| inside(expression.span, child.span));
        });
    }
}

fn directive_count(unit: &Unit) -> usize {
    let mut count = unit.directives.len();
    for function in &unit.functions {
        function.body.walk(&mut |s| count += usize::from(matches!(s.kind, StmtKind::Acc { .. })));
    }
    count
}

#[test]
fn an_error_costs_no_more_than_it_must() {
    let after = "void g(void) {\n#pragma acc wait\n}";
    let read = |body: &str| {
        let unit = parse(C, &format!("void f(int n) {{ {body} }}\n{after}"));
        let bodies = unit.functions.iter().map(|function| show::statement(&unit, &function.body));
        let lines = gaps(&unit).into_iter().map(|(kind, line, _)| (kind, line));
        (bodies.collect::<Vec<_>>().join(" "), lines.collect::<Vec<_>>())
    };
    assert_eq!(read("n = 1 @ 2; n;"), ("Block(Other, n) Block(#wait)".into(), vec![]));
    assert_eq!(
        read("n = 1 @ 2;\n#pragma acc serial\nn;"),
        ("Block(Other, #serial(n)) Block(#wait)".into(), vec![(Unread, 1)])
    );
    assert_eq!(
        read("\n#pragma acc serial\n{ n = 1 @ 2; }"),
        ("Block(#wait)".into(), vec![(Unread, 3)])
    );
}

/// Functions with a directive, each nested `depth` deep in its own way.
fn nests(depth: usize) -> Vec<String> {
    let around = |open: &str, inner: &str, close: &str| {
        format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    let bodies = [
        around("{", "n;", "}"),
        around("if (n) n = 1; else ", "n;", ""),
        around("for (;;) ", "n;", ""),
        around("here: ", "n;", ""),
        around("\n#pragma acc data\n", "n;", ""),
        format!("n = {};", around("n + n + n + n + ", "n", "")),
        format!("n = {};", around("g(!g(!", "n", "))")),
    ];
    bodies.map(|body| format!("void f(int n) {{\n#pragma acc serial\n{body} }}")).into()
}

#[test]
fn whatever_is_not_too_deep_can_be_walked_on_a_small_stack() {
    let test = || {
        for text in nests(240) {
            let unit = sound(Cxx, &text);
            let body = unit.functions[0].body.clone();
            assert!(!body.mentions().is_empty() && !format!("{body:?}").is_empty());
            assert_eq!(unit.regions()[0].variables.len(), 1);
        }
        for text in nests(2000) {
            let unit = parse(C, &text);
            assert!(
                matches!(gaps(&unit)[..], [(Unread, _, reason)] if reason.contains("too deeply"))
            );
            assert!(unit.functions.is_empty());
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn tables_and_types_stay_small() {
    let unit = sound(C, &format!("int table[] = {{ {} }}, after;", "{-1, 2.5}, ".repeat(20_000)));
    assert_eq!(
        show::expression(&unit, variable(&unit, "table").initial.as_ref().unwrap()),
        "Other(Literal)"
    );
    assert_eq!(show::ty(&unit, &variable(&unit, "after").ty), "i32");

    let doubling = (0..100).map(|n| format!("typedef t{n} t{}[sizeof(t{n})];", n + 1));
    let unit = sound(C, &format!("typedef int t0; {} t100 huge;", doubling.collect::<String>()));
    assert!(show::ty(&unit, &variable(&unit, "huge").ty).len() < 2000);
}

const PROGRAM: &str =
    "typedef double real; enum { N = 4 }; struct s { real *a; int n : 3; } g = {0};
#pragma acc routine seq
static real square(real x) { return (real) -x * (x); }
int main(int c, char **v) {
    real a[N][2], sum = 0; __typeof__(sum) t = sizeof(a) * 'x';
#pragma acc data copy(a[0:N][:], g.a[c ? 0 : 1:2])
    {
#pragma acc parallel loop reduction(+:sum) gang(static:*) collapse(2)
        for (int i = 0; i < N; i++) for (c = 0; c < 2; ++c) sum += square(a[i][c]);
        switch (c) { case 1: again:
#pragma acc wait(1) async
        default: do if (c--) goto again; else t = ({ \"s\"; 1; }); while (0); }
    }
}
";

#[test]
fn mangled_text_neither_panics_nor_loses_a_directive() {
    const ROUNDS: usize = 200;
    let mut random = fastrand::Rng::with_seed(7);
    let mut with_gaps = 0;
    for (language, text) in [(C, PROGRAM), (Cxx, PROGRAM), (Cxx, crate::cxx::CLASS)] {
        sound(language, text);
        for _ in 0..ROUNDS {
            let mut bytes = text.as_bytes().to_vec();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=bytes.len());
                let end = bytes.len().min(at + random.usize(..12));
                // Nothing is added that could hide a directive, such as a comment.
                let insert = match random.u8(..8) {
                    0 => {
                        bytes.truncate(at);
                        continue;
                    }
                    1..4 => Vec::new(),
                    4 => bytes[at..end].repeat(2),
                    _ => vec![random.choice(*b"(){}[]<>;:,*&=\"'\\\n\0\xff").unwrap()],
                };
                bytes.splice(at..if insert.len() == 1 { at } else { end }, insert);
            }
            let unit = Unit::parse(bytes, language);
            check_spans(&unit);
            let text = String::from_utf8_lossy(&unit.text);
            let written = text.lines().filter(|line| line.starts_with("#pragma acc ")).count();
            assert!(directive_count(&unit) >= written || !unit.gaps.is_empty(), "{text}");
            with_gaps += usize::from(!unit.gaps.is_empty());
        }
    }
    assert!(with_gaps > ROUNDS);
}
