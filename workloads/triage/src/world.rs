//! A tracker's text and its past, loaded together.

use std::sync::Arc;

use skerry_api::{Blob, Blocks, Failure};

use crate::frames::Frames;
use crate::history::Past;
use crate::text::Encoded;
use crate::tracker::{Facts, Stored};

pub struct World {
    pub encoded: Arc<Encoded>,
    pub past: Past,
}

impl World {
    pub fn load(tracker: &Stored, language: &Blob, blocks: &dyn Blocks) -> Result<Self, Failure> {
        Self::around(Arc::new(Encoded::load(tracker, language, blocks)?), tracker, blocks)
    }

    /// For a tracker whose text is loaded already.
    pub fn around(
        encoded: Arc<Encoded>,
        tracker: &Stored,
        blocks: &dyn Blocks,
    ) -> Result<Self, Failure> {
        let past = Past::new(Facts::load(Frames::of_blob(blocks, &tracker.facts))?);
        Ok(Self { encoded, past })
    }
}
