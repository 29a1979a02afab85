//! Makes trackers of any size that give the kernels the same work as a real one.
//!
//! `model` makes each report's words, as numbers; `spelling` turns them into text.

mod model;
mod parameters;
mod spelling;

use std::io::{self, Write};

use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

pub use model::{Model, Sketch};
pub use parameters::Parameters;

use crate::random::Random;

/// The size of Mozilla's tracker in Dunn and Banerjee's study.
pub const MOZILLA_REPORTS: u32 = 1_287_896;

/// Writes JSON Lines, oldest first. A smaller tracker is the start of a larger one.
pub fn write(model: &Model, reports: u32, output: &mut impl Write) -> io::Result<()> {
    const BATCH: usize = 8192;
    for start in (0..reports).step_by(BATCH) {
        let batch = start..reports.min(start.saturating_add(BATCH as u32));
        let lines: Vec<String> = batch.into_par_iter().map(|index| line(model, index)).collect();
        lines.iter().try_for_each(|line| output.write_all(line.as_bytes()))?;
    }
    Ok(())
}

fn line(model: &Model, index: u32) -> String {
    const START_OF_2000: Timestamp = Timestamp::constant(946_684_800, 0);
    let sketch = model.report(index);
    let mut random = Random::new(index.into());
    let (title, description) = sketch.words.split_at(sketch.title);
    let (title, description) =
        (spelling::title(title, &mut random), spelling::description(description, &mut random));
    let id = u64::from(index) + 1;
    let created = START_OF_2000 + SignedDuration::from_mins(index.into());
    let original = sketch.original.map(|index| format!(r#""GEN-{}""#, index + 1));
    let resolution = if original.is_some() { "Duplicate" } else { "Fixed" };
    let original = original.unwrap_or_default();
    let (product, component, assignee) = (random.count(1.0), random.count(8.0), random.count(40.0));
    format!(
        "{{\"id\": \"GEN-{id}\", \"created\": \"{created}\", \"title\": \"{title}\", \
         \"description\": \"{description}\", \"product\": \"P{product}\", \
         \"component\": \"C{component}\", \"type\": \"Bug\", \"priority\": \"Medium\", \
         \"assignee\": \"dev-{assignee:04}\", \"resolution\": \"{resolution}\", \
         \"duplicate_of\": [{original}]}}\n"
    )
}
