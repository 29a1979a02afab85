//! The command line of the benchmark tools.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser};
use flate2::Compression;
use flate2::write::GzEncoder;
use skerry_benches::generator::{self, MOZILLA_REPORTS, Model, Parameters};
use skerry_benches::profile::{FEWEST_REPORTS, Profile};
use skerry_benches::{Result, fit, gpu, searches, timing, tracker, verify};
use skerry_text::{Preset, TextOptions, TextSettings, Tokenised};

/// Tools for Skerry's benchmarks. `benches/run` and `benches/gpu/run` drive them.
#[derive(Parser)]
enum Command {
    /// Write the word ids that Skerry scores, for peers to read, and print their statistics
    Words {
        #[command(flatten)]
        input: Input,
        #[arg(long)]
        output: PathBuf,
        /// Also write the word of each id, one a line
        #[arg(long)]
        dictionary: Option<PathBuf>,
    },
    /// Time the plain reference, by all three measures, on a random sample of pairs
    Reference {
        #[command(flatten)]
        input: Input,
        #[arg(long, default_value_t = 100_000)]
        pairs: usize,
    },
    /// Time the tokeniser alone, on as many threads as RAYON_NUM_THREADS says
    Tokenise {
        #[command(flatten)]
        input: Input,
    },
    /// Time triage's searches on the CPU: for the latest reports together, and for new ones singly
    Searches {
        #[command(flatten)]
        input: Input,
        /// How many of the last reports stand for new ones
        #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
        guests: u16,
    },
    /// Check random reports' lists against the reference, for a job with the default [scores]
    Verify {
        tracker: PathBuf,
        /// The job's neighbours.csv
        table: PathBuf,
        /// The lines of the job's [text] table
        #[arg(long, default_value = "", value_parser = text_settings)]
        text: TextSettings,
        #[arg(long, default_value_t = 1000)]
        reports: usize,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Write a made-up tracker as JSON Lines
    Generate {
        #[arg(long, default_value_t = MOZILLA_REPORTS)]
        reports: u32,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// A file that `fit` wrote [default: as fitted to Titanium]
        #[arg(long)]
        parameters: Option<PathBuf>,
        /// Compressed if it ends in .gz [default: standard output]
        #[arg(long)]
        output: Option<PathBuf>,
    },
    /// Print the statistics that decide the kernels' work
    Describe {
        #[command(flatten)]
        input: Input,
        /// A tracker to compare with, cut to the same number of reports
        other: Option<PathBuf>,
        /// About how many reports to find the best neighbours of
        #[arg(long, default_value_t = 4000)]
        rows: usize,
    },
    /// Fit the generator's parameters to a tracker
    Fit {
        tracker: PathBuf,
        /// Rewritten after each round
        #[arg(long)]
        output: PathBuf,
        /// Where to start [default: as fitted to Titanium]
        #[arg(long)]
        parameters: Option<PathBuf>,
        #[arg(long, default_value_t = 8)]
        rounds: u32,
        /// About how many reports of each trial to find the best neighbours of
        #[arg(long, default_value_t = 1500)]
        rows: usize,
    },
    /// List the visible GPUs, or say why there is none
    Devices,
    /// Time the CUDA kernels beside a baseline, with the `paper` preset, and check their results
    Gpu {
        tracker: PathBuf,
        /// Only the earliest N reports
        #[arg(long, value_name = "N")]
        first: Option<usize>,
        #[command(flatten)]
        allowances: gpu::Allowances,
        /// Only find the top 20 of the last tile's reports, once, for a profiler to watch
        #[arg(long)]
        last_tile: bool,
    },
}

#[derive(Args)]
struct Input {
    tracker: PathBuf,
    /// The lines of a job's [text] table, such as 'preset = "paper"'
    #[arg(long, default_value = "", value_parser = text_settings)]
    text: TextSettings,
    /// Only the earliest N reports
    #[arg(long, value_name = "N")]
    first: Option<usize>,
}

impl Input {
    fn load(&self, fewest: usize) -> Result<Tokenised> {
        let words = tracker::load(&self.tracker, &self.text, self.first)?;
        if words.reports().len() < fewest {
            let name = self.tracker.display();
            return Err(format!("{name}: this needs {fewest} reports or more").into());
        }
        Ok(words)
    }
}

fn text_settings(lines: &str) -> Result<TextSettings> {
    Ok(toml::from_str::<TextOptions>(lines)?.resolve()?)
}

fn read_parameters(path: Option<PathBuf>) -> Result<Parameters> {
    let Some(path) = path else { return Ok(Parameters::default()) };
    let text = fs::read_to_string(&path).map_err(at(&path))?;
    let parameters: Parameters = toml::from_str(&text).map_err(at(&path))?;
    parameters.check().map_err(at(&path))?;
    Ok(parameters)
}

/// Puts a file's name before an error.
fn at<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

fn generate_file(model: &Model, reports: u32, path: &Path) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut compressed = GzEncoder::new(&mut file, Compression::default());
        generator::write(model, reports, &mut compressed)?;
        compressed.finish()?;
    } else {
        generator::write(model, reports, &mut file)?;
    }
    file.flush()
}

