//! Decides, from all the dates of a file, whether the day or the month comes first.

use jiff::Timestamp;

use super::DateError;
use super::spelling::{self, Spelling, Unordered};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Dmy,
    Mdy,
    Ymd,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];

    pub fn name(self) -> &'static str {
        match self {
            Self::Dmy => "dmy",
            Self::Mdy => "mdy",
            Self::Ymd => "ymd",
        }
    }
}

/// Counts over the dates that do not state their order. Sums, so the order of adding is free.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    dates: u64,
    fitting: [u64; 3],
    with_dots: u64,
    with_dashes: u64,
}

impl Tally {
    pub fn of(text: &str) -> Self {
        let Some(Spelling::Unordered(date)) = spelling::read(text) else { return Self::default() };
        Self {
            dates: 1,
            fitting: Order::ALL.map(|order| date.in_order(order).is_some().into()),
            with_dots: (date.separator == '.').into(),
            with_dashes: (date.separator == '-').into(),
        }
    }

    pub fn add(self, other: Self) -> Self {
        Self {
            dates: self.dates + other.dates,
            fitting: std::array::from_fn(|order| self.fitting[order] + other.fitting[order]),
            with_dots: self.with_dots + other.with_dots,
            with_dashes: self.with_dashes + other.with_dashes,
        }
    }

    /// The orders that fit the most dates, less those that custom rules out.
    pub fn orders(self) -> Orders {
        let [dmy, mdy, ymd] = self.fitting;
        // Nobody writes the month first with dots, unless the dates prove otherwise.
        let is_mdy = mdy > dmy || (mdy == dmy && self.with_dots < self.dates);
        // Nearly any 05/03/24 can be read year first as well, so that fit proves nothing, and a
        // mistyped 31/02/24 must not turn a whole file round. With dashes it is a real rival.
        let fits_ymd = ymd > 0 && ymd >= dmy.max(mdy);
        let is_ymd = fits_ymd && (self.with_dashes > 0 || dmy.max(mdy) == 0);
        Orders { possible: [dmy >= mdy, is_mdy, is_ymd], assumes_year_last: fits_ymd && !is_ymd }
    }
}

/// The orders in which a file's dates may be written.
#[derive(Clone, Copy)]
pub struct Orders {
    possible: [bool; 3],
    /// The dates would all fit with the year first, too.
    pub assumes_year_last: bool,
}

impl From<Order> for Orders {
    fn from(order: Order) -> Self {
        Self { possible: Order::ALL.map(|other| other == order), assumes_year_last: false }
    }
}

impl Orders {
    fn iter(self) -> impl Iterator<Item = Order> {
        Order::ALL.into_iter().filter(move |&order| self.possible[order as usize])
    }

    pub fn only(self) -> Option<Order> {
        self.iter().next().filter(|_| self.iter().count() == 1)
    }

    pub(super) fn read(self, date: &Unordered) -> Result<Timestamp, DateError> {
        let mut readings = self.iter().filter_map(|order| date.in_order(order));
        match (readings.next(), self.only()) {
            (Some(first), _) if readings.all(|other| other == first) => Ok(first),
            (Some(_), _) => Err(DateError::Ambiguous),
            (None, Some(order)) => Err(DateError::OtherOrder(order.name())),
            (None, None) => Err(DateError::Invalid),
        }
    }
}
