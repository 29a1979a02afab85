//! The names of a job's files, and those of its programs' folders of results.

use std::collections::HashSet;

/// The most folders that a name may climb above the job file's.
const HIGHEST: usize = 64;
/// Well within what a system takes, with the scratch folder before it.
const LONGEST: usize = 800;
const LONGEST_PART: usize = 255;
const LONGEST_FOLDER: usize = 48;

/// A name without `.` or empty parts, in which `..` comes only at the start of a relative one.
pub fn normal(name: &str) -> String {
    let (is_absolute, mut parts) = (name.starts_with('/'), Vec::new());
    for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || (parts.pop_if(|last| *last != "..").is_none() && !is_absolute) {
            parts.push(part);
        }
    }
    format!("{}{}", if is_absolute { "/" } else { "" }, parts.join("/"))
}

/// The normal name of `path`, as seen from `folder`.
pub fn joined(folder: &str, path: &str) -> String {
    if path.starts_with('/') || folder.is_empty() {
        normal(path)
    } else {
        normal(&format!("{folder}/{path}"))
    }
}

/// The folder that a normal name is in.
pub fn folder(name: &str) -> &str {
    name.rfind('/').map_or("", |slash| &name[..slash.max(1)])
}

/// How many folders a normal name climbs.
pub fn height(name: &str) -> usize {
    name.split('/').take_while(|part| *part == "..").count()
}

/// Whether a file can be made under this name, and it is normal.
pub fn is_fit(name: &str) -> bool {
    !matches!(name.rsplit('/').next(), Some("" | ".."))
        && !name.contains('\0')
        && name == normal(name)
        && name.len() <= LONGEST
        && name.split('/').all(|part| part.len() <= LONGEST_PART)
        && height(name) <= HIGHEST
}

/// Gives each program a folder of its own, even where letter case is ignored.
#[derive(Default)]
pub struct Folders(HashSet<String>);

impl Folders {
    pub fn of(&mut self, program: &str) -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || "._-+".contains(letter);
        let letters = program.chars().map(|letter| if is_plain(letter) { letter } else { '_' });
        let letters = Vec::from_iter(letters);
        // The end of a path tells the most.
        let end = String::from_iter(&letters[letters.len().saturating_sub(LONGEST_FOLDER)..]);
        let plain = Some(end.trim_start_matches(['.', '_', '-'])).filter(|it| !it.is_empty());
        let mut folder = plain.unwrap_or("program").to_owned();
        while !self.0.insert(folder.to_lowercase()) {
            folder = format!("{folder}-{}", self.0.len() + 1);
        }
        folder
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_normal_name_climbs_only_at_its_start() {
        for (name, expected) in [
            ("./a//b.c", "a/b.c"),
            ("a/../../b/../../c", "../../c"),
            ("/../a/./b", "/a/b"),
            ("a/..", ""),
        ] {
            assert_eq!(normal(name), expected);
        }
        assert_eq!([joined(folder("/a.c"), "b"), joined(folder("a.c"), "../b")], ["/b", "../b"]);
        assert!(["a", "../a", "/a/..b"].into_iter().all(is_fit));
        let (high, long) = ("../".repeat(HIGHEST + 1) + "a", "a".repeat(LONGEST_PART + 1));
        assert!(!["", "/", "..", "../..", "a/../b", "a\0", &high, &long].into_iter().any(is_fit));
    }

    #[test]
    fn folders_are_plain_and_apart() {
        let mut folders = Folders::default();
        let made = ["../src/a.c", "src_A.c", "..", "a\nb"].map(|name| folders.of(name));
        assert_eq!(made, ["src_a.c", "src_A.c-2", "program", "a_b"]);
    }
}
