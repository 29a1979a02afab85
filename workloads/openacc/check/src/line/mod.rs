//! A compiler's command line, parted into the steps that the checker runs one by one.

mod kind;
pub mod response;
mod role;

use std::path::Path;

use skerry_openacc_source::Language;

pub use self::kind::{Kind, language_of_compiler};
pub use self::role::Role;
use crate::CheckError;

#[derive(Clone, Debug, Default)]
pub struct Line {
    /// In their order, which matters to the linker.
    pub words: Vec<Word>,
    pub output: Option<String>,
    /// Whether it has `-c`.
    pub compile_only: bool,
}

#[derive(Clone, Debug)]
pub enum Word {
    Input(Input),
    /// With its value, if that is a word of its own.
    Flag(Role, Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Input {
    pub path: String,
    pub kind: Kind,
    /// What an earlier `-x` said.
    pub language: Option<String>,
}

impl Input {
    pub fn new(path: &str, plain: Language) -> Self {
        Self { path: path.to_owned(), kind: Kind::of_name(path, plain), language: None }
    }

    /// The words that give it to a compiler.
    pub fn words(&self) -> Vec<String> {
        let path = unmistakable(&self.path);
        match &self.language {
            Some(language) => vec!["-x".into(), language.clone(), path, "-x".into(), "none".into()],
            None => vec![path],
        }
    }
}

/// A path that cannot be taken for a flag or a response file.
pub fn unmistakable(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

impl Line {
    /// `plain` is the language of a `.c` file.
    pub fn parse(arguments: &[String], folder: &Path, plain: Language) -> Result<Self, CheckError> {
        let mut arguments = response::expand(arguments, folder)?.into_iter();
        let (mut line, mut language) = (Self::default(), None::<String>);
        while let Some(word) = arguments.next() {
            let word = role::translated(&word).unwrap_or(word);
            let mut value_of = |flag: &str| match word.strip_prefix(flag)? {
                "" => arguments.next(),
                joined => Some(joined.to_owned()),
            };
            if let Some(output) = value_of("-o") {
                line.output = Some(output);
            } else if let Some(named) = value_of("-x") {
                language = Some(named).filter(|named| named != "none");
            } else if word == "-c" {
                line.compile_only = true;
            } else if word == "-" {
                line.words.push(Word::Flag(Role::Divert, vec![word]));
            } else if word.starts_with('-') {
                let (role, has_value) = role::role(&word);
                let value = if has_value { arguments.next() } else { None };
                line.words.push(Word::Flag(role, [word].into_iter().chain(value).collect()));
            } else if !word.is_empty() {
                let kind =
                    language.as_deref().map_or(Kind::of_name(&word, plain), Kind::of_language);
                line.words.push(Word::Input(Input {
                    path: word,
                    kind,
                    language: language.clone(),
                }));
            }
        }
        Ok(line)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.words.iter().filter_map(|word| match word {
            Word::Input(input) => Some(input),
            Word::Flag(..) => None,
        })
    }

    /// The flags that have one of `roles`.
    pub fn flags(&self, roles: &[Role]) -> Vec<String> {
        let flags = self.words.iter().filter_map(|word| match word {
            Word::Flag(role, words) if roles.contains(role) => Some(words),
            _ => None,
        });
        flags.flatten().cloned().collect()
    }

    /// Takes a flag out, and says whether it was there.
    pub fn remove(&mut self, flag: &str) -> bool {
        let before = self.words.len();
        self.words.retain(|word| !matches!(word, Word::Flag(_, words) if words[0] == flag));
        self.words.len() < before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, folder: &Path) -> Result<Line, CheckError> {
        Line::parse(&response::split(text).unwrap(), folder, Language::C)
    }

    #[test]
    fn each_flag_goes_to_its_step_with_its_value() {
        let text = "-I inc -DN=1 -O2 -Werror -acc=gpu -Minfo=accel -tp zen -c99 -MD -MT a.o \
                    -Wl,-rpath,x -l m -fPIC -c -oa.o a.c -x c++ b.txt -x none c.F90 libd.so.1";
        let line = parse(text, Path::new("")).unwrap();
        let flags = |role| line.flags(&[role]).join(" ");
        assert_eq!(flags(Role::Preprocess), "-I inc -DN=1");
        assert_eq!(flags(Role::Plain), "-O2 -Werror");
        assert_eq!(flags(Role::Foreign), "-acc=gpu -Minfo=accel -tp zen");
        assert_eq!(flags(Role::Common), "-std=gnu99 -fPIC");
        assert_eq!(flags(Role::Depend), "-MD -MT a.o");
        assert_eq!(flags(Role::Link), "-Wl,-rpath,x -l m");
        assert_eq!((line.output.as_deref(), line.compile_only), (Some("a.o"), true));
        let [c, cxx] = [Language::C, Language::Cxx].map(Kind::Source);
        let kinds: Vec<_> = line.inputs().map(|input| input.kind).collect();
        assert_eq!(kinds, [c, cxx, Kind::Fortran, Kind::Linked]);
    }

    #[test]
    fn response_files_nest_but_not_without_end() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        write("outer", "\u{feff}-DA\r\n@inner\r\n-DC\r\n");
        write("inner", &response::written(&[r#"-DB="a\ b""#.into()]));
        write("self", "@self");
        let flags = parse("@outer", folder.path()).unwrap().flags(&[Role::Preprocess]);
        assert_eq!(flags, ["-DA", r#"-DB="a\ b""#, "-DC"]);
        assert!(parse("@self", folder.path()).unwrap_err().to_string().contains("names itself"));
    }
}
