//! What C++ adds: classes, namespaces, templates and lambdas.

use skerry_openacc_source::Language::Cxx;
use skerry_openacc_source::Storage;

use crate::{last_statement, show, sound, variable};

#[test]
fn expressions_and_declarations_are_told_apart() {
    let locals = "using real = double; int i, j, m, n; struct { int k; } s; std::vector<real> v;";
    for (text, tree) in [
        ("i < n && j > (m);", "And(Less(i, n), Greater(j, m))"),
        ("s.k < n || j > (m);", "Or(Less(.k(s), n), Greater(j, m))"),
        ("g(i < n, j > (m));", "Call(@g, Less(i, n), Greater(j, m))"),
        ("g<int, real>(m);", "Call(@g, m)"),
        ("i and not j;", "And(i, Not(j))"),
        ("std::vector<real> w(n);", "Declare[w:vector](Other(n))"),
        ("std::pair<const real*, const int*> w = g();", "Declare[w:pair](Call(@g))"),
        ("std::size_t k(n), l{2};", "Declare[k:u64 l:u64](n, 2)"),
        ("real &r(v[0]), *p(&r + 1);", "Declare[r:f64 p:*f64](Index(v, 0), Add(Address(r), 1))"),
        ("int g(real);", "Declare[]"),
        ("i = real(n) + unsigned(m);", "Assign(i, Add(Cast<f64>(n), Cast<u32>(m)))"),
        ("static_cast<const real*>(0);", "Cast<*f64>(0)"),
        ("auto p = new real*[n];", "Declare[p:**f64](New<*f64>(n))"),
        (
            "auto a = 1ul; auto *p = v.data(), q = &s.k;",
            "Declare[p:*? q:*i32](Call(.data(v)), Address(.k(s)))",
        ),
        ("if (int k = n; k > 1) i = k;", "If(Other(Assign(k, n), Greater(k, 1)), Assign(i, k))"),
        ("for (auto [a, b] : v) a = b;", "ForEach(v, Assign(a, b))"),
        ("g([&](int a) { return a + i; });", "Call(@g, Block(Return(Add(a, i))))"),
        (
            "try { i = 1; } catch (int e) { i = e; }",
            "Other(Block(Assign(i, 1)), Block(Assign(i, e)))",
        ),
    ] {
        assert_eq!(last_statement(Cxx, locals, text), tree, "{text}");
    }
}

pub const CLASS: &str = "
int length;
namespace grid {
struct Base { protected: int rank; };
template <typename T, int N> class Field final : public Base {
public:
    explicit Field(int n) : length{n}, cells(new T[n]) {
#pragma acc enter data copyin(this) create(cells[0:length])
    }
    ~Field() {
#pragma acc exit data delete(this->cells[:N], this[0:1])
    }
#pragma acc routine seq
    T &operator[](int i) const { return cells[i + rank]; }
    int size() const;
    static int count();
private:
    int length;
    T *__restrict__ cells;
    static constexpr int most = 8;
};
}
template <typename T, int N> int grid::Field<T, N>::size() const { return length * N; }
template <typename T, int N> int grid::Field<T, N>::count() { return most; }
";

#[test]
fn methods_see_every_member_of_their_class() {
    let unit = sound(Cxx, CLASS);
    let functions = unit.functions.iter().map(|f| (&*f.name, f.method, f.routine.is_some()));
    assert_eq!(
        functions.collect::<Vec<_>>(),
        [
            ("Field", true, false),
            ("~Field", true, false),
            ("operator[]", true, true),
            ("size", true, false),
            ("count", false, false)
        ]
    );
    let used = |function: usize| {
        let mentions = unit.functions[function].body.mentions().into_iter();
        mentions.map(|mention| unit[mention.variable].storage).collect::<Vec<_>>()
    };
    assert_eq!(used(2), [Storage::Member, Storage::Parameter, Storage::Member]);
    assert_eq!((used(3), used(4)), (vec![Storage::Member], vec![Storage::Static]));
    assert!(variable(&unit, "cells").restrict && variable(&unit, "most").constant);
}

#[test]
fn namespaces_are_searched_as_the_compiler_does() {
    let unit = sound(
        Cxx,
        "namespace a { int x; namespace b { float y; } inline namespace v1 { int z; } }
        namespace { int hidden; }
        extern \"C\" { int plain; }
        namespace a { void f() { x; z; hidden; plain; y; } }
        void g() { namespace c = a::b; c::y; using namespace a; x; std::max; }",
    );
    let bodies = unit.functions.iter().map(|function| show::statement(&unit, &function.body));
    assert_eq!(
        bodies.collect::<Vec<_>>(),
        ["Block(x, z, hidden, plain, @y)", "Block(Declare[], c::y, Declare[], x, @std::max)"]
    );
}

#[test]
fn a_lambda_outside_any_function_is_one() {
    let unit =
        sound(Cxx, "#pragma acc routine seq\nauto f = [](int &n) {\n#pragma acc atomic\nn++; };");
    assert_eq!(show::statement(&unit, &unit.functions[0].body), "Block(#atomic(Post+1(n)))");
    assert!(unit.functions[0].routine.is_some() && variable(&unit, "n").reference);
}
