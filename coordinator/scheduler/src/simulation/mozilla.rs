//! A tracker of Mozilla's size on 8 and 64 GPUs: the real stages, at estimated speeds.

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use skerry_api::{
    Blocks, Context, Device, Memo, MemoryBlocks, NamedBlob, Stage, Step, Submission, UnitOutput,
    encode,
};
use skerry_kernels::Isa;
use skerry_proto::internal::Role;

use super::{Model, SimulatedJob, World};

const REPORTS: u32 = 1_287_896;
/// About 62 a report, once each is cut to 95.
const WORDS: u64 = 80_000_000;
const ID_BYTES: u64 = 7 * REPORTS as u64;
const LINK_BYTES_PER_SECOND: f64 = 10e9 / 8.0;
const GPUS_PER_WORKER: usize = 8;
const THREADS_PER_WORKER: u32 = 32;
/// The estimates in docs/performance.md for a job of this size, and for one of Titanium's.
const PAIRS_PER_SECOND: [f64; 2] = [8.1e10, 2.1e10];
/// These two are for one thread. docs/scheduler.md says where they come from.
const INDEXED_WORDS_PER_SECOND: f64 = 2e6;
const WRITTEN_ROWS_PER_SECOND: f64 = 4.7e6;

/// The stages, and the bytes that each unit fetches and stores.
struct Job {
    score: (Stage, Vec<(u64, u64)>),
    write: (Stage, Vec<(u64, u64)>),
    /// What each worker fetches once, for scoring and for writing.
    shared_bytes: [u64; 2],
}

/// Runs the workload on a small tracker, to learn the sizes of its blocks, and then has it cut the
/// stages of the large one.
fn mozilla() -> Job {
    let workload = skerry_workloads::ALL.find("similarity").unwrap();
    let blocks: &dyn Blocks = &MemoryBlocks::default();
    let execute = |stage: &Stage, units: Range<u32>| {
        let (device, memo, shared) =
            (Device::Cpu { isa: Isa::best(), tile: None }, Memo::default(), Memo::default());
        let context = Context {
            blocks,
            device,
            memo: &memo,
            shared: &shared,
            cancel: &false.into(),
            exec: None,
        };
        workload.execute(&stage.params, units, context).unwrap()
    };
    let running = |step: Step| match step {
        Step::Run { state, stage, .. } => (state, stage),
        Step::Done(_) => panic!("the job ended early"),
    };
    let advance = |state: &[u8], outputs: Vec<UnitOutput>| {
        running(workload.advance(state, outputs, Duration::ZERO, blocks).unwrap())
    };
    let bytes = |output: &UnitOutput| output.blobs.iter().map(|blob| blob.bytes()).sum::<u64>();

    const SMALL: u64 = 512;
    let mut csv = "id,title\n".to_owned();
    (0..SMALL)
        .for_each(|at| writeln!(csv, "{},crash startup w{}", 1_000_000 + at, at % 7).unwrap());
    let input = NamedBlob { name: "a.csv".into(), blob: blocks.put_blob(csv.as_bytes()).unwrap() };
    let job_text =
        "kind = 'similarity'\ninput = 'a.csv'\noutput = 'out'\n[text]\npreset = 'verbatim'"
            .to_owned();
    let job =
        Submission { job_name: "job.toml".into(), job_text, inputs: vec![("input".into(), input)] };
    let (reading, read) = running(workload.start(&job).unwrap());
    let mut tracker = execute(&read, 0..1).remove(0);
    let (scoring, score) = advance(&reading, vec![tracker.clone()]);
    let lists = execute(&score, 0..2);
    let (_, write) = advance(&scoring, lists.clone());
    let row_bytes = bytes(&execute(&write, 0..1)[0]) as f64 / write.costs[0] as f64;
    let full = &lists[1];
    assert_eq!(full.tally, 256 * 3 * 20, "the sample's lists are not full");
    let [word, length] = [tracker.blobs[0].bytes() / (3 * SMALL), tracker.blobs[1].bytes() / SMALL];
    let lengths = length * u64::from(REPORTS);

    // Cutting a stage needs the sizes of the words and lengths, and none of their bytes.
    for (blob, bytes) in tracker.blobs.iter_mut().zip([word * WORDS, lengths]) {
        blob.0[0].bytes = bytes.try_into().unwrap();
    }
    let note = encode(&(REPORTS, WORDS, ID_BYTES)).unwrap();
    let (scoring, score) = advance(&reading, vec![UnitOutput { note, ..tracker }]);
    assert_eq!(score.costs.iter().sum::<u64>(), u64::from(REPORTS) * u64::from(REPORTS - 1) / 2);
    let (_, write) = advance(&scoring, vec![full.clone(); score.costs.len()]);
    let stored = vec![(0, bytes(full)); score.costs.len()];
    let moved = |&rows: &u64| (rows * bytes(full) / full.tally, (rows as f64 * row_bytes) as u64);
    let moved = write.costs.iter().map(moved).collect();
    let shared_bytes = [word * WORDS + lengths, ID_BYTES + 2 * lengths];
    Job { score: (score, stored), write: (write, moved), shared_bytes }
}

