//! Lowers the preprocessor's output to a [`Unit`].
//!
//! [`scan`] picks out the user's tokens and pragmas, tree-sitter parses their [`outline`], and the
//! other modules each lower one part of the language. Tree-sitter has no symbol table, so where its
//! tree contradicts ours, [`ambiguities`] notes the right reading and the text is parsed again.

mod ambiguities;
mod attach;
mod classes;
mod clauses;
mod declarations;
mod directives;
mod expressions;
mod functions;
mod inference;
mod literals;
mod namespaces;
mod outline;
mod reader;
mod routines;
mod scan;
mod scopes;
mod sections;
mod spelling;
mod statements;
mod tokens;
mod types;

use std::thread;

use tree_sitter::Parser;

use self::reader::Reader;
use self::scan::Scan;
use self::spelling::Readings;
use crate::{Gap, GapKind, Language, Lines, Span, Unit};

/// Each correction can uncover another, as in `(a) - (b) - c`, but only a few times over.
const MOST_PASSES: usize = 8;

/// Lowering recurses through several large frames for each level of the tree.
const STACK_BYTES: usize = 64 << 20;

/// Tree-sitter's offsets have 32 bits, and an outline may be a few times the size of its text.
const LONGEST_TEXT: usize = 512 << 20;

impl Unit {
    /// Reads the output of `gcc -E -fopenacc`. Whatever touches OpenACC and cannot be read is a
    /// [`Gap`], as is code nested deeper than about 250 statements or 1,000 operators.
    pub fn parse(text: Vec<u8>, language: Language) -> Self {
        let mut unit = Self {
            language,
            text: Vec::new(),
            lines: Lines::default(),
            variables: Vec::new(),
            functions: Vec::new(),
            directives: Vec::new(),
            gaps: Vec::new(),
        };
        let outcome = thread::scope(|scope| {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let thread = builder.spawn_scoped(scope, || read(&text, &mut unit));
            let thread = thread.map_err(|error| error.to_string())?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        if let Err(cause) = outcome {
            let reason = format!("this file could not be parsed: {cause}");
            unit.gaps.push(Gap { span: Span::default(), kind: GapKind::Unread, reason });
        }
        Self { text, ..unit }
    }
}

fn read(text: &[u8], unit: &mut Unit) -> Result<(), String> {
    if text.len() > LONGEST_TEXT {
        return Err(format!("it is over {} MiB when preprocessed", LONGEST_TEXT >> 20));
    }
    let Scan { lines, tokens, pragmas, headers } = scan::scan(text);
    unit.lines = lines;
    let mut parser = Parser::new();
    let grammar = match unit.language {
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Cxx => tree_sitter_cpp::LANGUAGE,
    };
    parser.set_language(&grammar.into()).map_err(|error| error.to_string())?;
    let mut readings = Readings::default();
    for pass in 1..=MOST_PASSES {
        let known = readings.len();
        let mut reader = Reader::new(unit.language, &mut parser, &mut readings, &pragmas, &headers);
        reader.last_pass = pass == MOST_PASSES;
        reader.file(&tokens);
        if reader.last_pass || reader.readings.len() == known {
            reader.finish(unit);
            break;
        }
    }
    Ok(())
}
