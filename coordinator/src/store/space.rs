//! One job's folder: its blocks, the second copy of its inputs, and the search for damage.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use bytes::Bytes;
use skerry_api::{BLOCK_BYTES, BlockId, BlockRef, Blocks, Failure};
use skerry_proto::{Damaged, Packed};
use tokio::sync::watch;

use super::block_file::{self, read_whole};
use super::health::Writer;
use super::{Manifest, Purpose, RETRY_WAIT, Store, StoreError, at, files, lock, manifest};
use crate::ids::JobId;

pub(super) fn blocks_in(folder: &Path) -> PathBuf {
    folder.join("blocks")
}

pub(super) fn spare_in(folder: &Path) -> PathBuf {
    folder.join("spare")
}

/// Removes a job, the manifest first, so that a crash on the way leaves none without its blocks.
pub(super) fn remove_folder(folder: &Path) {
    manifest::remove(folder);
    files::remove_block_folder(&blocks_in(folder));
    files::remove_block_folder(&spare_in(folder));
    let _ = fs::remove_dir(folder);
}

/// Methods wait for the disk, unless they say otherwise. Until it has a manifest, a space is an
/// upload, which goes when this is dropped.
pub struct Space {
    id: JobId,
    folder: PathBuf,
    store: Arc<Store>,
    open: RwLock<bool>,
    /// The serial of the latest manifest written, or zero.
    saved: Mutex<u64>,
    damage: Mutex<Damage>,
    alarm: watch::Sender<bool>,
}

#[derive(Default)]
struct Damage {
    /// Failed a read since the last search.
    suspected: HashSet<BlockId>,
    /// Removed by a search, and not stored again yet.
    lost: HashSet<BlockId>,
}

impl Space {
    pub(super) fn new(id: JobId, folder: PathBuf, store: Arc<Store>, saved: u64) -> Arc<Self> {
        let (damage, alarm) = Default::default();
        Arc::new(Self { id, folder, store, open: true.into(), saved: saved.into(), damage, alarm })
    }

    pub fn id(&self) -> JobId {
        self.id
    }

    /// This does not wait.
    pub fn path(&self, id: BlockId) -> PathBuf {
        blocks_in(&self.folder).join(id.to_string())
    }

    /// Writes the manifest, unless a later one has been written.
    pub fn save(&self, manifest: &Manifest) -> Result<(), StoreError> {
        let (_open, mut saved) = (self.store.keep_open()?, lock(&self.saved));
        if manifest.serial > *saved {
            let written = manifest::save(&self.folder, manifest, self.store.syncs());
            self.store.health.note(Writer::Files, written.map_err(at(&self.store.root)))?;
            *saved = manifest.serial;
        }
        Ok(())
    }

    /// Stores a block from a peer, if it is what it claims to be. An embedded worker's is taken on
    /// trust: it has crossed no network, and every read checks it.
    pub fn accept(&self, block: BlockRef, packed: &Packed) -> Result<(), StoreError> {
        if self.store.purpose == Purpose::Standing {
            packed.unpack(block)?;
        }
        self.write(block.id, packed)
    }

    /// Stores at most [`BLOCK_BYTES`] bytes.
    pub fn store(&self, bytes: Vec<u8>) -> Result<BlockRef, StoreError> {
        let block = BlockRef::of(&bytes);
        self.write(block.id, &self.pack(bytes))?;
        Ok(block)
    }

    fn pack(&self, bytes: Vec<u8>) -> Packed {
        Packed::new(Arc::new(bytes), self.store.compression())
    }

    fn write(&self, id: BlockId, packed: &Packed) -> Result<(), StoreError> {
        self.write_file(&self.path(id), packed)?;
        lock(&self.damage).lost.remove(&id);
        Ok(())
    }

    fn write_file(&self, path: &Path, packed: &Packed) -> Result<(), StoreError> {
        let _open = self.keep_open()?;
        if path.exists() {
            return Ok(());
        }
        let written = block_file::write(path, packed, self.store.syncs());
        self.store.health.note(Writer::Files, written.map_err(at(&self.store.root)))
    }

    /// A block as it is stored, for a peer that will check it.
    pub fn read_packed(&self, block: BlockRef) -> Result<Packed, StoreError> {
        self.watching(block_file::read(&self.path(block.id), block.id))
    }

    /// A block's bytes, checked against its name.
    pub fn read(&self, block: BlockRef) -> Result<Bytes, StoreError> {
        self.watching(self.read_packed(block)?.unpack(block).map_err(StoreError::from))
    }

    /// Raises the alarm on damage that is not known yet.
    fn watching<T>(&self, outcome: Result<T, StoreError>) -> Result<T, StoreError> {
        match outcome {
            Err(StoreError::Damaged(Damaged(id))) => {
                let mut damage = lock(&self.damage);
                if !damage.lost.contains(&id) {
                    damage.suspected.insert(id);
                    self.raise_alarm();
                }
                outcome
            }
            Err(_) => self.store.health.note(Writer::Files, outcome),
            Ok(_) => outcome,
        }
    }

