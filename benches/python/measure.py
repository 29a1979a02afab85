"""Measures Skerry, its peers and the plain reference on a job."""

import json
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from processes import CORES, Command, ProgramError, run, started

PAPER = 'preset = "paper"'
DEFAULT = 'preset = "default"'
WHOLE = 'preset = "default"\nmax_words = 1000000'

ONE_CORE = CORES[-1:]

T = TypeVar("T")


@dataclass(frozen=True)
class Tracker:
    """The earliest `reports` reports of a file; `cut` if the file has more."""

    path: Path
    reports: int
    cut: bool = False

    def first(self, reports: int) -> "Tracker":
        return self if reports >= self.reports else Tracker(self.path, reports, cut=True)


@dataclass(frozen=True)
class Job:
    """Each report's top 20 among the earlier ones."""

    tracker: Tracker
    text: str = PAPER
    measures: tuple[str, ...] = ("cosine", "subsequence", "substring")
    exhaustive: bool = False
    isa: str = "auto"

    @property
    def pairs(self) -> int:
        return self.tracker.reports * (self.tracker.reports - 1) // 2

    def write(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        lines = [
            'kind = "similarity"',
            f"input = {json.dumps(str(self.tracker.path), ensure_ascii=False)}",
            'output = "out"',
            f"[filter]\nfirst = {self.tracker.reports}" if self.tracker.cut else "",
            f"[text]\n{self.text}",
            f"[scores]\nmeasures = {json.dumps(self.measures)}",
            f"k = 20\nexhaustive = {json.dumps(self.exhaustive)}\n",
        ]
        path = folder / "job.toml"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path


@dataclass(frozen=True)
class Speed:
    pairs: float
    seconds: float
    peak_bytes: int | None = None

    @property
    def rate(self) -> float:
        return self.pairs / self.seconds


class Bench:
    """Measures one run at a time, and compares programs by running them in turns."""

    def __init__(self, binaries: Path, scratch: Path, repeats: int, sample: int) -> None:
        self.coordinator = binaries / "coordinator"
        self.worker = binaries / "worker"
        self.tools = binaries / "skerry-benches"
        self.scratch = scratch
        self.repeats = repeats
        self.sample = sample
        """The pairs that RapidFuzz scores at 95 words; other samples are in proportion."""

    def tracker(self, path: Path) -> Tracker:
        words = run([self.tools, "words", path, "--output", self.scratch / "words"])
        return Tracker(path, json.loads(words.output)["reports"])

    def generated(self, reports: int, gzip: bool = False) -> Tracker:
        path = self.scratch / f"generated-{reports}.jsonl{'.gz' if gzip else ''}"
        if not path.exists():
            run([self.tools, "generate", "--reports", str(reports), "--output", path])
        return Tracker(path, reports)

    def skerry(self, job: Job) -> Speed:
        """The whole process, on one thread and one core."""
        return self._submit(job, "alone", ONE_CORE[0])

    def rapidfuzz(self, job: Job) -> Speed:
        return self._peer("rapidfuzz", job, self.sample // (1 if job.text == PAPER else 2))

    def sparse_dot_topn(self, job: Job) -> Speed:
        return self._peer("sparse_dot_topn", job, self.sample * 10)

    def reference(self, job: Job) -> Speed:
        command = [self.tools, "reference", *_input(job), "--pairs", str(self.sample // 100)]
        return _timed(command)

    def side_by_side(self, job: Job, cores: tuple[int, int]) -> Speed:
        """Two copies of the job at once, a core each, at the sum of their speeds."""
        with ThreadPoolExecutor() as pool:
            a, b = pool.map(lambda core: self._submit(job, f"core-{core}", core), cores)
        return Speed(2 * job.pairs, 2 * job.pairs / (a.rate + b.rate))

    def cluster(self, job: Job, cores: tuple[int, int]) -> Speed:
        """`submit` to a coordinator with two one-thread workers, all on the same two cores."""
        folder = self.scratch / f"cluster-{job.tracker.reports}"
        path, log = job.write(folder), folder / "log"
        with ExitStack() as stack:
            output = stack.enter_context(log.open("wb")).fileno()
            serve: Command = [self.coordinator, "serve", "--state", folder / "state"]
            stack.enter_context(started([*serve, "--listen", "127.0.0.1:0"], cores, output, output))
            url = wait_for(lambda: re.search(r"listening on (\S+)\n", log.read_text()), log)[1]
            for _ in cores:
                work: Command = [self.worker, "run", "--coordinator", url, "--threads", "1"]
                stack.enter_context(started(work, cores, output, output))
            workers: Command = [self.coordinator, "workers", "--server", url, "--json"]
            wait_for(lambda: len(json.loads(run(workers).output)["workers"]) == 2, log)
            finished = run([self.coordinator, "submit", path, "--server", url], cores)
        return Speed(job.pairs, finished.seconds)

    def _submit(self, job: Job, name: str, core: int) -> Speed:
        path = job.write(self.scratch / name)
        command: Command = [self.coordinator, "submit", path, "--threads", "1", "--isa", job.isa]
        finished = run(command, [core])
        return Speed(job.pairs, finished.seconds, finished.peak_bytes)

    def _peer(self, peer: str, job: Job, pairs: int) -> Speed:
        words, script = self.scratch / "words", Path(__file__).with_name("peers.py")
        rows = max(pairs // job.tracker.reports, 1)
        run([self.tools, "words", *_input(job), "--output", words])
        return _timed([sys.executable, script, peer, words, "--rows", str(rows)])

    def in_turns(
        self, ours: Callable[[], Speed], theirs: Callable[[], Speed], repeats: int | None = None
    ) -> tuple[Speed, Speed]:
        """The best run of each. They alternate, so that a machine's slow spell falls on both."""
        turns = [(ours(), theirs()) for _ in range(repeats or self.repeats)]
        best = [max(runs, key=lambda speed: speed.rate) for runs in zip(*turns, strict=True)]
        return best[0], best[1]


def _input(job: Job) -> Command:
    return [job.tracker.path, "--text", job.text, "--first", str(job.tracker.reports)]


def _timed(command: Command) -> Speed:
    """Runs a program that times itself."""
    return Speed(**json.loads(run(command, ONE_CORE).output))


def wait_for(attempt: Callable[[], T | None], log: Path) -> T:
    deadline = time.monotonic() + 30
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise ProgramError(f"the cluster did not start:\n{log.read_text()}")
        time.sleep(0.1)
    return result
