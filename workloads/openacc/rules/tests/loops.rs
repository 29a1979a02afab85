//! The rules about loops, on tricky loops that are right and wrong.
//!
//! The files in `loops/` hold function bodies with blank lines between them. `@` is short for
//! `#pragma acc `, and a line that should draw a finding ends in `//~ severity rule`.

use skerry_openacc_findings::{Finding, Severity};
use skerry_openacc_rules::{Settings, check};
use skerry_openacc_source::{Language, Unit};

const RULES: [&str; 12] = [
    "missing-reduction",
    "wrong-reduction",
    "missing-private",
    "uninitialised-private",
    "loop-carried-dependence",
    "false-independent",
    "read-write-race",
    "write-write-race",
    "missing-barrier",
    "redundant-write",
    "serial-loop",
    "endless-loop",
];

const HEAD: &str = "double a[9999], b[9999], c[9999], g[99][99]; int at[9999]; \
    struct pair { double x, y; } pairs[99]; void fill(double *); \
    double f(double *p, double *q, double *restrict r, int n, int m) { \
    int i, j, k = 0; double s = 0, t = 0, row[9];";

/// With the body's first line as line 1.
fn findings(body: &str, language: Language) -> Vec<Finding> {
    let code =
        body.lines().map(|line| line.split("//").next().unwrap().replace('@', "#pragma acc "));
    let text = format!(
        "# 1 \"head.c\"\n{HEAD}\n# 1 \"case.c\"\n{}\n}}\n",
        code.collect::<Vec<_>>().join("\n")
    );
    let text = text.replace("restrict", "__restrict");
    let unit = Unit::parse(text.into_bytes(), language);
    assert!(unit.gaps.is_empty(), "{body}\n{:?}", unit.gaps);
    let mut all = check(&unit, &Settings::default());
    all.retain(|finding| RULES.contains(&finding.rule.as_str()));
    all
}

