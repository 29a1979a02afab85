//! What both binaries need at a terminal: safe printing, and logs.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use tracing_subscriber::EnvFilter;

/// `text` with everything that could steer a terminal written as an escape, such as `\u{1b}`.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether this is a control character, or one that reorders the text around it.
pub fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Prints one line on standard output. A reader that has gone away is not an error.
pub fn say(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", printable(&line.to_string())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints a message on standard error. Its further lines are indented, so that text quoted from
/// an input cannot pass for a message of its own.
pub fn note(message: impl Display) {
    let lines: Vec<_> = message.to_string().split('\n').map(printable).collect();
    let text = if logs_json() { as_json(&lines.join("\n")) } else { lines.join("\n  ") };
    // There is nowhere left to report that standard error failed.
    let _ = writeln!(io::stderr(), "{text}");
}

/// Whether `SKERRY_LOG_FORMAT` asks for one JSON object a line on standard error.
pub fn logs_json() -> bool {
    log_format().eq_ignore_ascii_case("json")
}

fn log_format() -> String {
    std::env::var_os("SKERRY_LOG_FORMAT").unwrap_or_default().to_string_lossy().trim().to_owned()
}

/// A message in the shape of the log's own lines.
fn as_json(text: &str) -> String {
    let (level, message) = match text.split_once(": ") {
        Some(("error", rest)) => ("ERROR", rest),
        Some(("warning", rest)) => ("WARN", rest),
        _ => ("INFO", text),
    };
    let timestamp = format!("{:.6}", jiff::Timestamp::now());
    serde_json::json!({"timestamp": timestamp, "level": level, "message": message}).to_string()
}

/// Logs to standard error, at the level in `SKERRY_LOG` or else at `level`.
pub fn start_logging(level: &str) {
    let filter = EnvFilter::try_from_env("SKERRY_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    if logs_json() {
        log.with_ansi(false).json().flatten_event(true).init();
    } else {
        log.with_ansi(colour).init();
        if !["", "text"].contains(&log_format().to_ascii_lowercase().as_str()) {
            note("warning: SKERRY_LOG_FORMAT is neither json nor text, so the log is text.");
        }
    }
    // A panic's message may quote an input.
    std::panic::set_hook(Box::new(|panic| {
        note(format_args!("error: {panic}"));
        let backtrace = std::backtrace::Backtrace::capture();
        if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            note(backtrace);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out_and_other_text_is_kept() {
        assert_eq!(printable("a\x1b[2J\r\n\u{9b}\u{202e}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}");
        assert_eq!(printable("naïve \"日本語\" \\ 🙂"), "naïve \"日本語\" \\ 🙂");
    }
}
