//! Blocks as files: `STATE/blocks/JOB/HASH`, beside a locked file that names the format.
//!
//! Jobs do not outlive the process, so nothing is synced, and what is left over is swept. The
//! store deletes only names of its own pattern, and only in a folder that it has marked.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use bytes::Bytes;
use skerry_api::{BLOCK_BYTES, BlockId, BlockRef, Blocks, Failure};
use skerry_proto::{Compression, Damaged, Packed};

use crate::ids::JobId;

const MARKER: &str = "skerry-state";
const FORMAT: &str = "skerry state, format 1\n";
const BLOCKS: &str = "blocks";
/// A block file starts with these, then 1 for lz4 or 0 for plain bytes.
const BLOCK_MAGIC: [u8; 7] = *b"SKERRY\x01";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {source}.", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is in use by another coordinator. Give each its own --state.", .0.display())]
    InUse(PathBuf),
    #[error("{} was not made by this version of Skerry. Give --state a new folder.", .0.display())]
    Foreign(PathBuf),
    #[error(transparent)]
    Damaged(#[from] Damaged),
    #[error("the job has ended.")]
    Closed,
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Transient(error.to_string())
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.to_owned(), source }
}

/// A state folder, held against other coordinators.
pub struct Store {
    root: PathBuf,
    compression: Compression,
    /// Writers hold this for reading, so that no file appears after the last sweep.
    open: RwLock<bool>,
    _lock: File,
}

