//! Fitness: the scores of many choices of tests at once, on any device.

mod cover;
mod cpu;
mod matrix;
mod redundant;
mod reference;
mod spans;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use self::cpu::Scoring;
pub(super) use self::matrix::Matrix;
pub use self::matrix::Storage;
use super::cuda::Resident;
use super::genomes::{Genomes, listed, set};
use super::{Problem, Score, Solution, Stopped};
use crate::Isa;
use crate::cuda::{CudaError, Gpu};

/// A problem prepared on a device. Every kind gives the same results.
pub struct Evaluator {
    problem: Arc<Problem>,
    backend: Backend,
    nanoseconds: AtomicU64,
}

enum Backend {
    Reference,
    Cpu(Box<Matrix>, Isa),
    Gpu(Box<Mutex<Resident>>),
}

/// Scored genomes that a brood is much like, which saves the CPU work.
#[derive(Clone, Copy)]
pub(super) struct Parents<'a> {
    pub genomes: &'a Genomes,
    pub scores: &'a [Score],
    /// For each child, the parent that gave it most.
    pub nearest: &'a [usize],
}

impl<'a> Parents<'a> {
    #[inline(always)]
    fn of(self, child: usize) -> (&'a [u64], Score) {
        (self.genomes.get(self.nearest[child]), self.scores[self.nearest[child]])
    }
}

impl Evaluator {
    /// Scores one choice after another with [`Problem::score`].
    pub fn reference(problem: impl Into<Arc<Problem>>) -> Self {
        Self::new(problem.into(), Backend::Reference)
    }

    pub fn cpu(problem: impl Into<Arc<Problem>>, isa: Isa) -> Self {
        Self::cpu_with(problem, isa, Storage::Auto)
    }

    pub fn cpu_with(problem: impl Into<Arc<Problem>>, isa: Isa, storage: Storage) -> Self {
        let problem = problem.into();
        let matrix = Box::new(Matrix::new(&problem, storage));
        Self::new(problem, Backend::Cpu(matrix, isa))
    }

    /// Keeps the matrix on `gpu`. If it does not fit, the CPU does the work, as
    /// [`Evaluator::backend`] then says.
    pub fn gpu(problem: impl Into<Arc<Problem>>, gpu: Gpu) -> Result<Self, CudaError> {
        Self::gpu_with(problem, gpu, Storage::Auto)
    }

    pub fn gpu_with(
        problem: impl Into<Arc<Problem>>,
        gpu: Gpu,
        storage: Storage,
    ) -> Result<Self, CudaError> {
        let problem = problem.into();
        let matrix = Box::new(Matrix::new(&problem, storage));
        let backend = match Resident::new(gpu, &matrix, problem.costs()) {
            Ok(resident) => Backend::Gpu(Box::new(Mutex::new(resident))),
            Err(CudaError::OutOfMemory) => Backend::Cpu(matrix, Isa::best()),
            Err(error) => return Err(error),
        };
        Ok(Self::new(problem, backend))
    }

    fn new(problem: Arc<Problem>, backend: Backend) -> Self {
        Self { problem, backend, nanoseconds: AtomicU64::new(0) }
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Where the work is done: `reference`, `cuda`, or such as `cpu-avx2`.
    pub fn backend(&self) -> String {
        match &self.backend {
            Backend::Reference => "reference".to_owned(),
            Backend::Cpu(_, isa) => format!("cpu-{isa}"),
            Backend::Gpu(_) => "cuda".to_owned(),
        }
    }

    pub fn is_on_gpu(&self) -> bool {
        matches!(self.backend, Backend::Gpu(_))
    }

    /// How long all callers together have waited for scores. No result depends on it.
    pub fn fitness_time(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed))
    }

    /// Scores choices of tests, if asked after removing those that add nothing: the dearest first,
    /// then those with fewer goals, then the later ones.
    pub fn solutions(
        &self,
        choices: &[Vec<u32>],
        remove_redundant: bool,
    ) -> Result<Vec<Solution>, Stopped> {
        if choices.iter().flatten().any(|&test| test as usize >= self.problem.tests()) {
            return Err(Stopped::Mismatch);
        }
        let mut genomes = Genomes::new(self.problem.tests());
        choices.iter().for_each(|tests| genomes.push_tests(tests));
        let scores = self.score(&mut genomes, None, remove_redundant)?;
        let solution = |(genome, score)| Solution { score, tests: listed(genome) };
        Ok(genomes.iter().zip(scores).map(solution).collect())
    }

    pub(super) fn score(
        &self,
        genomes: &mut Genomes,
        parents: Option<Parents<'_>>,
        remove_redundant: bool,
    ) -> Result<Vec<Score>, CudaError> {
        let start = Instant::now();
        let scores = match &self.backend {
            Backend::Reference => Ok(self.one_by_one(genomes, remove_redundant)),
            Backend::Cpu(matrix, isa) => {
                let costs = self.problem.costs();
                Ok(Scoring { matrix, costs, parents, remove_redundant }.score(*isa, genomes))
            }
            Backend::Gpu(resident) => {
                let mut resident = resident.lock().unwrap_or_else(PoisonError::into_inner);
                resident.score(genomes, remove_redundant)
            }
        };
        self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        scores
    }

    fn one_by_one(&self, genomes: &mut Genomes, remove_redundant: bool) -> Vec<Score> {
        let words = genomes.words();
        let score = |genome: &mut [u64]| {
            let mut tests = listed(genome);
            if remove_redundant {
                reference::remove_redundant(&self.problem, &mut tests);
                genome.fill(0);
                tests.iter().for_each(|&test| set(genome, test));
            }
            self.problem.score(&tests)
        };
        genomes.bits.chunks_exact_mut(words).map(score).collect()
    }
}
