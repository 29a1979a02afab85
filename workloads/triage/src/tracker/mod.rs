//! The `read` stage: a tracker in time order, as it stood when each report was filed.

mod cards;
mod facts;
mod gather;
mod meanings;
mod words;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skerry_api::{Blob, Blocks, Context, Failure};
use skerry_kernels::vectors::Dense;
use skerry_tracker::{Account, BadKey, Reading, Reports};

pub use cards::Cards;
pub use facts::{Fact, Facts, Label, Link};
pub use words::{Worded, Words, load_embeddings};

use self::cards::Shown;
use self::gather::Kept;
use crate::frames::{self, Frame, Frames};
use crate::job::{Inputs, JobFile};
use crate::text::Language;
use crate::units::{self, UNIT_ROWS};

/// A report's text at filing, for quoting.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Prose {
    pub title: Box<str>,
    pub description: Box<str>,
}

impl Prose {
    /// The most of a title or a description that passages are quoted from.
    const BYTES: usize = 64 << 10;

    pub fn new(title: &str, description: &str) -> Self {
        let cut = |text: &str| Box::from(&text[..text.floor_char_boundary(Self::BYTES)]);
        Self { title: cut(title), description: cut(description) }
    }
}

/// What decides the cost of a job.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Size {
    pub reports: u32,
    pub words: u64,
    pub id_bytes: u64,
    /// Of the embeddings; 0 without them.
    pub dimensions: u32,
}

/// A tracker as blobs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stored {
    pub size: Size,
    pub facts: Blob,
    pub cards: Blob,
    pub words: Blob,
    pub embeddings: Option<Blob>,
    /// A list of [`Prose`] for each unit.
    pub prose: Vec<Blob>,
    pub account: Blob,
}

/// Reads and stores a job's inputs, for the model `earlier` if the job keeps one.
pub fn read(
    file: &JobFile,
    inputs: &Inputs,
    earlier: Option<&Language>,
    context: Context<'_>,
) -> Result<(Stored, Facts), Failure> {
    let job = file.check()?;
    if job.sets_text && earlier.is_some_and(|earlier| earlier.settings != job.reading.text) {
        let complaint = "[text] is not what the earlier run had, and its model knows no other \
                         words. Remove the table, or make a full run.";
        return Err(file.refuse(BadKey("text".into(), complaint.into())));
    }
    let text = earlier.map_or(job.reading.text, |earlier| earlier.settings.clone());
    let reading = Reading { text, ..job.reading };
    let Reports { tokenised, kept, positions, mut account } =
        skerry_tracker::read(&inputs.reports, &reading, context, |mut report, tokeniser| {
            let shown = Shown::of(&report);
            report.roll_back();
            let draft = tokeniser.draft(&report.title, &report.description);
            (draft, Kept::new(report, shown, &job.placeholders))
        })?;
    let mut facts = gather::facts(&kept);
    account.warnings.extend(gather::lost_links(&facts, &kept));
    let embeddings = embeddings(inputs, &mut facts, &positions, &mut account, context)?;
    let dimensions = embeddings.as_ref().map_or(0, Dense::dimensions) as u32;
    if let Some(earlier) = earlier.filter(|earlier| earlier.dimensions != dimensions) {
        return Err(file.refuse(other_embeddings(earlier.dimensions, dimensions)));
    }

    let blocks = context.blocks;
    let worded = Worded::new(tokenised, earlier.map_or(&[], |earlier| &earlier.terms));
    let size = Size {
        reports: facts.count(),
        words: worded.words.words.len() as u64,
        id_bytes: facts.ids.iter().map(|id| id.len() as u64).sum(),
        dimensions,
    };
    let of_unit = |unit: u32| -> Result<_, Failure> {
        let kept = kept.iter().skip((unit * UNIT_ROWS) as usize).take(UNIT_ROWS as usize);
        let (shown, prose): (Vec<_>, Vec<_>) = kept.map(|it| (&it.shown, &it.prose)).unzip();
        Ok((Frame::pack(&shown)?, frames::put(blocks, &prose)?))
    };
    let (cards, prose): (Vec<_>, Vec<_>) =
        (0..units::count(size.reports)).into_par_iter().map(of_unit).collect::<Result<_, _>>()?;
    let stored = Stored {
        size,
        facts: frames::put(blocks, &facts)?,
        cards: frames::put_frames(blocks, cards)?,
        words: worded.store(blocks)?,
        embeddings: embeddings.map(|it| words::store_embeddings(blocks, &it)).transpose()?,
        prose,
        account: account.store(blocks)?,
    };
    Ok((stored, facts))
}

/// Reads the job's embeddings, and makes each a part of its report's content.
fn embeddings(
    inputs: &Inputs,
    facts: &mut Facts,
    positions: &[u32],
    account: &mut Account,
    context: Context<'_>,
) -> Result<Option<Dense>, Failure> {
    let Some(input) = &inputs.embeddings else { return Ok(None) };
    let ids = facts.ids.iter().map(String::as_str);
    let (vectors, warnings) =
        skerry_tracker::embeddings::read(input, ids, positions, account.counts.read, context)?;
    account.warnings.extend(warnings);
    facts.reports.par_iter_mut().enumerate().for_each(|(row, fact)| {
        let vector = vectors.get(row as u32).iter().flat_map(|value| value.to_le_bytes());
        fact.content =
            crate::keys::hash([&fact.content.to_le_bytes(), &Vec::from_iter(vector)[..]]);
    });
    Ok(Some(vectors))
}

fn other_embeddings(earlier: u32, now: u32) -> BadKey {
    let complaint = match (earlier, now) {
        (0, _) => "the earlier run had no embeddings, so its model cannot weigh them. \
                   Remove embeddings, or make a full run."
            .to_owned(),
        (_, 0) => "the earlier run had embeddings, and its model needs them. \
                   Set embeddings, or make a full run."
            .to_owned(),
        _ => format!(
            "these embeddings have {now} dimensions, and the earlier run's had {earlier}. \
             Make them with the same model, or make a full run."
        ),
    };
    BadKey("embeddings".into(), complaint)
}

/// Each part is checked against [`Stored::size`] as it is loaded, so the parts agree.
impl Stored {
    pub fn load_facts(&self, blocks: &dyn Blocks) -> Result<Facts, Failure> {
        let facts = Facts::load(Frames::of_blob(blocks, &self.facts))?;
        Ok(frames::sound(facts, |it| it.count() == self.size.reports)?)
    }

    pub fn load_words(&self, blocks: &dyn Blocks) -> Result<Worded, Failure> {
        let worded = Worded::load(Frames::of_blob(blocks, &self.words))?;
        Ok(frames::sound(worded, |it| it.words.count() == self.size.reports)?)
    }

    pub fn load_embeddings(&self, blocks: &dyn Blocks) -> Result<Option<Dense>, Failure> {
        let Some(blob) = &self.embeddings else { return Ok(None) };
        let vectors = load_embeddings(Frames::of_blob(blocks, blob))?;
        Ok(Some(frames::sound(vectors, |it| it.len() == self.size.reports as usize)?))
    }

    /// The prose of some rows, which rise.
    pub fn pick_prose(&self, blocks: &dyn Blocks, rows: &[u32]) -> Result<Vec<Prose>, Failure> {
        units::visit(rows, |unit, rows| {
            let mut all: Vec<Prose> = units::list(&self.prose, unit, self.size.reports, blocks)?;
            Ok(rows.iter().map(|&row| std::mem::take(&mut all[units::place(row)])).collect())
        })
    }
}
