//! Declarations, expressions and scopes of C, most of which C++ shares.

use skerry_openacc_source::Language::{C, Cxx};
use skerry_openacc_source::Storage;

use crate::{last_statement, show, sound, variable};

const LOCALS: &str =
    "typedef double real; struct s { int n; real *a; } *v; int a, b, n; real x, *p;";

fn in_both(cases: &[(&str, &str)]) {
    for language in [C, Cxx] {
        for (text, tree) in cases {
            assert_eq!(last_statement(language, LOCALS, text), *tree, "{text} in {language:?}");
        }
    }
}

#[test]
fn the_symbol_table_settles_what_the_grammar_cannot() {
    in_both(&[
        ("(real) -x;", "Cast<f64>(Minus(x))"),
        ("(n) - x * 2;", "Subtract(n, Multiply(x, 2))"),
        ("a * (n) - b;", "Subtract(Multiply(a, n), b)"),
        ("(real)(v)->a[1];", "Cast<f64>(Index(->a(v), 1))"),
        ("(p[1]) * x;", "Multiply(Index(p, 1), x)"),
        ("(fabs(x)) - 1;", "Subtract(Call(@fabs, x), 1)"),
        ("(sqrt)(x);", "Call(@sqrt, x)"),
        ("(size_t) &x;", "Cast<u64>(Address(x))"),
        ("a * b;", "Multiply(a, b)"),
        ("real * q;", "Declare[q:*f64]"),
        ("real (*q)[n] = 0;", "Declare[q:*[n]f64](0)"),
        ("float (*q)[n] = 0;", "Declare[q:*[n]f32](0)"),
        ("sizeof(real) * n;", "Multiply(SizeOf<f64>, n)"),
        ("sizeof(v->a[0]) - sizeof n;", "Subtract(SizeOf<f64>, SizeOf<i32>)"),
        ("{ int real; (real) - 1; }", "Block(Declare[real:i32], Subtract(real, 1))"),
    ]);
}

#[test]
fn a_postfix_step_binds_tighter_than_a_prefix_operator() {
    in_both(&[
        ("-a++;", "Minus(Post+1(a))"),
        ("x = *p--;", "Assign(x, Dereference(Post-1(p)))"),
        ("(*p)++;", "Post+1(Dereference(p))"),
        ("if (a) ++*p;", "If(a, Pre+1(Dereference(p)))"),
        ("a += b++ + ++n;", "Add=(a, Add(Post+1(b), Pre+1(n)))"),
    ]);
}

#[test]
fn extensions_are_read() {
    in_both(&[
        ("double _Complex z = 1.0iF;", "Declare[z:f128](Literal)"),
        ("__typeof__(p[0] * 2) y;", "Declare[y:f64]"),
        ("__attribute__((aligned(8))) float *__restrict__ q;", "Declare[q:*f32]"),
        ("a = __extension__ ({ int t = 1; t; });", "Assign(a, Block(Declare[t:i32](1), t))"),
        ("unsigned __int128 wide;", "Declare[wide:u128]"),
        ("switch (a) { case 1 ... 3: b = 0; }", "Switch(a, Block(Case(Assign(b, 0))))"),
        ("__asm__ volatile (\"\" ::: \"memory\");", "Other"),
        ("{ end: }", "Block(Label(Empty))"),
    ]);
}

#[test]
fn constants_have_their_values() {
    in_both(&[
        ("g(0x1F, 017, 0b11, 1'000ul, 0);", "Call(@g, 31, 15, 3, 1000, 0)"),
        ("g(1.5e2f, .5, 0x1.8p1, 010.0);", "Call(@g, 150.0, 0.5, 3.0, 10.0)"),
        (r"g('a', '\n', '\x41', '\0', 'ab');", "Call(@g, 97, 10, 65, 0, Literal)"),
        (
            "enum { A, B = 5, C, D = C << 1, E = sizeof(int), F }; g(A, C, D, F);",
            "Call(@g, 0, 6, 12, @F)",
        ),
    ]);
}

#[test]
fn declarators_nest_from_the_name_outwards() {
    let unit = sound(
        C,
        "typedef struct { int n; } pair; typedef const long row[4];
        int *a[3], (*b)[3], (*c)(int), f(int); row d[2]; pair e; const char *g; char *const h;",
    );
    let found = ["a", "b", "c", "d", "e", "g", "h"].map(|name| variable(&unit, name));
    let types = found.map(|variable| show::ty(&unit, &variable.ty));
    assert_eq!(types, ["[3]*i32", "*[3]i32", "*?", "[2][4]i64", "pair", "*i8", "*i8"]);
    assert_eq!(
        found.map(|variable| variable.constant),
        [false, false, false, true, false, false, true]
    );
    assert!(unit.variables.iter().all(|variable| variable.name != "f"));
}

#[test]
fn declarations_of_a_global_share_it_and_inner_names_hide_it() {
    let unit = sound(
        C,
        "extern int n[]; int n[2] = {0}; extern int other; struct s { int n; };
        void f(void) { n; for (int n;;) { n; { extern int n[]; n; } } n; }",
    );
    let mut storages = Vec::new();
    unit.functions[0].body.walk_expressions(&mut |expression| {
        storages.extend(expression.variable().map(|id| unit[id].storage));
    });
    assert_eq!(storages, [Storage::Global, Storage::Local, Storage::Global, Storage::Global]);
    assert_eq!(show::ty(&unit, &variable(&unit, "n").ty), "[2]i32");
    assert_eq!(variable(&unit, "other").storage, Storage::Extern);
}

#[test]
fn old_definitions_have_typed_parameters() {
    let unit = sound(C, "char *f(s, n) char *s; { return s + n; }\nmain(c) { return c; }");
    let types = unit.functions[0].parameters.iter().map(|&id| show::ty(&unit, &unit[id].ty));
    assert_eq!(types.collect::<Vec<_>>(), ["*i8", "i32"]);
    assert_eq!(show::statement(&unit, &unit.functions[1].body), "Block(Return(c))");
}
