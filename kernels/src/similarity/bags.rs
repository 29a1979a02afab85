//! Reports as their distinct words, commonest first, each with its count.

/// A count that stands for itself or any greater one.
pub(super) const MANY: u8 = u8::MAX;

/// One report.
#[derive(Clone, Copy)]
pub(super) struct Bag<'a> {
    pub words: &'a [u32],
    pub counts: &'a [u8],
}

/// Reports end to end.
pub(super) struct Bags {
    words: Vec<u32>,
    counts: Vec<u8>,
    offsets: Vec<usize>,
}

impl Bags {
    pub fn new<'a>(reports: impl Iterator<Item = &'a [u32]> + Clone) -> Self {
        let room = reports.clone().map(<[u32]>::len).sum();
        let (mut words, mut counts) = (vec![0; room], vec![0u8; room]);
        let (mut offsets, mut sorted, mut end) = (vec![0], Vec::new(), 0);
        for report in reports {
            report.clone_into(&mut sorted);
            sorted.sort_unstable();
            let (mut last, mut count) = (u32::MAX, 0u8);
            for &word in &sorted {
                // Whether a word is new is as good as random, so this does not branch on it.
                let new = word != last;
                end += usize::from(new);
                count = (count * u8::from(!new)).saturating_add(1);
                (words[end - 1], counts[end - 1], last) = (word, count, word);
            }
            offsets.push(end);
        }
        Self { words: words[..end].to_vec(), counts: counts[..end].to_vec(), offsets }
    }

    /// The distinct words of each report in turn.
    #[inline(always)]
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Bag<'_> {
        let place = self.offsets[index]..self.offsets[index + 1];
        Bag { words: &self.words[place.clone()], counts: &self.counts[place] }
    }
}
