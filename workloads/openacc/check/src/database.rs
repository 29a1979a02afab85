//! `compile_commands.json`, which says how a project compiles each of its files.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skerry_openacc_source::Language;

use crate::line::{Input, Line, Word, language_of_compiler, response};
use crate::names::resolved;
use crate::{CheckError, DatabaseChoice};

const NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// How one file is compiled.
pub struct Compilation {
    pub folder: PathBuf,
    pub input: Input,
    /// The flags alone.
    pub line: Line,
}

pub struct Database {
    path: PathBuf,
    entries: Vec<Entry>,
}

impl Database {
    /// Opens the file, or the one in the folder.
    pub fn open(path: &Path) -> Result<Self, CheckError> {
        let path = match [path.join(NAME), path.to_owned()].into_iter().find(|it| it.is_file()) {
            Some(path) => resolved(&path),
            None => return Err(CheckError::NoDatabase(path.to_owned())),
        };
        match serde_json::from_str(&response::read_text(&path)?) {
            Ok(entries) => Ok(Self { path, entries }),
            Err(error) => {
                let problem = format!("is not a list of compile commands: {error}");
                Err(CheckError::Malformed { path, problem })
            }
        }
    }

    pub fn all(&self) -> Result<Vec<Compilation>, CheckError> {
        self.entries.iter().map(|entry| self.compilation(entry)).collect()
    }

    /// The first entry for `file`, whose path is resolved.
    fn find(&self, file: &Path) -> Result<Option<Compilation>, CheckError> {
        let mut namesakes =
            self.entries.iter().filter(|it| Path::new(&it.file).file_name() == file.file_name());
        let entry = namesakes.find(|it| resolved(&self.folder_of(it).join(&it.file)) == file);
        entry.map(|entry| self.compilation(entry)).transpose()
    }

    fn folder_of(&self, entry: &Entry) -> PathBuf {
        resolved(&self.path.with_file_name("").join(&entry.directory))
    }

    fn compilation(&self, entry: &Entry) -> Result<Compilation, CheckError> {
        let malformed = |problem| CheckError::Malformed {
            path: self.path.clone(),
            problem: format!("has an entry for {} {problem}", entry.file),
        };
        let words = match (&entry.arguments, &entry.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => response::split(command)
                .ok_or_else(|| malformed("whose command has a quote that is never closed"))?,
            (None, None) => return Err(malformed("with neither \"command\" nor \"arguments\"")),
        };
        let folder = self.folder_of(entry);
        if !folder.is_dir() {
            return Err(malformed(&format!("whose directory {} is not there", folder.display())));
        }
        // The compiler may come after a launcher, such as ccache.
        let is_cxx = |word: &String| language_of_compiler(word) == Language::Cxx;
        let mut leading = words.iter().take_while(|word| !word.starts_with('-')).take(2);
        let plain = if leading.any(is_cxx) { Language::Cxx } else { Language::C };
        let mut line = Line::parse(&words, &folder, plain)?;
        let named = |input: &&Input| {
            Path::new(&input.path).file_name() == Path::new(&entry.file).file_name()
        };
        let kind = line.inputs().find(named).map(|input| input.kind);
        let mut input = Input::new(&entry.file, plain);
        input.kind = kind.unwrap_or(input.kind);
        line.words.retain(|word| matches!(word, Word::Flag(..)));
        Ok(Compilation { folder, input, line })
    }
}

/// Finds files' entries, and reads no database twice.
pub struct Finder<'a> {
    choice: &'a DatabaseChoice,
    folder: &'a Path,
    opened: HashMap<PathBuf, Database>,
}

impl<'a> Finder<'a> {
    pub fn new(choice: &'a DatabaseChoice, folder: &'a Path) -> Self {
        Self { choice, folder, opened: HashMap::new() }
    }

    pub fn find(&mut self, file: &str) -> Result<Option<Compilation>, CheckError> {
        let file = resolved(&self.folder.join(file));
        let places = match self.choice {
            DatabaseChoice::None => Vec::new(),
            DatabaseChoice::At(path) => vec![self.folder.join(path)],
            DatabaseChoice::Nearest => (file.ancestors().skip(1))
                .flat_map(|folder| [folder.join(NAME), folder.join("build").join(NAME)])
                .filter(|path| path.is_file())
                .collect(),
        };
        for place in places {
            let database = match self.opened.entry(place) {
                Slot::Occupied(slot) => slot.into_mut(),
                Slot::Vacant(slot) => {
                    let database = Database::open(slot.key())?;
                    slot.insert(database)
                }
            };
            if let Some(found) = database.find(&file)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
