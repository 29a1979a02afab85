//! The `read` stage: inputs become a suite, and the suite a reduced problem.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use skerry_api::{Context, Failure, NamedBlob, Submission};
use skerry_kernels::minimise::{Problem, Reduced, Score, greedy_front, reduce};
use skerry_suites::{CostUnit, ReadError, Source, Statistics, Suite};

use crate::job::{Fixed, Job};
use crate::stored::{self, Stored};

/// The uploaded files, by their job keys.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    coverage: Vec<NamedBlob>,
    costs: Vec<NamedBlob>,
    faults: Vec<NamedBlob>,
    weights: Vec<NamedBlob>,
}

impl Inputs {
    /// Any gRPC client may have sent them, so their keys are checked.
    pub fn of(job: &Submission) -> Result<Self, Failure> {
        let wrong_keys = || {
            Failure::Input(format!(
                "{}: a minimise job takes one or more files under the key \"input\", and others \
                 only under \"costs\", \"faults\" or \"weights\".",
                job.job_name
            ))
        };
        let mut inputs = Self::default();
        for (key, file) in &job.inputs {
            let files = match key.as_str() {
                "input" => &mut inputs.coverage,
                "costs" => &mut inputs.costs,
                "faults" => &mut inputs.faults,
                "weights" => &mut inputs.weights,
                _ => return Err(wrong_keys()),
            };
            files.push(file.clone());
        }
        if inputs.coverage.is_empty() { Err(wrong_keys()) } else { Ok(inputs) }
    }

    pub fn bytes(&self) -> u64 {
        let files =
            [&self.coverage, &self.costs, &self.faults, &self.weights].into_iter().flatten();
        files.map(|file| file.blob.bytes()).sum()
    }
}

/// The suite in the input's own terms. Only `write` needs it again.
#[derive(Serialize, Deserialize)]
pub struct Original {
    pub suite: Suite,
    /// One for each goal.
    pub weights: Vec<u64>,
    pub fixed: Fixed,
    pub statistics: Statistics,
    /// The score after each of greedy's choices.
    pub greedy: Vec<Score>,
}

impl Original {
    /// Whether one that came from elsewhere is whole, and names only what it holds.
    pub fn is_sound(&self) -> bool {
        let Self { suite, weights, fixed, .. } = self;
        let total = weights.iter().copied().fold(0, u64::saturating_add);
        suite.is_sound()
            && weights.len() == suite.goals.len()
            && total <= Problem::MAX_TOTAL
            && fixed.keep.iter().chain(&fixed.drop).all(|&test| (test as usize) < suite.tests.len())
    }
}

/// What `read` gives.
#[derive(Clone, Serialize, Deserialize)]
pub struct Prepared {
    pub original: Stored<Original>,
    pub reduced: Stored<Reduced>,
    pub frame: Frame,
    pub original_size: Size,
    pub reduced_size: Size,
}

/// What places the reduced problem's scores among the original's.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Frame {
    /// The score of the tests that every solution has.
    pub base: Score,
    /// The hypervolume's: all goals and faults, and the cost of greedy's full cover.
    pub scale: Score,
    /// The weight of the goals that some test covers which is not dropped.
    pub reachable: u64,
    pub unit: CostUnit,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Size {
    #[serde(deserialize_with = "stored::size")]
    pub tests: u64,
    #[serde(deserialize_with = "stored::size")]
    pub goals: u64,
    #[serde(deserialize_with = "stored::size")]
    pub entries: u64,
}

impl Size {
    fn of(problem: &Problem) -> Self {
        let [tests, goals, entries] =
            [problem.tests(), problem.goals(), problem.entries()].map(|count| count as u64);
        Self { tests, goals, entries }
    }
}

/// Also gives the warnings so far.
pub fn read(
    job: &Job,
    inputs: &Inputs,
    context: Context<'_>,
) -> Result<(Prepared, Vec<String>), Failure> {
    let (suite, weights, mut statistics) = read_suite(job, inputs, context)?;
    let fixed = job.tests.resolve(&suite, &job.file)?;
    check_budget(job, &suite, &fixed)?;
    let problem = problem(job, &suite, weights.clone())?;
    let reduced = reduce(&problem, &fixed.keep, &fixed.drop, job.search.shrinking());
    context.check_cancel()?;

    let greedy = greedy_front(&reduced.problem).scores;
    let greedy = Vec::from_iter(greedy.into_iter().map(|score| reduced.expand_score(score)));
    let frame = Frame {
        base: reduced.expand_score(Score::default()),
        scale: Score { cost: greedy.last().map_or(0, |full| full.cost), ..problem.whole() },
        reachable: reduced.expand_score(reduced.problem.whole()).covered,
        unit: suite.unit,
    };
    if frame.reachable == 0 {
        let complaint = "leaves no test that covers a goal. Drop fewer.";
        return Err(job.file.refuse("tests.drop", complaint));
    }
    statistics.warnings.extend(warnings(job, &frame));
    let warnings = statistics.warnings.clone();
    let original = Original { suite, weights, fixed, statistics, greedy };
    let (original, stored) = rayon::join(
        || Stored::new(&original, context.blocks),
        || Stored::new(&reduced, context.blocks),
    );
    let (original_size, reduced_size) = (Size::of(&problem), Size::of(&reduced.problem));
    Ok((
        Prepared { original: original?, reduced: stored?, frame, original_size, reduced_size },
        warnings,
    ))
}

