//! Commits finished tasks in groups, on a thread of its own, so that nobody waits for the disk.
//!
//! A write that fails is tried again until it works. Questions queue behind changes, and see them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::sync::{oneshot, watch};

use super::health::{Health, Writer};
use super::row::{Row, Sealed};
use super::table::{self, Change, Table, TableError};
use super::{JOBS, Purpose, RETRY_WAIT, StoreError, at, files, lock, space};
use crate::ids::{JobId, StageKey};

/// Past this many bytes that wait for the disk, workers' reports wait too.
const BACKLOG_BYTES: u64 = 64 << 20;

/// How long a change waits for others to share its commit.
fn gathering_time(purpose: Purpose) -> Duration {
    Duration::from_millis(if purpose == Purpose::Standing { 10 } else { 100 })
}

type Answer<T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send>>;
type Question = Box<dyn FnMut(Option<&mut Table>) -> Result<(), TableError> + Send>;

enum Order {
    Append(JobId, StageKey, Box<Row>),
    Change(Change),
    Ask(Question),
    Stop { commit: bool },
}

/// A place in the journal: how much has been appended up to there, by this process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub rows: u64,
    bytes: u64,
}

impl Mark {
    fn add(&mut self, row: &Row) {
        *self = Self { rows: self.rows + 1, bytes: self.bytes + row.bytes() };
    }
}

pub struct Journal {
    /// Bounded through [`Self::room`].
    orders: mpsc::Sender<Order>,
    appended: Mutex<Mark>,
    committed: watch::Receiver<Mark>,
    stopping: Arc<AtomicBool>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Journal {
    pub(super) fn start(
        root: &Path,
        purpose: Purpose,
        health: Arc<Health>,
        commits: Arc<AtomicU64>,
    ) -> Result<Self, StoreError> {
        let ((orders, queue), (marks, committed)) =
            (mpsc::channel(), watch::channel(Mark::default()));
        let stopping = Arc::new(AtomicBool::new(false));
        let scribe = Scribe {
            root: root.to_owned(),
            purpose,
            health,
            commits,
            stopping: stopping.clone(),
            table: None,
            is_checked: false,
        };
        let thread = thread::Builder::new().name("journal".into());
        let thread = thread.spawn(move || _ = scribe.serve(&queue, &marks)).map_err(at(root))?;
        let (appended, thread) = (Mutex::default(), Mutex::new(Some(thread)));
        Ok(Self { orders, appended, committed, stopping, thread })
    }

    fn send(&self, order: Order) {
        // Once the journal has stopped, nothing more is acknowledged.
        let _ = self.orders.send(order);
    }

    pub fn append(&self, job: JobId, stage: StageKey, row: Row) {
        let mut appended = lock(&self.appended);
        appended.add(&row);
        self.send(Order::Append(job, stage, Box::new(row)));
    }

    pub fn remove(&self, job: JobId) {
        self.send(Order::Change(Change::Remove(job)));
    }

    pub(super) fn retain(&self, jobs: HashSet<JobId>) {
        self.send(Order::Change(Change::Retain(jobs)));
    }

    pub fn appended(&self) -> Mark {
        *lock(&self.appended)
    }

    pub fn committed(&self) -> Mark {
        *self.committed.borrow()
    }

    /// Waits until all up to `mark` is on disk.
    pub async fn reached(&self, mark: Mark) -> Result<(), StoreError> {
        self.wait_for(|committed| *committed >= mark).await
    }

    /// Waits until the backlog is within its limit.
    pub async fn room(&self) -> Result<(), StoreError> {
        let appended = self.appended().bytes;
        self.wait_for(|committed| appended <= committed.bytes + BACKLOG_BYTES).await
    }

    async fn wait_for(&self, holds: impl FnMut(&Mark) -> bool) -> Result<(), StoreError> {
        self.committed.clone().wait_for(holds).await.map(drop).map_err(|_| StoreError::Closed)
    }

    /// The stages of which a job has rows.
    pub async fn stages(&self, job: JobId) -> Result<HashSet<StageKey>, StoreError> {
        self.ask(move |table| table.stages(job)).await
    }

    pub async fn rows(&self, job: JobId, stage: StageKey) -> Result<Vec<Row>, StoreError> {
        self.ask(move |table| table.rows(job, stage)).await
    }

    /// Removes a job's rows that are `unwanted`, whether or not their number is awaited.
    pub fn discard(
        &self,
        job: JobId,
        unwanted: impl Fn(StageKey, &Row) -> bool + Send + 'static,
    ) -> Answer<u64> {
        self.ask(move |table| table.discard(job, &unwanted))
    }

    fn ask<T: Default + Send + 'static>(
        &self,
        question: impl Fn(&mut Table) -> Result<T, TableError> + Send + 'static,
    ) -> Answer<T> {
        let (reply, answer) = oneshot::channel();
        let mut reply = Some(reply);
        self.send(Order::Ask(Box::new(move |table| {
            let found = table.map(&question).transpose()?.unwrap_or_default();
            let _ = reply.take().map(|reply| reply.send(found));
            Ok(())
        })));
        Box::pin(async { answer.await.map_err(|_| StoreError::Closed) })
    }