    /// Tries `work` until the disk lets it succeed, or the job or the store is closed.
    pub fn patiently<T>(&self, work: impl Fn() -> Result<T, StoreError>) -> Result<T, StoreError> {
        loop {
            match work() {
                Err(error) if error.may_pass() => std::thread::sleep(RETRY_WAIT),
                outcome => return outcome,
            }
            drop(self.keep_open()?);
        }
    }

    fn keep_open(&self) -> Result<[RwLockReadGuard<'_, bool>; 2], StoreError> {
        let store = self.store.keep_open()?;
        let own = self.open.read().unwrap_or_else(PoisonError::into_inner);
        if *own { Ok([store, own]) } else { Err(StoreError::Sealed) }
    }

    /// Waits for the writes under way.
    fn set_open(&self, open: bool) {
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = open;
    }

    /// Says that something stored cannot be trusted. This does not wait.
    pub fn raise_alarm(&self) {
        self.alarm.send_replace(true);
    }

    /// True from an alarm until the next search.
    pub fn alarm(&self) -> watch::Receiver<bool> {
        self.alarm.subscribe()
    }

    /// Whether any of these is known to be gone. This does not wait.
    pub fn has_lost(&self, blocks: &[BlockId]) -> bool {
        let damage = lock(&self.damage);
        blocks.iter().any(|id| damage.lost.contains(id))
    }

    /// Ends the alarm. If a read has failed, it checks every block, since damage seldom comes
    /// alone, and removes the bad ones. It gives those, and the ones that were found missing.
    pub fn search(&self) -> Result<Vec<BlockId>, StoreError> {
        self.alarm.send_replace(false);
        let mut doubted = lock(&self.damage).suspected.clone();
        if !doubted.is_empty() {
            doubted.extend(self.stored_blocks());
        }
        let mut lost = Vec::new();
        for &id in &doubted {
            match read_whole(&self.path(id), id) {
                Err(StoreError::Damaged(_)) => lost.push(id),
                other => drop(other?),
            }
        }
        lock(&self.damage).lost.extend(&lost);
        lost.iter().for_each(|&id| drop(fs::remove_file(self.path(id))));
        lock(&self.damage).suspected.retain(|id| !doubted.contains(id));
        lost.sort();
        Ok(lost)
    }

    pub fn stored_blocks(&self) -> HashSet<BlockId> {
        files::names(&blocks_in(&self.folder))
            .filter_map(|name| files::block_named(&name))
            .collect()
    }

    fn spare_path(&self, id: BlockId) -> PathBuf {
        spare_in(&self.folder).join(id.to_string())
    }

    /// Makes a second copy of a block that nothing could compute again, or mends that copy.
    pub fn keep_spare(&self, id: BlockId) -> Result<(), StoreError> {
        if let Err(StoreError::Damaged(_)) = read_whole(&self.spare_path(id), id) {
            let packed = self.watching(read_whole(&self.path(id), id))?;
            let _ = fs::remove_file(self.spare_path(id));
            self.write_file(&self.spare_path(id), &packed)?;
        }
        Ok(())
    }

    /// Brings a lost block back from its second copy.
    pub fn restore(&self, id: BlockId) -> Result<(), StoreError> {
        self.write(id, &read_whole(&self.spare_path(id), id)?)
    }

    /// Moves another space's blocks here, over any of the same name.
    pub fn take_blocks_of(&self, other: &Self) -> Result<(), StoreError> {
        let (_open, folder) = (self.store.keep_open()?, blocks_in(&self.folder));
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let mut blocks = other.stored_blocks().into_iter();
        blocks.try_for_each(|id| fs::rename(other.path(id), self.path(id))).map_err(at(&folder))
    }

    /// What the blocks take on disk.
    pub fn stored_bytes(&self) -> u64 {
        let folders = [blocks_in(&self.folder), spare_in(&self.folder)];
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        entries.filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
    }

    /// Accepts no more blocks, and removes all but `kept`.
    pub fn seal(&self, kept: impl Iterator<Item = BlockId>) {
        self.set_open(false);
        let (Ok(_open), kept) = (self.store.keep_open(), HashSet::<_>::from_iter(kept)) else {
            return;
        };
        for folder in [blocks_in(&self.folder), spare_in(&self.folder)] {
            files::remove_blocks(&folder, |id| kept.contains(&id));
        }
    }

    pub fn unseal(&self) {
        self.set_open(true);
    }

    /// Removes the job for good.
    pub fn remove(&self) {
        self.set_open(false);
        if let Ok(_open) = self.store.keep_open() {
            *lock(&self.saved) = u64::MAX;
            remove_folder(&self.folder);
        }
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        if *lock(&self.saved) == 0 {
            self.remove();
        }
    }
}

/// A workload never sees a full disk: its call waits.
impl Blocks for Space {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        Ok(Arc::new(self.patiently(|| self.read(block))?.into()))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        if bytes.len() > BLOCK_BYTES {
            return Err(Failure::Fatal(format!("a block of {} bytes is too large.", bytes.len())));
        }
        let (block, packed) = (BlockRef::of(&bytes), self.pack(bytes));
        self.patiently(|| self.write(block.id, &packed))?;
        Ok(block)
    }
}
