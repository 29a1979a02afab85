//! The names that result files may have.

/// The file that every job writes, and by which a folder of results is recognised.
pub const SUMMARY: &str = "summary.json";
/// The key of [`SUMMARY`] that holds its format's version.
pub const SUMMARY_VERSION_KEY: &str = "skerry_summary";
pub const SUMMARY_VERSION: u64 = 1;
/// The key of [`SUMMARY`] that lists every other file that the job wrote.
pub const SUMMARY_FILES_KEY: &str = "result_files";
/// Where new results gather, inside the output folder, until they are whole.
pub const STAGING: &str = ".skerry-partial";

const LONGEST_NAME: usize = 1024;

/// Whether `name` is a relative path that stays inside the folder that it is joined to.
pub fn is_result_name(name: &str) -> bool {
    let plain = |part: &str| !matches!(part, "" | "." | ".." | STAGING);
    name.len() <= LONGEST_NAME
        && !name.contains(|character: char| character.is_control() || character == '\\')
        && name.split('/').all(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder() {
        for good in ["neighbours.csv", "matrix.zarr/cosine/c/0/1", ".hidden", "a..b"] {
            assert!(is_result_name(good), "{good}");
        }
        for bad in ["", "/a", "../a", "a/../../b", "a//b", "a/", "./a", "a\\b", "a\0", STAGING] {
            assert!(!is_result_name(bad), "{bad:?}");
        }
    }
}