impl Store {
    /// Opens or makes a state folder, and removes the blocks of earlier runs.
    pub fn open(root: &Path, compression: Compression) -> Result<Arc<Self>, StoreError> {
        fs::create_dir_all(root).map_err(at(root))?;
        let (marker, blocks) = (root.join(MARKER), root.join(BLOCKS));
        if !marker.exists() && blocks.symlink_metadata().is_ok() {
            return Err(StoreError::Foreign(blocks));
        }
        let mut options = File::options();
        let options = options.read(true).write(true).create(true).truncate(false);
        let mut lock = options.open(&marker).map_err(at(&marker))?;
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(StoreError::InUse(root.to_owned()));
        }
        let mut format = Vec::new();
        (&lock).take(256).read_to_end(&mut format).map_err(at(&marker))?;
        if format.is_empty() {
            lock.write_all(FORMAT.as_bytes()).map_err(at(&marker))?;
        } else if format != FORMAT.as_bytes() {
            return Err(StoreError::Foreign(marker));
        }
        sweep(root);
        Ok(Arc::new(Self { root: root.to_owned(), compression, open: true.into(), _lock: lock }))
    }

    /// Removes a state folder whose process has died. Any other folder is left alone.
    pub fn remove_if_abandoned(root: &Path) {
        // The format is written under the lock, so a folder that is being made is not touched.
        let marker = root.join(MARKER);
        if fs::read(&marker).is_ok_and(|format| format == FORMAT.as_bytes())
            && let Ok(lock) = File::options().write(true).open(&marker)
            && lock.try_lock().is_ok()
        {
            sweep(root);
            let _ = fs::remove_file(marker).and_then(|()| fs::remove_dir(root));
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes an empty space, with a new job id.
    pub fn create_space(self: &Arc<Self>) -> Result<Arc<Space>, StoreError> {
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        if !*open {
            return Err(StoreError::Closed);
        }
        let blocks = self.root.join(BLOCKS);
        fs::create_dir_all(&blocks).map_err(at(&blocks))?;
        loop {
            let id = JobId(fastrand::u32(..));
            let folder = blocks.join(id.to_string());
            match fs::create_dir(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                made => made.map_err(at(&folder))?,
            }
            let (store, writes) = (self.clone(), AtomicU64::new(0));
            return Ok(Arc::new(Space { id, folder, store, open: true.into(), writes }));
        }
    }

    /// Removes every block, and accepts no more.
    pub fn close(&self) {
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = false;
        sweep(&self.root);
    }
}

/// One job's blocks, which go when this is dropped. Every method waits for the disk.
pub struct Space {
    id: JobId,
    folder: PathBuf,
    store: Arc<Store>,
    open: RwLock<bool>,
    writes: AtomicU64,
}

impl Space {
    pub fn id(&self) -> JobId {
        self.id
    }

    fn path(&self, id: BlockId) -> PathBuf {
        self.folder.join(id.to_string())
    }

    /// Stores a block from a peer, if it is what it claims to be.
    pub fn accept(&self, block: BlockRef, packed: &Packed) -> Result<(), StoreError> {
        packed.unpack(block)?;
        self.write(block.id, packed)
    }

    fn write(&self, id: BlockId, packed: &Packed) -> Result<(), StoreError> {
        let store_open = self.store.open.read().unwrap_or_else(PoisonError::into_inner);
        let open = self.open.read().unwrap_or_else(PoisonError::into_inner);
        if !(*store_open && *open) {
            return Err(StoreError::Closed);
        }
        let path = self.path(id);
        if path.exists() {
            return Ok(());
        }
        let serial = self.writes.fetch_add(1, Ordering::Relaxed);
        let partial = path.with_extension(format!("{serial}.part"));
        let written = File::create(&partial).and_then(|mut file| {
            file.write_all(&[&BLOCK_MAGIC[..], &[u8::from(packed.lz4)]].concat())?;
            file.write_all(&packed.payload)?;
            fs::rename(&partial, &path)
        });
        written.map_err(at(&self.store.root)).inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    /// A block as it is stored, for a peer that will check it.
    pub fn read_packed(&self, block: BlockRef) -> Result<Packed, StoreError> {
        let path = self.path(block.id);
        let mut file = File::open(&path).map_err(at(&path))?;
        let mut header = [0; BLOCK_MAGIC.len() + 1];
        file.read_exact(&mut header).map_err(|_| Damaged(block.id))?;
        let [magic @ .., lz4] = header;
        if magic != BLOCK_MAGIC {
            return Err(Damaged(block.id).into());
        }
        let mut payload = Vec::with_capacity(block.bytes as usize);
        file.take(block.bytes.into()).read_to_end(&mut payload).map_err(at(&path))?;
        Ok(Packed { lz4: lz4 == 1, payload: payload.into() })
    }

    /// A block's bytes, checked against its name.
    pub fn read(&self, block: BlockRef) -> Result<Bytes, StoreError> {
        Ok(self.read_packed(block)?.unpack(block)?)
    }

    /// What the blocks take on disk.
    pub fn stored_bytes(&self) -> u64 {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
    }

    /// Accepts no more blocks, and removes all but `kept`.
    pub fn seal(&self, kept: impl Iterator<Item = BlockId>) {
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = false;
        remove_blocks(&self.folder, &kept.map(|id| id.to_string()).collect());
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        remove_blocks(&self.folder, &HashSet::new());
        let _ = fs::remove_dir(&self.folder);
    }
}

impl Blocks for Space {
    fn get(&self, block: BlockRef) -> Result<Arc<Vec<u8>>, Failure> {
        Ok(Arc::new(self.read(block)?.into()))
    }

    fn put(&self, bytes: Vec<u8>) -> Result<BlockRef, Failure> {
        if bytes.len() > BLOCK_BYTES {
            return Err(Failure::Fatal(format!("a block of {} bytes is too large.", bytes.len())));
        }
        let block = BlockRef::of(&bytes);
        self.write(block.id, &Packed::new(Arc::new(bytes), self.store.compression))?;
        Ok(block)
    }
}

// Removal is best effort from here on: whatever stays is tried again at the next start.

fn sweep(root: &Path) {
    let blocks = root.join(BLOCKS);
    for entry in fs::read_dir(&blocks).into_iter().flatten().flatten() {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && entry.file_name().to_str().and_then(JobId::parse).is_some() {
            remove_blocks(&entry.path(), &HashSet::new());
            let _ = fs::remove_dir(entry.path());
        }
    }
    let _ = fs::remove_dir(blocks);
}

fn remove_blocks(folder: &Path, kept: &HashSet<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.to_str().is_some_and(|name| is_block_name(name) && !kept.contains(name)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_block_name(name: &str) -> bool {
    name.split_at_checked(64).is_some_and(|(hash, rest)| {
        hash.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (rest.is_empty() || rest.ends_with(".part"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(root: &Path) -> Result<Arc<Store>, StoreError> {
        Store::open(root, Compression::Lz4)
    }

    #[test]
    fn damage_is_found_on_receipt_and_on_reading() {
        let root = tempfile::tempdir().unwrap();
        let space = open(root.path()).unwrap().create_space().unwrap();
        let block = space.put(b"some bytes".to_vec()).unwrap();
        assert_eq!(space.read(block).unwrap(), b"some bytes"[..]);

        let other = Packed::new(Arc::new(b"some bites".to_vec()), Compression::None);
        assert!(matches!(space.accept(block, &other), Err(StoreError::Damaged(_))));
        fs::write(space.path(block.id), b"SKERRY\x01\x00some bites").unwrap();
        assert!(matches!(space.read(block), Err(StoreError::Damaged(_))));
    }

    #[test]
    fn sealing_keeps_only_what_is_named() {
        let root = tempfile::tempdir().unwrap();
        let space = open(root.path()).unwrap().create_space().unwrap();
        let [kept, dropped] = [1, 2].map(|byte| space.put(vec![byte; 100]).unwrap());
        space.seal([kept.id].into_iter());
        assert!(space.read(kept).is_ok() && space.read(dropped).is_err());
        assert!(space.put(vec![3]).is_err());
    }

    #[test]
    fn a_folder_in_use_or_of_another_format_is_refused() {
        let root = tempfile::tempdir().unwrap();
        let first = open(root.path()).unwrap();
        assert!(matches!(open(root.path()), Err(StoreError::InUse(_))));
        Store::remove_if_abandoned(root.path());
        assert!(root.path().join(MARKER).exists());
        drop(first);

        fs::write(root.path().join(MARKER), "skerry state, format 2\n").unwrap();
        assert!(matches!(open(root.path()), Err(StoreError::Foreign(_))));
        fs::remove_file(root.path().join(MARKER)).unwrap();
        fs::create_dir(root.path().join(BLOCKS)).unwrap();
        assert!(matches!(open(root.path()), Err(StoreError::Foreign(_))));
    }
}
