//! A choice of columns, with what flipping each column would gain or lose kept up to date.

use super::Matrix;
use super::long_rows::LongRows;

/// A set of small numbers that lists its members, in an order that only its history decides.
pub struct Members {
    list: Vec<u32>,
    places: Vec<u32>,
}

impl Members {
    const OUT: u32 = u32::MAX;

    pub fn none(bound: usize) -> Self {
        Self { list: Vec::new(), places: vec![Self::OUT; bound] }
    }

    pub fn list(&self) -> &[u32] {
        &self.list
    }

    #[inline]
    pub fn has(&self, number: u32) -> bool {
        self.places[number as usize] != Self::OUT
    }

    #[inline]
    pub fn insert(&mut self, number: u32) {
        if !self.has(number) {
            self.places[number as usize] = self.list.len() as u32;
            self.list.push(number);
        }
    }

    pub fn clear(&mut self) {
        self.list.drain(..).for_each(|number| self.places[number as usize] = Self::OUT);
    }

    /// `number` must be a member.
    #[inline]
    pub fn remove(&mut self, number: u32) {
        let place = std::mem::replace(&mut self.places[number as usize], Self::OUT);
        self.list.swap_remove(place as usize);
        if let Some(&moved) = self.list.get(place as usize) {
            self.places[moved as usize] = place;
        }
    }
}

#[derive(Clone, Copy)]
struct Row {
    weight: u64,
    /// How many chosen columns cover it.
    count: u32,
    /// The exclusive-or of those columns: the column itself, when there is one.
    owners: u32,
}

pub struct Tally<'a> {
    pub matrix: &'a Matrix,
    rows: Vec<Row>,
    /// Without the weight of open rows that are in `long`.
    stakes: Vec<u64>,
    pub long: LongRows,
    pub chosen: Members,
    /// The rows that are not covered.
    pub open: Members,
    pub cost: u64,
    /// The weight of the other rows.
    pub covered: u64,
    /// The work done so far.
    pub steps: u64,
}

impl<'a> Tally<'a> {
    /// Starts with nothing chosen.
    pub fn new(matrix: &'a Matrix, weights: &[u64]) -> Self {
        let gain = |rows: &[u32]| rows.iter().map(|&row| weights[row as usize]).sum();
        let all = Vec::from_iter(0..matrix.height() as u32);
        Self {
            matrix,
            rows: weights.iter().map(|&weight| Row { weight, count: 0, owners: 0 }).collect(),
            stakes: matrix.columns.iter().map(gain).collect(),
            long: LongRows::default(),
            chosen: Members::none(matrix.width()),
            open: Members { list: all.clone(), places: all },
            cost: 0,
            covered: 0,
            steps: matrix.size(),
        }
    }

    /// The same, but faster on a dense matrix. Its weights can never be raised.
    pub fn with_fixed_weights(matrix: &'a Matrix, weights: &[u64]) -> Self {
        let mut tally = Self { long: LongRows::new(matrix, weights), ..Self::new(matrix, weights) };
        (0..).zip(&mut tally.stakes).for_each(|(column, stake)| *stake -= tally.long.sum(column));
        tally
    }

    /// The weight that only this column covers if it is chosen, or that it would add if not.
    #[inline(always)]
    pub fn stake(&self, column: u32) -> u64 {
        self.stakes[column as usize] + self.long.sum(column)
    }

    /// The stake for each unit of cost. A free column's is huge, but finite.
    #[inline]
    pub fn ratio(&self, column: u32) -> f64 {
        self.stake(column) as i64 as f64 / (self.matrix.costs[column as usize] as i64 as f64 + 1e-9)
    }

    /// The one chosen column that covers a row, if there is just one.
    #[inline]
    pub fn owner(&self, row: u32) -> Option<u32> {
        let row = self.rows[row as usize];
        (row.count == 1).then_some(row.owners)
    }

    /// Chooses a column, and names each chosen one whose stake fell.
    #[inline]
    pub fn add(&mut self, column: u32, mut cheapened: impl FnMut(u32)) {
        let stake = self.stake(column);
        let (stakes, rows) = (self.stakes.as_mut_slice(), self.matrix.column(column));
        let states = self.rows.as_mut_slice();
        for &number in rows {
            let row = &mut states[number as usize];
            if row.count == 0 {
                let (others, weight) = (self.matrix.row(number), row.weight);
                if !self.long.apply(number, u16::wrapping_sub) {
                    others.iter().for_each(|&other| stakes[other as usize] -= weight);
                }
                self.steps += others.len() as u64 + 8;
                self.open.remove(number);
            } else if row.count == 1 {
                stakes[row.owners as usize] -= row.weight;
                cheapened(row.owners);
            }
            row.count += 1;
            row.owners ^= column;
        }
        stakes[column as usize] = stake;
        self.chosen.insert(column);
        self.cost += self.matrix.costs[column as usize];
        self.covered += stake;
        self.steps += 4 * rows.len() as u64 + 8;
    }

    /// Gives up a chosen column, and names each row that this opens.
    #[inline]
    pub fn remove(&mut self, column: u32, mut opened: impl FnMut(u32)) {
        let (stakes, rows) = (self.stakes.as_mut_slice(), self.matrix.column(column));
        let stake = std::mem::take(&mut stakes[column as usize]);
        let states = self.rows.as_mut_slice();
        for &number in rows {
            let row = &mut states[number as usize];
            row.count -= 1;
            row.owners ^= column;
            if row.count == 0 {
                let (others, weight) = (self.matrix.row(number), row.weight);
                if !self.long.apply(number, u16::wrapping_add) {
                    others.iter().for_each(|&other| stakes[other as usize] += weight);
                }
                self.steps += others.len() as u64 + 8;
                self.open.insert(number);
                opened(number);
            } else if row.count == 1 {
                stakes[row.owners as usize] += row.weight;
            }
        }
        self.chosen.remove(column);
        self.cost -= self.matrix.costs[column as usize];
        self.covered -= stake;
        self.steps += 4 * rows.len() as u64 + 8;
    }

    /// Gives up the columns that cover nothing alone, the dearest first.
    pub fn drop_redundant(&mut self) {
        let mut idle =
            Vec::from_iter(self.chosen.list.iter().copied().filter(|&c| self.stake(c) == 0));
        idle.sort_unstable_by_key(|&column| (!self.matrix.costs[column as usize], column));
        self.steps += self.chosen.list.len() as u64;
        for column in idle {
            if self.stake(column) == 0 {
                self.remove(column, |_| {});
            }
        }
    }

    /// Makes each open row heavier.
    pub fn raise_open(&mut self) {
        let stakes = self.stakes.as_mut_slice();
        for &row in self.open.list() {
            let columns = self.matrix.row(row);
            self.rows[row as usize].weight += 1;
            columns.iter().for_each(|&column| stakes[column as usize] += 1);
            self.steps += columns.len() as u64 + 4;
        }
    }
}
