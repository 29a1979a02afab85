//! Dates in all their spellings, and the order of day and month.

use skerry_reports::{DateError, parse_date};

use crate::support::*;

#[track_caller]
fn all_mean(expected: &str, spellings: &[&str]) {
    for text in spellings {
        assert_eq!(parse_date(text), Ok(expected.parse().unwrap()), "{text}");
    }
}

#[test]
fn times_with_zones() {
    all_mean(
        "2024-03-25T14:15:00Z",
        &[
            "2024-03-25T14:15:00Z",
            "2024-03-25t14:15z",
            "2024-03-25 14:15:00 UTC",
            "2024-03-25T15:15:00.000+0100",
            "2024-03-25 15:15:00+01",
            "2024-03-25T09:15:00-05:00",
            "2024-03-25 07:15:00 -0700",
            "2024-03-25 19:45 UTC+5:30",
            "2024-03-25 11:15 GMT-3",
            "2024-03-25 07:15 PDT",
            "2024-03-25 15:15:00 +0100 CET",
            "2024-03-25 15:15 (MEZ)",
            "2024-03-25T15:15:00+01:00[Europe/Berlin]",
            "20240325T141500Z",
            "Mon, 25 Mar 2024 09:15:00 -0500",
            "Mon, 25 Mar 2024 14:15:00 GMT",
            "Mon Mar 25 14:15:00 UTC 2024",
            "Mon Mar 25 09:15:00 -0500 2024",
            "Mon Mar 25 09:15:00 2024 -0500",
            "Mon Mar 25 2024 15:15:00 GMT+0100 (Central European Standard Time)",
            "25/Mar/2024:14:15:00 +0000",
        ],
    );
}

#[test]
fn times_without_zones() {
    all_mean(
        "2024-03-25T14:15:00Z",
        &[
            "25/Mar/24 2:15 PM",
            "25/mars/24 14:15",
            "3/25/2024 2:15:00\u{202f}PM",
            "25/03/2024, 2:15 p. m.",
            "25.03.2024 14.15",
            "25.3.24, 14:15 Uhr",
            "14:15 25-03-2024",
            "2024/3/25 14:15",
            "March 25th, 2024 at 2:15pm",
            "lundi 25 mars 2024 à 14h15",
            "2024年3月25日 下午2:15",
            "２０２４-03-25 14:15",
            "20240325141500",
            "1711376100",
            "1711376100000",
            "1711376100000000",
            "/Date(1711376100000)/",
            "45376.59375",
            "45376,593750001",
        ],
    );
    all_mean("2024-03-25T00:05:00Z", &["25/Mar/24 12:05 AM"]);
    all_mean("2024-03-25T12:00:00Z", &["25/Mar/24 12:00 PM", "Mar 25 2024 12 pm"]);
    all_mean("2024-03-25T14:15:00.25Z", &["2024-03-25 14:15:00,25", "1711376100.25"]);
}

#[test]
fn days() {
    all_mean(
        "2024-03-05T00:00:00Z",
        &[
            "2024-03-05",
            "20240305",
            "05.03.2024",
            "5-Mar-24",
            "Mar. 5, 2024",
            "Dienstag, 5. März 2024",
            "05/Mrz/24",
            "mar., 5 mar. 2024",
            "5 de marzo de 2024",
            "terça-feira, 5 de março de 2024",
            "5 mrt 2024",
            "5 marca 2024 r.",
            "5 марта 2024 г.",
            "45356",
        ],
    );
    all_mean("1999-07-01T00:00:00Z", &["1er juil. 1999", "1 lug 99", "1. července 1999"]);
    all_mean("2024-04-04T00:00:00Z", &["04/04/2024"]);
}

#[test]
fn what_is_not_a_date() {
    for text in [
        "",
        "soon",
        "2024",
        "17",
        "2024-03",
        "31/02/2019",
        "2023-02-29",
        "13/13/2024",
        "5 jui 2024",
        "2024-03-05 25:00",
        "2024-03-05 14:00 AM",
        "2024-03-05 10:00 IST",
        "2024-03-05 10:00 +9900",
        "before 2024-03-05",
        "2024-03-05 2024-03-06",
        "5 March",
        "#VALUE!",
    ] {
        assert_eq!(parse_date(text), Err(DateError::Invalid), "{text}");
    }
    for text in ["01/02/2024", "1-2-2024 10:00", "24-03-05"] {
        assert_eq!(parse_date(text), Err(DateError::Ambiguous), "{text}");
    }
}

fn table(dates: &[&str]) -> String {
    let rows = dates.iter().enumerate().map(|(id, date)| format!("{id},T,D,{date}\n"));
    "id,title,description,Opened\n".to_owned() + &rows.collect::<String>()
}

fn days_of(reading: Reading) -> Vec<String> {
    reading.0.iter().map(|it| it.created.unwrap().strftime("%F").to_string()).collect()
}

#[test]
fn each_file_settles_its_own_order() {
    let day_first = table(&["01/02/2024", "13/02/2024"]);
    let month_first = table(&["01/02/2024", "02/13/2024"]).replace(",T", "b,T");
    let reading = try_read(&[day_first.as_bytes(), month_first.as_bytes()], "").unwrap();
    let orders: Vec<_> = reading.1.files.iter().map(|file| file.date_order.clone()).collect();
    assert_eq!(orders, [some("dmy"), some("mdy")]);
    assert_eq!(days_of(reading), ["2024-02-01", "2024-02-13", "2024-01-02", "2024-02-13"]);
}

#[test]
fn the_last_row_of_a_long_file_settles_the_first() {
    let mut dates = vec!["01/02/2024 10:00"; 60_000];
    dates.push("02/13/2024");
    let text = table(&dates);
    for threads in [1, 3] {
        assert_eq!(days_of(on_threads(threads, || read(&text, "")))[0], "2024-01-02");
    }
}

#[test]
fn an_ambiguous_file_stops_even_if_bad_records_are_skipped() {
    let text = table(&["03/03/2024", "01/02/2024"]);
    for options in ["", SKIP] {
        refused(&text, options, &["a, row 3: \"01/02/2024\" in \"Opened\"", "read.date_format"]);
    }
}

#[test]
fn a_date_against_the_files_order_is_a_bad_record() {
    let text = table(&["02/13/2024", "13/02/2024", "14/02/2024"]);
    refused(text, "", &["row 2", "\"02/13/2024\"", "order dmy"]);
    // This one fits only with the year first, which must not turn the others round.
    refused(table(&["13/02/19", "31/02/19"]), "", &["row 3", "\"31/02/19\""]);
}

#[test]
fn the_job_may_give_the_format() {
    let text = table(&["01/02/03", "2024-05-06"]);
    for (format, first) in [
        ("dmy", "2003-02-01"),
        ("MDY", "2003-01-02"),
        ("ymd", "2001-02-03"),
        ("DD/MM/YYYY HH:mm", "2003-02-01"),
        ("%m/%d/%y", "2003-01-02"),
        ("%d/%m/%Y %H:%M", "2003-02-01"),
    ] {
        let reading = read(&text, &format!("date_format = '{format}'"));
        assert_eq!(days_of(reading), [first, "2024-05-06"], "{format}");
    }
    let reading = read(table(&["day 060 of 2024"]), "date_format = 'day %j of %Y'");
    assert_eq!(days_of(reading), ["2024-02-29"]);
    for format in ["", "european", "%d/%m", "%", "%K"] {
        refused(&text, &format!("date_format = '{format}'"), &["read.date_format", "\"dmy\""]);
    }
}
