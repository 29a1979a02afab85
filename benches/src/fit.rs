//! Fits the generator's parameters to a real tracker, by damped least squares on its statistics.

use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;
use skerry_text::{MAX_WORDS_LIMIT, Preset, TextSettings};

use crate::generator::{Model, Parameters};
use crate::profile::{FEWEST_REPORTS, Profile};
use crate::{Result, tracker};

/// The change in a parameter's logarithm over which slopes are measured. The statistics are
/// noisy, so it is wide.
const PROBE: f64 = 0.15;
const DAMPINGS: [f64; 5] = [1.0, 4.0, 15.0, 60.0, 250.0];
const LONGEST_STEP: f64 = 0.6;
/// The fit aims at this much more work than the real tracker gives, so that what error is left
/// does not flatter the kernels.
const EXTRA_WORK: f64 = 1.04;

/// The statistics of a real tracker that the generator should match.
pub struct Target {
    reports: usize,
    rows: usize,
    profile: Profile,
}

impl Target {
    /// Measures a tracker, with scores from a sample of `rows` reports.
    pub fn new(path: &Path, rows: usize) -> Result<Self> {
        let load = |settings: TextSettings| tracker::load(path, &settings, None);
        let (short, long) = (load(Preset::Paper.settings())?, load(Preset::Default.settings())?);
        let uncut =
            load(TextSettings { max_words: MAX_WORDS_LIMIT, ..Preset::Default.settings() })?;
        let reports = short.reports().len();
        if reports < FEWEST_REPORTS {
            return Err(format!("{} has under {FEWEST_REPORTS} reports", path.display()).into());
        }
        let [short, long, uncut] = [short, long, uncut].map(|words| tracker::reports(&words));
        let mut profile = measure(&short, &long, &uncut, reports);
        profile.0.iter_mut().filter(|real| real.is_work).for_each(|real| real.value *= EXTRA_WORK);
        Ok(Self { reports, rows, profile })
    }

    /// Each statistic's error, in tolerances, for a tracker of the same size.
    fn errors(&self, parameters: &Parameters) -> Vec<f64> {
        let model = Model::new(parameters.clone(), 0);
        let sketch = |index| model.report(index).words;
        let mut reports: Vec<_> = (0..self.reports as u32).into_par_iter().map(sketch).collect();
        let counts = renumber(&mut reports);
        let filter = |preset: Preset| filter(&reports, &counts, &preset.settings());
        let profile =
            measure(&filter(Preset::Paper), &filter(Preset::Default), &reports, self.rows);
        profile.0.iter().zip(&self.profile.0).map(|(ours, real)| ours.error(real)).collect()
    }
}

/// Everything under the `paper` preset, the counts under `default`, and the uncut lengths.
fn measure(short: &[Vec<u32>], long: &[Vec<u32>], uncut: &[Vec<u32>], rows: usize) -> Profile {
    let mut profile = Profile::of(short, Preset::Paper.settings().weights, rows);
    profile.0.extend(Profile::of_counts(long).0);
    profile.0.extend(Profile::of_tail(uncut.iter().map(Vec::len)).0);
    profile
}

/// Makes word numbers dense, and gives each one's uses. With `filter` this saves spelling every
/// trial tracker only to tokenise it again.
fn renumber(reports: &mut [Vec<u32>]) -> Vec<u32> {
    let (mut ids, mut counts) = (HashMap::default(), Vec::new());
    for word in reports.iter_mut().flatten() {
        *word = *ids.entry(*word).or_insert_with(|| {
            counts.push(0);
            counts.len() as u32 - 1
        });
        counts[*word as usize] += 1;
    }
    counts
}

fn filter(reports: &[Vec<u32>], counts: &[u32], settings: &TextSettings) -> Vec<Vec<u32>> {
    let cut = |words: &Vec<u32>| {
        let common = words.iter().filter(|&&word| counts[word as usize] >= settings.min_count);
        common.take(settings.max_words as usize).copied().collect()
    };
    reports.iter().map(cut).collect()
}

