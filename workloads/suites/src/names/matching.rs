//! Finds the unit of a listing that each test is.
//!
//! Names are compared in rounds, each looser than the one before. A test or unit that has found
//! its partner takes no part in later rounds, so a loose likeness never beats an exact one.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::pytest;
use super::units::{Level, SUFFIXES, Unit, suffixes};
use crate::Naming;
use crate::draft::{DraftTest, Origin};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    /// The runner's id, or for a node id what pytest makes of it in JUnit XML.
    Exact,
    /// With less of the class, another mark between it and the name, or accents stored otherwise.
    Spelled,
    /// As LCOV writes names, with `_` for each byte of punctuation.
    Mangled,
    /// The same letters and digits, broken at the same places.
    Words,
    /// The class alone, for the cases that have no method.
    Class,
}

/// For each test, its units. There are several only if its name is ambiguous.
pub fn find(tests: &[DraftTest], units: &[Unit<'_>]) -> Vec<Vec<usize>> {
    let mut found = vec![Vec::<usize>::new(); tests.len()];
    let mut is_taken = vec![false; units.len()];
    for round in [Round::Exact, Round::Spelled, Round::Mangled, Round::Words, Round::Class] {
        let mut open = Vec::from_iter((0..tests.len()).filter(|&test| found[test].is_empty()));
        // Once `web/calc/TestA` has its unit, `calc/TestA` fits only one, and then so does `TestA`.
        for _ in 0..SUFFIXES {
            let mut has_settled = false;
            for (test, rivals) in candidates(tests, &open, units, &is_taken, round) {
                if let [only] = rivals[..] {
                    (is_taken[only], has_settled) = (true, true);
                }
                found[test] = rivals;
            }
            open.retain(|&test| found[test].len() > 1);
            if !has_settled {
                break;
            }
        }
    }
    found
}

/// Those of the `open` tests that fit a free unit in this round, with the units that they fit.
fn candidates(
    tests: &[DraftTest],
    open: &[usize],
    units: &[Unit<'_>],
    is_taken: &[bool],
    round: Round,
) -> HashMap<usize, Vec<usize>> {
    let mut waiting = HashMap::<String, Vec<usize>>::default();
    for &test in open {
        for key in test_keys(&tests[test], round) {
            waiting.entry(key).or_default().push(test);
        }
    }
    let mut found = HashMap::<usize, Vec<usize>>::default();
    if waiting.is_empty() {
        return found;
    }
    for (index, unit) in units.iter().enumerate().filter(|&(at, _)| !is_taken[at]) {
        for &test in unit_keys(unit, round).iter().filter_map(|key| waiting.get(key)).flatten() {
            // Units come in the order of their levels, and the narrowest wins. A handful is
            // enough to show that a name is ambiguous.
            let rivals = found.entry(test).or_default();
            if rivals.first().is_none_or(|&first| units[first].level == unit.level)
                && rivals.last() != Some(&index)
                && rivals.len() < 5
            {
                rivals.push(index);
            }
        }
    }
    found
}

fn test_keys(test: &DraftTest, round: Round) -> Vec<String> {
    let names = std::iter::once(&test.name).chain(&test.alias);
    let node_id = test.address.as_ref().filter(|address| address.naming == Naming::Pytest);
    let in_junit = node_id.map(pytest::junit_name).map(|(class, name)| junit_key(&class, &name));
    match round {
        Round::Exact => names.cloned().chain(in_junit).collect(),
        Round::Spelled => names.cloned().chain(in_junit).map(composed).collect(),
        Round::Class => split_method(&test.name).map(|it| it.0.to_owned()).into_iter().collect(),
        _ if test.origin == Origin::Written => Vec::new(),
        Round::Mangled => vec![mangled(&test.name)],
        Round::Words => vec![words(&test.name)],
    }
}

fn unit_keys(unit: &Unit<'_>, round: Round) -> Vec<String> {
    let in_junit = |class| junit_key(class, &pytest::escaped(unit.name));
    let spellings = || unit.spellings().into_iter();
    match round {
        _ if (round == Round::Class) != (unit.level == Level::Nameless) => Vec::new(),
        Round::Class => suffixes(unit.class, &['.']).map(str::to_owned).collect(),
        Round::Exact => vec![unit.id(), in_junit(unit.class)],
        // `--junit-prefix` puts more before the class.
        Round::Spelled => {
            let prefixed = suffixes(unit.class, &['.']).map(in_junit);
            spellings().chain(prefixed).map(composed).collect()
        }
        Round::Mangled => spellings().map(|name| mangled(&name)).collect(),
        Round::Words => {
            // lcov cuts a name at its first comma.
            let cut = spellings().filter_map(|name| Some(words(name.split_once(',')?.0)));
            spellings().map(|name| words(&name)).chain(cut).collect()
        }
    }
}

/// The class and the method.
pub fn split_method(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once(['#', '.', '/'])
}

fn junit_key(class: &str, name: &str) -> String {
    format!("{class}\0{name}")
}

/// macOS stores `é` in a file's name as two characters, and most else as one.
fn composed(name: String) -> String {
    if name.is_ascii() { name } else { name.nfc().collect() }
}

fn mangled(name: &str) -> String {
    name.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect()
}

fn words(name: &str) -> String {
    let name = composed(name.to_owned());
    let words = name.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
