//! `neighbours.csv`. A job has sixty rows for each report, so they are formatted by hand.

use std::io::Write;

use skerry_api::Failure;
use skerry_kernels::similarity::Hit;
use skerry_tracker::{Texts, push_cell};

use super::Table;
use crate::measure::Measure;

const HEADER: &[u8] = b"report,measure,rank,neighbour,score,length\n";

/// Text up to this long is copied at this fixed width, which needs no call to `memcpy`.
const WIDE: usize = 32;

/// How much text gathers before it is handed on; little enough to stay in cache.
const FLUSH_BYTES: usize = 1 << 16;

/// The three digits of each number below 1,000, the first in the lowest byte.
const DIGITS: [u32; 1000] = {
    let mut digits = [0; 1000];
    let mut n = 0;
    while n < 1000 {
        digits[n as usize] = 0x30_30_30 | (n / 100) | ((n / 10 % 10) << 8) | ((n % 10) << 16);
        n += 1;
    }
    digits
};

/// Each report's id as a cell and its comma, and its number of words.
pub struct Labels {
    /// The cells end to end, and then padding for wide copies.
    cells: Vec<u8>,
    reports: Vec<Label>,
}

#[derive(Clone, Copy)]
struct Label {
    start: usize,
    bytes: u32,
    words: u32,
}

impl Labels {
    pub fn new(ids: &Texts, lengths: &[u32]) -> Self {
        let mut cells = Vec::new();
        let label = |(id, &words): (&str, &u32)| {
            let start = cells.len();
            push_cell(&mut cells, id);
            cells.push(b',');
            Label { start, bytes: (cells.len() - start) as u32, words }
        };
        let reports = ids.iter().zip(lengths).map(label).collect();
        cells.extend([0; WIDE]);
        Self { cells, reports }
    }
}

/// A stretch of the file.
pub struct Csv<'a> {
    labels: &'a Labels,
    out: &'a mut (dyn Write + Send),
    /// Only the first `used` bytes are text; the rest is room, so a row checks for it once.
    buffer: Vec<u8>,
    used: usize,
    /// The cells that a list's rows share.
    prefix: Vec<u8>,
    /// A list's neighbours, each with the start of its cell.
    others: Vec<(Label, [u8; WIDE])>,
}

impl<'a> Csv<'a> {
    pub fn new(labels: &'a Labels, out: &'a mut (dyn Write + Send), header: bool) -> Self {
        let mut buffer = if header { HEADER.to_vec() } else { Vec::new() };
        let used = buffer.len();
        buffer.resize(FLUSH_BYTES, 0);
        Self { labels, out, buffer, used, prefix: Vec::new(), others: Vec::new() }
    }
}

impl Table for Csv<'_> {
    fn list(&mut self, report: u32, measure: Measure, hits: &[Hit]) -> Result<(), Failure> {
        let Labels { cells, reports } = self.labels;
        let own = reports[report as usize];
        self.prefix.clear();
        self.prefix.extend(&cells[own.start..][..own.bytes as usize]);
        self.prefix.extend(measure.name().as_bytes());
        self.prefix.push(b',');
        let prefix_bytes = self.prefix.len();
        self.prefix.extend([0; WIDE]);

        // Looked up ahead, so that their cache misses overlap.
        self.others.clear();
        self.others.extend(hits.iter().map(|hit| {
            let other = reports[hit.neighbour as usize];
            (other, cells[other.start..].as_chunks().0[0])
        }));
        for ((rank, hit), (other, start)) in (1..).zip(hits).zip(&self.others) {
            let room = prefix_bytes + other.bytes as usize + 3 * WIDE;
            if self.used + room > self.buffer.len() {
                self.out.write_all(&self.buffer[..self.used])?;
                self.used = 0;
                self.buffer.resize(room.max(FLUSH_BYTES), 0);
            }
            let mut row = Row { bytes: &mut self.buffer, end: self.used };
            row.text(&self.prefix, prefix_bytes);
            row.number(rank, b',');
            match other.bytes as usize {
                bytes @ ..=WIDE => row.put(*start, bytes),
                bytes => row.text(&cells[other.start..], bytes),
            }
            row.score(measure.score(hit.value, own.words + other.words).scaled(1_000_000));
            if measure.has_length() {
                row.put(*b",", 1);
                row.number(hit.value, b'\n');
            } else {
                row.put(*b",\n", 2);
            }
            self.used = row.end;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<(), Failure> {
        Ok(self.out.write_all(&self.buffer[..self.used])?)
    }
}

/// The end of the text, with enough room after it for one row.
struct Row<'a> {
    bytes: &'a mut [u8],
    end: usize,
}

