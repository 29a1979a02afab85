//! Counts, sizes and times, written for people.

/// Three significant digits of a number from 1 to 1000.
fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 9.995) + usize::from(value < 99.95);
    format!("{value:.decimals$}")
}

fn scaled(mut value: f64, names: &[&str]) -> String {
    let mut names = names.iter().peekable();
    while let Some(name) = names.next() {
        if value < 999.5 || names.peek().is_none() {
            return format!("{} {name}", three_digits(value));
        }
        value /= 1000.0;
    }
    three_digits(value)
}

/// Such as `29,057` or `422 million`.
pub fn count(number: u64) -> String {
    match number {
        0..1_000_000 => skerry_api::wording::grouped(number),
        _ => scaled(number as f64 / 1e6, &["million", "billion", "trillion"]),
    }
}

/// Such as `80.2 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        _ => scaled(bytes as f64 / 1e3, &["kB", "MB", "GB", "TB", "PB"]),
    }
}

/// An amount of a stage's work, such as `422 million pairs`.
pub fn work(amount: u64, unit: &str) -> String {
    match unit.strip_suffix('s') {
        Some("byte") => size(amount),
        Some(noun) => counted(amount, noun),
        None => format!("{} {unit}", count(amount)),
    }
}

/// Such as `0.4 s` or `3 min 20 s`.
pub fn time(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..60 => format!("{whole} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

/// Such as `1 file` or `2 files`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_change_unit_at_each_boundary() {
        let counts = [999, 29_057, 422_140_096, 999_999_999].map(count);
        assert_eq!(counts, ["999", "29,057", "422 million", "1.00 billion"]);
        let sizes = [0, 80_200_000, 4_980_000_000_000, u64::MAX].map(size);
        assert_eq!(sizes, ["0 B", "80.2 MB", "4.98 TB", "18447 PB"]);
        assert_eq!([1, 2].map(|amount| work(amount, "pairs")), ["1 pair", "2 pairs"]);
        assert_eq!([0.44, 59.7, 7260.0].map(time), ["0.4 s", "1 min 0 s", "2 h 1 min"]);
    }
}
