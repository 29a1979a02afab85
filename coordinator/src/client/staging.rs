//! How new results take the place of old ones in the output folder.
//!
//! Only files that an earlier `summary.json` lists are ever removed.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::ClientError;
use super::output::earlier_results;
use crate::names::{
    STAGING, SUMMARY, SUMMARY_FILES_KEY, SUMMARY_VERSION, SUMMARY_VERSION_KEY, is_result_name,
};

/// Past this many files, one sync of the whole disk is quicker than one for each.
const FILES_SYNCED_SINGLY: usize = 32;

/// New results on their way in. Until [`Self::commit`], dropping this undoes everything.
pub struct Staging {
    folder: PathBuf,
    staging: PathBuf,
    names: Vec<String>,
    subfolders: HashSet<PathBuf>,
    made_folder: bool,
    /// The folder itself, locked so that two jobs with one output take turns.
    handle: File,
}

impl Staging {
    /// Waits until no other process is writing results to `folder`.
    pub fn begin(folder: &Path) -> Result<Self, ClientError> {
        let (made_folder, staging) = (!folder.exists(), folder.join(STAGING));
        let prepare = || {
            fs::create_dir_all(folder)?;
            let handle = File::open(folder)?;
            // Some network file systems have no locks, which is no reason to refuse them.
            let _ = handle.lock();
            let _ = fs::remove_dir_all(&staging);
            fs::create_dir_all(&staging).map(|()| handle)
        };
        let handle = prepare().map_err(ClientError::writing(folder))?;
        let (folder, names, subfolders) = (folder.to_owned(), Vec::new(), HashSet::new());
        Ok(Self { folder, staging, names, subfolders, made_folder, handle })
    }

    pub fn create(&mut self, name: &str) -> Result<File, ClientError> {
        if !is_result_name(name) {
            return Err(ClientError::Nonsense(format!("a result named {name:?}")));
        }
        let path = self.staging.join(name);
        if let Some(parent) = path.parent().filter(|parent| !self.subfolders.contains(*parent)) {
            fs::create_dir_all(parent).map_err(ClientError::writing(&self.folder))?;
            self.subfolders.insert(parent.to_owned());
        }
        self.names.push(name.to_owned());
        File::create_new(path).map_err(ClientError::writing(&self.folder.join(name)))
    }

    /// Puts the new results in place of the earlier ones. A file of the user's that is in the way
    /// is renamed; this gives each such file's old and new path.
    pub fn commit(self) -> Result<Vec<(PathBuf, PathBuf)>, ClientError> {
        if !self.names.iter().any(|name| name == SUMMARY) {
            return Err(ClientError::Nonsense(format!("results without {SUMMARY}")));
        }
        let earlier = earlier_results(&self.folder).unwrap_or_default();
        self.replace(&earlier).map_err(ClientError::writing(&self.folder))
    }

    fn replace(&self, earlier: &BTreeSet<String>) -> io::Result<Vec<(PathBuf, PathBuf)>> {
        self.sync()?;
        let mut set_aside = Vec::new();
        for name in &self.names {
            if let Some(obstacle) = self.obstacle(name, earlier) {
                let new_path = rename_aside(&obstacle)?;
                set_aside.push((obstacle, new_path));
            }
        }
        self.mark_incomplete(earlier)?;
        for name in earlier.iter().filter(|&name| name != SUMMARY) {
            self.remove(name)?;
        }
        let mut made = HashSet::new();
        for name in self.names.iter().filter(|&name| name != SUMMARY) {
            let path = self.folder.join(name);
            if let Some(parent) = path.parent().filter(|&parent| made.insert(parent.to_owned())) {
                fs::create_dir_all(parent)?;
            }
            fs::rename(self.staging.join(name), path)?;
        }
        fs::rename(self.staging.join(SUMMARY), self.folder.join(SUMMARY))?;
        Ok(set_aside)
    }

    fn sync(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.names.len() > FILES_SYNCED_SINGLY {
            return Ok(rustix::fs::syncfs(&self.handle)?);
        }
        self.names.iter().try_for_each(|name| File::open(self.staging.join(name))?.sync_data())
    }