impl Row<'_> {
    /// Adds the first `count` of `bytes`. The rest are overwritten by whatever comes next.
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N], count: usize) {
        self.bytes[self.end..][..N].copy_from_slice(&bytes);
        self.end += count;
    }

    #[inline(always)]
    fn text(&mut self, padded: &[u8], count: usize) {
        match padded.first_chunk::<WIDE>() {
            Some(&wide) if count <= WIDE => self.put(wide, count),
            _ => {
                self.bytes[self.end..][..count].copy_from_slice(&padded[..count]);
                self.end += count;
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, number: u32, then: u8) {
        if let Some(digits) = DIGITS.get(number as usize) {
            let zeros = usize::from(number < 10) + usize::from(number < 100);
            self.put(((digits | u32::from(then) << 24) >> (8 * zeros)).to_le_bytes(), 4 - zeros);
        } else {
            let count = number.ilog10() as usize + 1;
            let mut rest = number;
            for digit in self.bytes[self.end..][..count].iter_mut().rev() {
                *digit = b'0' + (rest % 10) as u8;
                rest /= 10;
            }
            self.end += count;
            self.put([then], 1);
        }
    }

    #[inline(always)]
    fn score(&mut self, millionths: u32) {
        let digits = |number: u32| u64::from(DIGITS[(number % 1000) as usize]);
        let whole = u64::from(b'0') + u64::from(millionths / 1_000_000);
        let text = whole
            | u64::from(b'.') << 8
            | digits(millionths / 1000) << 16
            | digits(millionths) << 40;
        self.put(text.to_le_bytes(), 8);
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn rows_equal_plainly_formatted_ones() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let sizes = (1..2 * WIDE).chain([2 * FLUSH_BYTES]);
        let names: Vec<String> = sizes.map(|size| "x".repeat(size)).collect();
        let mut ids = Texts::default();
        names.iter().for_each(|name| ids.push(name));
        let lengths: Vec<u32> = (0..names.len()).map(|i| 10u32.pow(i as u32 % 7)).collect();
        let labels = Labels::new(&ids, &lengths);

        let (mut fast, mut plain) = (Vec::new(), String::from_utf8(HEADER.to_vec()).unwrap());
        let mut table = Box::new(Csv::new(&labels, &mut fast, true));
        for (report, measure) in (0..names.len()).zip(Measure::ALL.into_iter().cycle()) {
            let mut hits = Vec::new();
            for rank in 1..=if report == 5 { 1100 } else { 12 } {
                let other = random.random_range(0..names.len());
                let most = lengths[report].min(lengths[other]);
                let (value, length) = match (measure.has_length(), random.random_range(1..=most)) {
                    (false, _) => (random.random_range(1..1 << 29), String::new()),
                    (_, value) => (value, value.to_string()),
                };
                hits.push(Hit { neighbour: other as u32, value });
                let score = measure.score(value, lengths[report] + lengths[other]);
                let score = f64::from(score.scaled(1_000_000)) / 1e6;
                let (own, name, other) = (&names[report], measure.name(), &names[other]);
                plain += &format!("{own},{name},{rank},{other},{score:.6},{length}\n");
            }
            table.list(report as u32, measure, &hits).unwrap();
        }
        table.finish().unwrap();
        assert!(fast == plain.as_bytes());
    }
}
