//! Chooses what `report.html` shows, in one pass over the records.

use std::cmp::Reverse;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use skerry_api::{Blob, Context, Failure};
use skerry_triage_views::page::{MOST_EXAMPLES, MOST_LIKELY};

use crate::history::Outcomes;
use crate::rank::Record;
use crate::tracker::Facts;
use crate::world::World;
use crate::{frames, units};
use rayon::prelude::*;

/// A tracker that spans fewer years has its topics counted by month.
const FEWEST_YEARS: i32 = 4;
/// A stray date must not make a chart of centuries.
const MOST_PERIODS: i32 = 48;

pub struct Census {
    /// The rows that are likeliest to be duplicates though nobody has linked them, rising.
    pub likely: Vec<u32>,
    /// How many reports have a candidate and no link.
    pub unlinked: u64,
    /// How many of those are open and reach the model's threshold.
    pub flagged: u64,
    pub periods: Vec<String>,
    pub topics: Vec<TopicCount>,
}

#[derive(Clone)]
pub struct TopicCount {
    pub reports: u64,
    pub by_period: Vec<u64>,
    /// The rows that are most purely of the topic.
    pub examples: Vec<u32>,
}

impl Census {
    pub fn take(
        World { encoded, past }: &World,
        outcomes: &Outcomes<'_>,
        records: &[Blob],
        threshold: f64,
        context: Context<'_>,
    ) -> Result<Self, Failure> {
        let facts = &past.facts;
        let of_unit = |unit: usize| -> Result<Vec<_>, Failure> {
            context.check_cancel()?;
            let brief =
                |it: Record| (it.explained.first().map(|_| it.verdict.probability), it.topic);
            let is_sound = |(row, it): (u32, &Record)| {
                it.topic.is_none_or(|topic| (topic as usize) < encoded.language.topics.count())
                    && it.explained.iter().all(|&(earlier, _)| earlier < row)
            };
            let rows = units::rows(unit as u32, facts.count());
            let records = units::list(records, unit, facts.count(), context.blocks)?;
            let records = frames::sound(records, |all| rows.zip(all).all(is_sound))?;
            Ok(records.into_iter().map(brief).collect())
        };
        let briefs = (0..records.len())
            .into_par_iter()
            .map(of_unit)
            .collect::<Result<Vec<_>, _>>()?
            .concat();

        let unlinked = (0..).zip(&briefs).filter(|&(row, _)| !outcomes.is_linked(row));
        let mut unlinked = Vec::from_iter(unlinked.filter_map(|(row, it)| Some((row, it.0?))));
        unlinked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let open = || unlinked.iter().filter(|&&(row, _)| facts.of(row).open);
        // Half the room is kept for open reports, which a long past would crowd out.
        let mut likely = Vec::from_iter(open().take(MOST_LIKELY / 2).map(|&(row, _)| row));
        likely.sort_unstable();
        let others =
            unlinked.iter().map(|&(row, _)| row).filter(|it| likely.binary_search(it).is_err());
        let others = Vec::from_iter(others.take(MOST_LIKELY - likely.len()));
        likely.extend(others);
        likely.sort_unstable();

        let (periods, period_of) = periods(facts);
        let none =
            TopicCount { reports: 0, by_period: vec![0; periods.len()], examples: Vec::new() };
        let mut topics = vec![none; encoded.language.topics.count()];
        for (row, topic) in (0..).zip(&briefs).filter_map(|(row, it)| Some((row, it.1? as usize))) {
            let count = &mut topics[topic];
            count.reports += 1;
            period_of(row).into_iter().for_each(|period| count.by_period[period] += 1);
            count.examples.push(row);
        }
        for (topic, count) in topics.iter_mut().enumerate() {
            count.examples.sort_by_key(|&row| Reverse(encoded.topics.get(row)[topic]));
            // The very purest are often copies of one report.
            count.examples.truncate((count.examples.len() / 4).max(MOST_EXAMPLES));
            count.examples = units::spread(&count.examples, MOST_EXAMPLES);
        }
        let flagged = open().filter(|&&(_, it)| f64::from(it) >= threshold).count() as u64;
        Ok(Self { likely, unlinked: unlinked.len() as u64, flagged, periods, topics })
    }
}

/// The names of the years or months that the tracker spans, and each report's place among them.
fn periods(facts: &Facts) -> (Vec<String>, impl Fn(u32) -> Option<usize>) {
    let month = move |row: u32| {
        let filed = Timestamp::from_second(facts.reports.get(row as usize)?.created?).ok()?;
        let date = TimeZone::UTC.to_datetime(filed);
        Some(i32::from(date.year()) * 12 + i32::from(date.month()) - 1)
    };
    let last_dated = facts.first_since(i64::MAX).saturating_sub(1);
    let (first, last) = month(0).zip(month(last_dated)).unwrap_or((0, -1));
    let months = if last - first >= 12 * FEWEST_YEARS { 12 } else { 1 };
    let last = last.div_euclid(months);
    let first = first.div_euclid(months).max(last + 1 - MOST_PERIODS);
    let name = |period: i32| match months {
        1 => format!("{}-{:02}", period.div_euclid(12), period.rem_euclid(12) + 1),
        _ => period.to_string(),
    };
    let place = move |row| usize::try_from(month(row)?.div_euclid(months) - first).ok();
    ((first..=last).map(name).collect(), place)
}