    /// The first thing on the way to `name` that is not a real folder, or else `name` itself, with
    /// its own name. Links are not followed, so nothing outside the folder is ever touched.
    fn walk<'a>(&self, name: &'a str) -> Option<(&'a str, fs::FileType)> {
        let ends = name.match_indices('/').map(|(end, _)| end).chain([name.len()]);
        for prefix in ends.map(|end| &name[..end]) {
            let kind = self.folder.join(prefix).symlink_metadata().ok()?.file_type();
            if !kind.is_dir() || prefix == name {
                return Some((prefix, kind));
            }
        }
        None
    }

    /// What the user has put where `name` must go.
    fn obstacle(&self, name: &str, earlier: &BTreeSet<String>) -> Option<PathBuf> {
        let (found, kind) = self.walk(name)?;
        (!(kind.is_file() && earlier.contains(found))).then(|| self.folder.join(found))
    }

    /// Removes an earlier result, and the folders that this leaves empty.
    fn remove(&self, name: &str) -> io::Result<()> {
        if self.walk(name).is_some_and(|(found, kind)| found == name && kind.is_file()) {
            fs::remove_file(self.folder.join(name))?;
            let mut parents = name.rmatch_indices('/').map(|(end, _)| &name[..end]);
            parents.all(|parent| fs::remove_dir(self.folder.join(parent)).is_ok());
        }
        Ok(())
    }

    /// If the process dies while it swaps files, this summary says so, and tells the next run
    /// which files are Skerry's.
    fn mark_incomplete(&self, earlier: &BTreeSet<String>) -> io::Result<()> {
        let names: BTreeSet<_> = earlier.iter().chain(&self.names).collect();
        let summary = serde_json::json!({
            SUMMARY_VERSION_KEY: SUMMARY_VERSION, "incomplete": true, SUMMARY_FILES_KEY: names,
        });
        // No result can have this name.
        let path = self.staging.join(STAGING);
        let mut file = File::create(&path)?;
        file.write_all(summary.to_string().as_bytes())?;
        // An empty summary, after a power cut, would make the folder look like the user's own.
        file.sync_data()?;
        fs::rename(path, self.folder.join(SUMMARY))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.staging);
        if self.made_folder {
            // This fails, as it should, once there are results in it.
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

/// Renames `NAME` to the first free `NAME.kept-N`.
fn rename_aside(path: &Path) -> io::Result<PathBuf> {
    let mut candidates =
        (1..u32::MAX).map(|number| path.with_added_extension(format!("kept-{number}")));
    let free = candidates.find(|path| path.symlink_metadata().is_err());
    let free = free.ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(path, &free).map(|()| free)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::OutputFolder;

    fn stage(folder: &Path, names: &[&str], text: &str) -> Staging {
        let mut staging = Staging::begin(folder).unwrap();
        for name in names {
            staging.create(name).unwrap().write_all(text.as_bytes()).unwrap();
        }
        let summary = serde_json::json!({ SUMMARY_VERSION_KEY: 1, SUMMARY_FILES_KEY: names });
        staging.create(SUMMARY).unwrap().write_all(summary.to_string().as_bytes()).unwrap();
        staging
    }

    fn text(folder: &Path, name: &str) -> Option<String> {
        fs::read_to_string(folder.join(name)).ok()
    }

    #[test]
    fn results_are_replaced_only_on_commit_and_other_files_stay() {
        let root = tempfile::tempdir().unwrap();
        let out = &root.path().join("out");
        drop(stage(out, &["a"], "abandoned"));
        assert!(!out.exists());

        stage(out, &["a", "m/x/1", "m/y/1"], "old").commit().unwrap();
        fs::write(out.join("m/y/notes"), "mine").unwrap();
        fs::write(out.join("b"), "mine too").unwrap();
        drop(stage(out, &["a"], "abandoned"));
        assert_eq!(text(out, "a").unwrap(), "old");

        let set_aside = stage(out, &["a", "b"], "new").commit().unwrap();
        assert_eq!(set_aside, [(out.join("b"), out.join("b.kept-1"))]);
        let texts = ["a", "b", "b.kept-1", "m/y/notes"].map(|name| text(out, name).unwrap());
        assert_eq!(texts, ["new", "new", "mine too", "mine"]);
        assert!(["m/x", "m/y/1", STAGING].iter().all(|name| !out.join(name).exists()));
    }

    #[test]
    fn nothing_outside_the_folder_is_written_or_removed() {
        let root = tempfile::tempdir().unwrap();
        let (out, elsewhere) = (&root.path().join("out"), &root.path().join("elsewhere"));
        stage(out, &["m/1"], "old").commit().unwrap();
        fs::rename(out.join("m"), elsewhere).unwrap();
        std::os::unix::fs::symlink(elsewhere, out.join("m")).unwrap();
        stage(out, &["other"], "new").commit().unwrap();
        stage(out, &["m/1"], "new").commit().unwrap();

        let listed =
            serde_json::json!({ SUMMARY_VERSION_KEY: 1, SUMMARY_FILES_KEY: ["../elsewhere/1"] });
        fs::write(out.join(SUMMARY), listed.to_string()).unwrap();
        let mut staging = stage(out, &[], "");
        assert!(matches!(staging.create("../../escape"), Err(ClientError::Nonsense(_))));
        staging.commit().unwrap();
        assert_eq!(text(elsewhere, "1").unwrap(), "old");
    }

    #[test]
    fn a_swap_that_was_cut_short_is_finished_by_the_next_run() {
        let root = tempfile::tempdir().unwrap();
        let out = root.path();
        stage(out, &["a"], "old").commit().unwrap();
        stage(out, &["b"], "").mark_incomplete(&earlier_results(out).unwrap()).unwrap();
        fs::write(out.join("b"), "half").unwrap();
        assert!(OutputFolder::check(out).unwrap().would_replace(&out.join("b")));
        assert!(stage(out, &["b"], "new").commit().unwrap().is_empty());
        assert_eq!((text(out, "a"), text(out, "b")), (None, Some("new".into())));
    }
}
