//! Looks for an integer solution of a few linear equations and inequalities.

/// No coefficient, constant or unknown may be larger, so sums of products fit `i128`.
pub(super) const LARGEST: i128 = 1 << 48;
/// The search gives up after trying this many values.
const TRIES: usize = 200;
/// Bounds that creep towards each other are left to the search after this many passes.
const PASSES: usize = 8;

/// The sum of `constant` and each coefficient times its unknown is 0, or else at least 0.
#[derive(Debug)]
pub(super) struct Row {
    pub terms: Vec<(usize, i128)>,
    pub constant: i128,
    pub equal: bool,
}

/// The least and the greatest value that an unknown may have.
pub(super) type Range = (i128, i128);

/// A solution that `accept` agrees to, with small values tried first. `None` proves nothing.
pub(super) fn solve(
    rows: &[Row],
    ranges: Vec<Range>,
    accept: &mut impl FnMut(&[i128]) -> bool,
) -> Option<Vec<i128>> {
    let numbers =
        |row: &Row| row.terms.iter().map(|it| it.1).chain([row.constant]).collect::<Vec<_>>();
    if rows.iter().flat_map(numbers).any(|number| !(-LARGEST..=LARGEST).contains(&number)) {
        return None;
    }
    // Fixing the unknown with the longest stride first leaves the others least freedom.
    let mut strides = vec![0; ranges.len()];
    for &(unknown, by) in rows.iter().filter(|row| row.equal).flat_map(|row| &row.terms) {
        strides[unknown] = by.abs().max(strides[unknown]);
    }
    let mut order: Vec<_> = (0..ranges.len()).collect();
    order.sort_by_key(|unknown| -strides[*unknown]);

    let mut pending = vec![ranges];
    for _ in 0..TRIES {
        let mut ranges = pending.pop()?;
        if narrow(rows, &mut ranges).is_none() {
            continue;
        }
        if let Some(&open) = order.iter().find(|it| ranges[**it].0 < ranges[**it].1) {
            let (low, high) = ranges[open];
            ranges[open] = (low + 1, high);
            pending.push(ranges.clone());
            ranges[open] = (low, low);
            pending.push(ranges);
        } else {
            let values: Vec<_> = ranges.iter().map(|range| range.0).collect();
            if rows.iter().all(|row| row.holds(&values)) && accept(&values) {
                return Some(values);
            }
        }
    }
    None
}

/// Drops values that no solution has. `None` if there is no solution.
fn narrow(rows: &[Row], ranges: &mut [Range]) -> Option<()> {
    for _ in 0..PASSES {
        let mut changed = false;
        for row in rows {
            changed |= row.narrow(1, ranges)?;
            if row.equal {
                changed |= row.narrow(-1, ranges)?;
                row.divides(ranges).then_some(())?;
            }
        }
        if !changed {
            break;
        }
    }
    Some(())
}

impl Row {
    fn holds(&self, values: &[i128]) -> bool {
        let sum = self.terms.iter().fold(self.constant, |sum, &(at, by)| sum + by * values[at]);
        sum == 0 || (sum > 0 && !self.equal)
    }

    /// Applies `sign * sum >= 0`, and tells whether a range shrank.
    fn narrow(&self, sign: i128, ranges: &mut [Range]) -> Option<bool> {
        let most =
            |&(at, by): &(usize, i128)| (sign * by * ranges[at].0).max(sign * by * ranges[at].1);
        let slack = sign * self.constant + self.terms.iter().map(most).sum::<i128>();
        if slack < 0 {
            return None;
        }
        let mut changed = false;
        for &(at, by) in &self.terms {
            let ((low, high), play) = (ranges[at], slack / by.abs());
            if play < high - low {
                ranges[at] = if sign * by > 0 { (high - play, high) } else { (low, low + play) };
                changed = true;
            }
        }
        Some(changed)
    }

    /// The GCD test, on the unknowns that are still open.
    fn divides(&self, ranges: &[Range]) -> bool {
        let (mut rest, mut divisor) = (self.constant, 0);
        for &(at, by) in &self.terms {
            match ranges[at] {
                (low, high) if low == high => rest += by * low,
                _ => divisor = gcd(divisor, by.abs()),
            }
        }
        if divisor == 0 { rest == 0 } else { rest % divisor == 0 }
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
