"""Runs a tracker of Mozilla's size through `serve` and two workers, killing some on the way."""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import table
from measure import Job, Tracker, wait_for
from processes import CORES, Command, ProgramError, run, started

MOZILLA_REPORTS = 1_287_896
GIB = 1 << 30

# The shares of the pairs at which each is killed.
WORKER_DIES = 0.3
COORDINATOR_DIES = 0.6


class Cluster:
    """A coordinator and its workers, with the peak memory of each that has ended."""

    def __init__(self, binaries: Path, folder: Path, stack: ExitStack) -> None:
        self.binaries, self.folder, self.stack = binaries, folder, stack
        self.log = folder / "log"
        self.output = stack.enter_context(self.log.open("wb")).fileno()
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.peaks: dict[str, int] = {}
        self.cpu_seconds = 0.0
        self.serve("coordinator, killed", "127.0.0.1:0")
        self.url = wait_for(lambda: re.search(r"listening on (\S+)\n", self._said()), self.log)[1]

    def start(self, name: str, command: Command) -> None:
        process = started(command, CORES, self.output, self.output)
        self.running[name] = self.stack.enter_context(process)

    def serve(self, name: str, address: str) -> None:
        state = ["--state", str(self.folder / "state"), "--listen", address]
        self.start(name, [self.binaries / "coordinator", "serve", *state])

    def work(self, name: str) -> None:
        options = ["--coordinator", self.url, "--device", "cpu"]
        threads = ["--threads", str(max(len(CORES) // 2, 1))]
        self.start(name, [self.binaries / "worker", "run", *options, *threads])

    def kill(self, name: str) -> None:
        process = self.running.pop(name)
        if process.poll() is not None:
            raise ProgramError(f"{name} had stopped by itself:\n{self._said()}")
        process.send_signal(signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.peaks[name] = usage.ru_maxrss * 1024
        self.cpu_seconds += usage.ru_utime + usage.ru_stime

    def client(self, *arguments: str | Path) -> Command:
        return [self.binaries / "coordinator", *arguments, "--server", self.url, "--json"]

    def ask(self, *arguments: str | Path) -> Any:
        return json.loads(run(self.client(*arguments)).output)

    def _said(self) -> str:
        return self.log.read_text(errors="replace")


def wait_until(cluster: Cluster, job: str, share: float, pause: float) -> None:
    """Returns once that share of the pairs is scored, and fails if scoring is over by then."""
    while True:
        status = cluster.ask("status", job)
        progress = status["progress"] or {"stage": "none"}
        if progress["stage"] == "score" and share <= progress["done"] / progress["total"] < 1:
            return
        if progress["stage"] == "write" or status["state"] not in ("waiting", "running"):
            raise ProgramError(
                f"the job was past scoring before a kill; use more reports: {status}"
            )
        time.sleep(pause)


def run_job(binaries: Path, job: Job, folder: Path, say: Callable[[str, str], None]) -> None:
    path, pause = job.write(folder), min(job.tracker.reports / 1e6, 1)
    with ExitStack() as stack:
        cluster = Cluster(binaries, folder, stack)
        cluster.work("worker 1")
        cluster.work("worker 2, killed")
        wait_for(lambda: len(cluster.ask("workers")["workers"]) == 2, cluster.log)

        start = time.perf_counter()
        submitted = run(cluster.client("submit", path, "--detach"))
        name = json.loads(submitted.output)["id"]
        wait_until(cluster, name, WORKER_DIES, pause)
        cluster.kill("worker 2, killed")
        cluster.work("worker 3")
        wait_until(cluster, name, COORDINATOR_DIES, pause)
        retried = cluster.ask("status", name)["retried_tasks"]
        if not retried:
            raise ProgramError("the worker that was killed held no task; use more reports")
        cluster.kill("coordinator, killed")
        cluster.serve("coordinator, restarted", cluster.url.removeprefix("http://"))
        wait_for(lambda: cluster.log.read_text().count("listening on") >= 2, cluster.log)
        cluster.ask("watch", name)
        fetched = run(cluster.client("fetch", name, "--output", folder / "out"))
        seconds = time.perf_counter() - start
        for process in list(cluster.running):
            cluster.kill(process)

    summary = json.loads((folder / "out" / "summary.json").read_text())
    if summary["restarts"] != 1:
        raise ProgramError(f"the job saw {summary['restarts']} restarts of the coordinator, not 1")
    say("Upload", f"{submitted.seconds:.0f} s")
    for stage in summary["stages"]:
        say(f"Stage `{stage['name']}`", f"{stage['seconds']:.0f} s")
    say("Download", f"{fetched.seconds:.0f} s")
    say("In all", f"{seconds:.0f} s, {job.pairs / seconds / 1e6:,.0f} million pairs a second")
    say("CPU time of the cluster", f"{cluster.cpu_seconds:.0f} s")
    say("Tasks retried, units resumed", f"{retried}, {summary['resumed_units']}")
    peaks = {**cluster.peaks, "clients": max(submitted.peak_bytes, fetched.peak_bytes)}
    for process, peak in sorted(peaks.items()):
        say(f"Peak of {process}", f"{peak / GIB:.2f} GiB")


def report(arguments: argparse.Namespace, binaries: Path, scratch: Path) -> None:
    tools, tracker = binaries / "skerry-benches", scratch / "generated.jsonl"
    run([tools, "generate", "--reports", str(arguments.reports), "--output", tracker])
    print(table.machine(binaries / "coordinator"))
    print(f"- Tracker: {arguments.reports:,} generated reports, {tracker.stat().st_size:,} bytes")
    for preset in arguments.presets:
        print(f"\n| `{preset}` | |\n|---|--:|", flush=True)
        job = Job(Tracker(tracker, arguments.reports), text=f'preset = "{preset}"')
        folder = scratch / preset
        run_job(binaries, job, folder, lambda what, figure: print(f"| {what} | {figure} |"))
        sys.stdout.flush()
        lists = folder / "out" / "neighbours.csv"
        sample = ["--text", job.text, "--reports", str(arguments.check)]
        checked = json.loads(run([tools, "verify", tracker, lists, *sample]).output)
        print(f"| Result | {checked['rows']:,} rows, {lists.stat().st_size:,} bytes |")
        equal = f"{checked['reports']:,} reports, {checked['entries']:,} rows"
        print(f"| Equal to the reference | {equal} |", flush=True)
        shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/mozilla", description=__doc__)
    add = parser.add_argument
    add("--reports", type=int, default=MOZILLA_REPORTS, help="default: %(default)s")
    add("--presets", nargs="+", choices=["paper", "default"], default=["paper", "default"])
    add("--check", type=int, default=1000, help="reports to check (default: %(default)s)")
    add("--target", type=Path, default=Path("target"), help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    # Leaving by an exception ends the programs that were started, and removes the scratch folder.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    target: Path = arguments.target.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            report(arguments, target / "release", Path(scratch))
    except ProgramError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
