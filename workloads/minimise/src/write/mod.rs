//! The `write` stage: the merged archive becomes the result files.

mod front;
mod walk;

use std::io::{self, BufWriter, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skerry_api::wording::{self, counted};
use skerry_api::{BlobWriter, Context, Failure, Finished, NamedBlob};
use skerry_selection::{
    Choice, ChoiceError, Outcome, selected_files, selected_warnings, stored_files,
};
use skerry_suites::Suite;

pub use front::Front;
pub use walk::Walk;

use crate::course::{Course, Ending};
use crate::job::Job;
use crate::read::{Original, Prepared};
use crate::steps::Run;
use crate::summary::{self, percent};
use crate::{damaged, report};

/// A finished job, as it travels to the coordinator.
#[derive(Serialize, Deserialize)]
pub struct Written {
    pub files: Vec<NamedBlob>,
    /// As JSON.
    summary: String,
    highlights: Vec<String>,
    warnings: Vec<String>,
}

impl Written {
    pub fn finish(self, course: &Course) -> Result<Finished, Failure> {
        let Self { files, summary, highlights, warnings } = self;
        let mut summary: Map<String, Value> =
            serde_json::from_str(&summary).map_err(|_| damaged("the summary"))?;
        let search = summary.get_mut("search").and_then(Value::as_object_mut);
        let search = search.ok_or_else(|| damaged("the summary"))?;
        for (key, time) in [("seconds", course.spent), ("fitness_seconds", course.fitness_time)] {
            search.insert(key.into(), time.as_secs_f64().into());
        }
        Ok(Finished { files, summary, highlights, warnings, found_errors: false })
    }
}

/// All that the summary and the report tell of.
pub struct Findings<'a> {
    pub job: &'a Job,
    pub original: &'a Original,
    pub prepared: &'a Prepared,
    pub course: &'a Course,
    pub front: &'a Front,
    /// The point in `selected.txt`.
    pub selected: usize,
}

pub fn write(
    job: &Job,
    run: &Run,
    ending: Ending,
    context: Context<'_>,
) -> Result<Written, Failure> {
    let (blocks, Run { prepared, archipelago, course }) = (context.blocks, run);
    let (original, reduced) =
        rayon::join(|| prepared.original.load(blocks), || prepared.reduced.load(blocks));
    let (original, reduced, progress) = (&original?, &reduced?, archipelago.progress(blocks)?);
    if !(original.is_sound() && reduced.is_sound()) {
        return Err(damaged("the suite"));
    }
    if !reduced.problem.may_have(progress.archive().solutions()) {
        return Err(damaged("the front"));
    }
    let front = &Front::new(job, original, reduced, progress.archive())?;
    context.check_cancel()?;

    let (suite, runner) = (&original.suite, job.select.runner);
    let (selected, mut warnings) = select(job, suite, front, prepared.frame.reachable)?;
    let tests = &front.points[selected].tests;
    warnings.extend(selected_warnings(suite, tests, runner));
    if front.is_cut {
        warnings.push(format!(
            "The front was thinned to {}, to keep solutions.jsonl under {} MiB. Set \
             search.max_front for more.",
            counted(front.points.len() as u64, "point"),
            front::MOST_NAME_BYTES >> 20
        ));
    }
    let findings = Findings { job, original, prepared, course, front, selected };
    let outcome = Outcome {
        front: &front.points,
        chosen: selected,
        goal_weights: &original.weights,
        keep: &original.fixed.keep,
        dropped: &original.fixed.drop,
        runner,
    };

    let streamed = |name: &str, fill: fn(&mut dyn Write, &Suite, &Front) -> io::Result<()>| {
        let mut out = BufWriter::new(BlobWriter::new(blocks));
        fill(&mut out, suite, front)?;
        let blob = out.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        Ok::<_, Failure>(NamedBlob { name: name.to_owned(), blob })
    };
    let (solutions, (page, stored)) = rayon::join(
        || streamed("solutions.jsonl", solutions),
        || rayon::join(|| report::page(&findings), || stored_files(suite, &outcome)),
    );
    let mut files = vec![streamed("front.csv", table)?, solutions?];
    let whole = selected_files(suite, tests, runner).into_iter().chain(stored);
    for (name, bytes) in whole.chain([("report.html".to_owned(), page.into_bytes())]) {
        files.push(NamedBlob { name, blob: blocks.put_blob(&bytes)? });
    }
    Ok(Written {
        files,
        summary: summary::json(&findings, ending, &warnings).to_string(),
        highlights: summary::highlights(&findings, ending),
        warnings: wording::shown(&warnings),
    })
}

/// The point that the job asks for, or else the nearest, with a warning. The front is worth
/// having either way.
fn select(
    job: &Job,
    suite: &Suite,
    front: &Front,
    reachable: u64,
) -> Result<(usize, Vec<String>), Failure> {
    let budget = job.select.budget_in(suite.unit, &job.file)?.map(Choice::Budget);
    let choice = budget.or(job.select.coverage.map(Choice::Coverage)).unwrap_or(Choice::Full);
    let (index, shortfall) = match front.choose(choice) {
        Ok(index) if choice == Choice::Full && front.points[index].covered < reachable => {
            (index, "The search did not reach full coverage")
        }
        Ok(index) => return Ok((index, Vec::new())),
        Err(ChoiceError::Budget { cheapest }) => (cheapest, "No solution is within select.budget"),
        Err(ChoiceError::Coverage { best }) => (best, "No solution reaches select.coverage"),
        Err(ChoiceError::Empty) => {
            let complaint = "is too short to find a test that covers anything. Raise its limits.";
            return Err(job.file.refuse("search", complaint));
        }
    };
    let point = &front.points[index];
    let (cost, coverage) = (suite.unit.display(point.cost), percent(point.covered, front.total));
    let warning =
        format!("{shortfall}. The nearest was selected: it costs {cost} and covers {coverage}.");
    Ok((index, vec![warning]))
}

fn table(out: &mut dyn Write, suite: &Suite, front: &Front) -> io::Result<()> {
    writeln!(out, "solution,cost,covered,coverage,faults,tests")?;
    for (number, (point, goals)) in front.points.iter().zip(&front.goals).enumerate() {
        let (cost, coverage) = (suite.unit.format(point.cost), front.coverage(point.covered));
        writeln!(
            out,
            "{number},{cost},{goals},{coverage:.6},{},{}",
            point.faults,
            point.tests.len()
        )?;
    }
    Ok(())
}

fn solutions(out: &mut dyn Write, suite: &Suite, front: &Front) -> io::Result<()> {
    let names = suite.tests.iter().map(|test| serde_json::to_vec(&test.name));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    for (number, point) in front.points.iter().enumerate() {
        let tests = Vec::from_iter(point.tests.iter().map(|&test| &names[test as usize][..]));
        write!(out, "{{\"solution\":{number},\"tests\":[")?;
        out.write_all(&tests.join(&b','))?;
        writeln!(out, "]}}")?;
    }
    Ok(())
}
