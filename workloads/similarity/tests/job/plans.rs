//! Plans and stated needs agree with what a job then does.

use crate::harness::{plan, random_reports, run, titled};

#[test]
fn a_plan_sizes_the_stages_that_the_job_runs() {
    let reports = random_reports(2600);
    for keys in ["", "format = 'parquet'", "keep = 'threshold'\nmin_score = 0.8", "keep = 'matrix'"]
    {
        let keys = format!("[scores]\nmeasures = ['subsequence']\n{keys}");
        let (estimates, outcome) =
            (plan(&keys, &reports).unwrap().stages, run(&keys, &reports).unwrap());
        assert_eq!(estimates.len(), outcome.stages.len());
        for (estimate, stage) in estimates.iter().zip(&outcome.stages) {
            assert_eq!((&estimate.stage, estimate.units), (&stage.name, stage.costs.len() as u64));
            let ratio = estimate.cost as f64 / stage.costs.iter().sum::<u64>() as f64;
            assert!((0.7..1.4).contains(&ratio), "{keys}: {estimate:?}");
            assert!(estimate.seconds.is_finite());
        }
        let written = outcome.summary["result"]["bytes"].as_f64().unwrap();
        let ratio = estimates[1].needs.output_bytes as f64 / written;
        assert!((0.7..10.0).contains(&ratio), "{keys}: {ratio}");
    }
}

#[test]
fn a_plan_of_one_report_is_finite() {
    for keys in ["", "keep = 'threshold'\nmin_score = 0", "keep = 'matrix'"] {
        let estimates = plan(&format!("[scores]\n{keys}"), &titled(&["crash"])).unwrap().stages;
        assert!(estimates.iter().all(|estimate| estimate.seconds.is_finite()));
        assert_eq!(estimates[1].cost, 0);
    }
}

#[test]
fn a_plan_has_the_jobs_warnings_and_foresees_max_pairs() {
    let reports = titled(&["disk full"; 4]);
    let keys = "[scores]\nmeasures = ['substring']\nk = 3\nkeep = 'threshold'\nmin_score = 0.5";
    let fits = format!("{keys}\nmax_pairs = 6");
    let warnings = plan(&fits, &reports).unwrap().warnings;
    assert!(warnings[0].contains("scores.k has no effect") && warnings.len() > 1, "{warnings:?}");
    assert_eq!(warnings, run(&fits, &reports).unwrap().warnings.concat());

    let certain = plan(&format!("{keys}\nmax_pairs = 5"), &reports).unwrap_err();
    assert!(certain.to_string().contains("more than 5 pairs"), "{certain}");

    let reports = titled(&["disk full"; 1500]);
    let warnings = plan(&format!("{keys}\nmax_pairs = 1_124_249"), &reports).unwrap().warnings;
    assert!(warnings.last().unwrap().contains("1,124,250 rows, which is past scores.max_pairs"));
}
