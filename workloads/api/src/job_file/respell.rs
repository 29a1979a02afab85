//! Rewrites a loosely spelt key or value in the one way that the job takes it.

use super::explain::Unknown;

/// Below this, a float holds every whole number.
const EXACT: f64 = (1u64 << 53) as f64;

/// What to put in place of `written`, which drew serde's `complaint`. Each answer is nearer to what
/// is wanted than `written` was, so respelling comes to an end.
pub fn respelt(written: &str, complaint: &str) -> Option<String> {
    if written.contains('\n') {
        return None;
    }
    let bare = written.trim_matches(['"', '\'']).trim().to_ascii_lowercase();
    let among = |unknown: Unknown<'_>, name: &str| {
        unknown.known.contains(&name).then(|| format!("\"{name}\""))
    };
    let strict = if let Some(key) = Unknown::from_message("field", complaint) {
        among(key, &bare)
    } else if let Some(choice) = Unknown::from_message("variant", complaint) {
        let alike = |known: &&str| known.replace('_', "-") == bare.replace(['_', ' '], "-");
        let name = choice.known.iter().copied().find(alike)?;
        among(choice, name)
    } else {
        let (found, wanted) =
            complaint.strip_prefix("invalid type: ")?.rsplit_once(", expected ")?;
        let number = bare.parse::<f64>().ok().filter(|number| number.is_finite());
        match wanted {
            "u8" | "u16" | "u32" | "u64" | "usize" | "i32" | "i64" => whole(&bare, number?),
            "f32" | "f64" => Some(format!("{:?}", number?)),
            "a boolean" => ["true", "false"].contains(&&*bare).then_some(bare),
            "a sequence" => found.starts_with("string").then(|| format!("[{written}]")),
            _ => None,
        }
    };
    strict.filter(|strict| strict != written)
}

fn whole(text: &str, number: f64) -> Option<String> {
    if let Ok(exact) = text.parse::<i64>() {
        return Some(exact.to_string());
    }
    // In much of the world, 1.000 is a thousand.
    let may_be_grouped = text.split_once('.').is_some_and(|(_, rest)| rest == "000");
    (number.fract() == 0.0 && number.abs() < EXACT && !may_be_grouped).then(|| number.to_string())
}
