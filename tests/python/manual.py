"""Reads the Markdown of the manual: its pages, blocks of code, headings and links."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from jobs import ROOT

FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
SHELLS = ("sh", "bash", "shell", "console")


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}:{self.line}"


def pages(root: Path = ROOT) -> list[str]:
    """The README and the pages under docs/, as paths from `root`."""
    return ["README.md", *sorted(f"docs/{page.name}" for page in (root / "docs").glob("*.md"))]


def blocks(page: str, *languages: str) -> list[Block]:
    text = (ROOT / page).read_text(encoding="utf-8")
    return [
        Block(page, text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3]))
        for found in FENCED.finditer(text)
        if found[2] in languages
    ]


def block(page: str, fragment: str, *languages: str) -> Block:
    """The one block of a page that is `fragment`, or else that holds it."""
    among = blocks(page, *languages)
    found = [one for one in among if one.text.strip() == fragment]
    found = found or [one for one in among if fragment in one.text]
    assert len(found) == 1, f"{len(found)} blocks of {page} hold {fragment!r}"
    return found[0]


def anchors(markdown: str) -> set[str]:
    """The anchors that GitHub gives to the headings."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", markdown), re.MULTILINE):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading).strip().lower()
        seen[re.sub(r"[^\w\- ]", "", words).replace(" ", "-")] += 1
    return {f"{name}-{n}" if n else name for name, count in seen.items() for n in range(count)}


def dead_links(page: Path) -> list[str]:
    """The links and pictures of a page that lead to no file, or to no heading in it."""
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text(encoding="utf-8")))
    dead = []
    for link in re.findall(r'(?:\]\(|<img src=")([^)"\s]+)', prose):
        if re.match(r"\w+:", link):
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or anchor and anchor not in anchors(target.read_text("utf-8")):
            dead.append(link)
    return dead
