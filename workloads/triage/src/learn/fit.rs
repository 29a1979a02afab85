//! Fits a [`Linear`] model to choices whose right options are known.
//!
//! The weights are drawn toward built-in ones, so a few examples adjust those and many replace them.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use skerry_api::{Context, Failure};

use super::descent::minimise;
use crate::ranking::choice::{Features, Linear, dot, softmax};

/// A key gets a weight if so many examples have it.
const KEY_EXAMPLES: u32 = 5;
const MOST_KEYS: usize = 4096;
/// How hard a key's weight is drawn toward zero.
const KEY_STIFFNESS: f64 = 5.0;
/// Examples are summed in runs of this length, whatever the threads.
const RUN: usize = 64;

pub struct Example<const D: usize, const K: usize> {
    pub options: Vec<Features<D, K>>,
    /// For each option. Choosing any right one is a success, and there is at least one.
    pub right: Vec<bool>,
    /// How many reports it stands for.
    pub weight: f64,
}

/// `stiffness` is how hard the weights are drawn toward `built_in`, in about so many examples.
pub fn fit<const D: usize, const K: usize>(
    examples: &[Example<D, K>],
    built_in: &[(&str, f64); D],
    stiffness: f64,
    context: Context<'_>,
) -> Result<Linear, Failure> {
    let prior = Linear::built_in(built_in);
    if examples.is_empty() {
        return Ok(prior);
    }
    let keys = common_keys(examples);
    // The search moves in units that make the penalty the same in every direction.
    let units = spreads(examples).map(|spread| 1.0 / (spread * stiffness.sqrt()));
    let unit = |at: usize| units.get(at).copied().unwrap_or(1.0 / KEY_STIFFNESS.sqrt());
    let weights = |point: &[f64]| -> Vec<f64> {
        let weight = |(at, moved)| prior.weights.get(at).unwrap_or(&0.0) + moved * unit(at);
        // The last is for every other key.
        point.iter().enumerate().map(weight).chain([0.0]).collect()
    };
    let size = D + keys.len();
    let place = |key: u64| keys.binary_search(&key).map_or(size, |at| D + at) as u32;
    let of_example = |it: &Example<D, K>| it.options.iter().map(|it| it.keys.map(place)).collect();
    let places: Vec<Vec<[u32; K]>> = examples.par_iter().map(of_example).collect();

    let point = minimise(size, |point| {
        context.check_cancel()?;
        let weights = weights(point);
        let runs = examples.par_chunks(RUN).zip(places.par_chunks(RUN));
        let runs: Vec<_> = runs.map(|(run, places)| loss(run, places, &weights)).collect();
        let mut value = point.iter().map(|moved| moved * moved / 2.0).sum::<f64>();
        let mut gradient = point.to_vec();
        for (loss, slopes) in runs {
            value += loss;
            gradient.iter_mut().enumerate().for_each(|(at, sum)| *sum += slopes[at] * unit(at));
        }
        Ok::<_, Failure>((value, gradient))
    })?;
    let mut weights = weights(&point);
    let keyed = keys.into_iter().zip(weights.split_off(D)).collect();
    Ok(Linear { weights, keyed })
}

/// Minus the log of the right options' chance, and its gradient.
fn loss<const D: usize, const K: usize>(
    examples: &[Example<D, K>],
    places: &[Vec<[u32; K]>],
    weights: &[f64],
) -> (f64, Vec<f64>) {
    let (mut loss, mut slopes, mut chances) = (0.0, vec![0.0; weights.len()], Vec::new());
    let own: [f64; D] = std::array::from_fn(|at| weights[at]);
    // Apart from the keys' slopes, so that they can stay in registers.
    let mut own_slopes = [0.0; D];
    for (Example { options, right, weight }, places) in examples.iter().zip(places) {
        chances.clear();
        chances.extend(options.iter().zip(places).map(|(option, places)| {
            let keyed = places.iter().map(|&place| weights[place as usize]);
            dot(&own, &option.values) + keyed.sum::<f64>()
        }));
        softmax(&mut chances);
        let of_right = chances.iter().zip(right).filter(|(_, right)| **right).map(|(it, _)| it);
        let success = of_right.sum::<f64>().max(f64::MIN_POSITIVE);
        loss -= weight * libm::log(success);
        for (((option, places), chance), &right) in
            options.iter().zip(places).zip(&chances).zip(right)
        {
            let error = weight * (chance - if right { chance / success } else { 0.0 });
            for (slope, &value) in own_slopes.iter_mut().zip(&option.values) {
                *slope += error * f64::from(value);
            }
            places.iter().for_each(|&place| slopes[place as usize] += error);
        }
    }
    slopes[..D].copy_from_slice(&own_slopes);
    (loss, slopes)
}

/// How much each feature varies among the options of one example.
fn spreads<const D: usize, const K: usize>(examples: &[Example<D, K>]) -> [f64; D] {
    let mut variances = [0.0; D];
    for Example { options, .. } in examples {
        for (at, variance) in variances.iter_mut().enumerate() {
            let values = || options.iter().map(|option| f64::from(option.values[at]));
            let mean = values().sum::<f64>() / options.len() as f64;
            *variance +=
                values().map(|it| (it - mean) * (it - mean)).sum::<f64>() / options.len() as f64;
        }
    }
    // A feature that hardly varies must not get a huge weight for nothing.
    variances.map(|sum| (sum / examples.len() as f64).sqrt().max(0.05))
}

/// Rising. The key 0 stands for none.
fn common_keys<const D: usize, const K: usize>(examples: &[Example<D, K>]) -> Vec<u64> {
    // For each key, how many examples have it, and the last of them.
    let mut seen: HashMap<u64, (u32, usize)> = HashMap::default();
    for (number, example) in (1..).zip(examples) {
        for key in example.options.iter().flat_map(|option| option.keys).filter(|&key| key != 0) {
            let (count, last) = seen.entry(key).or_default();
            *count += u32::from(std::mem::replace(last, number) != number);
        }
    }
    let mut keys =
        Vec::from_iter(seen.iter().filter(|(_, it)| it.0 >= KEY_EXAMPLES).map(|it| *it.0));
    keys.sort_unstable_by_key(|key| (Reverse(seen[key].0), *key));
    keys.truncate(MOST_KEYS);
    keys.sort_unstable();
    keys
}
