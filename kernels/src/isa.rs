//! The instruction sets that kernels are built for, and which of them this CPU has.

use std::fmt;
use std::str::FromStr;

/// An instruction set that this CPU is known to have; no other can be constructed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa(pub(crate) Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    Avx512,
    Avx2,
    Portable,
}

const FASTEST_FIRST: [Level; 3] = [Level::Avx512, Level::Avx2, Level::Portable];

impl Level {
    fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Portable => "portable",
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn is_present(self) -> bool {
        use std::arch::is_x86_feature_detected as has;
        let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") && has!("lzcnt");
        match self {
            Self::Avx512 => {
                avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl")
            }
            Self::Avx2 => avx2,
            Self::Portable => true,
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_present(self) -> bool {
        self == Self::Portable
    }
}

impl Isa {
    /// Every instruction set that this CPU has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        FASTEST_FIRST.into_iter().filter(|level| level.is_present()).map(Self)
    }

    /// The fastest instruction set that this CPU has.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self(Level::Portable))
    }

    /// The name that users type and read.
    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Why a name gives no instruction set.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum IsaError {
    #[error("\"{0}\" is not an instruction set. Use auto, avx512, avx2 or portable.")]
    Unknown(String),
    #[error("this CPU does not have {0}. Use auto, which picks the fastest that it has.")]
    Absent(&'static str),
}

impl FromStr for Isa {
    type Err = IsaError;

    fn from_str(name: &str) -> Result<Self, IsaError> {
        if name.eq_ignore_ascii_case("auto") {
            return Ok(Self::best());
        }
        match FASTEST_FIRST.into_iter().find(|level| name.eq_ignore_ascii_case(level.name())) {
            Some(level) if level.is_present() => Ok(Self(level)),
            Some(level) => Err(IsaError::Absent(level.name())),
            None => Err(IsaError::Unknown(name.to_owned())),
        }
    }
}
