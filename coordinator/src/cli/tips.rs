//! Adds a remedy to the parser's errors, for mistakes that no likeness of spelling explains.

use clap::error::{ContextKind, ContextValue, ErrorKind};

/// `error` with a tip in place of the parser's guesses, if there is one for its mistake.
pub fn improve(mut error: clap::Error, command: &str, kinds: &[&str]) -> clap::Error {
    let context = match error.kind() {
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        _ => return error,
    };
    let wrong = error.get(context).map(ToString::to_string).unwrap_or_default();
    if let Some(tip) = tip(command, &wrong, kinds) {
        error.remove(ContextKind::SuggestedSubcommand);
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// `command` is the first argument, and `wrong` the one that was refused.
fn tip(command: &str, wrong: &str, kinds: &[&str]) -> Option<&'static str> {
    let is_a_kind = kinds.iter().any(|kind| strsim::levenshtein(kind, command) <= 1);
    Some(match (command, wrong) {
        _ if command == "run" || command.ends_with(".toml") => {
            "to run a job: coordinator submit JOB_FILE"
        }
        ("worker", _) => "a worker is a program of its own: worker run",
        ("version", _) => "to see the version: coordinator --version",
        _ if is_a_kind && wrong == command => {
            "a job needs a job file, which this writes: coordinator init KIND"
        }
        (_, "--token") => "no flag takes a secret: give --access FILE, or set SKERRY_TOKEN",
        ("submit" | "plan", "--input" | "--output" | "-i" | "-o") => {
            "input and output are keys of the job file"
        }
        ("serve", "--port" | "--host") => "give both as --listen HOST:PORT",
        ("query", _) if !wrong.starts_with('-') => "put the report's text in quotes",
        ("check", _) if wrong.starts_with('-') && !wrong.starts_with("--") => {
            "the compiler's flags go last, after --"
        }
        _ => return None,
    })
}