/// The mean seconds of a stage over five seeds, on the link or on an endless one.
fn seconds(stage: &(Stage, Vec<(u64, u64)>), workers: &[Vec<Model>], on_link: bool) -> f64 {
    let one = |seed| {
        let mut world = World::new(seed);
        world.checked = false;
        world.link = on_link.then_some((LINK_BYTES_PER_SECOND, [Duration::ZERO; 2]));
        workers.iter().for_each(|models| _ = world.add_worker(Duration::ZERO, models));
        let mut job = SimulatedJob::of(vec![stage.0.clone()]);
        job.traffic = stage.1.clone();
        let job = world.submit(Duration::ZERO, job);
        world.run();
        world.seconds_taken(job)
    };
    (0..5).map(one).sum::<f64>() / 5.0
}

#[test]
fn mozilla_scores_at_least_80_percent_efficiently() {
    let job = mozilla();
    let megabytes = |units: &[(u64, u64)]| units.iter().map(|it| it.1).sum::<u64>() / 1_000_000;
    println!(
        "A simulation from estimated speeds; no GPU ran. Times are in seconds.\n\
         {} scoring units store {} MB, {} writing units store {} MB, and each worker fetches {} MB.\n\n\
         | GPUs | Pairs/s each | Ideal | Scoring | Efficiency | Words in | Index | Lists out | Writing | Its transfer | Total |\n\
         |--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|",
        job.score.1.len(),
        megabytes(&job.score.1),
        job.write.1.len(),
        megabytes(&job.write.1),
        job.shared_bytes[0] / 1_000_000
    );
    let mut worst = 1.0f64;
    for (speed, gpus) in PAIRS_PER_SECOND.into_iter().flat_map(|speed| [(speed, 8), (speed, 64)]) {
        let (workers, threads) = (gpus / GPUS_PER_WORKER, f64::from(THREADS_PER_WORKER));
        // Workers fetch side by side, so each has its part of the link.
        let [words_in, ids_in] =
            job.shared_bytes.map(|bytes| (workers as u64 * bytes) as f64 / LINK_BYTES_PER_SECOND);
        let index = WORDS as f64 / (INDEXED_WORDS_PER_SECOND * threads);
        let cluster = |gpu_setup: f64, host_setup: f64| {
            let width = job.score.0.gpu.unwrap().batch_units as usize;
            let gpu = Model { width, setup_seconds: gpu_setup, ..Model::gpu(speed) };
            let host = Model {
                role: Role::Host,
                threads: THREADS_PER_WORKER,
                width: THREADS_PER_WORKER as usize,
                setup_seconds: host_setup,
                ..Model::cpu(WRITTEN_ROWS_PER_SECOND * threads)
            };
            vec![[vec![host], vec![gpu; GPUS_PER_WORKER]].concat(); workers]
        };
        let setup = words_in + index;
        let ideal = job.score.0.costs.iter().sum::<u64>() as f64 / (speed * gpus as f64);
        let scoring = seconds(&job.score, &cluster(setup, 0.0), false) - setup;
        let lists_out = seconds(&job.score, &cluster(setup, 0.0), true) - setup - scoring;
        let writing = seconds(&job.write, &cluster(0.0, 0.0), false);
        let its_transfer = seconds(&job.write, &cluster(0.0, ids_in), true) - writing;
        let total = setup + scoring + lists_out + writing + its_transfer;
        println!(
            "| {gpus} | {speed:.1e} | {ideal:.2} | {scoring:.2} | {:.0}% | {words_in:.2} | {index:.2} | \
             {lists_out:.2} | {writing:.2} | {its_transfer:.2} | {total:.1} |",
            100.0 * ideal / scoring
        );
        worst = worst.min(ideal / scoring);
    }
    assert!(worst >= 0.8, "scoring was {worst} efficient");
}