fn describe(input: Input, other: Option<PathBuf>, rows: usize) -> Result<String> {
    let weights = input.text.weights;
    let profile = |words: Tokenised| Profile::of(&tracker::reports(&words), weights, rows);
    let words = input.load(FEWEST_REPORTS)?;
    let reports = words.reports().len();
    let other = other.map(|tracker| Input { tracker, first: Some(reports), ..input }.load(reports));
    Ok(profile(words).table(other.transpose()?.map(profile).as_ref()))
}

fn run(command: Command) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match command {
        Command::Words { input, output, dictionary } => {
            let words = input.load(1)?;
            tracker::write_words(&words, &output).map_err(at(&output))?;
            if let Some(path) = dictionary {
                fs::write(&path, words.dictionary.join("\n") + "\n").map_err(at(&path))?;
            }
            writeln!(out, "{}", serde_json::to_string(&words.statistics)?)?;
        }
        Command::Reference { input, pairs } => {
            let corpus = tracker::corpus(input.load(2)?, input.text.weights)?;
            let pairs = timing::sample_pairs(corpus.reports() as usize, pairs, 1);
            writeln!(out, "{}", serde_json::to_string(&timing::time_reference(&corpus, &pairs))?)?;
        }
        Command::Tokenise { input: Input { tracker, text, first } } => {
            let texts =
                tracker::read(&tracker, first, |report| (report.title, report.description))?;
            let bytes: usize = texts.iter().map(|(title, body)| title.len() + body.len()).sum();
            let seconds = timing::time_tokeniser(&text, &texts);
            writeln!(out, "{}", serde_json::json!({ "bytes": bytes, "seconds": seconds }))?;
        }
        Command::Searches { input, guests } => {
            searches::benchmark(&input.load(usize::from(guests) + 2)?, guests.into(), &mut out)?
        }
        Command::Verify { tracker, table, text, reports, seed } => {
            let verified = verify::verify(&tracker, &text, &table, reports, seed)?;
            writeln!(out, "{}", serde_json::to_string(&verified)?)?;
        }
        Command::Generate { reports, seed, parameters, output } => {
            let model = Model::new(read_parameters(parameters)?, seed);
            match output {
                Some(path) => generate_file(&model, reports, &path).map_err(at(&path))?,
                None => generator::write(&model, reports, &mut out)?,
            }
        }
        Command::Describe { input, other, rows } => {
            write!(out, "{}", describe(input, other, rows)?)?
        }
        Command::Fit { tracker, output, parameters, rounds, rows } => {
            let (start, target) = (read_parameters(parameters)?, fit::Target::new(&tracker, rows)?);
            fit::fit(&target, start, rounds, |parameters, error| {
                eprintln!("root-mean-square error: {error:.3} tolerances");
                Ok(fs::write(&output, toml::to_string(parameters)?).map_err(at(&output))?)
            })?;
        }
        Command::Devices => {
            gpu::devices()?.iter().try_for_each(|one| writeln!(out, "{}", gpu::describe(one)))?
        }
        Command::Gpu { tracker, first, allowances, last_tile } => {
            let gpus = gpu::devices()?;
            let input = Input { tracker, text: Preset::Paper.settings(), first };
            let corpus = Arc::new(tracker::corpus(input.load(2)?, input.text.weights)?);
            match last_tile {
                true => gpu::score_last_tile(&corpus, &gpus[0])?,
                false => gpu::benchmark(&corpus, &gpus, allowances, &mut out)?,
            }
        }
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
