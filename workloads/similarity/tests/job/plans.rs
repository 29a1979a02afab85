//! Plans and stated needs agree with what a job then does.

use crate::harness::{plan, random_reports, run, titled};

#[test]
fn a_plan_sizes_the_stages_that_the_job_runs() {
    let reports = random_reports(2600);
    for keys in ["", "format = 'parquet'", "keep = 'threshold'\nmin_score = 0.8", "keep = 'matrix'"]
    {
        let keys = format!("[scores]\nmeasures = ['subsequence']\n{keys}");
        let (estimates, outcome) = (plan(&keys, &reports).unwrap(), run(&keys, &reports).unwrap());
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
        let estimates = plan(&format!("[scores]\n{keys}"), &titled(&["crash"])).unwrap();
        assert!(estimates.iter().all(|estimate| estimate.seconds.is_finite()));
        assert_eq!(estimates[1].cost, 0);
    }
}
