//! The largest and smallest inputs, and searches that stop short.

use std::sync::atomic::AtomicBool;

use skerry_kernels::Isa;
use skerry_kernels::similarity::{
    Against, Corpus, CorpusError, Keep, MAX_WORDS, Measure, Scorer, Search, Stopped, Tuning,
    Weighting,
};

use crate::support::{Expected, RUNNING, corpus, reports};

fn scorer(reports: &[Vec<u32>]) -> Scorer {
    Scorer::new(
        corpus(reports, Weighting::TfIdf),
        &Measure::ALL,
        Tuning { isa: Isa::best(), tile: None },
    )
}

fn earlier(keep: Keep) -> Search {
    Search { against: Against::Earlier, keep, exhaustive: false }
}

#[test]
fn no_reports_and_no_words() {
    for count in [0, 1, 70] {
        Expected::all_rows(&vec![Vec::new(); count]).check(&[1, 64], &[Keep::Top(20)]);
    }
    Expected::all_rows(&reports(1, 5, [4; 5])).check(&[2], &[Keep::Top(0)]);
}

#[test]
fn a_report_at_the_cap_with_more_than_65_536_distinct_words() {
    let longest: Vec<u32> = (0..MAX_WORDS as u32).map(|place| place % 70_001).collect();
    let (end, middle) = (longest[MAX_WORDS - 9..].to_vec(), vec![69_999, 5, 6, 7, 66_000]);
    Expected::all_rows(&[end, longest, middle, vec![70_002]]).check(&[2], &[Keep::Top(2)]);
}

#[test]
fn long_reports_of_one_or_two_words() {
    let noise = reports(3, 2, [1500, 1400, 3, 1600]);
    Expected::all_rows(&noise).check(&[1, 64], &[Keep::Top(2)]);
    let lists = scorer(&[vec![7; 130_000], vec![7; 100_000]])
        .neighbours(1..2, earlier(Keep::Top(1)), &RUNNING)
        .unwrap();
    assert_eq!((lists[1][0].value, lists[2][0].value), (100_000, 100_000));
}

#[test]
fn malformed_arrays_are_refused() {
    let error = |words, offsets| Corpus::new(words, offsets, Weighting::Counts).unwrap_err();
    assert_eq!(error(vec![], vec![]), CorpusError::Offsets);
    assert_eq!(error(vec![1, 2], vec![0, 3, 2]), CorpusError::Offsets);
    assert_eq!(error(vec![u32::MAX], vec![0, 1]), CorpusError::TooLarge);
    assert_eq!(error(vec![0; MAX_WORDS + 1], vec![0, MAX_WORDS + 1]), CorpusError::LongReport);
}

#[test]
fn max_hits_is_inclusive() {
    let scorer = scorer(&vec![vec![1, 2]; 10]);
    let search = |max_hits| {
        scorer.neighbours(0..10, earlier(Keep::AtLeast { min_score: 1.0, max_hits }), &RUNNING)
    };
    assert_eq!(search(135).unwrap().concat().len(), 135);
    assert_eq!(search(134), Err(Stopped::TooManyHits));
}

#[test]
fn cancelling_stops_lists_and_matrix() {
    let (scorer, cancel) = (scorer(&reports(2, 9, [5; 10])), AtomicBool::new(true));
    assert_eq!(scorer.neighbours(0..10, earlier(Keep::Top(1)), &cancel), Err(Stopped::Cancelled));
    assert_eq!(scorer.matrix(0..10, 0..10, Against::All, &cancel), Err(Stopped::Cancelled));
}

#[test]
fn a_cancelled_search_leaves_the_scorer_whole() {
    let (reports, search) = (reports(2, 9, [12; 40]), earlier(Keep::Top(3)));
    let (cancelled, fresh) = (scorer(&reports), scorer(&reports));
    assert_eq!(
        cancelled.neighbours(0..40, search, &AtomicBool::new(true)),
        Err(Stopped::Cancelled)
    );
    let lists = |scorer: Scorer| scorer.neighbours(0..40, search, &RUNNING).unwrap();
    assert_eq!(lists(cancelled), lists(fresh));
}
