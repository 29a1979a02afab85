//! The flags that choose devices.

use std::num::NonZero;
use std::str::FromStr;

use skerry_kernels::Isa;

/// The flags that choose what computes. None of them changes a result.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceOptions {
    #[command(flatten)]
    pub hardware: Hardware,
    /// Instruction set: auto, avx512, avx2 or portable
    #[arg(long, env = "SKERRY_ISA", hide_env_values = true, default_value = "auto")]
    pub(crate) isa: Isa,
    /// Columns in a tile, from 1 to 4096 [default: the kernel's own choice]
    #[arg(long, env = "SKERRY_TILE", hide_env_values = true, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=4096))]
    pub(crate) tile: Option<u32>,
}

/// The flags that say how much of the machine to use.
#[derive(Clone, Debug, clap::Args)]
pub struct Hardware {
    /// What to score on: auto (every usable GPU, and the CPU), cpu, cuda, or such as cuda:0,2
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
    /// CPU threads [default: all that this process is allowed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

impl Hardware {
    /// Without the flag, as many as the affinity mask and the cgroup's quota allow.
    pub(crate) fn thread_count(&self) -> usize {
        let allowed = || std::thread::available_parallelism().map_or(1, NonZero::get);
        self.threads.map_or_else(allowed, usize::from)
    }
}

/// The value of `--device`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    Auto,
    Cpu,
    /// Every usable GPU.
    Cuda,
    /// These GPUs, in order and each once.
    Named(Vec<usize>),
}

/// Why there is no device to run on.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("that is not a device. Use auto, cpu, cuda, or a list such as cuda:0,2.")]
    Unknown,
    #[error("no GPU can be used: {0}\nWith --device auto or --device cpu, the CPU does the work.")]
    NoGpu(String),
    #[error("{0}\nName another with --device. \"worker check\" lists them.")]
    Named(String),
    #[error("cannot start {0} threads: {1}. Ask for fewer with --threads.")]
    Threads(usize, rayon::ThreadPoolBuildError),
}

impl FromStr for DeviceChoice {
    type Err = DeviceError;

    fn from_str(text: &str) -> Result<Self, DeviceError> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            list if list.starts_with("cuda:") => {
                let numbers = list.split(',').map(|one| one.strip_prefix("cuda:").unwrap_or(one));
                let ordinals: Result<Vec<_>, _> = numbers.map(str::parse).collect();
                let mut ordinals = ordinals.map_err(|_| DeviceError::Unknown)?;
                ordinals.sort_unstable();
                ordinals.dedup();
                Ok(Self::Named(ordinals))
            }
            _ => Err(DeviceError::Unknown),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_are_listed_with_or_without_repeating_the_prefix() {
        for text in ["cuda:0,2", "CUDA:2,cuda:0", "cuda:0,2,0"] {
            assert_eq!(text.parse().ok(), Some(DeviceChoice::Named(vec![0, 2])), "{text}");
        }
        for text in ["", "gpu", "0", "cuda:", "cuda:0,", "cuda:-1", "cuda:0,cpu", "cuda0"] {
            assert!(text.parse::<DeviceChoice>().is_err(), "{text}");
        }
    }
}
