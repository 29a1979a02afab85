//! The waits between tries to reach a coordinator.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(50);
const LONGEST: Duration = Duration::from_secs(2);

/// Waits that double, and are random in part, so that those who lost a coordinator together do
/// not all come back together.
pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(FIRST)
    }
}

impl Backoff {
    pub fn next_wait(&mut self) -> Duration {
        let most = self.0;
        self.0 = LONGEST.min(most * 2);
        most.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn waits_grow_to_a_limit_and_differ() {
        let mut backoff = Backoff::default();
        assert!(backoff.next_wait() <= FIRST);
        let waits = std::iter::repeat_with(|| backoff.next_wait());
        let late: HashSet<_> = waits.skip(10).take(20).collect();
        assert!(late.len() > 1 && late.iter().all(|wait| (LONGEST / 2..=LONGEST).contains(wait)));
    }
}