fn read_suite(
    job: &Job,
    inputs: &Inputs,
    context: Context<'_>,
) -> Result<(Suite, Vec<u64>, Statistics), Failure> {
    let [coverage, costs, faults, weights] =
        [&inputs.coverage, &inputs.costs, &inputs.faults, &inputs.weights]
            .map(|files| Vec::from_iter(files.iter().map(|file| source(file, context))));
    // A decoder may have reported the cancellation as damage to its file.
    let failure = |error| match (context.check_cancel(), error) {
        (Err(cancelled), _) => cancelled,
        (_, ReadError::Io(error)) => error.into(),
        (_, other) => Failure::Input(other.to_string()),
    };
    let (suite, mut statistics) =
        skerry_suites::read(&coverage, &costs, &faults, &job.read).map_err(failure)?;
    let weights = if !weights.is_empty() {
        skerry_suites::read_weights(&weights, &suite, &job.read, &mut statistics)
            .map_err(failure)?
    } else if !job.weights.is_empty() {
        let refuse = |error| job.file.refuse("weights", format_args!("cannot be used: {error}"));
        skerry_suites::weigh(&suite, &job.weights).map_err(refuse)?
    } else {
        vec![1; suite.goals.len()]
    };
    if !suite.goals.is_empty() && weights.iter().all(|&weight| weight == 0) {
        return Err(job.file.refuse("weights", "gives every goal a weight of 0. Raise some."));
    }
    if suite.goals.is_empty() {
        return Err(job.file.refuse("input", "has no test that covers anything. Measure again."));
    }
    statistics.warnings.extend(skerry_suites::review(&suite, &weights, &statistics));
    Ok((suite, weights, statistics))
}

fn problem(job: &Job, suite: &Suite, weights: Vec<u64>) -> Result<Problem, Failure> {
    let costs = suite.tests.iter().map(|test| test.cost).collect();
    let covers = suite.tests.iter().map(|test| &test.covers);
    let catches = suite.tests.iter().map(|test| &test.faults);
    let problem = match (job.search.seeks_faults, suite.faults.len()) {
        (false, _) => Problem::without_faults(costs, covers, weights),
        (true, 0) => {
            let complaint = "holds \"faults\", but no test has caught one. Set faults to the \
                             reports of failed runs, check that they name tests as the coverage \
                             does, or remove the objective.";
            return Err(job.file.refuse("search.objectives", complaint));
        }
        (true, faults) => Problem::new(costs, covers, weights, catches, vec![1; faults]),
    };
    problem.map_err(|error| Failure::Input(error.to_string()))
}

/// Refuses, before the search, a budget that no selection can meet.
fn check_budget(job: &Job, suite: &Suite, fixed: &Fixed) -> Result<(), Failure> {
    let Some(budget) = job.select.budget_in(suite.unit, &job.file)? else { return Ok(()) };
    let (least, what) = if fixed.keep.is_empty() {
        let useful = (0..).zip(&suite.tests).filter(|(number, test)| {
            !test.covers.is_empty() && fixed.drop.binary_search(number).is_err()
        });
        (useful.map(|(_, test)| test.cost).min().unwrap_or(0), "the cheapest test costs")
    } else {
        let kept = fixed.keep.iter().map(|&test| suite.tests[test as usize].cost);
        (kept.sum(), "the tests that must stay cost")
    };
    if budget >= least {
        return Ok(());
    }
    let complaint = format!("is too small: {what} {}. Raise it.", suite.unit.display(least));
    Err(job.file.refuse("select.budget", complaint))
}

fn warnings(job: &Job, frame: &Frame) -> Vec<String> {
    let mut warnings = Vec::new();
    if frame.reachable < frame.scale.covered {
        warnings.push(format!(
            "Some goals are covered only by tests in tests.drop, so coverage can reach {}.",
            crate::summary::percent(frame.reachable, frame.scale.covered)
        ));
    }
    let names_faults = job.paths.inputs.iter().any(|(key, _)| key == "faults");
    if names_faults && !job.search.seeks_faults {
        let warning = "Faults are counted, but not sought. Add \"faults\" to search.objectives.";
        warnings.push(warning.into());
    }
    warnings
}

fn source<'a>(input: &'a NamedBlob, context: Context<'a>) -> Source<'a> {
    let open = move || -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(Box::new(context.reader(&input.blob)))
    };
    Source { name: input.name.clone(), open: Box::new(open) }
}
