//! Starts an archive from greedy's front, and keeps it small enough to travel.

use super::Settings;
use crate::minimise::cover::Grain;
use crate::minimise::{Archive, Greedy, Problem, Solution};

/// An archive lists about this many tests at most, unless `max_front` is raised.
const MOST_ENTRIES: usize = 4_000_000;
/// While the search runs an archive has room for this many points, if they are short enough.
const WORKING_POINTS: usize = 4096;
const FEWEST_POINTS: usize = 64;
/// So that a small multiple of the room does not overflow.
pub(super) const MOST_ROOM: usize = usize::MAX / 8;

/// How many tests an archive may list in all.
pub(super) fn most_entries(settings: &Settings) -> usize {
    MOST_ENTRIES.max(settings.max_front.saturating_mul(settings.max_front))
}

/// How many points an archive may hold, given that they average half of greedy's full cover.
pub(super) fn room(greedy: &Greedy, settings: &Settings) -> usize {
    let most = WORKING_POINTS.max(settings.max_front).min(MOST_ROOM);
    (most_entries(settings) / (greedy.order.len() / 2 + 1)).clamp(FEWEST_POINTS, most)
}

/// How far apart points are kept, if there is no room for all of greedy's.
pub(super) fn grain(greedy: &Greedy, room: usize) -> Option<Grain> {
    (greedy.order.len() >= room).then(|| Grain::new(greedy.full(), room))
}

/// Offers greedy's points, or one for each step of `grain` and both ends.
pub(super) fn offer_greedy(greedy: &Greedy, grain: Option<Grain>, archive: &mut Archive) {
    for (count, &score) in greedy.scores.iter().enumerate() {
        let is_end = count == 0 || count == greedy.order.len();
        if is_end || grain.is_none_or(|grain| grain.parts(greedy.scores[count - 1], score)) {
            archive.offer_with(score, count, || greedy.solution(count).tests);
        }
    }
}

/// Greedy's full cover, with the cheapest test for each fault that it misses.
pub(super) fn with_every_fault(problem: &Problem, greedy: &Greedy) -> Solution {
    let mut tests = greedy.solution(greedy.order.len()).tests;
    let catchers = (0..problem.faults() as u32).map(|fault| problem.caught_by(fault));
    let missed = catchers.filter(|by| by.iter().all(|test| tests.binary_search(test).is_err()));
    let more: Vec<u32> =
        missed.filter_map(|by| by.iter().copied().min_by_key(|&test| problem.cost(test))).collect();
    tests.extend(more);
    problem.solution(tests)
}