    /// Ends the thread, after one try at what waits if `commit` is set.
    pub(super) fn stop(&self, commit: bool) {
        self.stopping.store(true, Ordering::Relaxed);
        self.send(Order::Stop { commit });
        let _ = lock(&self.thread).take().map(JoinHandle::join);
    }
}

/// The thread's own state.
struct Scribe {
    root: PathBuf,
    purpose: Purpose,
    health: Arc<Health>,
    commits: Arc<AtomicU64>,
    stopping: Arc<AtomicBool>,
    /// Made for the first row, so that a short embedded job never pays for it.
    table: Option<Table>,
    is_checked: bool,
}

/// Changes that wait for one commit.
#[derive(Default)]
struct Group {
    changes: Vec<Change>,
    /// The jobs whose new blocks the rows name.
    with_blocks: HashSet<JobId>,
    has_rows: bool,
}

impl Scribe {
    fn serve(mut self, queue: &Receiver<Order>, marks: &watch::Sender<Mark>) -> Option<()> {
        let mut mark = Mark::default();
        loop {
            let (mut group, mut next) = (Group::default(), Some(queue.recv().ok()?));
            let deadline = Instant::now() + gathering_time(self.purpose);
            let last = loop {
                match next {
                    Some(Order::Append(job, stage, row)) => {
                        mark.add(&row);
                        group.with_blocks.extend((!row.blocks.is_empty()).then_some(job));
                        group.changes.extend(Sealed::new(job, stage, &row).map(Change::Append));
                        group.has_rows = true;
                    }
                    Some(Order::Change(change)) => group.changes.push(change),
                    Some(Order::Stop { commit: false }) => return None,
                    other => break other,
                }
                let left = deadline.checked_duration_since(Instant::now());
                next = left.and_then(|left| queue.recv_timeout(left).ok());
            };
            if !group.changes.is_empty() {
                self.commit(&group)?;
                marks.send_replace(mark);
            }
            match last {
                Some(Order::Ask(question)) => self.persist(false, question)?,
                Some(_) => return None,
                None => {}
            }
        }
    }

    fn syncs(&self) -> bool {
        self.purpose == Purpose::Standing
    }

    fn commit(&mut self, group: &Group) -> Option<()> {
        let (jobs, commits) = (self.root.join(JOBS), self.commits.clone());
        let synced = group.with_blocks.iter().filter(|_| self.syncs());
        let folders: Vec<_> =
            synced.map(|job| space::blocks_in(&jobs.join(job.to_string()))).collect();
        self.persist(group.has_rows, |table| {
            let Some(table) = table else { return Ok(()) };
            folders.iter().try_for_each(|folder| files::sync_folder(folder))?;
            let number = commits.load(Ordering::Relaxed) + 1;
            table.commit(&group.changes, number)?;
            commits.store(number, Ordering::Relaxed);
            Ok(())
        })
    }

    /// Tries `work` until it succeeds, or the journal is stopped.
    fn persist(
        &mut self,
        create: bool,
        mut work: impl FnMut(Option<&mut Table>) -> Result<(), TableError>,
    ) -> Option<()> {
        loop {
            let mut outcome = self.open(create).and_then(&mut work);
            if let Err(TableError::Damaged(cause)) = outcome {
                outcome = self.rescue(&cause).and_then(|()| work(self.open(create)?));
            }
            let outcome = outcome.map_err(|error| error.in_folder(&self.root));
            if self.health.note(Writer::Journal, outcome).is_ok() {
                return Some(());
            }
            self.table = None;
            if self.stopping.load(Ordering::Relaxed) {
                return None;
            }
            thread::sleep(RETRY_WAIT);
        }
    }

    fn open(&mut self, create: bool) -> Result<Option<&mut Table>, TableError> {
        if self.table.is_none() && (create || table::exists_in(&self.root)) {
            self.table = Some(Table::open(&self.root, self.syncs())?);
        }
        if !self.is_checked {
            let commits = self.table.as_ref().map_or(Ok(0), Table::check)?;
            self.is_checked = true;
            if commits < self.commits.swap(commits, Ordering::Relaxed) {
                self.health.found_damage(format!(
                    "{} is damaged: its latest records are missing. Their tasks will run again.",
                    table::path(&self.root).display()
                ));
            }
        }
        Ok(self.table.as_mut())
    }

    fn rescue(&mut self, cause: &str) -> Result<(), TableError> {
        self.table = None;
        let kept = table::rescue(&self.root, self.syncs(), self.commits.load(Ordering::Relaxed))?;
        self.is_checked = true;
        self.health.found_damage(format!(
            "{} was damaged: {cause}. The records of {kept} tasks were rescued, and any other \
             task will run again.",
            table::path(&self.root).display()
        ));
        Ok(())
    }
}
