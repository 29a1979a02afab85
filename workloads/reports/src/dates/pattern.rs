//! The meaning of `read.date_format`.

use jiff::Timestamp;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;

use super::order::Order;
use super::spelling::{self, Spelling};
use super::{DateError, Orders};
use crate::ReadError;
use crate::error::quoted;

/// How a job reads dates. Those that do not match its pattern are read as usual, in the pattern's
/// order, so that one job can take files of several kinds.
#[derive(Default)]
pub struct DateFormat {
    pattern: Option<String>,
    order: Option<Order>,
}

impl DateFormat {
    pub fn new(setting: Option<&str>) -> Result<Self, ReadError> {
        let Some(setting) = setting else { return Ok(Self::default()) };
        let format = if setting.contains('%') {
            Self::from_pattern(setting)
        } else {
            order_of_letters(setting).map(|order| Self { pattern: None, order: Some(order) })
        };
        format.ok_or_else(|| ReadError::DateFormat(quoted(setting)))
    }

    /// A pattern is sound if it reads back a date that it wrote. That also shows its order.
    fn from_pattern(pattern: &str) -> Option<Self> {
        let sample = Timestamp::from_second(1_700_611_200).ok()?; // 2023-11-22
        let zoned = sample.to_zoned_datetime(TimeZone::UTC);
        let written = strtime::format(pattern, &zoned).ok()?;
        let order = match (written.find("22"), written.find("11"), written.find("23")) {
            (Some(day), Some(month), Some(year)) if year < month && month < day => Some(Order::Ymd),
            (Some(day), Some(month), _) => Some(if day < month { Order::Dmy } else { Order::Mdy }),
            _ => None,
        };
        let is_sound = by_pattern(pattern, &written).or_else(|| super::parse_date(&written).ok());
        (is_sound == Some(sample)).then(|| Self { pattern: Some(pattern.to_owned()), order })
    }

    /// Reads a date, or gives `None` if that takes the `orders` of its file and they are not given.
    pub fn read(&self, text: &str, orders: Option<Orders>) -> Option<Result<Timestamp, DateError>> {
        if let Some(timestamp) = self.pattern.as_ref().and_then(|it| by_pattern(it, text)) {
            return Some(Ok(timestamp));
        }
        Some(match spelling::read(text) {
            None => Err(DateError::Invalid),
            Some(Spelling::Exact(timestamp)) => Ok(timestamp),
            Some(Spelling::Unordered(date)) => self.order.map(Orders::from).or(orders)?.read(&date),
        })
    }
}

fn by_pattern(pattern: &str, text: &str) -> Option<Timestamp> {
    let parts = strtime::parse(pattern, text).ok()?;
    // `%Y` takes "24" for a year of the first century.
    if parts.year().is_some_and(|year| year < 1900) {
        return None;
    }
    if parts.offset().is_some() || parts.timestamp().is_some() {
        return parts.to_timestamp().ok();
    }
    let zone = parts.iana_time_zone().map_or(Some(TimeZone::UTC), |it| TimeZone::get(it).ok())?;
    zone.to_timestamp(parts.to_datetime().ok()?).ok()
}

/// The order in `dmy`, or in a picture such as `DD/MM/YYYY HH:mm`.
fn order_of_letters(setting: &str) -> Option<Order> {
    let setting = setting.to_ascii_lowercase();
    let date = setting.split(['h', 't']).next()?;
    let mut letters: Vec<char> = date.chars().filter(|it| it.is_alphanumeric()).collect();
    letters.dedup();
    Order::ALL.into_iter().find(|order| order.name().chars().eq(letters.iter().copied()))
}
