//! A tracker's text and its past, loaded together.

use std::sync::Arc;

use skerry_api::{Blob, Blocks, Failure};

use crate::history::Past;
use crate::text::Encoded;
use crate::tracker::Stored;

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
        let past = Past::new(tracker.load_facts(blocks)?);
        Ok(Self { encoded, past })
    }
}
