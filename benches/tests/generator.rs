//! The generator repeats itself, and its trackers are like the real one.

use std::path::{Path, PathBuf};

use skerry_benches::generator::{self, Model, Parameters};
use skerry_benches::profile::Profile;
use skerry_benches::tracker;
use skerry_text::{MAX_WORDS_LIMIT, Preset, TextSettings};

fn bytes(seed: u64, reports: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    generator::write(&Model::new(Parameters::default(), seed), reports, &mut bytes).unwrap();
    bytes
}

fn file(folder: &Path, seed: u64, reports: u32) -> PathBuf {
    let path = folder.join("generated.jsonl");
    std::fs::write(&path, bytes(seed, reports)).unwrap();
    path
}

#[test]
fn the_seed_alone_decides_the_bytes() {
    let on = |threads, seed, reports| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| bytes(seed, reports))
    };
    let tracker = on(1, 7, 9000);
    assert!(tracker == on(3, 7, 9000));
    assert!(tracker.starts_with(&on(2, 7, 100)));
    assert!(!tracker.starts_with(&on(2, 8, 100)));
}

#[test]
fn duplicates_point_at_earlier_reports() {
    let folder = tempfile::tempdir().unwrap();
    let reports = tracker::read(&file(folder.path(), 1, 2000), None, |report| report).unwrap();
    assert_eq!(reports.len(), 2000);
    let mut links = 0;
    for (index, report) in reports.iter().enumerate() {
        for original in &report.duplicate_of {
            assert!(reports[..index].iter().any(|earlier| earlier.id == *original));
            links += 1;
        }
    }
    assert!(links > 50, "{links}");
}

/// The fit relies on this, since it never spells its trial trackers.
#[test]
fn tokenising_gives_back_the_models_words() {
    let folder = tempfile::tempdir().unwrap();
    let path = file(folder.path(), 1, 1000);
    let model = Model::new(Parameters::default(), 1);
    let mut ids = std::collections::HashMap::new();
    let mut by_first_appearance = |word| {
        let next = ids.len() as u32;
        *ids.entry(word).or_insert(next)
    };
    let words = (0..1000).flat_map(|index| model.report(index).words);
    let expected: Vec<u32> = words.map(&mut by_first_appearance).collect();
    for preset in [Preset::Default, Preset::Paper] {
        let uncut = TextSettings { min_count: 1, max_words: MAX_WORDS_LIMIT, ..preset.settings() };
        assert!(tracker::load(&path, &uncut, None).unwrap().words == expected);
    }
}

#[test]
fn parameters_that_cannot_work_are_refused() {
    Parameters::default().check().unwrap();
    assert!(Parameters { duplicate: 1.0, ..Parameters::default() }.check().is_err());
    assert!(Parameters { length: f64::NAN, ..Parameters::default() }.check().is_err());
}

/// With another seed than the fit's.
#[test]
fn statistics_agree_with_titanium() {
    let Some(real) = skerry_tests::data::real_data("bugs/titanium.jsonl.gz") else { return };
    let settings = Preset::Paper.settings();
    let load = |path: &Path| tracker::reports(&tracker::load(path, &settings, None).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let real = load(&real);
    let generated = load(&file(folder.path(), 1, real.len() as u32));
    let [real, generated] = [real, generated].map(|all| Profile::of(&all, settings.weights, 1500));
    let agree = generated.0.iter().zip(&real.0).all(|(ours, real)| ours.error(real).abs() <= 1.0);
    assert!(agree, "\n{}", real.table(Some(&generated)));
}
