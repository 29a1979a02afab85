//! Finds the headers that sources include, without running a compiler.
//!
//! Conditions are ignored, so it may find more than a build reads. A name that a macro makes is not
//! found, and nor is one outside the sources' folders and the relative ones of the flags.

use std::collections::{BTreeSet, HashMap};

use skerry_openacc_check::FileKind;
use skerry_openacc_source::Language;

use crate::job::{INPUT, Job, key};
use crate::names::{folder, is_fit, joined, normal};

/// Gives a file's text by its normal name, if there is such a file.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// The files that any of a job's programs include, but for those that are inputs themselves.
pub fn of_job(job: &Job, inputs: &[(&str, &str)], read: Reader) -> Vec<String> {
    let mut named = HashMap::<_, Vec<_>>::new();
    inputs.iter().for_each(|&(key, name)| named.entry(key).or_default().push(normal(name)));
    let code = |key: &str| named.get(key).into_iter().flatten().filter(|it| is_code(it)).cloned();
    let mut found = closure(code(INPUT), job.flags(), read);
    for (at, program) in job.programs.iter().enumerate() {
        let own = code(&key::sources(at)).chain(code(&key::files(at))).chain(code(INPUT));
        found.extend(closure(own, &[job.flags(), program.flags()].concat(), read));
    }
    named.values().flatten().for_each(|name| _ = found.remove(name));
    found.into_iter().collect()
}

/// Whether a file is C or C++, by its name.
pub fn is_code(name: &str) -> bool {
    matches!(FileKind::of_name(name, Language::C), FileKind::Source(_) | FileKind::Header(_))
}

/// Those of `roots` that exist, and every file that they or the flags include.
pub fn closure(
    roots: impl IntoIterator<Item = String>,
    flags: &[String],
    read: Reader,
) -> BTreeSet<String> {
    let folders = values(flags, &["-iquote", "-I", "-isystem", "-idirafter"]);
    let places = |here: &str, path: &str| {
        Vec::from_iter([here].iter().chain(&folders).map(|folder| joined(folder, path)))
    };
    let forced = values(flags, &["-include", "-imacros"]);
    let mut waiting = Vec::from_iter(roots);
    waiting.extend(forced.into_iter().flat_map(|path| places("", path)));
    let (mut tried, mut found) = (BTreeSet::new(), BTreeSet::new());
    while let Some(name) = waiting.pop() {
        let is_new = is_fit(&name) && tried.insert(name.clone());
        let Some(text) = is_new.then(|| read(&name)).flatten() else { continue };
        for path in String::from_utf8_lossy(&text).split(['\n', '\r']).filter_map(included_by) {
            waiting.extend(places(folder(&name), path));
        }
        found.insert(name);
    }
    found
}

/// The relative paths that follow these flags. An absolute one means the worker's own file.
fn values<'a>(flags: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let value = |(at, flag): (usize, &'a String)| match names
        .iter()
        .find_map(|name| flag.strip_prefix(name))?
    {
        "" => flags.get(at + 1).map(String::as_str),
        attached => Some(attached),
    };
    flags.iter().enumerate().filter_map(value).filter(|path| !path.starts_with('/')).collect()
}

/// The relative path in a line such as `#include "a.h"`.
fn included_by(line: &str) -> Option<&str> {
    let directive = line.trim_start_matches('\u{feff}').trim_start().strip_prefix('#')?;
    let rest = directive.trim_start().strip_prefix("include")?;
    let rest = rest.strip_prefix("_next").unwrap_or(rest).trim_start().strip_prefix(['"', '<'])?;
    Some(rest.split_once(['"', '>'])?.0).filter(|path| !path.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_followed_beside_their_includer_and_along_the_flags() {
        let files = HashMap::from([
            ("src/a.c", "#include <stdio.h>\r\n # include\"a.h\" // b\n#include </etc/x>"),
            ("src/a.h", "#include \"../../up.inc\"\n#include <lib/b.h>\n#include \"a.h\""),
            ("../up.inc", ""),
            ("include/lib/b.h", "#include_next <c.h>"),
            ("more/c.h", ""),
            ("first.h", ""),
            ("src/unused.h", ""),
            ("/usr/include/stdio.h", ""),
            ("/etc/x", ""),
        ]);
        let flags = "-Iinclude -isystem more -I/usr/include -include first.h";
        let text = format!("kind = ''\noutput = ''\nflags = '{flags}'\ninput = 'src/a.c'");
        let read = |name: &str| files.get(name).map(|text| text.as_bytes().to_vec());
        let found = of_job(&Job::read("", &text).unwrap(), &[(INPUT, "./src/a.c")], &read);
        assert_eq!(found, ["../up.inc", "first.h", "include/lib/b.h", "more/c.h", "src/a.h"]);
    }
}
