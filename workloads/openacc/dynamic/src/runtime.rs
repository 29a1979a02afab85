//! Puts the run-time where a compiler can find it, and says how to build against it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, path};

/// For an instrumented source. They go after the user's flags, and override them.
pub const COMPILE_FLAGS: &[&str] = &[
    "-DSKERRY_CHECK",
    // An optimiser would drop or merge accesses, and blur their lines.
    "-O0",
    // Lines are all that a finding needs. addr2line misnames the first file of DWARF 5.
    "-gdwarf-4",
    "-g1",
    "-w",
    "-fsanitize=thread",
    // Keeps memcpy and its like as calls, which the run-time wraps.
    "-fno-builtin",
    "-fno-omit-frame-pointer",
    "-fno-plt",
];

pub(crate) const HEADER: &str = include_str!("../runtime/include/openacc.h");
const LIBRARY: &str = "libskerry-openacc.so";

/// A folder that holds the run-time's library and its `openacc.h`.
#[derive(Clone, Debug)]
pub struct Runtime {
    folder: PathBuf,
}

impl Runtime {
    /// Several processes may install into one folder at once.
    pub fn install(folder: &Path) -> io::Result<Self> {
        let folder = path::absolute(folder)?;
        write(&folder, LIBRARY, include_bytes!(concat!(env!("OUT_DIR"), "/runtime.so")))?;

        write(&folder.join("include"), "openacc.h", HEADER.as_bytes())?;
        Ok(Self { folder })
    }

    /// gcc expands the macros in a directive only under `-fopenacc`. Not tracking where each token
    /// of a macro came from saves it a tenth of its time.
    pub fn preprocess_flags(&self) -> Vec<OsString> {
        let flags = ["-fopenacc", "-ftrack-macro-expansion=0", "-isystem"].map(OsString::from);
        flags.into_iter().chain([self.folder.join("include").into()]).collect()
    }

    /// For the end of a link line.
    pub fn link_flags(&self) -> Vec<OsString> {
        vec![
            env!("WRAP_OPTIONS").into(),
            "-Wl,--push-state,--no-as-needed,-Bdynamic".into(),
            self.folder.join(LIBRARY).into(),
            "-Wl,--pop-state,-rpath".into(),
            // Unlike -Wl, this leaves a comma in the path alone.
            "-Xlinker".into(),
            self.folder.clone().into(),
        ]
    }
}

/// An unchanged file keeps its time, so that `make` rebuilds nothing.
fn write(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let path = folder.join(name);
    if fs::read(&path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let readable = fs::Permissions::from_mode(0o644);
    let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
    file.write_all(content)?;
    file.persist(path)?;
    Ok(())
}
