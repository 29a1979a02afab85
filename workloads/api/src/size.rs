//! Reads the numbers of bytes that flags and job files take.

/// Reads such as `500M`, `1.5 GB` or `10Gi`. Without the `i`, the steps are of 1,000.
pub fn parse(text: &str) -> Result<u64, String> {
    read(&text.trim().to_ascii_lowercase())
        .ok_or_else(|| "that is not a size. Write it like 500M, 10G or 10Gi.".to_owned())
}

fn read(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let unit = &text[number.len()..];
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    let (prefix, step) = unit.strip_suffix('i').map_or((unit, 1000f64), |prefix| (prefix, 1024.0));
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix)?;
    let bytes = number.trim().parse::<f64>().ok()? * step.powi(power as i32);
    (0.0..1e18).contains(&bytes).then_some(bytes as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_their_usual_spellings() {
        let known = [("7", 7), ("10G", 10_000_000_000), ("1.5 kB", 1500), ("2MiB", 2 << 20)];
        for (text, bytes) in known {
            assert_eq!(parse(text), Ok(bytes), "{text}");
        }
        for text in ["", "G", "-1G", "ten", "nan", "1 gallon", "1e30", "1é"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
