"""Runs Skerry, its peers and the plain reference on the same words, and prints a table."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

import table
from measure import Bench
from processes import ProgramError
from rows import GROUPS, Suite

QUICK_REPORTS = 2000
FEWEST_REPORTS = 200


def groups(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in GROUPS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(GROUPS)}")
    return names


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    add = parser.add_argument
    add("tracker", type=existing_file, help="a file of reports, in any format that Skerry reads")
    add("--quick", action="store_true", help="small sizes, once each: only shows that it all runs")
    add("--rows", type=groups, default=list(GROUPS), help=f"any of {','.join(GROUPS)}")
    add("--cluster-seconds", type=float, default=60, help="two workers' least time (default: 60)")
    add("--repeats", type=int, default=3, help="take the best of this many runs (default: 3)")
    add("--target", type=Path, default=Path("target"), help=argparse.SUPPRESS)
    add("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def print_table(arguments: argparse.Namespace, binaries: Path, scratch: Path) -> None:
    quick: bool = arguments.quick
    repeats = 1 if quick else max(arguments.repeats, 1)
    bench = Bench(binaries, scratch, repeats, sample=1_000_000 if quick else 30_000_000)
    real = bench.tracker(arguments.tracker)
    if real.reports < FEWEST_REPORTS:
        sys.exit(f"error: {real.path} has {real.reports} reports; {FEWEST_REPORTS} are needed")
    print(table.machine(bench.coordinator, "rapidfuzz", "sparse_dot_topn", "numpy"))
    print(f"- Tracker: {real.path.name}, {real.reports:,} reports")
    print(f"- Timing: best of {repeats}; Skerry's whole process against others' scoring call alone")
    if quick:
        print("- Quick run: start-up outweighs scoring at these sizes, so no bar is judged")
    suite = Suite(bench, real, arguments.cluster_seconds)
    if quick:
        suite = Suite(bench, real.first(QUICK_REPORTS), 1)
    print(f"\n{table.HEADER}", flush=True)
    for name in arguments.rows:
        for row in GROUPS[name](suite):
            print(row.markdown(judge=not quick), flush=True)


def main() -> None:
    arguments = parse_arguments()
    if arguments.check_arguments:
        return
    # Leaving by an exception ends the programs that were started, and removes the scratch folder.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    target: Path = arguments.target.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target / "benches") as scratch:
            print_table(arguments, target / "release", Path(scratch))
    except ProgramError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
