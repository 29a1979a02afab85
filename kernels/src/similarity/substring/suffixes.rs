//! All the corpus's suffixes in order, each with its report and what it shares with its neighbour.

use std::sync::atomic::AtomicBool;

use libsais::SuffixArrayConstruction;
use libsais::suffix_array::ExtraSpace;

use crate::simd::Simd;
use crate::similarity::{Corpus, Stopped, check_cancel};

/// The suffixes tested at once.
pub(super) const CHUNK: usize = 16;

/// A length that stands for itself or any greater one.
pub(super) const LONG: u32 = u16::MAX as u32;

/// So many suffixes, in two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(C, align(128))]
pub(super) struct Chunk {
    /// Each one's link, the words that it shares with the one before, above its report's length.
    pub sizes: [u32; CHUNK],
    pub reports: [u32; CHUNK],
}

pub(in crate::similarity) struct Suffixes {
    /// Where the suffix from each word stands. Each report has one more, from its end.
    ranks: Vec<u32>,
    /// With an empty one at each end.
    pub(super) chunks: Vec<Chunk>,
    /// Each chunk's least link above its least length, so that a cursor can leap over the thousands
    /// of reports that share a template. It has a chunk's worth of padding at each end.
    pub(super) least: Vec<u32>,
}

impl Suffixes {
    /// `None` for a corpus of two billion words or more. Cancelling is seen between the passes.
    pub fn new(corpus: &Corpus, cancel: &AtomicBool) -> Result<Option<Self>, Stopped> {
        check_cancel(cancel)?;
        let total = corpus.total_words() + corpus.reports() as usize;
        if i32::try_from(total + 2 * CHUNK).is_err() {
            return Ok(None);
        }
        let mut text: Vec<i32> = Vec::with_capacity(total);
        for report in 0..corpus.reports() {
            text.extend(corpus.words(report).iter().map(|&word| word as i32 + 1));
            text.push(0);
        }
        // With room for six numbers for each distinct word, libsais takes its fastest path.
        let room = (6 * corpus.vocabulary() + 2048).min(i32::MAX as usize - total);
        let sorter = SuffixArrayConstruction::for_text_mut(&mut text)
            .in_owned_buffer32()
            .single_threaded()
            .with_extra_space_in_buffer(ExtraSpace::Fixed { value: room });
        let Ok(sorted) = sorter.run() else { return Ok(None) };
        check_cancel(cancel)?;
        let Ok(linked) = sorted.plcp_construction().single_threaded().run() else {
            return Ok(None);
        };
        let (order, shared, _) = linked.into_parts();
        check_cancel(cancel)?;

        // The text goes, and the ranks overwrite the links, which keeps the peak of memory low.
        drop(text);
        let [order, mut ranks]: [Vec<u32>; 2] = [order, shared].map(bytemuck::cast_vec);
        // For each 64 places in the text, the first one's report, and a bit for each end.
        let mut owners = vec![(0, 0u64); total.div_ceil(64)];
        for report in (0..corpus.reports()).rev() {
            let (place, ends) = (corpus.place(report), report as usize);
            let (place, length) = (place.start + ends..=place.end + ends, place.len() as u32);
            owners[place.start() / 64..=place.end() / 64].iter_mut().for_each(|it| it.0 = report);
            owners[place.end() / 64].1 |= 1 << (place.end() % 64);
            for size in &mut ranks[place] {
                *size = (*size).min(LONG) << 16 | length.min(LONG);
            }
        }
        let mut chunks = Vec::with_capacity(total.div_ceil(CHUNK) + 2);
        chunks.push(Chunk::default());
        for starts in order.chunks(CHUNK) {
            let (first, mut chunk) = (CHUNK * chunks.len(), Chunk::default());
            for (lane, start) in starts.iter().map(|&start| start as usize).enumerate() {
                let (report, ends) = owners[start / 64];
                chunk.reports[lane] = report + (ends & ((1 << (start % 64)) - 1)).count_ones();
                chunk.sizes[lane] = std::mem::replace(&mut ranks[start], (first + lane) as u32);
            }
            chunks.push(chunk);
        }
        chunks.push(Chunk::default());
        let mut least = vec![0; CHUNK];
        least.extend(chunks.iter().map(|Chunk { sizes, .. }| {
            let lowest = |mask: u32| sizes.iter().fold(mask, |least, size| least.min(size & mask));
            lowest(LONG << 16) | lowest(LONG)
        }));
        least.extend([0; CHUNK]);
        Ok(Some(Self { ranks, chunks, least }))
    }

    #[inline(always)]
    pub(super) fn link(&self, rank: u32) -> u32 {
        self.chunks[rank as usize / CHUNK].sizes[rank as usize % CHUNK] >> 16
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, simd: impl Simd, rank: u32) {
        let chunk = self.chunks.as_ptr().wrapping_add(rank as usize / CHUNK).cast::<[u32; CHUNK]>();
        simd.prefetch(chunk);
        simd.prefetch(chunk.wrapping_add(1));
    }

    pub(super) fn ranks(&self, corpus: &Corpus, row: u32) -> &[u32] {
        &self.ranks[row as usize..][corpus.place(row)]
    }
}
