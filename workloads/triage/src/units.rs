//! How reports are cut into units. A report is known by its row: its place in time order.

use std::ops::Range;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use skerry_api::{Blob, Blocks, Failure};

use crate::frames::{self, Unreadable};

/// The index's files are cut the same way, so this is part of their format.
pub const UNIT_ROWS: u32 = 256;

/// An empty tracker has one unit too.
pub fn count(reports: u32) -> u32 {
    reports.div_ceil(UNIT_ROWS).max(1)
}

pub fn rows(unit: u32, reports: u32) -> Range<u32> {
    let edge = |unit: u32| unit.saturating_mul(UNIT_ROWS).min(reports);
    edge(unit)..edge(unit.saturating_add(1))
}

/// A unit's list, which has an item for each of its rows. `lists` has a blob for each unit.
pub fn list<T: DeserializeOwned>(
    lists: &[Blob],
    unit: usize,
    reports: u32,
    blocks: &dyn Blocks,
) -> Result<Vec<T>, Failure> {
    let items = frames::get(blocks, lists.get(unit).ok_or(Unreadable::Damaged)?)?;
    Ok(frames::sound(items, |all: &Vec<T>| all.len() == rows(unit as u32, reports).len())?)
}

/// Visits some rows, which rise, a unit at a time and on all threads.
pub fn visit<T: Send, E: Send>(
    rows: &[u32],
    of_unit: impl Fn(usize, &[u32]) -> Result<Vec<T>, E> + Sync,
) -> Result<Vec<T>, E> {
    let runs: Vec<&[u32]> = rows.chunk_by(|a, b| a / UNIT_ROWS == b / UNIT_ROWS).collect();
    let visited = runs.par_iter().map(|rows| of_unit((rows[0] / UNIT_ROWS) as usize, rows));
    Ok(visited.collect::<Result<Vec<_>, E>>()?.into_iter().flatten().collect())
}

/// A row's place in its unit.
pub fn place(row: u32) -> usize {
    (row % UNIT_ROWS) as usize
}

/// At most `most` of `items`, evenly spread.
pub fn spread<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    let count = items.len().min(most);
    (0..count).map(|at| items[at * items.len() / count]).collect()
}
