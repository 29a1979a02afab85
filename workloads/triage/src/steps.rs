//! The job's course from stage to stage.

use serde::{Deserialize, Serialize};
use skerry_api::{
    Blob, Blocks, Failure, NamedBlob, Stage, Step, Submission, UnitOutput, decode, encode, wording,
};
use skerry_tracker::{Account, damaged, ids_fit};

use crate::index::{Part, seal};
use crate::job::{Inputs, JobFile};
use crate::stages::{self, Kind, Phase};
use crate::tracker::Stored;
use crate::write::tables;
use crate::{frames, previous, rank, summary, units, write};

/// The version of [`State`], and of every blob that it names.
pub const STATE_VERSION: u32 = 1;

/// The folder of the held-out reports' tables.
const HELD_OUT: &str = "holdout";

/// Where a job stands. It is also the running stage's parameters. Each stage fills some fields.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub file: JobFile,
    pub phase: Phase,
    pub inputs: Inputs,
    pub read: Read,
    /// A list of candidates for each unit.
    pub found: Vec<Blob>,
    /// The training part's weights, and for each unit how its held-out reports fared.
    pub trial_weights: Blob,
    pub tested: Vec<Blob>,
    /// A list of records for each unit.
    pub records: Vec<Blob>,
    /// Workers are not sent this.
    pub done: Done,
}

/// What the `read` stage gives.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Read {
    pub tracker: Stored,
    /// The first report that is ranked.
    pub first: u32,
    /// The two halves of the model. They are empty until fitted, unless an earlier run's are kept.
    pub language: Blob,
    pub learned: Blob,
    pub previous: Option<previous::Stored>,
}

impl Read {
    /// The coordinator cuts and sizes the next stages by these numbers, so it checks them first.
    fn is_sound(&self) -> bool {
        let Stored { size, prose, .. } = &self.tracker;
        prose.len() == units::count(size.reports) as usize
            && self.first <= size.reports
            && size.words <= u64::from(size.reports) * skerry_text::MAX_WORDS_LIMIT as u64
            && ids_fit(size.reports, size.id_bytes)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Done {
    pub files: Vec<NamedBlob>,
    /// Reports whose candidates were not taken over from an earlier run.
    pub searched: u64,
    pub ranks: rank::Counts,
}

impl State {
    pub fn start(job: &Submission) -> Result<Step, Failure> {
        let state = Self::new(job)?;
        let warnings = state.file.check()?.warnings;
        state.run(&warnings)
    }

    pub fn new(job: &Submission) -> Result<Self, Failure> {
        let file = JobFile::new(&job.job_name, &job.job_text);
        Ok(Self {
            inputs: Inputs::of(job, &file.check()?)?,
            file,
            phase: Phase { kind: Kind::Read, cut: None },
            read: Read::default(),
            found: Vec::new(),
            trial_weights: Blob::default(),
            tested: Vec::new(),
            records: Vec::new(),
            done: Done::default(),
        })
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Failure> {
        skerry_api::decode_versioned(STATE_VERSION, bytes)
    }

    /// Every phase of the job, once its input is read.
    pub fn course(&self) -> Result<Vec<Phase>, Failure> {
        let cut = self.file.check()?.cut(self.read.tracker.size.reports);
        Ok(stages::course(cut, self.inputs.earlier.is_empty()))
    }

    pub fn advance(
        mut self,
        outputs: Vec<UnitOutput>,
        blocks: &dyn Blocks,
    ) -> Result<Step, Failure> {
        let column = |at: usize| -> Result<Vec<Blob>, Failure> {
            let blobs = outputs.iter().map(|output| output.blobs.get(at).cloned());
            blobs.collect::<Option<_>>().ok_or_else(|| damaged("a stage's result"))
        };
        let whole = |at: usize| column(at).map(joined);
        let named = |name: String, at: usize| whole(at).map(|blob| NamedBlob { name, blob });
        let mut warnings = Vec::new();
        match self.phase.kind {
            Kind::Read => {
                self.read = frames::sound(frames::get(blocks, &whole(0)?)?, Read::is_sound)?;
                warnings = Account::load(blocks, &self.read.tracker.account)?.all_warnings();
            }
            Kind::Fit => self.read.language = whole(0)?,
            Kind::Score => {
                self.found = column(0)?;
                let searched =
                    outputs.iter().map(|output| decode::<u32>(&output.note).map(u64::from));
                self.done.searched = searched.sum::<Result<_, _>>()?;
            }
            Kind::Learn if self.phase.cut.is_some() => self.trial_weights = whole(0)?,
            Kind::Learn => self.read.learned = whole(0)?,
            Kind::Evaluate => {
                self.tested = column(0)?;
                for (at, name) in (1..).zip(tables::NAMES) {
                    self.done.files.push(named(format!("{HELD_OUT}/{name}"), at)?);
                }
            }
            Kind::Rank => {
                self.records = column(0)?;
                for (at, name) in (1..).zip(tables::NAMES) {
                    self.done.files.push(named(name.to_owned(), at)?);
                }
                for output in &outputs {
                    self.done.ranks.add(decode(&output.note)?);
                }
            }
            Kind::Write => {
                for (at, name) in (0..).zip(write::NAMES) {
                    self.done.files.push(named(name.to_owned(), at)?);
                }
                self.done.files.extend(seal(self.index(), blocks)?);
                let note = outputs.first().map_or(&[][..], |output| &output.note);
                return summary::finish(self, decode(note)?, blocks).map(Step::Done);
            }
        }
        let next = self.course()?.into_iter().skip_while(|&phase| phase != self.phase).nth(1);
        self.phase = next.ok_or_else(|| damaged("a job's state"))?;
        self.run(&warnings)
    }

    /// The index is made of blobs that the stages needed anyway.
    fn index(&self) -> Vec<(Part, Blob)> {
        let Read { tracker, language, learned, .. } = self.read.clone();
        let mut parts = vec![
            (Part::Model, joined(vec![language, learned])),
            (Part::Reports, tracker.facts),
            (Part::Cards, tracker.cards),
            (Part::Words, tracker.words),
            (Part::Ranks, joined(self.records.clone())),
        ];
        parts.extend(tracker.embeddings.map(|blob| (Part::Embeddings, blob)));
        parts
    }

    fn run(mut self, warnings: &[String]) -> Result<Step, Failure> {
        let (stage, done) = (stages::stage(&self, self.phase)?, std::mem::take(&mut self.done));
        let stage = Stage { params: encode(&(STATE_VERSION, &self))?, ..stage };
        let state = encode(&(STATE_VERSION, Self { done, ..self }))?;
        Ok(Step::Run { state, stage, warnings: wording::shown(warnings) })
    }
}

fn joined(blobs: Vec<Blob>) -> Blob {
    Blob(blobs.into_iter().flat_map(|blob| blob.0).collect())
}
