//! Whatever goes wrong, every unit counts once, every job ends, and none fails without cause.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use skerry_api::Failure;
use skerry_proto::internal::Role;

use super::workers::Hang;
use super::{Fate, Happening, Model, SimulatedJob, World};
use crate::ids::DeviceId;
use crate::{Departure, Event};

/// How many seeds run, unless `SKERRY_SEEDS` says.
const QUICK_SEEDS: u64 = 1000;

fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

fn moment(random: &mut ChaCha8Rng) -> Duration {
    Duration::from_millis(random.random_range(0..20_000))
}

/// A worker that `survives` only has its link cut, and always has a CPU that runs any stage.
fn add_worker(world: &mut World, random: &mut ChaCha8Rng, survives: bool, with_code: bool) {
    let gpus = random.random_range(0..3);
    let roles = if survives || gpus == 0 { 2 } else { 3 };
    let mut models = vec![Model {
        role: pick(random, &[Role::Cpu, Role::Standby, Role::Host][..roles]),
        threads: pick(random, &[1, 1, 4]),
        memory_bytes: pick(random, &[1, 2, 2, 4]),
        allows_exec: with_code && (survives || random.random()),
        ..Model::cpu(pick(random, &[1e3, 1e4, 1e5]))
    }];
    for _ in 0..gpus {
        let setup_seconds = random.random_range(0.0..2.0);
        models.push(Model { setup_seconds, ..Model::gpu(pick(random, &[1e3, 1e5, 1e6])) });
    }
    for model in &mut models {
        let (lasts, heeds_cancel) = (Some(moment(random) * 8), random.random());
        model.hang = random.random_ratio(1, 8).then_some(Hang { rate: 0.02, lasts, heeds_cancel });
        if (model.role == Role::Gpu || !survives) && random.random_ratio(1, 12) {
            model.error_rate = pick(random, &[0.2, 1.0]);
        }
    }
    let joins = moment(random);
    let worker = world.add_worker(joins, &models);
    for index in 1..=gpus {
        if random.random() {
            world.plan(joins + moment(random), Happening::Retirement(DeviceId { worker, index }));
        }
    }
    for _ in 0..pick(random, &[0, 0, 1, 6]) {
        let cut = Fate::Cut(moment(random) / 8);
        world.plan(joins + moment(random), Happening::Fate(worker, cut));
    }
    let how = pick(random, &[Departure::Left, Departure::Died, Departure::Silent]);
    let goes = Fate::Goes { how, replaced: random.random() };
    let fates = [goes, goes, Fate::Drains(moment(random) / 4, how)];
    if !survives {
        world.plan(joins + moment(random), Happening::Fate(worker, pick(random, &fates)));
    }
}

fn add_job(world: &mut World, random: &mut ChaCha8Rng, with_code: bool) {
    let (stages, units) = if random.random_ratio(1, 3) { (20, 8) } else { (3, 100) };
    let mut costs = || {
        let units = random.random_range(1..units);
        (0..units).map(|_| random.random_range(0..4000)).collect()
    };
    let mut job = SimulatedJob::new((0..stages).map(|_| costs()).collect());
    job.priority = pick(random, &[0, 0, 0, 1, -1]);
    let (memory_bytes, single_threaded) = (pick(random, &[0, 0, 2, 8]), random.random_ratio(1, 4));
    for stage in &mut job.stages {
        (stage.needs.memory_bytes, stage.single_threaded) = (memory_bytes, single_threaded);
        stage.gpu.iter_mut().for_each(|gpu| gpu.memory_bytes = memory_bytes);
        if with_code && stage.gpu.is_none() && random.random() {
            stage.needs.exec_time = Some(Duration::from_secs(5));
        }
    }
    if random.random_ratio(1, 8) {
        let stage = random.random_range(0..3);
        let unit = random.random_range(0..job.stages[stage].costs.len() as u32);
        job.poison = Some((stage, unit..unit + pick(random, &[1, 1, 100]), Departure::Died));
    }
    let starts = moment(random);
    let job = world.submit(starts, job);
    if random.random_ratio(1, 6) {
        world.plan(starts + moment(random), Happening::Event(Event::JobEnded { job }));
    }
    for _ in 0..pick(random, &[0, 0, 0, 3]) {
        world.plan(starts + moment(random), Happening::Damage(job));
    }
}

fn stormy_world(seed: u64, with_code: bool) -> World {
    let mut random = ChaCha8Rng::seed_from_u64(!seed);
    let mut world = World::verifying(seed, pick(&mut random, &[0.0, 0.0, 0.1, 1.0]));
    world.failure_rate = pick(&mut random, &[0.0, 0.0, 0.02, 0.2]);
    (0..random.random_range(1..8))
        .for_each(|at| add_worker(&mut world, &mut random, at == 0, with_code));
    (0..random.random_range(1..7)).for_each(|_| add_job(&mut world, &mut random, with_code));
    world
}

/// Says how a job ended, and checks that it had cause to.
fn fate(world: &World, job: &SimulatedJob) -> &'static str {
    let any_errs = world.models.values().any(|model| model.error_rate > 0.0);
    let message = match &job.ending.as_ref().unwrap().1 {
        Ok(()) => {
            assert!(job.poison.is_none() && (any_errs || job.wrong_outputs == 0));
            return if job.stages_done > 3 { "job of many stages done" } else { "job done" };
        }
        Err(Failure::Cancelled) => return "job cancelled",
        Err(failure) => failure.to_string(),
    };
    let causes = [
        ("was tried 4 times", world.failure_rate > 0.0),
        ("No CPU can take over", world.times("barred job") > 0),
        ("Each died while it ran this job alone", job.poison.is_some()),
        ("gave different results", any_errs),
    ];
    let cause = causes.into_iter().find(|&(words, had)| had && message.contains(words));
    cause.unwrap_or_else(|| panic!("a job failed without cause: {message}")).0
}

#[test]
fn no_unit_is_lost_or_counted_twice_whatever_happens() {
    storms(1, false);
}

#[test]
fn nor_where_some_stages_run_code_and_only_some_workers_allow_it() {
    storms(4, true);
}

/// Runs one in so many of the seeds.
fn storms(thinning: u64, with_code: bool) {
    let seeds = std::env::var("SKERRY_SEEDS").map_or(QUICK_SEEDS, |seeds| seeds.parse().unwrap());
    let seeds = seeds / thinning;
    let mut seen = BTreeMap::<&str, usize>::new();
    for seed in 0..seeds {
        let storm = std::panic::catch_unwind(|| {
            let mut world = stormy_world(seed, with_code);
            world.run();
            let fates: Vec<_> = world.jobs.values().map(|job| fate(&world, job)).collect();
            fates.into_iter().for_each(|fate| world.note(fate));
            world.seen.insert("check", world.scheduler.checks_made() as usize);
            world.seen
        });
        for (what, times) in storm.unwrap_or_else(|_| panic!("seed {seed} failed")) {
            *seen.entry(what).or_default() += times;
        }
    }
    println!("{seeds} seeds: {seen:#?}");
    let fates = ["job done", "job of many stages done", "job cancelled", "was tried 4 times"];
    let blame =
        ["Each died while it ran this job alone", "gave different results", "faulty device"];
    let workers =
        ["worker that left", "dead worker", "silent worker", "draining worker", "cut link"];
    let tasks = ["hung task", "stopped task", "retried task", "offer", "restarted job", "check"];
    for what in [&fates[..], &blame, &workers, &tasks].concat() {
        assert!(seen.get(what) >= Some(&(10 / thinning as usize)), "this was hardly tried: {what}");
    }
}