fn run(cases: &str, languages: &[Language]) {
    let mut failures = String::new();
    for (case, language) in
        cases.split("\n\n").flat_map(|case| languages.iter().map(move |it| (case, *it)))
    {
        let marks =
            (1..).zip(case.lines()).filter_map(|(at, line)| Some((at, line.split_once("//~ ")?.1)));
        let expected: Vec<_> = marks.map(|(line, mark)| format!("{line} {mark}")).collect();
        let show = |it: &Finding| {
            format!("{} {:?} {}", it.place.line, it.severity, it.rule).to_lowercase()
        };
        let found: Vec<_> = findings(case, language).iter().map(show).collect();
        if found != expected {
            failures += &format!("{case}\n  as {language:?}, found {found:?}\n\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

const BOTH: &[Language] = &[Language::C, Language::Cxx];

#[test]
fn reductions() {
    run(include_str!("loops/reductions.txt"), BOTH);
}

#[test]
fn private_variables() {
    run(include_str!("loops/private.txt"), BOTH);
}

#[test]
fn dependences_and_races() {
    run(include_str!("loops/dependences.txt"), BOTH);
}

#[test]
fn gangs() {
    run(include_str!("loops/gangs.txt"), BOTH);
}

#[test]
fn serial_and_endless_loops() {
    run(include_str!("loops/progress.txt"), BOTH);
}

#[test]
fn cxx() {
    run(include_str!("loops/cxx.txt"), &[Language::Cxx]);
}

#[test]
fn findings_give_the_distance_and_the_clause() {
    let only = |body| findings(body, Language::C).remove(0);
    assert_eq!(
        only("@parallel loop\nfor (i = 0; i < n; i += 2) a[i + 6] = a[i];").message,
        "`a[i]` reads the element that `a[i + 6]` wrote 3 iterations earlier"
    );
    assert_eq!(
        only("@parallel loop\nfor (i = n; i > 0; i--) a[i] = a[i - 1];").message,
        "`a[i - 1]` reads the element that `a[i]` overwrites 1 iteration later"
    );
    let least = only("@parallel loop\nfor (i = 0; i < n; i++)\ns = s > a[i] ? a[i] : s;");
    assert!(least.help.unwrap().contains("`reduction(min:s)`"));
    assert_eq!((least.place.line, least.notes[0].place.line), (3, 1));
}

/// `(i * self.i + j * self.j + self.offset) / self.divisor`, or with `self.rows` times `i * n` more.
struct Subscript {
    i: i64,
    j: i64,
    rows: i64,
    offset: i64,
    divisor: i64,
}

impl Subscript {
    fn random(random: &mut fastrand::Rng, sized: bool) -> Self {
        let divisor = if !sized && random.u8(..5) == 0 { random.i64(2..5) } else { 1 };
        let (i, j) = (random.i64(-2..4), random.i64(-1..3));
        let rows = if sized { random.i64(0..2) } else { 0 };
        Self { i, j, rows, offset: 100 + random.i64(0..7), divisor }
    }

    fn value(&self, i: i64, j: i64, n: i64) -> i64 {
        (i * self.i + j * self.j + self.rows * i * n + self.offset) / self.divisor
    }

    fn text(&self) -> String {
        let Self { i, j, rows, offset, divisor } = self;
        format!("[(i * {i} + j * {j} + {rows} * i * n + {offset}) / {divisor}]")
    }
}

/// A parallel loop over `i` around a plain one over `j`, with one write and one read.
struct Nest {
    first: i64,
    step: i64,
    /// `None` if the inner loop runs to `n`.
    trips: (i64, Option<i64>),
    triangular: bool,
    /// The statement runs only if `i + j` is at least this.
    threshold: i64,
    write: Vec<Subscript>,
    read: Vec<Subscript>,
}

impl Nest {
    fn random(random: &mut fastrand::Rng, sized: bool) -> Self {
        let dimensions = random.usize(1..3);
        let mut subscripts = || (0..dimensions).map(|_| Subscript::random(random, sized)).collect();
        Self {
            write: subscripts(),
            read: subscripts(),
            first: random.i64(0..4),
            step: [1, 1, 2, 3, -1, -2][random.usize(..6)],
            trips: (random.i64(0..7), (!sized).then(|| random.i64(0..5))),
            triangular: random.u8(..4) == 0,
            threshold: if random.bool() { -99 } else { random.i64(0..8) },
        }
    }

    fn text(&self) -> String {
        let Self { first, step, threshold, .. } = self;
        let (comparison, bound) = (if *step > 0 { '<' } else { '>' }, first + step * self.trips.0);
        let start = if self.triangular { "i" } else { "0" };
        let end = self.trips.1.map_or("n".into(), |end| end.to_string());
        let [write, read] = [&self.write, &self.read]
            .map(|all| all.iter().map(Subscript::text).collect::<String>());
        let array = if self.write.len() == 1 { 'a' } else { 'g' };
        format!(
            "@parallel loop\nfor (i = {first}; i {comparison} {bound}; i += {step})\n\
             for (j = {start}; j < {end}; j++)\n\
             if (i + j >= {threshold}) {array}{write} = {array}{read} / 2;"
        )
    }

    fn clashes(&self, n: i64) -> bool {
        let outer = (0..self.trips.0).map(|trip| self.first + trip * self.step);
        let inner = |i| {
            (if self.triangular { i } else { 0 }..self.trips.1.unwrap_or(n)).map(move |j| (i, j))
        };
        let element =
            |all: &[Subscript], i, j| all.iter().map(|it| it.value(i, j, n)).collect::<Vec<_>>();
        let points = outer.flat_map(inner).filter(|(i, j)| i + j >= self.threshold);
        let points: Vec<_> = points
            .map(|(i, j)| (i, element(&self.write, i, j), element(&self.read, i, j)))
            .collect();
        points.iter().any(|(i, written, _)| {
            points
                .iter()
                .any(|(other, write, read)| i != other && (written == write || written == read))
        })
    }

    fn draws_error(&self) -> bool {
        findings(&self.text(), Language::C).iter().any(|it| it.severity == Severity::Error)
    }
}

#[test]
fn with_constant_bounds_the_dependence_test_agrees_with_enumeration() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut clashing = 0;
    for _ in 0..800 {
        let nest = Nest::random(&mut random, false);
        let clashes = nest.clashes(0);
        assert_eq!(nest.draws_error(), clashes, "{}", nest.text());
        clashing += usize::from(clashes);
    }
    assert!((100..700).contains(&clashing), "{clashing} nests clash");
}

#[test]
fn with_an_unknown_size_an_error_holds_for_every_large_size() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut errors = 0;
    for _ in 0..600 {
        let nest = Nest::random(&mut random, true);
        if nest.draws_error() {
            assert!([23, 24, 31].into_iter().all(|n| nest.clashes(n)), "{}", nest.text());
            errors += 1;
        }
    }
    assert!(errors > 30, "{errors} nests drew an error");
}

#[test]
fn a_region_with_a_directive_that_was_not_read_is_not_judged() {
    let text = format!(
        "{HEAD}\n#pragma acc parallel num_gangs(4)\n{{\n#pragma acc lop gang\n\
         for (i = 0; i < n; i++) a[i] += 1;\n}}\n}}\n"
    );
    let all = check(&Unit::parse(text.into_bytes(), Language::C), &Settings::default());
    assert_eq!(all.iter().map(|it| it.rule.as_str()).collect::<Vec<_>>(), ["invalid-directive"]);
}
