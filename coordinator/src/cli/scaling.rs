//! How a planned job's time falls with more workers, and where it stops falling.

use skerry_api::Estimate;

use crate::units::{count, time};

/// More workers are worth having if enough of them would save this share of the time, and twice
/// as many would save [`LEAST_SAVING`].
const WORTHWHILE: f64 = 0.1;

/// About what it costs, in seconds, to bring a job's data to another machine at all.
const LEAST_SAVING: f64 = 1.0;

/// A job's stages on workers like the machine that planned it.
pub struct Scaling<'a> {
    pub stages: &'a [Estimate],
    /// Each worker's. It takes a unit to keep one busy.
    pub threads: u64,
}

impl Scaling<'_> {
    fn most_workers(&self, stage: &Estimate) -> u64 {
        if stage.fills_time { 1 } else { stage.units_at_once.div_ceil(self.threads.max(1)).max(1) }
    }

    fn stage_seconds(&self, stage: &Estimate, workers: u64) -> f64 {
        let shared = (stage.seconds - stage.setup_seconds).max(0.0);
        stage.seconds - shared + shared / workers.min(self.most_workers(stage)) as f64
    }

    /// The job's time on so many workers.
    pub fn seconds(&self, workers: u64) -> f64 {
        self.stages.iter().map(|stage| self.stage_seconds(stage, workers)).sum()
    }

    /// What any number of workers would save over so many.
    fn saving(&self, workers: u64) -> f64 {
        self.seconds(workers) - self.seconds(u64::MAX)
    }

    /// The times for one worker, two, four and so on, up to the useful number.
    pub fn steps(&self) -> impl Iterator<Item = (u64, f64)> {
        let most = self.stages.iter().map(|stage| self.most_workers(stage)).max().unwrap_or(1);
        let next = move |&(workers, seconds): &(u64, f64)| {
            let more = workers.saturating_mul(2).min(most);
            let then = self.seconds(more);
            let helps =
                self.saving(workers) >= WORTHWHILE * seconds && seconds - then >= LEAST_SAVING;
            helps.then_some((more, then))
        };
        std::iter::successors(Some((1, self.seconds(1))), next)
    }

    /// The number of workers past which more are not worth having.
    pub fn useful_workers(&self) -> u64 {
        self.steps().last().map_or(1, |(workers, _)| workers)
    }

    /// Sentences on how many workers to use, and on what holds more of them back.
    pub fn advice(&self) -> Vec<String> {
        let workers = self.useful_workers();
        let (saving, why) = (self.saving(workers), self.limit(workers));
        let end = match saving >= LEAST_SAVING {
            true => format!("will not help by more than {}: {why}.", time(saving)),
            false => format!("will not help: {why}."),
        };
        if workers == 1 {
            return vec![format!("More workers {end}")];
        }
        let step = |(workers, seconds)| format!("{} on {}", time(seconds), count(workers));
        let steps = Vec::from_iter(self.steps().skip(1).map(step)).join(", ");
        vec![
            format!("On more workers like this one: {steps}."),
            format!("More than {} {end}", count(workers)),
        ]
    }

    fn limit(&self, workers: u64) -> String {
        let floor = |stage: &Estimate| self.stage_seconds(stage, u64::MAX);
        let slowest = self.stages.iter().max_by(|a, b| floor(a).total_cmp(&floor(b)));
        let is_long = WORTHWHILE * self.seconds(workers) >= LEAST_SAVING;
        let Some(stage) = slowest.filter(|_| is_long) else {
            return "the job is too short".into();
        };
        let (name, floor) = (&stage.stage, floor(stage));
        match self.most_workers(stage) {
            _ if stage.fills_time => {
                format!("stage {name} runs for a set time, in which more of them only get further")
            }
            1 => format!("stage {name} takes {}, and runs on one worker", time(floor)),
            _ if 2.0 * stage.setup_seconds > floor => {
                format!(
                    "each worker takes {} to prepare for stage {name}",
                    time(stage.setup_seconds)
                )
            }
            most => format!("stage {name} has work for only {} at a time", count(most)),
        }
    }
}

#[cfg(test)]
mod tests {
    use skerry_api::Stage;

    use super::*;

    fn stage(name: &str, units: usize, seconds: f64, setup_seconds: f64) -> Estimate {
        let stage = Stage { name: name.into(), costs: vec![1; units], ..Stage::default() };
        Estimate { setup_seconds, ..Estimate::of(stage, seconds) }
    }

    fn advice(stages: &[Estimate]) -> String {
        Scaling { stages, threads: 2 }.advice().join(" ")
    }

    #[test]
    fn names_what_holds_more_workers_back() {
        let read = stage("read", 1, 40.0, 0.0);
        assert_eq!(
            advice(&[read.clone(), stage("score", 3200, 74.0, 10.0)]),
            "On more workers like this one: 1 min 22 s on 2, 1 min 6 s on 4, 58 s on 8, 54 s on \
             16. More than 16 will not help by more than 4.0 s: stage read takes 40 s, and runs on \
             one worker."
        );
        assert!(advice(&[read.clone(), stage("score", 5000, 900.0, 100.0)]).ends_with(
            "More than 64 will not help by more than 12 s: each worker takes 1 min 40 s to prepare \
             for stage score."
        ));
        assert!(
            advice(&[read, stage("search", 10, 4000.0, 0.0)]).ends_with(
                "More than 5 will not help: stage search has work for only 5 at a time."
            )
        );
    }

    #[test]
    fn a_search_with_a_time_limit_ends_no_sooner() {
        assert_eq!(
            advice(&[Estimate { fills_time: true, ..stage("search", 16, 60.0, 0.0) }]),
            "More workers will not help: stage search runs for a set time, in which more of them \
             only get further."
        );
    }

    #[test]
    fn a_short_job_needs_one_worker() {
        let expected = "More workers will not help by more than 1.5 s: the job is too short.";
        assert_eq!(advice(&[stage("score", 100, 1.5, 0.0)]), expected);
        assert_eq!(advice(&[]), "More workers will not help: the job is too short.");
    }
}
