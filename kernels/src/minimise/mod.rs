//! Test-suite minimisation: the trade between what a choice of tests costs and what it covers.
//!
//! Every result is a function of the problem and a seed alone, whatever the device or threads.
//! A problem without faults has two objectives, and one with faults has three.

mod archive;
mod check;
mod cover;
mod cuda;
mod fitness;
mod fronts;
mod genomes;
mod greedy;
mod island;
mod lists;
mod nsga;
mod problem;
mod random;
mod reduce;

pub use archive::Archive;
pub use check::{CheckError, Speed, check, check_gpu, known_answers};
pub use cover::long_row_bytes;
pub use fitness::{Evaluator, Storage};
pub use fronts::{fronts, reference_fronts};
pub use greedy::{Greedy, greedy_front};
pub use island::{
    Island, Migration, Preset, Progress, Report, Settings, Stop, Wanted, final_front, search,
};
pub use nsga::{Breeding, Population, Stopped};
pub use problem::{Problem, ProblemError, Score, Solution};
pub use random::Random;
pub use reduce::{Reduced, Reductions, reduce};
