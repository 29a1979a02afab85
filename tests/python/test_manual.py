"""Runs the shell blocks of the README and the guides as they are written there."""

import re
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import github
import manual
from jobs import ROOT
from serving import missing_tool
from terminal import Terminal, commands, free_port
from walks import LEFT_OUT, NOT_RUN, RUN_ELSEWHERE, WALKS

FIXTURES = ROOT / "tests" / "fixtures" / "manual"


def stand_ins(tracker: str) -> dict[str, str]:
    """What takes the place of the reader's own build, ports, hosts and libraries, in this order."""
    return {
        "cargo run --release -p coordinator --": "coordinator",
        "https://github.com": tracker,
        "serve --state state &": "serve --state state --listen 127.0.0.1:7400 &",
        # This gives loopback what any other address has: TLS, tokens and access files.
        "0.0.0.0:7400": "127.0.0.1:7400 --tls",
        ":7400": f":{free_port()}",
        ":7410": f":{free_port()}",
        "/scratch/skerry": "cache",
        "-lfftw3": "-lpthread",
    }


def localised(command: str, swaps: dict[str, str]) -> str:
    for written, used in swaps.items():
        command = command.replace(written, used)
    hosts = re.findall(r"(?:://|--listen )([^:/\s]+)", command)
    assert set(hosts) <= {"127.0.0.1"}, f"{command} needs a stand-in for its host"
    return command


@pytest.mark.parametrize("walk", WALKS)
def test_a_reader_can_follow(walk: str, tmp_path: Path) -> None:
    if not shutil.which("curl") or not shutil.which("make"):
        missing_tool("the manual's commands need curl and make")
    with github.site() as tracker, closing(Terminal(tmp_path)) as terminal:
        for folder in ["examples", "proto/skerry/v1"]:
            made = shutil.ignore_patterns("out", ".skerry", "skerry")
            shutil.copytree(ROOT / folder, terminal.folder / folder, ignore=made)
        terminal.paste(f"ROOT='{ROOT}' FIXTURES='{FIXTURES}'")
        swaps = stand_ins(tracker)

        def paste(command: str, status: int = 0) -> str:
            outcome = terminal.paste(localised(command, swaps))
            assert outcome.status == status, f"{block}: {command}\n{outcome.said}"
            return outcome.said

        for step in WALKS[walk]:
            block, said = manual.block(step.page, step.fragment, *manual.SHELLS), ""
            paste(step.before)
            for command in commands(block.text):
                if not command.startswith(tuple(LEFT_OUT)):
                    statuses = (status for part, status in step.fails.items() if part in command)
                    said += paste(command, next(statuses, 0))
                if command.startswith("coordinator init"):
                    paste(f"sed -i '{step.edit}' job.toml")
            assert step.shows in said, f"{block} did not say {step.shows!r}:\n{said}"
            paste(step.after)


def test_every_block_is_run_or_has_its_reason() -> None:
    named = [(step.page, step.fragment) for walk in WALKS.values() for step in walk]
    for pages in [*RUN_ELSEWHERE.values(), *NOT_RUN.values()]:
        named += [(page, fragment) for page in pages for fragment in pages[page]]
    listed = Counter(manual.block(page, fragment, *manual.SHELLS) for page, fragment in named)
    every = [block for page in manual.pages() for block in manual.blocks(page, *manual.SHELLS)]
    assert [str(block) for block in every if listed[block] != 1] == [], "list it once in walks.py"
