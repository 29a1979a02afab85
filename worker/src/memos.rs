//! What jobs keep between tasks: on one device, and for all the devices of a worker.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use skerry_api::{Blob, Memo};
use skerry_proto::JOBS_KEPT;

/// Each job's memo for the whole worker, which lasts while any device keeps the job.
#[derive(Clone, Default)]
pub struct SharedMemos(Arc<Mutex<HashMap<u32, Weak<Memo>>>>);

impl SharedMemos {
    fn of(&self, job: u32) -> Arc<Memo> {
        let mut memos = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        memos.retain(|_, memo| memo.strong_count() > 0);
        let memo = memos.get(&job).and_then(Weak::upgrade).unwrap_or_default();
        memos.insert(job, Arc::downgrade(&memo));
        memo
    }
}

/// What one job keeps on a device.
#[derive(Default)]
pub struct Kept {
    job: u32,
    pub memo: Memo,
    pub shared: Arc<Memo>,
    pub params_blob: Blob,
    pub params: Vec<u8>,
}

/// The jobs that a device keeps.
pub struct Memos {
    /// The most recently used is last.
    jobs: Vec<Kept>,
    shared: SharedMemos,
}

impl Memos {
    pub fn new(shared: SharedMemos) -> Self {
        Self { jobs: Vec::new(), shared }
    }

    /// What a job keeps. A new job may push out the least recently used.
    pub fn of(&mut self, job: u32) -> &mut Kept {
        let kept = match self.jobs.iter().position(|kept| kept.job == job) {
            Some(index) => self.jobs.remove(index),
            None => Kept { job, shared: self.shared.of(job), ..Kept::default() },
        };
        if self.jobs.len() == JOBS_KEPT {
            self.jobs.remove(0);
        }
        self.jobs.push_mut(kept)
    }

    /// Drops the jobs that `unwanted` picks, and says whether there were any.
    pub fn forget(&mut self, unwanted: impl Fn(u32) -> bool) -> bool {
        self.jobs.extract_if(.., |kept| unwanted(kept.job)).count() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_share_a_jobs_memo_until_the_last_forgets_it() {
        let shared = SharedMemos::default();
        let [mut one, mut other] = [(); 2].map(|()| Memos::new(shared.clone()));
        let memo = Arc::downgrade(&one.of(1).shared);
        assert!(memo.ptr_eq(&Arc::downgrade(&other.of(1).shared)));
        assert!(!memo.ptr_eq(&Arc::downgrade(&other.of(2).shared)));
        assert!(one.forget(|job| job == 1) && !one.forget(|job| job == 1));
        assert_eq!(memo.strong_count(), 1);
        (2..2 + JOBS_KEPT as u32).for_each(|job| _ = other.of(job));
        assert_eq!(memo.strong_count(), 0);
    }
}
