//! Gives the tests of all coverage files their names, and merges those that are one.

use foldhash::HashMap;

use super::{files, pytest};
use crate::draft::{DraftTest, Origin};
use crate::error::quoted;
use crate::{FileFault, ReadError, Source};

const FILE_FOR_EACH: &str = "Run each test by itself, write a file named after it, and give the \
                             folder as input. LCOV may name each test in a TN line instead. \
                             With pytest, run `pytest --cov --cov-context=test` and give .coverage.";

pub fn name_tests(tests: &mut [DraftTest], sources: &[Source<'_>]) -> Result<(), ReadError> {
    // A tag that is the same everywhere names the project, not a test.
    if tests.iter().all(|test| test.origin == Origin::Tag && test.name == tests[0].name) {
        tests.iter_mut().for_each(|test| test.origin = Origin::File);
    }
    let refuse =
        |source: usize, fault| ReadError::File { file: sources[source].name.clone(), fault };
    let mut unnamed: Vec<_> = tests.iter_mut().filter(|test| test.origin == Origin::File).collect();
    if let [only] = &unnamed[..]
        && sources.len() == 1
    {
        return Err(refuse(only.source, FileFault::NoContexts(FILE_FOR_EACH)));
    }
    let paths: Vec<&str> = unnamed.iter().map(|test| sources[test.source].name.as_str()).collect();
    let mut seen = HashMap::default();
    for (test, name) in unnamed.iter_mut().zip(files::test_names(&paths)) {
        if let Some(other) = seen.insert(name.clone(), test.source) {
            return Err(refuse(test.source, FileFault::SameName(sources[other].name.clone())));
        }
        test.name = name;
    }
    tests.iter_mut().for_each(|test| test.address = pytest::address(&test.name));
    Ok(())
}

/// Makes one test of those with the same name, where the first of them stands.
pub fn merge(tests: &mut Vec<DraftTest>, sources: &[Source<'_>]) -> Result<(), ReadError> {
    // In place, since a second list of millions of tests would take gigabytes.
    let mut known = HashMap::<&str, usize>::default();
    let places = tests.iter().enumerate();
    let firsts = Vec::from_iter(places.map(|(at, test)| *known.entry(&test.name).or_insert(at)));
    for (at, &first) in firsts.iter().enumerate().filter(|&(at, &first)| first < at) {
        let (test, first) = (std::mem::take(&mut tests[at]), &mut tests[first]);
        if first.cost.zip(test.cost).is_some_and(|(a, b)| a != b) && !test.unmeasured {
            let [first, second] = [first.source, test.source].map(|it| sources[it].name.clone());
            return Err(ReadError::TwoCosts { test: quoted(&test.name), first, second });
        }
        first.cost = first.cost.or(test.cost);
        first.covers.extend(test.covers);
        first.faults.extend(test.faults);
    }
    let mut firsts = firsts.into_iter().enumerate();
    tests.retain(|_| firsts.next().is_some_and(|(at, first)| at == first));
    Ok(())
}
