//! Every target takes its seeds, and survives changes to them and all that once broke it.

use std::panic::catch_unwind;
use std::path::Path;
use std::{fs, slice};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use skerry_fuzz::{TARGETS, Target};

const CHANGES: usize = 150;
const PIECES: [&str; 12] =
    ["\"", ",", "\n", "<", "[", "{", "}", "-", "0", "99999999999999999999", "é", "\u{2028}"];
/// The greatest numbers of 32 and of 64 bits, as stored formats write them.
const HUGE: [&[u8]; 2] = [b"\xff\xff\xff\xff\x0f", b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"];

fn changed(seeds: &[Vec<u8>], rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = seeds.choose(rng).unwrap().clone();
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(at + rng.random_range(0..8));
        let (byte, other) = (rng.random(), seeds.choose(rng).unwrap());
        let piece = match rng.random_range(0..5) {
            0 => slice::from_ref(&byte),
            1 => PIECES.choose(rng).unwrap().as_bytes(),
            2 => other.chunks(16).nth(rng.random_range(0..=other.len() / 16)).unwrap_or_default(),
            3 => HUGE.choose(rng).unwrap(),
            _ => &[],
        };
        bytes.splice(at..end, piece.iter().copied());
    }
    bytes
}

/// What is wrong with a target.
fn faults(target: &Target) -> Vec<String> {
    let (name, seeds) = (target.name, (target.seeds)());
    let run = |bytes: &[u8]| catch_unwind(|| (target.run)(bytes)).ok();
    let mut faults = Vec::new();
    for (at, _) in seeds.iter().enumerate().filter(|(_, seed)| run(seed) != Some(true)) {
        faults.push(format!("{name} does not take seed {at}"));
    }
    let regressions = Path::new(env!("CARGO_MANIFEST_DIR")).join("regressions").join(name);
    for path in fs::read_dir(regressions).into_iter().flatten().map(|it| it.unwrap().path()) {
        if run(&fs::read(&path).unwrap()).is_none() {
            faults.push(format!("{name} panics on {}", path.display()));
        }
    }
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for bytes in (0..CHANGES).map(|_| changed(&seeds, &mut rng)).chain([Vec::new()]) {
        if run(&bytes).is_none() {
            faults.push(format!("{name} panics on b\"{}\"", bytes.escape_ascii()));
        }
    }
    faults
}

#[test]
fn every_target_takes_its_seeds_and_survives_changes() {
    let faults: Vec<_> = TARGETS.iter().flat_map(faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_regression_has_its_target() {
    let regressions = Path::new(env!("CARGO_MANIFEST_DIR")).join("regressions");
    for name in fs::read_dir(regressions).unwrap().map(|entry| entry.unwrap().file_name()) {
        assert!(TARGETS.iter().any(|target| name == target.name), "{name:?}");
    }
}
