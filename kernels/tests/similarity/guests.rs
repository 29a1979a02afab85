//! Reports from outside a corpus: against the whole of it, and one pair at a time.

use skerry_kernels::Isa;
use skerry_kernels::similarity::{
    Against, Common, Comparer, Keep, Measure, Scorer, Tuning, Weighting, reference,
};

use crate::support::{around, corpus, reports};

/// The first longest run in the column, at its first place in the row.
pub fn expected(row: &[u32], column: &[u32]) -> Common {
    let (subsequence, substring) =
        (reference::subsequence(row, column), reference::substring(row, column));
    if substring == 0 {
        return Common::default();
    }
    let place = |(column_start, run)| {
        let row_start = row.windows(substring as usize).position(|other| other == run)? as u32;
        Some(Common { subsequence, substring, row_start, column_start })
    };
    (0..).zip(column.windows(substring as usize)).find_map(place).unwrap()
}

#[test]
fn the_comparer_equals_the_reference() {
    let mut comparer = Comparer::new();
    assert_eq!(comparer.compare(&[1, 2]), Common::default());
    // With the last spread, every word passes the filter.
    for (vocabulary, spread) in [(2, 1), (30, 1), (5000, 858_993), (300, 1 << 16)] {
        let lengths = around(&[1, 5, 64, 128, 192]).into_iter().chain([700]);
        let mut texts = reports(vocabulary.into(), vocabulary, lengths);
        texts.iter_mut().flatten().for_each(|word| *word = u32::MAX - *word * spread);
        for row in &texts {
            comparer.set(row);
            for column in &texts {
                assert_eq!(comparer.compare(column), expected(row, column), "{row:?} {column:?}");
            }
        }
    }
}

#[test]
fn a_guest_gets_what_it_would_as_the_last_row() {
    let measures = [Measure::Substring, Measure::Cosine, Measure::Subsequence];
    // A vocabulary just short of a power of two leaves the fewest spare ids.
    for vocabulary in [3, 255, 4000] {
        let lengths = (0..300).map(|report| report * 7 % 90).chain([600, 0, 1, 40, 64, 129, 700]);
        let mut known = reports(1, vocabulary, lengths);
        known[1].push(vocabulary - 1);
        let mut guests = known.split_off(301);
        let mut strange = known[50].clone();
        strange.splice(9..9, [vocabulary, vocabulary + 1, vocabulary]);
        guests.extend([strange, known[77].clone(), vec![vocabulary + 9; 5]]);
        for guest in guests {
            for (k, place) in [(0, 301), (5, 301), (400, 301), (5, 60), (5, 0)] {
                let before = [&known[..place as usize], std::slice::from_ref(&guest)].concat();
                let whole = corpus(&before, Weighting::Counts);
                let expected = measures.map(|measure| match measure {
                    Measure::Cosine => Vec::new(),
                    _ => reference::neighbours(
                        &whole,
                        measure,
                        place,
                        Against::Earlier,
                        Keep::Top(k),
                    ),
                });
                for (isa, tile) in Isa::available().flat_map(|isa| [(isa, Some(37)), (isa, None)]) {
                    let tuning = Tuning { isa, tile };
                    let scorer = Scorer::new(corpus(&known, Weighting::Counts), &measures, tuning);
                    let found = scorer.guest(&guest, k, place);
                    assert_eq!(found, expected, "{guest:?}, {k}, {place}, {tuning:?}");
                }
            }
        }
    }
}

#[test]
fn a_guest_of_an_empty_corpus_has_no_neighbours() {
    let tuning = Tuning { isa: Isa::best(), tile: None };
    let scorer = Scorer::new(corpus(&[], Weighting::Counts), &Measure::ALL, tuning);
    scorer.prepare();
    assert_eq!(scorer.guest(&[0, u32::MAX], 3, u32::MAX), [[]; 3]);
}
