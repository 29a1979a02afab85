//! Seeded property tests: every instruction set, tile size and kind of search equals the reference.

use rand::Rng;
use rand::seq::SliceRandom;
use skerry_kernels::Isa;
use skerry_kernels::similarity::{
    Against, Keep, MAX_TILE, Measure, Scorer, Search, Tuning, Weighting, check, reference,
};

use crate::support::{AnyScorer, Expected, RUNNING, around, at_least, corpus, reports, rng};

#[test]
fn at_each_length_boundary() {
    for (seed, vocabulary) in [(1, 2), (2, 30), (3, 5000)] {
        let mut lengths = around(&[1, 4, 16, 32, 64, 96, 128, 256, 512, 1024]);
        lengths.shuffle(&mut rng(seed));
        Expected::all_rows(&reports(seed, vocabulary, lengths))
            .check(&[7, MAX_TILE], &[Keep::Top(3), at_least(0.2)]);
    }
}

#[test]
fn at_each_boundary_above_the_default_cap() {
    let lengths = [around(&[2048, 4096]), vec![0, 40, 8193, 700]].concat();
    Expected::all_rows(&reports(4, 400, lengths)).check(&[4], &[Keep::Top(2)]);
}

#[test]
fn when_every_row_has_the_same_number_of_limbs() {
    for length in around(&[32, 64, 96, 128, 160]) {
        Expected::all_rows(&reports(5, 12, [length; 19])).check(&[MAX_TILE], &[Keep::Top(4)]);
    }
}

#[test]
fn on_random_trackers() {
    for seed in 0..12 {
        let mut rng = rng(seed);
        let (count, longest) = (rng.random_range(1..120), 1 << rng.random_range(1..8));
        let lengths: Vec<usize> = (0..count).map(|_| rng.random_range(0..=longest)).collect();
        let reports = reports(seed, 3 << seed, lengths);
        let weighting = if seed % 2 == 0 { Weighting::Counts } else { Weighting::TfIdf };
        let keeps =
            [Keep::Top(1), Keep::Top(20), Keep::Top(1000), at_least(0.0), at_least(rng.random())];
        Expected::new(corpus(&reports, weighting), 0..count)
            .check(&[1, rng.random_range(2..70), MAX_TILE], &keeps);
    }
}

#[test]
fn on_full_tiles_with_rare_words() {
    let mut rng = rng(6);
    let lengths: Vec<usize> = (0..2 * MAX_TILE + 30).map(|_| rng.random_range(0..60)).collect();
    let corpus = corpus(&reports(6, 200_000, lengths), Weighting::TfIdf);
    let rows = 2 * MAX_TILE - 20..2 * MAX_TILE + 20;
    Expected::new(corpus, rows)
        .check(&[513, MAX_TILE], &[Keep::Top(20), Keep::Top(500), at_least(0.15)]);
}

#[test]
fn on_words_too_rare_for_sixteen_bits() {
    // No word of the short reports but the first few is as common as any of the last report's.
    const COMMONER: u32 = 66_000;
    let mut rng = rng(8);
    let mut rare: Vec<u32> = (COMMONER..COMMONER + 1500).flat_map(|word| [word; 2]).collect();
    rare.shuffle(&mut rng);
    let mixed = |words: &[u32]| {
        let word = |&word| if rng.random_ratio(1, 4) { rng.random_range(0..9) } else { word };
        words.iter().map(word).collect()
    };
    let mut reports: Vec<Vec<u32>> = rare.chunks(100).map(mixed).collect();
    reports.push((0..COMMONER).chain(0..COMMONER).collect());
    let expected = Expected::new(corpus(&reports, Weighting::TfIdf), 20..25);
    for isa in Isa::available() {
        let scorer =
            Scorer::new(expected.corpus.clone(), &Measure::ALL, Tuning { isa, tile: None });
        let scorer = AnyScorer::Cpu(scorer);
        for keep in [Keep::Top(4), at_least(0.05)] {
            let search = Search { against: Against::All, keep, exhaustive: false };
            expected.check_lists(&scorer, search, &isa);
        }
    }
}

#[test]
fn when_a_row_repeats_what_many_longer_reports_repeat() {
    let report = |number: u32| {
        let (repeats, others) =
            if number.is_multiple_of(97) { (3 + number % 4, 1) } else { (14, 16) };
        (0..repeats).map(|_| 0).chain((0..others).map(|place| 1 + number * 16 + place)).collect()
    };
    let reports: Vec<Vec<u32>> = (0..3000).map(report).collect();
    let expected = Expected::new(corpus(&reports, Weighting::Counts), 2910..2912);
    expected
        .only(&[Measure::Substring])
        .check(&[4096], &[Keep::Top(3), Keep::Top(40), at_least(0.4)]);
}

#[test]
fn on_repeated_words() {
    let mut reports = Vec::new();
    for length in [1, 2, 17, 64, 254, 255, 256, 257, 600] {
        for period in [1, 2, 3, 19] {
            reports.push((0..length).map(|place| place % period).collect::<Vec<u32>>());
        }
    }
    Expected::all_rows(&reports).check(&[5, MAX_TILE], &[Keep::Top(2), at_least(0.9)]);
}

