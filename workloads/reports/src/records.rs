//! Streams the records of one file to all threads, a batch at a time.

use std::ops::Range;

use crate::entry::Parsed;
use crate::fields::Mapping;
use crate::input::Window;
use crate::split::{self, Kind, Splitter, Step};
use crate::{Fault, Format, Place, ReadError, Source, json, limits, xml};

/// Enough work to outweigh a hand-over between threads, and little enough to stay in cache.
const BATCH_BYTES_PER_THREAD: usize = 512 << 10;
const BATCH_BYTES: usize = 32 << 20;
/// Bounds the memory for outcomes where records are tiny.
const BATCH_RECORDS: usize = 1 << 16;

pub struct Record {
    range: Range<usize>,
    pub kind: Kind,
    pub place: Place,
}

/// Records, and the text that they lie in.
#[derive(Default)]
pub struct Batch {
    text: String,
    pub records: Vec<Record>,
    /// How the file ends, if it does so after these records.
    end: Option<Result<(), ReadError>>,
}

impl Batch {
    pub fn text(&self, record: &Record) -> &str {
        &self.text[record.range.clone()]
    }

    pub fn parse<'a>(&'a self, record: &'a Record, mapping: &Mapping) -> Result<Parsed<'a>, Fault> {
        let text = self.text(record);
        match &record.kind {
            Kind::Json => json::parse(text, mapping),
            Kind::Comments => Ok(Parsed::Comments),
            Kind::Row(header) => header.parse(text).map(Parsed::Report),
            Kind::Bug(site) => xml::parse(text, site.as_deref(), mapping),
            Kind::Bad(fault) => Err(Fault::clone(fault)),
        }
    }
}

/// An open file.
pub struct Records<'a> {
    name: &'a str,
    pub window: Window<'a>,
    splitter: Box<dyn Splitter + 'a>,
    line: u64,
}

impl<'a> Records<'a> {
    pub fn open(
        source: &'a Source<'_>,
        format: Format,
        mapping: &'a Mapping,
    ) -> Result<Self, ReadError> {
        let window = Window::open(source)?;
        let splitter = split::choose(window.text(), window.at_end(), format, mapping)
            .map_err(|fault| ReadError::File { file: source.name.clone(), fault })?;
        Ok(Self { name: &source.name, window, splitter, line: 1 })
    }

    pub fn format(&self) -> &'static str {
        self.splitter.format()
    }

    /// How many results the file says that its search has, or 0.
    pub fn announced(&self) -> u64 {
        self.splitter.announced()
    }

    /// Calls `work` on each batch in turn, while another thread, if any is free, cuts the next.
    pub fn for_each_batch(
        &mut self,
        mut work: impl FnMut(&Batch) -> Result<(), ReadError> + Send,
    ) -> Result<(), ReadError> {
        let mut batch = self.cut(String::new());
        let mut spare = String::new();
        loop {
            if let Some(end) = batch.end.take() {
                return work(&batch).and(end);
            }
            // Cutting comes first: it is the serial part, and so must never wait for a thread.
            let (next, outcome) = rayon::join(|| self.cut(spare), || work(&batch));
            outcome?;
            spare = std::mem::replace(&mut batch, next).text;
        }
    }

    fn cut(&mut self, spare: String) -> Batch {
        let goal = BATCH_BYTES.min(BATCH_BYTES_PER_THREAD * rayon::current_num_threads());
        let mut batch = Batch::default();
        let mut cursor = 0;
        while batch.end.is_none() && cursor < goal && batch.records.len() < BATCH_RECORDS {
            batch.end = match self.advance(&mut cursor, &mut batch.records) {
                Ok(more) => (!more).then_some(Ok(())),
                Err(error) => Some(Err(error)),
            };
        }
        batch.text = self.window.take(cursor, spare);
        batch
    }

    /// Takes one step through the file, and says whether there are more.
    fn advance(
        &mut self,
        cursor: &mut usize,
        records: &mut Vec<Record>,
    ) -> Result<bool, ReadError> {
        let (text, at_end) = (&self.window.text()[*cursor..], self.window.at_end());
        let step = if text.is_empty() { Step::More } else { self.splitter.step(text, at_end) };
        let line_at = |offset: usize| {
            self.line + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u64
        };
        let broken = |place, fault| {
            Err(ReadError::Broken { file: self.name.to_owned(), place, fault: Box::new(fault) })
        };
        let length = match step {
            Step::Pass(length) => length,
            Step::Record(length, kind) if length <= limits::RECORD_BYTES => {
                let place = self.splitter.place(self.line);
                records.push(Record { range: *cursor..*cursor + length, kind, place });
                length
            }
            Step::Broken(offset, fault) => {
                return broken(self.splitter.place(line_at(offset)), fault);
            }
            Step::More if at_end => {
                let open = self.splitter.unclosed();
                return match open.or((!text.is_empty()).then_some("this record")) {
                    Some(open) => broken(Place::Line(self.line), Fault::CutShort(open)),
                    None => Ok(false),
                };
            }
            Step::More if text.len() <= limits::RECORD_BYTES => {
                // Doubling keeps the rescans of a long record linear in its length.
                let wanted = text.len().min(limits::RECORD_BYTES - text.len());
                return self.window.extend(wanted).map(|()| true);
            }
            Step::More | Step::Record(..) => {
                return broken(Place::Line(self.line), Fault::TooLarge);
            }
        };
        self.line = line_at(length);
        *cursor += length;
        Ok(true)
    }
}
