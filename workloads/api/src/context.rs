//! What a worker lends to a running task.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use skerry_kernels::Isa;

use crate::{BlockId, Blocks, Failure};

/// The device that a task runs on. No result may depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The threads of the current rayon pool. `tile` overrides the kernels' own tile size.
    Cpu { isa: Isa, tile: Option<u32> },
}

/// Everything that `execute` may use. A device runs one task at a time.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub blocks: &'a dyn Blocks,
    pub device: Device,
    pub memo: &'a Memo,
    /// Set when the task is no longer wanted.
    pub cancel: &'a AtomicBool,
}

impl Context<'_> {
    /// Fails once the task is no longer wanted.
    pub fn check_cancel(&self) -> Result<(), Failure> {
        if self.cancel.load(Ordering::Relaxed) { Err(Failure::Cancelled) } else { Ok(()) }
    }
}

/// The one costly value, such as an index, that a job keeps on a device from task to task.
///
/// The worker drops it when the job ends, and may drop it sooner.
#[derive(Default)]
pub struct Memo(Mutex<Option<(BlockId, Arc<dyn Any + Send + Sync>)>>);

impl Memo {
    /// The value kept under `key`, or else a new one, which takes the old one's place.
    pub fn get_or_build<T: Any + Send + Sync>(
        &self,
        key: BlockId,
        build: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Arc<T>, Failure> {
        let slot = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Taken out first, so that a stale value is freed before its successor is built.
        let kept = slot().take().filter(|(held, _)| *held == key);
        let value = match kept.and_then(|(_, value)| value.downcast::<T>().ok()) {
            Some(value) => value,
            None => Arc::new(build()?),
        };
        *slot() = Some((key, value.clone()));
        Ok(value)
    }
}