#[test]
fn on_counts_that_pass_what_the_bounds_hold() {
    let counts = [0, 1, 2, 6, 7, 8, 9, 40, 254, 255, 256, 300];
    let mut rng = rng(11);
    let mut report = |_| {
        let mut words: Vec<u32> =
            (0..rng.random_range(0..9)).map(|_| rng.random_range(9..400)).collect();
        for word in [rng.random_range(0..3), rng.random_range(3..9)] {
            let rare = rng.random_bool(0.2);
            words.extend(vec![word; counts[rng.random_range(0..if rare { 12 } else { 7 })]]);
        }
        words.shuffle(&mut rng);
        words
    };
    let reports: Vec<Vec<u32>> = (0..300).map(&mut report).collect();
    for weighting in [Weighting::Counts, Weighting::TfIdf] {
        Expected::new(corpus(&reports, weighting), 240..300)
            .check(&[130, MAX_TILE], &[Keep::Top(3), at_least(0.7)]);
    }
}

#[test]
fn when_most_reports_share_a_template() {
    let mut rng = rng(12);
    let mut reports = reports(12, 3000, (0..1500).map(|index| 10 + index % 17));
    for report in &mut reports {
        // The few short ones are those that a search must not leap over.
        if rng.random_bool(0.01) {
            report.truncate(1);
        }
        for _ in 0..rng.random_range(0..3) {
            let place = rng.random_range(0..=report.len());
            report.splice(place..place, 5000..5012);
        }
    }
    Expected::new(corpus(&reports, Weighting::Counts), 1440..1500)
        .only(&[Measure::Substring])
        .check(&[MAX_TILE], &[Keep::Top(1), Keep::Top(20), at_least(0.6)]);
}

#[test]
fn whichever_measures_share_a_pass() {
    let expected = Expected::all_rows(&reports(13, 200, (0..90).map(|index| index % 40)));
    let [cosine, subsequence, substring] = Measure::ALL;
    for measures in [&[cosine][..], &[subsequence], &[subsequence, substring, cosine]] {
        expected.only(measures).check(&[32], &[Keep::Top(4), at_least(0.3)]);
    }
}

#[test]
fn on_ties() {
    let distinct = reports(7, 6, [3, 3, 4, 6, 6, 8, 12]);
    let reports: Vec<Vec<u32>> =
        (0..150).map(|index| distinct[index * index % 7].clone()).collect();
    let keeps = [
        Keep::Top(1),
        Keep::Top(30),
        at_least(1.0),
        at_least(0.5),
        at_least(1.0 / 3.0),
        at_least(0.4),
    ];
    Expected::all_rows(&reports).check(&[1, 16, MAX_TILE], &keeps);
}

#[test]
fn when_weights_need_their_fine_bits() {
    let wide = |start: u32, words: u32| (start..start + words).collect::<Vec<u32>>();
    let mut reports = reports(8, 4000, [50; 30]);
    for (place, report) in [(0, wide(0, 5000)), (9, wide(2000, 4500)), (20, wide(0, 5000))] {
        reports.insert(place, report);
    }
    Expected::all_rows(&reports).check(&[8, MAX_TILE], &[Keep::Top(5)]);
}

#[test]
fn on_any_window_of_the_matrix() {
    let corpus = corpus(&reports(9, 50, [20; 100]), Weighting::TfIdf);
    let scorer =
        Scorer::new(corpus.clone(), &Measure::ALL, Tuning { isa: Isa::best(), tile: Some(16) });
    for (rows, columns) in [(10..90, 23..61), (0..5, 50..100), (7..7, 0..100), (0..100, 3..3)] {
        let planes =
            scorer.matrix(rows.clone(), columns.clone(), Against::Earlier, &RUNNING).unwrap();
        for (plane, measure) in planes.iter().zip(Measure::ALL) {
            let pairs =
                rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)));
            let expected: Vec<u16> = pairs
                .map(|(row, column)| {
                    reference::cell(&corpus, measure, row, column, Against::Earlier)
                })
                .collect();
            assert_eq!(*plane, expected);
        }
    }
}

#[test]
fn on_any_number_of_threads() {
    let corpus = corpus(&reports(10, 300, (0..2100).map(|index| index % 23)), Weighting::TfIdf);
    let search = Search { against: Against::Earlier, keep: Keep::Top(5), exhaustive: false };
    let lists = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let scorer = Scorer::new(
                corpus.clone(),
                &Measure::ALL,
                Tuning { isa: Isa::best(), tile: Some(300) },
            );
            scorer.neighbours(0..2100, search, &RUNNING).unwrap()
        })
    };
    let alone = lists(1);
    assert_eq!(
        alone[3 * 2099 + 1],
        reference::neighbours(&corpus, Measure::Subsequence, 2099, search.against, search.keep)
    );
    assert_eq!(lists(7), alone);
}

#[test]
fn the_self_check_passes() {
    assert_eq!(check(Isa::best()).unwrap().len(), 6);
}