/// Improves `start` for up to `rounds` rounds, and tells `progress` each better result and its
/// root-mean-square error in tolerances.
pub fn fit(
    target: &Target,
    start: Parameters,
    rounds: u32,
    mut progress: impl FnMut(&Parameters, f64) -> Result<()>,
) -> Result<()> {
    let named = toml::Table::try_from(&start)?;
    let parameters = |logarithms: &[f64]| -> Parameters {
        let value = |x: &f64| format!("{:.2e}", x.exp()).parse::<f64>().unwrap_or_default().into();
        let table: toml::Table = named.keys().cloned().zip(logarithms.iter().map(value)).collect();
        table.try_into().expect("the keys are those of `start`")
    };
    let start = named.values().filter_map(toml::Value::as_float).map(f64::ln).collect();
    let errors = |point: &[f64]| target.errors(&parameters(point));
    minimise(start, rounds, errors, |point, error| progress(&parameters(point), error))
}

/// Levenberg and Marquardt's method, trying several dampings in each round.
fn minimise(
    mut point: Vec<f64>,
    rounds: u32,
    errors_at: impl Fn(&[f64]) -> Vec<f64>,
    mut progress: impl FnMut(&[f64], f64) -> Result<()>,
) -> Result<()> {
    let size = |errors: &[f64]| (dot(errors, errors) / errors.len() as f64).sqrt();
    let mut errors = errors_at(&point);
    progress(&point, size(&errors))?;
    for round in 0..rounds {
        // Probing from the other side gives a round that found nothing a different second try.
        let probe = if round % 2 == 0 { PROBE } else { -PROBE };
        let slope = |i: usize| -> Vec<f64> {
            let mut moved = point.clone();
            moved[i] += probe;
            errors_at(&moved).iter().zip(&errors).map(|(new, old)| (new - old) / probe).collect()
        };
        let slopes: Vec<_> = (0..point.len()).map(slope).collect();
        let trials = DAMPINGS.map(|damping| {
            let step = damped_step(&slopes, &errors, damping);
            let longest = step.iter().fold(LONGEST_STEP, |longest, x| x.abs().max(longest));
            let moved = point.iter().zip(step).map(|(x, step)| x + step * LONGEST_STEP / longest);
            let moved: Vec<f64> = moved.collect();
            (errors_at(&moved), moved)
        });
        for (new_errors, moved) in trials {
            if size(&new_errors) < size(&errors) {
                (errors, point) = (new_errors, moved);
            }
        }
        progress(&point, size(&errors))?;
    }
    Ok(())
}

/// The step that minimises `|errors + slopes * step|² + damping * |step|²`, by coordinate descent.
fn damped_step(slopes: &[Vec<f64>], errors: &[f64], damping: f64) -> Vec<f64> {
    let (mut step, mut left) = (vec![0.0; slopes.len()], errors.to_vec());
    for _ in 0..2000 {
        for (step, slope) in step.iter_mut().zip(slopes) {
            let change = -(dot(slope, &left) + damping * *step) / (dot(slope, slope) + damping);
            *step += change;
            left.iter_mut().zip(slope).for_each(|(left, slope)| *left += slope * change);
        }
    }
    step
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_solution_of_coupled_equations() {
        let errors = |x: &[f64]| {
            vec![10.0 * (x[0] + x[1] - 3.0), 10.0 * (x[0].exp() - x[1] + 2.0 - 1_f64.exp())]
        };
        let mut found = Vec::new();
        let keep = |point: &[f64], _| {
            found = point.to_vec();
            Ok(())
        };
        minimise(vec![0.0, 0.0], 12, errors, keep).unwrap();
        assert!((found[0] - 1.0).abs() < 1e-3 && (found[1] - 2.0).abs() < 1e-3, "{found:?}");
    }
}
