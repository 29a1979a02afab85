//! Sorts a request's files into those to compile, those to link and those that cannot be checked.

use std::collections::HashSet;
use std::path::Path;

use skerry_openacc_source::Language;

use crate::database::{Compilation, Database, Finder};
use crate::file::{Source, unreadable};
use crate::line::{Input, Kind, Line, Role, Word, language_of_compiler};
use crate::names::{Names, resolved};
use crate::{CheckError, DatabaseChoice, FileReport, Request};

pub struct Plan {
    pub names: Names,
    /// Each with whether it is compiled, which a header is not.
    pub sources: Vec<(Source, bool)>,
    pub refused: Vec<FileReport>,
    /// What the link takes besides the sources' objects.
    pub link: Line,
    /// Whether these are a whole database's files, which are many programs.
    pub whole_database: bool,
    pub remarks: Vec<String>,
}

impl Plan {
    pub fn new(request: &Request) -> Result<Self, CheckError> {
        let folder = &resolved(&request.folder);
        let plain = request.compilers.c.as_deref().map_or(Language::C, language_of_compiler);
        let mut line = Line::parse(&request.flags, folder, plain)?;
        let mut inputs: Vec<_> = request.files.iter().map(|file| Input::new(file, plain)).collect();
        if let Some(language) = last_language(&request.flags) {
            for input in inputs.iter_mut().filter(|input| input.kind != Kind::Linked) {
                input.kind = Kind::of_language(language);
            }
        }
        // Libraries among the flags keep their places, and any other file there counts as named.
        inputs.extend(line.inputs().filter(|input| input.kind != Kind::Linked).cloned());
        line.words.retain(|word| !matches!(word, Word::Input(input) if input.kind != Kind::Linked));
        let mut seen = HashSet::new();
        inputs.retain(|input| seen.insert(resolved(&folder.join(&input.path))));

        let mut plan = Self {
            names: Names::new(folder, inputs.iter().map(|input| input.path.as_str())),
            sources: Vec::new(),
            refused: Vec::new(),
            link: Line::default(),
            whole_database: inputs.is_empty(),
            remarks: Vec::new(),
        };
        if let (DatabaseChoice::At(path), true) = (&request.database, plan.whole_database) {
            for compilation in Database::open(&folder.join(path))?.all()? {
                plan.add(compilation, &line, true);
            }
        }
        let mut finder = Finder::new(&request.database, folder);
        for input in inputs {
            plan.add_named(input, &line, &mut finder, request)?;
        }
        if plan.sources.is_empty() && plan.refused.is_empty() {
            return Err(CheckError::NoSources);
        }
        let of_sources = plan.sources.iter().flat_map(|(source, _)| &source.line.words);
        plan.link.words.extend(of_sources.filter(binds_the_link).chain(&line.words).cloned());
        Ok(plan)
    }

    fn add_named(
        &mut self,
        input: Input,
        line: &Line,
        finder: &mut Finder,
        request: &Request,
    ) -> Result<(), CheckError> {
        let listed = if input.kind == Kind::Linked { None } else { finder.find(&input.path)? };
        if let Some(compilation) = listed {
            self.add(compilation, line, true);
            return Ok(());
        }
        if matches!((&request.database, input.kind), (DatabaseChoice::At(_), Kind::Source(_))) {
            self.remarks.push(format!("compile_commands.json does not list `{}`", input.path));
        }
        let folder = self.names.folder().to_owned();
        self.add(Compilation { folder, input, line: Line::default() }, line, false);
        Ok(())
    }

    fn add(&mut self, compilation: Compilation, further: &Line, listed: bool) {
        let Compilation { folder, input, mut line } = compilation;
        let path = folder.join(&input.path);
        match input.kind {
            Kind::Source(language) | Kind::Header(language) => {
                let elsewhere = folder != self.names.folder();
                let base = Some(self.names.folder()).filter(|_| elsewhere);
                line.words.extend(further.words.iter().map(|word| anchored(word, base)));
                let (path, dependencies) = (input.path, Vec::new());
                let source = Source { folder, path, language, line, lenient: listed, dependencies };
                self.sources.push((source, input.kind == Kind::Source(language)));
            }
            Kind::Linked if listed || path.is_file() => self.link.words.push(Word::Input(input)),
            kind => {
                let other = "its name does not end as C or C++ does; add `-- -x c` if it is C";
                let cause = unreadable(&path).filter(|_| !path.is_file());
                let mut report = FileReport::new(self.names.of(&path));
                report.refuse(cause.as_deref().or(kind.refusal()).unwrap_or(other));
                self.refused.push(report);
            }
        }
    }
}

/// Whether objects that were compiled with this flag must be linked with it.
fn binds_the_link(word: &&Word) -> bool {
    matches!(word, Word::Flag(_, flag) if flag[0] == "-fopenmp" || flag[0].starts_with("--sysroot"))
}

/// What a closing `-x` among the flags says of the files, which come before it here.
fn last_language(flags: &[String]) -> Option<&str> {
    let last = flags.iter().rposition(|flag| flag.starts_with("-x"))?;
    let (language, rest) = match &flags[last][2..] {
        "" => (flags.get(last + 1)?.as_str(), &flags[last + 2..]),
        joined => (joined, &flags[last + 1..]),
    };
    let is_its_own = rest.first().is_some_and(|word| !word.starts_with('-'));
    (!is_its_own && Kind::of_language(language) != Kind::Unknown).then_some(language)
}

/// A flag whose path, if it has one, still starts from `base` when gcc runs in another folder.
fn anchored(word: &Word, base: Option<&Path>) -> Word {
    let (Word::Flag(Role::Preprocess, flag), Some(base)) = (word, base) else {
        return word.clone();
    };
    let joined = flag.concat();
    let with_path = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
    match with_path.iter().find_map(|name| Some((name, base.join(joined.strip_prefix(name)?)))) {
        Some((name, path)) if path.exists() => {
            Word::Flag(Role::Preprocess, vec![name.to_string(), path.display().to_string()])
        }
        _ => word.clone(),
    }
}
