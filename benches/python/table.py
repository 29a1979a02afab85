"""The Markdown that the benchmark prints."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from measure import Speed
from processes import CORES, run

HEADER = (
    "| Work | Reports | Seconds | M pairs/s | Peak MiB "
    "| Against | Its M pairs | Its seconds | Its M pairs/s | Ratio | Bar |\n"
    "|---|--:|--:|--:|--:|---|--:|--:|--:|--:|---|"
)


@dataclass(frozen=True)
class Row:
    """Skerry's speed against another, and the range that their ratio should be in."""

    work: str
    reports: int
    ours: Speed
    against: str
    theirs: Speed
    least: float | None = None
    most: float | None = None
    most_memory: float | None = None
    """The bar for the ratio of peak memory."""

    def markdown(self, judge: bool) -> str:
        ours, theirs = self.ours, self.theirs
        ratio = ours.rate / theirs.rate
        ratios = f"{ratio:,.2f}"
        bars = [_bar("", ratio, self.least, self.most, judge)]
        if self.most_memory and ours.peak_bytes and theirs.peak_bytes:
            memory = ours.peak_bytes / theirs.peak_bytes
            ratios += f"; memory {memory:.2f}"
            bars.append(_bar("memory ", memory, None, self.most_memory, judge))
        cells = [
            self.work,
            f"{self.reports:,}",
            f"{ours.seconds:.2f}",
            _millions(ours.rate),
            f"{ours.peak_bytes / 2**20:,.0f}" if ours.peak_bytes else "",
            self.against,
            _millions(theirs.pairs),
            f"{theirs.seconds:.2f}",
            _millions(theirs.rate),
            ratios,
            "; ".join(bars),
        ]
        return f"| {' | '.join(cells)} |"


def _bar(name: str, ratio: float, least: float | None, most: float | None, judge: bool) -> str:
    limits = [f"{sign} {limit:g}" for sign, limit in (("≥", least), ("≤", most)) if limit]
    met = (least or 0) <= ratio <= (most or ratio)
    verdict = (": met" if met else ": **missed**") if judge else ""
    return name + ", ".join(limits) + verdict if limits else ""


def _millions(count: float) -> str:
    return f"{count / 1e6:,.0f}" if count >= 1e8 else f"{count / 1e6:.3g}"


def machine(coordinator: Path, *packages: str) -> str:
    """The machine and the versions, as a list."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    skerry = run([coordinator, "--version"]).output.split()[-1]
    rustc = " ".join(run(["rustc", "--version"]).output.split()[:2])
    peers = "".join(f", {package} {version(package)}" for package in packages)
    return (
        f"- Machine: {model[1] if model else platform.machine()}, {len(CORES)} CPUs, "
        f"{memory:.0f} GiB, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}\n"
        f"- Versions: Skerry {skerry}, {rustc}, Python {platform.python_version()}{peers}"
    )
