"""The rows of the table, in groups that can be run alone."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from measure import DEFAULT, WHOLE, Bench, Job, Speed, Tracker
from processes import ProgramError, separate_cores
from table import Row

TOP = "three measures, top 20, 95 words"
EXHAUSTIVE = "three measures, exhaustive, 95 words"
COSINE = "cosine, top 20, 95 words"


@dataclass(frozen=True)
class Suite:
    bench: Bench
    real: Tracker
    cluster_seconds: float
    """The least that the job for two workers must take."""

    def peers(self) -> Iterator[Row]:
        job = Job(self.real)
        yield self._against_rapidfuzz(EXHAUSTIVE, replace(job, exhaustive=True), 10)
        yield self._against_rapidfuzz(TOP, job, 40)
        work = "three measures, top 20, "
        yield self._against_rapidfuzz(work + "whole reports", replace(job, text=WHOLE), 15)
        yield self._against_rapidfuzz(work + "1,024 words", replace(job, text=DEFAULT), 15)
        yield self._cosine(self.real, 3)

    def cluster(self) -> Iterator[Row]:
        cores = separate_cores()
        if cores is None:
            print("skipped: two workers need two CPUs", file=sys.stderr)
            return
        job = Job(self.bench.generated(self.real.reports))
        seconds = self.bench.skerry(job).seconds / 2
        # Larger jobs score more pairs a second, so the first size may prove too small.
        while seconds < 1.1 * self.cluster_seconds:
            growth = (1.4 * self.cluster_seconds / seconds) ** 0.5
            job = Job(self.bench.generated(max(round(job.tracker.reports * growth), 100)))
            seconds = self.bench.cluster(job, cores).seconds
        ours, theirs = self.bench.in_turns(
            partial(self.bench.cluster, job, cores), partial(self.bench.side_by_side, job, cores)
        )
        work = f"two workers through `serve`, generated, {TOP}"
        yield Row(work, job.tracker.reports, ours, "two jobs side by side", theirs, least=0.9)

    def scale(self) -> Iterator[Row]:
        reports = self.real.reports
        jobs = [Job(self.bench.generated(times * reports)) for times in (10, 1)]
        large, small = self.bench.in_turns(self._skerry(jobs[0]), self._skerry(jobs[1]), repeats=1)
        work, against = f"ten times the reports, generated, {TOP}", f"{reports:,} generated"
        yield Row(work, 10 * reports, large, against, small, least=1, most_memory=10)

    def generator(self) -> Iterator[Row]:
        # The real file is read to its end even when cut, so the generated one must be as long.
        whole = self.bench.tracker(self.real.path).reports
        gzip = self.real.path.suffix == ".gz"
        generated = self.bench.generated(whole, gzip).first(self.real.reports)
        job = Job(self.real)
        for work, real in [
            (TOP, job),
            (EXHAUSTIVE, replace(job, exhaustive=True)),
            ("three measures, top 20, 1,024 words", replace(job, text=DEFAULT)),
        ]:
            made_up = replace(real, tracker=generated)
            ours, theirs = self.bench.in_turns(self._skerry(made_up), self._skerry(real))
            yield Row(f"generated, {work}", generated.reports, ours, "real", theirs, 0.9, 1.0)

    def sizes(self) -> Iterator[Row]:
        for divisor in (8, 4, 2, 1):
            job = Job(self.real.first(self.real.reports // divisor))
            exhaustive = replace(job, exhaustive=True)
            yield self._against_rapidfuzz(TOP, job)
            yield self._against_rapidfuzz(EXHAUSTIVE, exhaustive)
            ours, plain = self._against(self.bench.reference, exhaustive)
            yield Row(EXHAUSTIVE, job.tracker.reports, ours, "plain reference", plain)
            yield self._cosine(job.tracker)

    def isa(self) -> Iterator[Row]:
        for isa in ("avx512", "avx2", "portable"):
            try:
                for work, exhaustive in ((TOP, False), (EXHAUSTIVE, True)):
                    job = Job(self.real, exhaustive=exhaustive, isa=isa)
                    yield self._against_rapidfuzz(f"{work}, `--isa {isa}`", job)
            except ProgramError as error:
                if f"does not have {isa}" not in str(error):
                    raise
                print(f"skipped: this CPU does not have {isa}", file=sys.stderr)

    def _skerry(self, job: Job) -> Callable[[], Speed]:
        return partial(self.bench.skerry, job)

    def _against(self, peer: Callable[[Job], Speed], job: Job) -> tuple[Speed, Speed]:
        return self.bench.in_turns(self._skerry(job), partial(peer, job))

    def _against_rapidfuzz(self, work: str, job: Job, bar: float | None = None) -> Row:
        ours, theirs = self._against(self.bench.rapidfuzz, job)
        return Row(work, job.tracker.reports, ours, "RapidFuzz, LCSseq alone", theirs, bar)

    def _cosine(self, tracker: Tracker, bar: float | None = None) -> Row:
        job = Job(tracker, measures=("cosine",))
        ours, theirs = self._against(self.bench.sparse_dot_topn, job)
        return Row(COSINE, tracker.reports, ours, "`sparse_dot_topn`", theirs, bar)


GROUPS: dict[str, Callable[[Suite], Iterator[Row]]] = {
    "peers": Suite.peers,
    "cluster": Suite.cluster,
    "scale": Suite.scale,
    "generator": Suite.generator,
    "sizes": Suite.sizes,
    "isa": Suite.isa,
}
