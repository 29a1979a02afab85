//! Finds the source lines of instructions, with binutils' `addr2line`, which gcc brings along.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::process::{Command, Stdio};

use skerry_openacc_findings::Place;

/// A program or a library, and an offset in it.
pub(crate) type Frame = (String, u64);

/// Keeps a command line far below the system's limit.
const AT_ONCE: usize = 2000;

/// The places of those frames that are in the user's own code.
pub(crate) fn locate<'a>(
    frames: impl Iterator<Item = &'a Frame>,
) -> io::Result<HashMap<Frame, Place>> {
    let mut by_module = BTreeMap::<&str, BTreeSet<u64>>::new();
    for (module, offset) in frames.filter(|(module, _)| !is_foreign(module)) {
        by_module.entry(module).or_default().insert(*offset);
    }
    let mut places = HashMap::new();
    for (module, offsets) in by_module {
        for offsets in Vec::from_iter(offsets).chunks(AT_ONCE) {
            let output = Command::new("addr2line")
                .arg(format!("--exe={module}"))
                .args(offsets.iter().map(|offset| format!("{offset:#x}")))
                .stdin(Stdio::null())
                .output()
                .map_err(|error| {
                    let message = format!("addr2line cannot be run: {error}. Install binutils");
                    io::Error::new(error.kind(), message)
                })?;
            for (offset, line) in
                offsets.iter().zip(String::from_utf8_lossy(&output.stdout).lines())
            {
                let line = line.rsplit_once(" (discriminator").map_or(line, |(place, _)| place);
                let place = parse_place(line).filter(|place| !is_library_header(&place.file));
                places.extend(place.map(|place| ((module.to_owned(), *offset), place)));
            }
        }
    }
    Ok(places)
}

/// Reads `file:line`.
pub(crate) fn parse_place(text: &str) -> Option<Place> {
    let (file, line) = text.rsplit_once(':')?;
    let line = line.parse().ok().filter(|&line| line > 0 && file != "??")?;
    Some(Place { file: file.to_owned(), line })
}

fn is_foreign(module: &str) -> bool {
    ["/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"].iter().any(|top| module.starts_with(top))
        || module.ends_with("/libskerry-openacc.so")
}

fn is_library_header(file: &str) -> bool {
    file.starts_with("/usr/include/") || file.contains("/include/c++/")
}
