//! The CPU as a device, and the flags that choose it.

use std::num::NonZero;

use skerry_api::{Device, Failure, contain_panic};
use skerry_kernels::Isa;

/// Rayon runs stolen work on top of the thread's current stack, so the usual 2 MiB is tight.
const STACK_BYTES: usize = 16 << 20;

/// The flags that choose what computes. None of them changes a result.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    /// What to compute on: auto or cpu
    #[arg(long, default_value = "auto", value_parser = parse_device)]
    device: DeviceChoice,
    /// CPU threads [default: all that this process is allowed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Instruction set: auto, avx512, avx2 or portable
    #[arg(long, env = "SKERRY_ISA", default_value = "auto")]
    isa: Isa,
    /// Columns in a tile, from 1 to 4096 [default: the kernel's own choice]
    #[arg(long, env = "SKERRY_TILE", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=4096))]
    tile: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
enum DeviceChoice {
    Auto,
    Cpu,
}

/// Why there is no device to run on.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("this build has no CUDA back end. Use --device auto or --device cpu.")]
    NoCuda,
    #[error("that is not a device. Use auto or cpu.")]
    Unknown,
    #[error("cannot start {0} threads: {1}. Ask for fewer with --threads.")]
    Threads(usize, rayon::ThreadPoolBuildError),
}

fn parse_device(text: &str) -> Result<DeviceChoice, DeviceError> {
    match text.to_ascii_lowercase().as_str() {
        "auto" => Ok(DeviceChoice::Auto),
        "cpu" => Ok(DeviceChoice::Cpu),
        cuda if cuda == "cuda" || cuda.starts_with("cuda:") => Err(DeviceError::NoCuda),
        _ => Err(DeviceError::Unknown),
    }
}

impl DeviceOptions {
    /// Starts the chosen device.
    pub fn open(&self) -> Result<Cpu, DeviceError> {
        match self.device {
            DeviceChoice::Auto | DeviceChoice::Cpu => {
                Cpu::new(self.threads.map(usize::from), self.isa, self.tile)
            }
        }
    }
}

/// A pool of threads that runs one task at a time.
pub struct Cpu {
    pool: rayon::ThreadPool,
    isa: Isa,
    tile: Option<u32>,
}

impl Cpu {
    /// Without `threads`, takes as many as the affinity mask and the cgroup's quota allow.
    pub fn new(threads: Option<usize>, isa: Isa, tile: Option<u32>) -> Result<Self, DeviceError> {
        let allowed = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = threads.unwrap_or_else(allowed);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("cpu-{index}"))
            .build()
            .map_err(|error| DeviceError::Threads(threads, error))?;
        Ok(Self { pool, isa, tile })
    }

    /// The back end's name, such as `cpu-avx2`.
    pub fn backend(&self) -> String {
        format!("cpu-{}", self.isa)
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Runs `work` on the pool. A panic becomes a failure.
    pub fn run<T: Send>(
        &self,
        work: impl FnOnce(Device) -> Result<T, Failure> + Send,
    ) -> Result<T, Failure> {
        let device = Device::Cpu { isa: self.isa, tile: self.tile };
        contain_panic(|| self.pool.install(|| work(device)))
    }
}

impl std::fmt::Display for Cpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = if self.threads() == 1 { "" } else { "s" };
        write!(f, "{} with {} thread{plural}", self.backend(), self.threads())
    }
}
