//! `coordinator query`.

mod server;

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use skerry_process::console::{note, say};
use skerry_workloads::triage::{self, Index, LISTED, Question};

use super::Error;
use crate::client::{ClientError, decode_text};

/// The table's width where there is no terminal to ask.
const PLAIN_WIDTH: usize = 120;
const USUAL_CANDIDATES: u8 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// The output folder of a triage job
    #[arg(value_name = "OUT")]
    results: PathBuf,
    #[command(flatten)]
    report: Report,
    /// The candidates to show, up to 20
    #[arg(long, value_name = "N", default_value_t = USUAL_CANDIDATES)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=LISTED as i64))]
    top: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: server::Options,
}

#[derive(clap::Args)]
#[group(id = "report", conflicts_with = "listen")]
struct Report {
    /// The report's text, whose first line is its title; - is standard input, which is also
    /// read if no text, file, title or description is given
    #[arg(value_name = "TEXT", conflicts_with = "file")]
    text: Option<String>,
    /// A file with the text, or with one report as JSON, CSV or XML; - is standard input
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The report's title; all of a text is then its description
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// The report's description
    #[arg(long, allow_hyphen_values = true)]
    description: Option<String>,
    /// The report's product
    #[arg(long)]
    product: Option<String>,
    /// The report's component
    #[arg(long)]
    component: Option<String>,
    /// The report's type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// The report's priority
    #[arg(long)]
    priority: Option<String>,
    /// When it was filed [default: soon after the index's latest report]
    #[arg(long, value_name = "DATE", value_parser = date)]
    created: Option<Timestamp>,
    /// Its id, if the index may have it already
    #[arg(long)]
    id: Option<String>,
    /// Its embedding, as .npy or a JSON list, for an index that has embeddings
    #[arg(long, value_name = "FILE")]
    embedding: Option<PathBuf>,
}

fn date(text: &str) -> Result<Timestamp, String> {
    triage::parse_date(text).map_err(|error| format!("that {error}. Write it like 2024-03-01."))
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("there is no report to ask about. Give its text, --title, or --file FILE.")]
    Blank,
    #[error("the request has no title and no description. Send the report as its body.")]
    BlankRequest,
    #[error("{0} is over 4 MiB, the most that a query takes. Cut its logs short.")]
    TooLarge(String),
    #[error("{0} is not text. Give the report as text, or as JSON.")]
    NotText(String),
    #[error(
        "{0} is not a loopback address, so it needs a token. \
         Set SKERRY_TOKEN to 16 characters or more, or listen on 127.0.0.1."
    )]
    NoToken(String),
}

pub async fn query(options: Options) -> Result<(), Error> {
    if options.server.listen.is_some() {
        return server::serve(options.results, &options.server, options.top).await;
    }
    // A wrong folder is reported before standard input is waited for.
    triage::stamp(&options.results)?;
    let question = options.report.question()?;
    let answer = Index::open(&options.results)?.answer(&question, options.top.into())?;
    let width = console::Term::stdout().size_checked().map_or(PLAIN_WIDTH, |(_, it)| it.into());
    let text = if options.json { answer.json() } else { answer.table(width) };
    Ok(text.lines().try_for_each(say)?)
}

impl Report {
    fn question(self) -> Result<Question, Error> {
        let has_parts = self.title.is_some() || self.description.is_some();
        let piped = (!has_parts && !io::stdin().is_terminal()).then(|| Path::new("-"));
        let mut question = match (self.text.as_deref(), self.file.as_deref().or(piped)) {
            (None, None) => Question::default(),
            (Some("-"), _) => self.read(Path::new("-"))?,
            (Some(text), _) => {
                if Path::new(text).is_file() {
                    note("warning: the text is the name of a file. To read it, give --file.");
                }
                self.of_text(text)
            }
            (None, Some(path)) => self.read(path)?,
        };
        if let Some(path) = &self.embedding {
            let (name, bytes) = bytes(path)?;
            question.set_embedding(&name, &bytes)?;
        }
        let question = Question {
            id: self.id.or(question.id),
            title: self.title.unwrap_or(question.title),
            description: self.description.unwrap_or(question.description),
            created: self.created.or(question.created),
            product: self.product.or(question.product),
            component: self.component.or(question.component),
            kind: self.kind.or(question.kind),
            priority: self.priority.or(question.priority),
            embedding: question.embedding,
        };
        if question.is_blank() { Err(QueryError::Blank.into()) } else { Ok(question) }
    }

    fn of_text(&self, text: &str) -> Question {
        match (&self.title, &self.description) {
            (Some(_), None) => Question { description: text.to_owned(), ..Question::default() },
            (None, Some(_)) => Question { title: text.to_owned(), ..Question::default() },
            _ => Question::from_text(text),
        }
    }

    fn read(&self, path: &Path) -> Result<Question, Error> {
        let (name, bytes) = bytes(path)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if ["csv", "tsv", "xml", "gz", "zst"].contains(&&*extension) {
            return Ok(Question::from_export(&name, &bytes)?);
        }
        let (text, _) = decode_text(&bytes).ok_or_else(|| QueryError::NotText(name.clone()))?;
        if text.trim_start().starts_with("<?xml") {
            return Ok(Question::from_export(&name, &bytes)?);
        }
        if ["json", "jsonl"].contains(&&*extension) || Question::is_json(&text) {
            return Ok(Question::from_json(&name, &text)?);
        }
        Ok(self.of_text(&text))
    }
}

/// A file's name for messages, and its bytes.
fn bytes(path: &Path) -> Result<(String, Vec<u8>), Error> {
    let (name, source): (_, Box<dyn Read>) = match path.to_str() {
        Some("-") => ("standard input".to_owned(), Box::new(io::stdin())),
        _ => (
            path.display().to_string(),
            Box::new(File::open(path).map_err(ClientError::reading(path))?),
        ),
    };
    let mut bytes = Vec::new();
    let most = Question::MOST_BYTES as u64;
    source.take(most + 1).read_to_end(&mut bytes).map_err(ClientError::reading(path))?;
    if bytes.len() as u64 > most {
        Err(QueryError::TooLarge(name).into())
    } else {
        Ok((name, bytes))
    }
}
