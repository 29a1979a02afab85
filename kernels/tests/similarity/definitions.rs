//! The reference against answers worked by hand, and against cosine in floating point.

use std::collections::BTreeMap;

use skerry_kernels::similarity::{Against, Hit, Keep, Measure, Weighting, reference};

use crate::support::{at_least, corpus, reports};

#[test]
fn common_lengths() {
    let (a, b) = ([1, 2, 3, 9, 4, 5], [2, 3, 4, 7, 5, 1]);
    assert_eq!(reference::subsequence(&a, &b), 4);
    assert_eq!(reference::substring(&a, &b), 2);
    assert_eq!((reference::subsequence(&a, &[]), reference::substring(&[], &[])), (0, 0));
}

#[test]
fn lists_rank_fractions_and_give_ties_to_the_earlier() {
    // Against the last report these score 2/6, 0, 4/12, 6/8 and 0.
    let reports = [
        vec![1, 9],
        vec![8],
        vec![1, 2, 9, 9, 9, 9, 9, 9],
        vec![1, 2, 3, 9],
        vec![],
        vec![1, 2, 3, 4],
    ];
    let corpus = corpus(&reports, Weighting::Counts);
    let list = |keep| reference::neighbours(&corpus, Measure::Subsequence, 5, Against::All, keep);
    let hits = [(3, 3), (0, 1), (2, 2)].map(|(neighbour, value)| Hit { neighbour, value });
    assert_eq!(list(Keep::Top(20)), hits);
    assert_eq!(list(Keep::Top(2)), hits[..2]);
    assert_eq!(list(at_least(0.75)), hits[..1]);
    assert_eq!(corpus.score(Measure::Subsequence, 5, hits[1]).scaled(1_000_000), 333_333);
    assert_eq!(reference::cell(&corpus, Measure::Subsequence, 5, 3, Against::Earlier), 49_151);
    assert_eq!(reference::cell(&corpus, Measure::Subsequence, 3, 5, Against::Earlier), 0);
}

#[test]
fn cosines_of_the_same_shape_tie_and_reach_their_exact_value() {
    let reports = [vec![1, 9], vec![2, 9], vec![3, 9], vec![1, 2, 3], vec![3, 8]];
    let corpus = corpus(&reports, Weighting::Counts);
    let list = |row, keep| -> Vec<u32> {
        reference::neighbours(&corpus, Measure::Cosine, row, Against::Earlier, keep)
            .iter()
            .map(|hit| hit.neighbour)
            .collect()
    };
    assert_eq!(list(3, Keep::Top(3)), [0, 1, 2]);
    assert_eq!(list(4, at_least(0.5)), [2]);
}

fn exact_vectors(reports: &[Vec<u32>], weighting: Weighting) -> Vec<BTreeMap<u32, f64>> {
    let mut vectors = vec![BTreeMap::<u32, f64>::new(); reports.len()];
    for (vector, report) in vectors.iter_mut().zip(reports) {
        report.iter().for_each(|&word| *vector.entry(word).or_default() += 1.0);
    }
    let counts = vectors.clone();
    for vector in &mut vectors {
        for (word, weight) in vector.iter_mut().filter(|_| weighting == Weighting::TfIdf) {
            let df = counts.iter().filter(|other| other.contains_key(word)).count() as f64;
            *weight =
                (1.0 + weight.ln()) * (1.0 + ((1.0 + reports.len() as f64) / (1.0 + df)).ln());
        }
        let norm = vector.values().map(|weight| weight * weight).sum::<f64>().sqrt();
        vector.values_mut().for_each(|weight| *weight /= norm);
    }
    vectors
}

#[test]
fn cosine_is_at_most_a_thousandth_high_and_equal_reports_score_one() {
    let mut reports = reports(1, 3000, [1, 2, 5, 60, 95, 300, 1024, 5000]);
    // Equal weights all round the same way, which is the worst case.
    reports.extend([900, 1024, 3000, 35_000, 70_000].map(|words| (0..words).collect()));
    reports.push([vec![0; 99_999], vec![1]].concat());
    for weighting in [Weighting::Counts, Weighting::TfIdf] {
        let (corpus, vectors) = (corpus(&reports, weighting), exact_vectors(&reports, weighting));
        for (a, ours) in (0..).zip(&vectors) {
            for (b, theirs) in (0..=a).zip(&vectors) {
                let exact: f64 =
                    theirs.iter().filter_map(|(word, weight)| Some(weight * ours.get(word)?)).sum();
                let hit = Hit { neighbour: b, value: reference::cosine(&corpus, a, b) };
                let score = corpus.score(Measure::Cosine, a, hit).to_f64();
                assert!(
                    (-1e-9..0.001).contains(&(score - exact)),
                    "{a} and {b}: {score}, not {exact}"
                );
                assert_eq!(score > 0.0, exact > 0.0);
                assert!(a != b || score == 1.0);
            }
        }
    }
}

#[test]
fn the_sieve_gives_the_plain_lists() {
    for (seed, vocabulary, weighting) in [(1, 4, Weighting::Counts), (2, 900, Weighting::TfIdf)] {
        let corpus =
            corpus(&reports(seed, vocabulary, (0..120).map(|index| index % 31)), weighting);
        let sieve = reference::Sieve::new(&corpus);
        for (row, against) in (0..120).zip([Against::Earlier, Against::All].into_iter().cycle()) {
            let plain =
                |measure| reference::neighbours(&corpus, measure, row, against, Keep::Top(5));
            assert_eq!(sieve.neighbours(row, against, 5), Measure::ALL.map(plain), "row {row}");
        }
    }
}
