//! Free space, and whether what a stage needs fits in it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use skerry_api::{Failure, Needs};

use crate::units::size;

/// A file system, as one machine sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Disk {
    /// `HOSTNAME:ST_DEV`.
    pub name: String,
    pub free_bytes: u64,
}

impl Disk {
    /// The disk that holds `path`, or would hold it. `None` if that disk does not state its size.
    pub fn of(path: &Path) -> Option<Self> {
        let path = std::path::absolute(path).ok()?;
        let (path, found) =
            path.ancestors().find_map(|path| Some((path, path.metadata().ok()?)))?;
        let space = rustix::fs::statvfs(path).ok().filter(|space| space.f_blocks > 0)?;
        Some(Self {
            name: format!("{}:{}", skerry_process::machine::host_name(), found.dev()),
            free_bytes: space.f_bavail.saturating_mul(space.f_frsize),
        })
    }
}

/// The size of the disk that holds a folder, or zero if it does not say.
pub fn capacity(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |space| space.f_blocks.saturating_mul(space.f_frsize))
}

/// Refuses a stage whose blocks or results would not fit.
pub fn check_room(
    needs: &Needs,
    store: Option<&Disk>,
    output: Option<&Disk>,
) -> Result<(), Failure> {
    let Needs { store_bytes, output_bytes, .. } = *needs;
    let both = store_bytes.saturating_add(output_bytes);
    let problem = match (store, output) {
        // The client's figure is as old as the job, so the coordinator's counts.
        (Some(store), Some(output)) if store.name == output.name => {
            if both <= store.free_bytes {
                return Ok(());
            }
            format!(
                "{} of disk ({} for the results and {} while it runs), but only {} is free",
                size(both),
                size(output_bytes),
                size(store_bytes),
                size(store.free_bytes)
            )
        }
        (_, Some(output)) if output_bytes > output.free_bytes => format!(
            "{} for its results, but the output folder's disk has only {} free",
            size(output_bytes),
            size(output.free_bytes)
        ),
        (Some(store), _) if store_bytes > store.free_bytes => format!(
            "{} on the coordinator's disk, but that has only {} free",
            size(store_bytes),
            size(store.free_bytes)
        ),
        _ => return Ok(()),
    };
    let remedy = if needs.remedy.is_empty() { "Free some space." } else { &needs.remedy };
    Err(Failure::Input(format!("the job needs about {problem}. {remedy}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_add_up_only_on_one_disk() {
        let disk = |name: &str, free_bytes| Disk { name: name.into(), free_bytes };
        let needs = Needs {
            store_bytes: 60,
            output_bytes: 70,
            remedy: "Ask less.".into(),
            ..Needs::default()
        };
        let refusal = |store, output: Option<Disk>| {
            check_room(&needs, Some(&store), output.as_ref()).err().map(|error| error.to_string())
        };
        assert_eq!(refusal(disk("a", 60), Some(disk("b", 70))), None);
        assert_eq!(refusal(disk("a", 130), Some(disk("a", 130))), None);
        assert_eq!(refusal(disk("a", 130), Some(disk("a", 0))), None);
        assert_eq!(refusal(disk("a", 60), None), None);
        assert!(refusal(disk("a", 129), Some(disk("a", 129))).unwrap().contains("130 B of disk"));
        assert!(refusal(disk("a", 59), None).unwrap().contains("60 B on the coordinator's"));
        let message = refusal(disk("a", 60), Some(disk("b", 69))).unwrap();
        assert!(message.contains("70 B for its results") && message.ends_with("Ask less."));
    }
}
