//! The users' own files, for showing their lines and reading their comments.

use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::Finding;
use crate::allow::{self, Allowance};

/// A larger file's findings are shown without their lines, and cannot be silenced.
const LARGEST_FILE: u64 = 64 << 20;

/// Files by the names that findings give them.
#[derive(Clone, Debug, Default)]
pub struct Sources(BTreeMap<String, Source>);

impl Sources {
    /// Reads the files that `findings` point into. One that cannot be read is left out.
    pub fn of<'a>(folder: &Path, findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let mut sources = Self::default();
        for finding in findings {
            sources.read(folder, &finding.place.file);
            finding.notes.iter().for_each(|note| sources.read(folder, &note.place.file));
        }
        sources
    }

    pub fn read(&mut self, folder: &Path, name: &str) {
        let path = folder.join(name);
        // A `#line` can name anything, such as a pipe.
        let plain = |file: fs::Metadata| file.is_file() && file.len() <= LARGEST_FILE;
        if !self.0.contains_key(name)
            && path.metadata().is_ok_and(plain)
            && let Ok(bytes) = fs::read(path)
        {
            self.insert(name, &bytes);
        }
    }

    pub fn insert(&mut self, name: &str, bytes: &[u8]) {
        // UTF-16 and binary files have no lines worth showing.
        if !bytes.iter().take(64).any(|&byte| byte == 0) {
            self.0.insert(name.to_owned(), Source::new(bytes));
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Source> {
        self.0.get(name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &Source)> {
        self.0.iter()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    lines: Vec<String>,
    pub allowances: Vec<Allowance>,
}

impl Source {
    fn new(bytes: &[u8]) -> Self {
        // gcc ends a line at a lone carriage return too.
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
        let text = text.trim_start_matches('\u{feff}');
        Self { lines: text.lines().map(str::to_owned).collect(), allowances: allow::read(text) }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines.get((number as usize).checked_sub(1)?).map(String::as_str)
    }

    /// The lines that backslashes join to this one.
    pub fn joined(&self, number: u32) -> RangeInclusive<u32> {
        let goes_on = |number| self.line(number).is_some_and(|it| it.trim_end().ends_with('\\'));
        let (mut first, mut last) = (number, number);
        while first > 1 && goes_on(first - 1) {
            first -= 1;
        }
        while goes_on(last) && self.line(last + 1).is_some() {
            last += 1;
        }
        first..=last
    }

    /// Whether this line is part of a pragma.
    pub fn is_pragma(&self, number: u32) -> bool {
        let line = self.line(*self.joined(number).start()).unwrap_or_default().trim_start();
        line.starts_with("_Pragma")
            || line.strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("pragma"))
    }
}
