//! Keeps the account of a reading, and applies `on_error`.

use crate::{
    Fault, FileFault, FileStatistics, Format, OnError, Place, ReadError, ReadOptions, Skipped,
    Statistics, limits,
};

/// The job key that names a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coverage,
    Costs,
    Faults,
    Weights,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Coverage => "coverage",
            Self::Costs => "costs",
            Self::Faults => "faults",
            Self::Weights => "weights",
        }
    }
}

/// The account of one file.
pub struct Log<'a> {
    pub file: &'a str,
    pub role: Role,
    pub options: &'a ReadOptions,
    pub records: u64,
    statistics: &'a mut Statistics,
}

impl<'a> Log<'a> {
    pub fn new(
        file: &'a str,
        role: Role,
        options: &'a ReadOptions,
        statistics: &'a mut Statistics,
    ) -> Self {
        Self { file, role, options, records: 0, statistics }
    }

    /// Stops for a bad record, or notes that it is passed over.
    pub fn bad(&mut self, place: Place, fault: Fault) -> Result<(), ReadError> {
        let (file, skipped) = (self.file.to_owned(), &mut self.statistics.skipped);
        if self.options.on_error == OnError::Stop {
            return Err(ReadError::Record { file, place, fault });
        } else if skipped.len() >= limits::SKIPPED {
            return Err(ReadError::TooManySkipped(describe(&skipped[0])));
        }
        skipped.push(Skipped { file, place: place.to_string(), cause: fault.to_string() });
        Ok(())
    }

    pub fn refuse(&self, fault: FileFault) -> ReadError {
        ReadError::File { file: self.file.to_owned(), fault }
    }

    pub fn warn(&mut self, warning: impl std::fmt::Display) {
        let warning = format!("{}: {warning}", self.file);
        // Row after row may give the same one.
        if self.statistics.warnings.last() != Some(&warning) {
            self.statistics.warnings.push(warning);
        }
    }

    pub fn close(self, format: Format) {
        self.statistics.files.push(FileStatistics {
            name: self.file.to_owned(),
            role: self.role.name().to_owned(),
            format: format.name().to_owned(),
            records: self.records,
        });
    }
}

pub fn describe(Skipped { file, place, cause }: &Skipped) -> String {
    format!("{file}, {place}: {cause}")
}
