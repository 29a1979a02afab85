//! One thread's memory of the term that each piece of text stands for.

use std::ops::Range;

use foldhash::HashMap;

use crate::dictionary::TermId;
use crate::pieces::READ_AHEAD;

/// A table starts afresh at this size, which bounds a thread's memory at a few tens of megabytes.
const MOST_ENTRIES: usize = 400_000;
/// Longer pieces seldom come again.
const LONGEST_PIECE: usize = 96;

/// A piece of under 16 bytes, padded with zeros, with its length in the last byte.
type ShortKey = (u64, u64);

/// The same for a piece of under 32 bytes.
type MediumKey = [u8; 32];

/// Only long pieces cost an allocation, and a second read from memory to compare.
#[derive(Default)]
pub(crate) struct Cache {
    short: HashMap<ShortKey, TermId>,
    medium: HashMap<MediumKey, TermId>,
    long: HashMap<Box<[u8]>, TermId>,
}

impl Cache {
    #[inline(always)]
    pub fn get(&self, text: &[u8], piece: Range<usize>) -> Option<TermId> {
        match short_key(text, &piece) {
            Some(key) => self.short.get(&key).copied(),
            None => self.get_longer(&text[piece]),
        }
    }

    fn get_longer(&self, piece: &[u8]) -> Option<TermId> {
        medium_key(piece).map_or_else(|| self.long.get(piece), |key| self.medium.get(&key)).copied()
    }

    pub fn insert(&mut self, text: &[u8], piece: Range<usize>, id: TermId) {
        if let Some(key) = short_key(text, &piece) {
            with_room(&mut self.short).insert(key, id);
        } else if let Some(key) = medium_key(&text[piece.clone()]) {
            with_room(&mut self.medium).insert(key, id);
        } else if piece.len() <= LONGEST_PIECE {
            with_room(&mut self.long).insert(text[piece].into(), id);
        }
    }
}

fn with_room<K>(table: &mut HashMap<K, TermId>) -> &mut HashMap<K, TermId> {
    if table.len() >= MOST_ENTRIES {
        table.clear();
    }
    table
}

fn medium_key(piece: &[u8]) -> Option<MediumKey> {
    let mut key = MediumKey::default();
    let (length, bytes) = key.split_last_mut()?;
    bytes.get_mut(..piece.len())?.copy_from_slice(piece);
    *length = piece.len() as u8;
    Some(key)
}

/// `None` for a longer piece, or one too near the end of `text` to be loaded at once.
#[inline(always)]
fn short_key(text: &[u8], piece: &Range<usize>) -> Option<ShortKey> {
    const MASKS: [u128; READ_AHEAD] = {
        let mut masks = [0; READ_AHEAD];
        let mut length = 0;
        while length < READ_AHEAD {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    let length = piece.end - piece.start;
    let bytes = u128::from_le_bytes(*text[piece.start..].first_chunk()?) & MASKS.get(length)?;
    Some((bytes as u64, (bytes >> 64) as u64 | (length as u64) << 56))
}
