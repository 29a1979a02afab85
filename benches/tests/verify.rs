//! The check of a finished table passes the reference's own lists, and no others.

use std::fs::{self, File};

use skerry_benches::generator::{self, Model, Parameters};
use skerry_benches::tracker;
use skerry_benches::verify::{Verified, verify};
use skerry_kernels::similarity::{Against, Keep, Measure, reference};
use skerry_text::Preset;

const REPORTS: u32 = 40;

#[test]
fn a_changed_or_missing_row_is_named() {
    let (folder, text) = (tempfile::tempdir().unwrap(), Preset::Paper.settings());
    let [input, table] = ["reports.jsonl", "neighbours.csv"].map(|name| folder.path().join(name));
    let model = Model::new(Parameters::default(), 1);
    generator::write(&model, REPORTS, &mut File::create(&input).unwrap()).unwrap();
    let ids = tracker::read(&input, None, |report| report.id).unwrap();
    let corpus =
        tracker::corpus(tracker::load(&input, &text, None).unwrap(), text.weights).unwrap();
    let mut rows = Vec::new();
    for (row, measure) in (0..REPORTS).flat_map(|row| Measure::ALL.map(|measure| (row, measure))) {
        let hits = reference::neighbours(&corpus, measure, row, Against::Earlier, Keep::Top(20));
        for (rank, hit) in (1..).zip(hits) {
            let [own, other] = [row, hit.neighbour].map(|report| &ids[report as usize]);
            let score = f64::from(corpus.score(measure, row, hit).scaled(1_000_000)) / 1e6;
            let length = if measure == Measure::Cosine { "".into() } else { hit.value.to_string() };
            rows.push(format!("{own},{},{rank},{other},{score:.6},{length}\n", measure.name()));
        }
    }
    let check = |rows: &[String]| {
        let header = "report,measure,rank,neighbour,score,length\n";
        fs::write(&table, header.to_owned() + &rows.concat()).unwrap();
        verify(&input, &text, &table, 1000, 1).map_err(|error| error.to_string())
    };
    let (entries, last) = (rows.len(), rows.len() - 1);
    assert_eq!(check(&rows), Ok(Verified { reports: 40, entries, rows: entries as u64 }));
    assert!(check(&rows[..last]).unwrap_err().contains(&format!("report {} has nothing", ids[39])));
    rows[last] = rows[last].replace('\n', "0\n");
    assert!(check(&rows).unwrap_err().contains("and the reference has substring,"));
}
