//! Single values: dates, lengths of time, sizes, budgets, addresses, devices and job ids.

use skerry_api::{duration, size};
use skerry_proto::Address;
use skerry_reports::{ReadOptions, parse_date};
use skerry_scheduler::ids::JobId;
use skerry_suites::CostUnit;
use worker::DeviceChoice;

use crate::input::{files, sources, text};
use crate::{Target, seeds};

pub const DATES: Target = Target { name: "dates", run: date, seeds: || seeds::written("dates") };

/// A date, and perhaps the `date_format` by which to read it.
fn date(bytes: &[u8]) -> bool {
    let [date, format] = files(bytes).map(text);
    if format.is_empty() {
        let Ok(time) = parse_date(&date).map_err(|error| error.to_string()) else { return false };
        assert_eq!(parse_date(&time.to_string()).ok(), Some(time), "written as {time}");
        return true;
    }
    let report = serde_json::json!({"id": 1, "title": "a", "created": date}).to_string();
    let options = ReadOptions { date_format: Some(format), ..ReadOptions::default() };
    skerry_reports::read(&sources(&[report.as_bytes()]), &options, drop).is_ok()
}

pub const AMOUNTS: Target = Target { name: "amounts", run: amount, seeds: amounts };

fn amounts() -> Vec<Vec<u8>> {
    let amounts = ["1h30m", "02:00:00", "1.5 min", "250", "1.5 GB", "10Gi", "https://[::1]:7400"];
    amounts.into_iter().chain(["cuda:0,2", "0123abcd"]).map(Vec::from).collect()
}

fn amount(bytes: &[u8]) -> bool {
    let text = text(bytes);
    let budgets = [CostUnit::Seconds { per_second: 1000 }, CostUnit::Number { scale: 1_000_000 }];
    let budgets = budgets.map(|unit| unit.parse(&text).map(|cost| unit.display(cost)).is_ok());
    let address = Address::parse(&text).map(|address| (address.authority(), address.to_string()));
    let others = [duration::parse(&text).is_ok(), size::parse(&text).is_ok(), address.is_ok()];
    let names = [text.parse::<DeviceChoice>().is_ok(), JobId::parse(&text).is_some()];
    budgets.into_iter().chain(others).chain(names).any(|is_taken| is_taken)
}
