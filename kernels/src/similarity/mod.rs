//! Scores reports against each other by cosine, common subsequence and common substring.
//!
//! Every score is an integer or a fraction of integers, so no result depends on the instruction
//! set, the tile size or the order of the work. [`reference`] defines what [`Scorer`] must give.

mod bags;
mod batch;
mod check;
pub(crate) mod columns;
mod comparer;
mod corpus;
mod cosine;
pub mod cuda;
mod goals;
mod guest;
mod list;
mod passes;
mod postings;
pub(crate) mod products;
pub mod reference;
mod score;
mod scorer;
mod search;
mod subsequence;
mod substring;
mod sweep;
mod tally;
mod tile;
mod weights;

pub(crate) use batch::{batches, check_cancel};
pub(crate) use check::synthetic;
pub use check::{CheckError, Speed, check};
pub use columns::MAX_TILE;
pub use comparer::{Common, Comparer};
pub use corpus::{Corpus, CorpusError, MAX_WORDS};
pub use score::{Hit, Measure, Score};
pub use scorer::{Scorer, Tuning};
pub use search::{Against, Keep, Search, Stopped};
pub use weights::Weighting;
