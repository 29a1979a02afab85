//! Reads the lengths of time that flags and job files take.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Ten years, which no clock overflows by adding.
const LONGEST: Duration = Duration::from_secs(3650 * 86_400);

/// Reads such as `500ms`, `30s`, `1h30m`, `7d` or `02:00:00`. A bare number counts seconds.
pub fn parse(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_ascii_lowercase();
    let read = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<Span>().ok().and_then(|span| {
            span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
        }),
    };
    read.filter(|&length| length <= LONGEST).ok_or_else(|| {
        "that is not a length of time up to 3650d. Write it like 30s, 5m, 1h30m or 7d.".to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_read_in_their_usual_spellings() {
        let known = [("500ms", 0.5), ("30", 30.0), ("1H30M", 5400.0), ("7d", 604_800.0)];
        for (text, seconds) in known.into_iter().chain([("02:00:00", 7200.0), (" 1.5 min", 90.0)]) {
            assert_eq!(parse(text), Ok(Duration::from_secs_f64(seconds)), "{text}");
        }
        for text in ["", "soon", "-5s", "-1", "nan", "1 month", "9999d", "1e30"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
