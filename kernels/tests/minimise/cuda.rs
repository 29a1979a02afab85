//! The shipped PTX, on the emulator or on the real device whose ordinal is in `SKERRY_TEST_GPU`.

use std::io::Write;
use std::sync::atomic::AtomicBool;

use skerry_kernels::Isa;
use skerry_kernels::cuda::{CudaError, Gpu};
use skerry_kernels::minimise::{
    Breeding, Evaluator, Problem, Stopped, Storage, check_gpu, known_answers,
};
use skerry_tests::emulator::{self, Code, Device, DeviceSettings, Direction, Injection, Log};

use crate::support::{Run, assert_scores_right, random_problem};

/// Runs `test` on an emulated device, which must see no violation, and be left holding nothing.
fn emulated(settings: DeviceSettings, test: impl FnOnce(&Gpu, &Device)) {
    if std::env::var_os("SKERRY_TEST_GPU").is_some() {
        // The test harness captures `eprintln!`, which would hide the skip.
        let _ = writeln!(std::io::stderr(), "skipped: a process has only one driver");
        return;
    }
    let device = emulator::device(settings);
    let gpu = Gpu::open(device.ordinal()).unwrap();
    test(&gpu, &device);
    device.log().assert_clean();
    assert!(gpu.lost().is_some() || device.log().held() == 0, "memory has leaked");
}

/// `seed` orders an emulated device's blocks and warps.
fn on_any(seed: u64, test: impl FnOnce(&Gpu)) {
    match std::env::var("SKERRY_TEST_GPU") {
        Ok(ordinal) => test(&Gpu::open(ordinal.parse().unwrap()).unwrap()),
        Err(_) => emulated(DeviceSettings { seed, ..Default::default() }, |gpu, _| test(gpu)),
    }
}

fn resident(problem: &Problem, gpu: &Gpu, storage: Storage) -> Evaluator {
    let evaluator = Evaluator::gpu_with(problem.clone(), gpu.clone(), storage).unwrap();
    assert_eq!(evaluator.backend(), "cuda");
    evaluator
}

#[test]
fn the_known_answers_are_right() {
    on_any(1, |gpu| {
        known_answers(gpu).unwrap();
        assert_eq!(check_gpu(gpu).unwrap().len(), 4);
    });
}

#[test]
fn both_storages_equal_the_reference() {
    let shapes = [(0, 0, 0), (1, 1, 0), (5, 0, 3), (33, 70, 70), (64, 900, 0), (300, 1500, 9)];
    for (seed, (tests, goals, faults)) in (0..).zip(shapes) {
        let problem = random_problem(seed, tests, goals, faults);
        on_any(seed, |gpu| {
            for storage in [Storage::Packed, Storage::Sparse] {
                assert_scores_right(&resident(&problem, gpu, storage), 20);
            }
        });
    }
}

#[test]
fn more_goals_than_shared_memory_holds_are_scored() {
    // Every goal has its own pair of tests, so that none are merged.
    let (mut covers, mut goals) = (vec![Vec::new(); 520], 0);
    for pair in (0..520).flat_map(|a| (0..a).map(move |b| [a, b])) {
        pair.into_iter().for_each(|test: usize| covers[test].push(goals));
        goals += 1;
    }
    assert!(goals > 32 * 4096);
    let problem = Problem::without_faults((0..520).collect(), covers, vec![1; goals as usize]);
    let (problem, choices) = (problem.unwrap(), [vec![0, 7, 300, 519], vec![64]]);
    let expected = choices.clone().map(|tests| problem.solution(tests));
    on_any(1, |gpu| {
        for storage in [Storage::Packed, Storage::Sparse] {
            assert_eq!(
                resident(&problem, gpu, storage).solutions(&choices, false).unwrap(),
                expected
            );
        }
    });
}

#[test]
fn a_run_is_the_cpus_bit_for_bit() {
    let problem = random_problem(2, 100, 200, 4);
    let run = |evaluator: &Evaluator, how| Run::new(&problem, 21, 5).evolve(evaluator, how, 0..6);
    on_any(2, |gpu| {
        for how in [Breeding::PAPER, Breeding::LEAN] {
            let expected = run(&Evaluator::cpu(problem.clone(), Isa::best()), how);
            assert_eq!(run(&resident(&problem, gpu, Storage::Auto), how), expected);
        }
    });
}

#[test]
fn a_generation_copies_only_genomes_and_scores() {
    emulated(DeviceSettings::default(), |gpu, device| {
        let problem = random_problem(1, 128, 200, 0);
        let evaluator = resident(&problem, gpu, Storage::Auto);
        let matrix = device.log().copied(Direction::Upload);
        Run::new(&problem, 10, 1).evolve(&evaluator, Breeding::PAPER, 0..3);
        assert_eq!(device.log().launches(), 3);
        assert_eq!(device.log().copied(Direction::Upload) - matrix, 30 * 16);
        assert_eq!(device.log().copied(Direction::Download), 30 * 24);
    });
}

#[test]
fn a_small_card_works_in_batches_and_one_too_small_leaves_the_work_to_the_cpu() {
    let problem = random_problem(1, 200, 300, 0);
    let mut outcomes: Vec<(bool, _)> = Vec::new();
    for memory_bytes in (8..64).step_by(4).map(|kibibytes| kibibytes << 10) {
        emulated(DeviceSettings { memory_bytes, ..Default::default() }, |gpu, device| {
            let evaluator = Evaluator::gpu_with(problem.clone(), gpu.clone(), Storage::Sparse);
            let evaluator = evaluator.unwrap();
            if outcomes.last().is_none_or(|&(is_on_gpu, _)| !is_on_gpu) {
                assert_scores_right(&evaluator, 40);
                outcomes.push((evaluator.is_on_gpu(), device.log().launches()));
            }
        });
    }
    if let [first, .., last] = outcomes[..] {
        assert!(first == (false, 0) && last.0 && last.1 > 2, "{outcomes:?}");
    } else {
        assert!(std::env::var_os("SKERRY_TEST_GPU").is_some(), "{outcomes:?}");
    }
}

#[test]
fn a_kernel_that_faults_is_an_error() {
    emulated(
        DeviceSettings::faulty(Injection::kernel_fault(Code::IllegalAddress)),
        |gpu, device| {
            let evaluator = resident(&random_problem(1, 20, 20, 0), gpu, Storage::Auto);
            assert!(matches!(evaluator.solutions(&[vec![1]], false), Err(Stopped::Cuda(_))));
            assert_eq!(device.log().injected(), 1);
        },
    );
}

#[test]
fn a_wrong_download_fails_the_known_answers() {
    emulated(DeviceSettings::faulty(Injection::corrupt_download()), |gpu, device| {
        assert!(known_answers(gpu).is_err());
        assert_eq!(device.log().injected(), 1);
    });
}

#[test]
fn a_wrong_cost_that_is_in_range_is_blamed_on_the_gpu() {
    emulated(DeviceSettings::faulty(Injection::corrupt_download()), |gpu, device| {
        // Its numbers are so large that a flipped bit leaves a score below the whole.
        let problem = random_problem(2, 400, 400, 400);
        let evaluator = resident(&problem, gpu, Storage::Auto);
        let Run { mut population, mut archive, seed } = Run::new(&problem, 4, 1);
        let (how, cancel) = (Breeding::PAPER, &AtomicBool::new(false));
        let outcome = population.evolve(&evaluator, how, seed, 0, 0..1, &mut archive, cancel);
        assert_eq!(outcome, Err(Stopped::Cuda(CudaError::Garbled)));
        assert_eq!((device.log().injected(), population.evaluations()), (1, 4));
    });
}
