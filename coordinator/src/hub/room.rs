//! Makes room on the coordinator's disk for a stage, at the cost of results that were fetched.

use skerry_api::{Failure, Needs};

use super::Hub;
use crate::disk::{self, Disk};
use crate::units::size;

impl Hub {
    /// Removes the oldest fetched results until `needs` fit. If even all would not do, it removes
    /// none and refuses the stage. It waits for the disk.
    pub(crate) fn make_room(
        &self,
        needs: &Needs,
        store: Option<&Disk>,
        output: Option<&Disk>,
    ) -> Result<(), Failure> {
        let check_with = |freed: u64| {
            let store = store.map(|disk| Disk {
                name: disk.name.clone(),
                free_bytes: disk.free_bytes.saturating_add(freed),
            });
            disk::check_room(needs, store.as_ref(), output)
        };
        if check_with(0).is_ok() {
            return Ok(());
        }
        let kept = self.core().kept_results();
        let (mut spare, mut unfetched) = (Vec::new(), 0);
        for (space, is_spare) in kept {
            match space.stored_bytes() {
                bytes if is_spare => spare.push((space, bytes)),
                bytes => unfetched += bytes,
            }
        }
        match check_with(spare.iter().map(|(_, bytes)| bytes).sum()) {
            Ok(()) => {}
            // With no end of room here it would fit, so it is this disk that is short.
            Err(refusal) if unfetched > 0 && check_with(u64::MAX).is_ok() => {
                return Err(Failure::Input(format!(
                    "{refusal} Unfetched results hold {} of the coordinator's disk, and make way \
                     once \"coordinator fetch\" has downloaded them.",
                    size(unfetched)
                )));
            }
            Err(refusal) => return Err(refusal),
        }
        let mut freed = 0;
        for (space, bytes) in spare {
            if check_with(freed).is_ok() {
                break;
            }
            if self.core().give_up_results(space.id()) {
                space.seal(std::iter::empty());
                freed += bytes;
            }
        }
        check_with(freed)
    }
}
