//! What a worker lends to a running task.

use std::any::Any;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skerry_kernels::Isa;
use skerry_kernels::cuda::Gpu;

use crate::{Blob, BlobReader, BlockId, Blocks, Failure};

/// The device that a task runs on. No result may depend on it. `tile` overrides the kernels' own
/// tile size.
#[derive(Clone, Copy, Debug)]
pub enum Device<'a> {
    /// The threads of the current rayon pool.
    Cpu { isa: Isa, tile: Option<u32> },
    /// Only for a stage with a [`GpuUse`](crate::GpuUse). Rayon has the host's cores.
    Cuda { gpu: &'a Gpu, tile: Option<u32> },
}

/// Everything that `execute` may use. A device runs one task at a time.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub blocks: &'a dyn Blocks,
    pub device: Device<'a>,
    /// This device's own.
    pub memo: &'a Memo,
    /// One for all the devices of the worker.
    pub shared: &'a Memo,
    /// Set when the task is no longer wanted.
    pub cancel: &'a AtomicBool,
    /// Set only where submitted code may run. A workload must start no program without it.
    pub exec: Option<ExecLimits>,
}

/// The most that a worker's owner gives a submitted program, whatever its job asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecLimits {
    pub time: Duration,
    pub memory_bytes: u64,
}

impl ExecLimits {
    /// For one's own code on one's own machine, where only the job's limits count.
    pub const NONE: Self = Self { time: Duration::MAX, memory_bytes: u64::MAX };
}

impl<'a> Context<'a> {
    /// Fails once the task is no longer wanted.
    pub fn check_cancel(&self) -> Result<(), Failure> {
        if self.cancel.load(Ordering::Relaxed) { Err(Failure::Cancelled) } else { Ok(()) }
    }

    /// Reads a blob, and ends with an error once the task is no longer wanted.
    pub fn reader(self, blob: &'a Blob) -> impl Read + Send + 'a {
        Cancellable(BlobReader::new(self.blocks, blob), self)
    }
}

struct Cancellable<'a>(BlobReader<'a>, Context<'a>);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check_cancel()?;
        self.0.read(buffer)
    }
}

/// The one costly value, such as an index, that a job keeps from task to task.
///
/// The worker drops it when the job ends, and may drop it sooner.
#[derive(Default)]
pub struct Memo(Mutex<Slot>);

type Slot = Option<(BlockId, Arc<dyn Any + Send + Sync>)>;

impl Memo {
    /// The value kept under `key`, or else a new one, which takes the old one's place.
    ///
    /// Other callers wait while it is built. So call this from `execute` itself, and not from
    /// work given to rayon, which the building thread might take up.
    pub fn get_or_build<T: Any + Send + Sync>(
        &self,
        key: BlockId,
        build: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<Arc<T>, Failure> {
        let mut slot = self.slot();
        // Taken out first, so that a stale value is freed before its successor is built.
        let kept = slot.take().filter(|(held, _)| *held == key);
        let value = match kept.and_then(|(_, value)| value.downcast::<T>().ok()) {
            Some(value) => value,
            None => Arc::new(build()?),
        };
        *slot = Some((key, value.clone()));
        Ok(value)
    }

    /// The value kept under `key`, if it is a `T`, for making its successor from.
    pub fn get<T: Any + Send + Sync>(&self, key: BlockId) -> Option<Arc<T>> {
        self.slot().clone().filter(|(held, _)| *held == key)?.1.downcast().ok()
    }

    /// Drops the value.
    pub fn clear(&self) {
        *self.slot() = None;
    }

    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::AtomicU32;

    use super::*;

    #[test]
    fn a_value_that_many_ask_for_at_once_is_built_once() {
        let (memo, builds, start) = (Memo::default(), AtomicU32::new(0), Barrier::new(4));
        let build = || {
            std::thread::sleep(std::time::Duration::from_millis(20));
            Ok(builds.fetch_add(1, Ordering::Relaxed))
        };
        let ask = || {
            start.wait();
            assert_eq!(*memo.get_or_build(BlockId([0; 32]), build).unwrap(), 0);
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(ask)));
        assert_eq!(builds.into_inner(), 1);
    }
}
