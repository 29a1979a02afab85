//! A list of workloads, and how the runner finds the one that a job names.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Failure, Workload, job_file};

/// The kinds of job that a binary can run.
#[derive(Clone, Copy)]
pub struct Workloads(pub &'static [&'static dyn Workload]);

impl Workloads {
    /// Every value that `kind` may have.
    pub fn kinds(self) -> Vec<&'static str> {
        self.0.iter().map(|workload| workload.kind()).collect()
    }

    pub fn find(self, kind: &str) -> Option<&'static dyn Workload> {
        self.0.iter().copied().find(|workload| workload.kind() == kind)
    }

    /// The workload that a job file names.
    pub fn of_job(self, job_name: &str, job_text: &str) -> Result<&'static dyn Workload, Failure> {
        let kind = job_file::kind(job_name, job_text, &self.kinds())?;
        self.find(&kind).ok_or_else(|| Failure::Input(format!("{job_name}: unknown kind {kind}.")))
    }
}

/// Calls a workload so that a panic in it fails one job, and not the process.
pub fn contain_panic<T>(call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure::Fatal(format!("the job hit a bug in Skerry: {cause}. Please report it.")))
    })
}
