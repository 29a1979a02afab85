"""Tries the stated limits of inputs, keys and flags, just under and just over."""

import gzip
import os
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from caps import GIB, MIB, heavy, run
from jobs import ROOT

REPORT = b'{"id": 0, "title": "crane"}\n'
TEST = b'{"test": "a", "covers": [1]}\n'
SKIP = "read.on_error = 'skip'"


@dataclass(frozen=True)
class Trial:
    name: str
    kind: str
    content: Callable[[], bytes]
    # Words of the refusal, or None for an input that is taken.
    refusal: str | None
    keys: str = ""
    is_heavy: bool = False
    memory: int = GIB
    vectors: bytes = b""


def both(
    name: str,
    kind: str,
    content: Callable[[int], bytes],
    limit: int,
    refusal: str,
    keys: str = "",
    is_heavy: bool = False,
    memory: int = GIB,
    step: int = 1,
) -> list[Trial]:
    """At the limit or just under, and just over."""
    under = limit if step == 1 else limit - step
    return [
        Trial(f"{name}-under", kind, lambda: content(under), None, keys, is_heavy, memory),
        Trial(f"{name}-over", kind, lambda: content(limit + step), refusal, keys, is_heavy, memory),
    ]


def packed(data: bytes, layers: int = 1) -> bytes:
    return packed(gzip.compress(data, 6 if len(data) <= MIB else 1), layers - 1) if layers else data


def long(start: bytes, piece: bytes, size: int, end: bytes = b"") -> bytes:
    """gzip of `piece` repeated to `size`, which costs nothing to make: its members repeat too."""
    return packed(start) + packed(piece * (MIB // len(piece))) * (size // MIB) + packed(end)


def bomb(start: bytes, piece: bytes) -> bytes:
    """A terabyte in a few kilobytes."""
    return packed(packed(packed(start)) + packed(packed(piece * (MIB // len(piece))) * 1024) * 1024)


def lines(form: bytes, numbers: Iterable[int]) -> bytes:
    return b"".join(form % number for number in numbers)


def nested(depth: int) -> bytes:
    return b'{"id": 1, "title": "a", "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def nested_xml(depth: int) -> bytes:
    case = b'<testcase name="a" time="1"/>'
    return b"<testsuite>" * (depth - 1) + case + b"</testsuite>" * (depth - 1)


def npy(dimensions: int) -> bytes:
    header = b"{'descr': '<f2', 'fortran_order': False, 'shape': (1, %d)}" % dimensions
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + b"<<" * dimensions


def tracker_trials() -> list[Trial]:
    kind = "similarity"
    by_vectors = "embeddings = 'vectors'\nscores.measures = ['embedding']"
    bug = b"<bugzilla><bug><bug_id>1</bug_id><short_desc>a</short_desc>"

    def records(name: str, start: bytes, end: bytes) -> list[Trial]:
        def content(size: int) -> bytes:
            return long(start, b"abc ", size, end)

        return both(name, kind, content, 256 * MIB, "256 MiB", "", True, 2 * GIB, MIB)

    return [
        *both("json-nesting", kind, nested, 256, "256"),
        Trial("json-nesting-far-over", kind, lambda: nested(1_000_000), "256"),
        *both("id", kind, lambda n: b"id,title\n" + b"x" * n + b",a", 1024, "1024 bytes"),
        *both("cells", kind, lambda n: b"id,title\n1,a" + b"," * (n - 2), 65_536, "65536 cells"),
        *both("titles", kind, lambda n: b"Bugs\n" * n + b"id,title\n1,a", 100, "header"),
        *both("layers", kind, lambda n: packed(REPORT, n), 3, "many layers"),
        *both(
            "skipped", kind, lambda n: REPORT + b"{}\n" * n, 100_000, "100000 records", SKIP, True
        ),
        *records("json-record", b'{"id": 1, "title": "a", "description": "', b'"}'),
        *records("csv-record", b'id,title\n1,"', b'"'),
        *records("xml-record", bug + b"<data>", b"</data></bug></bugzilla>"),
        Trial("xml-nesting", kind, lambda: bug + b"<a>" * 1_000_000, "cut short"),
        Trial("open-quotes", kind, lambda: b"id,title\n" + b'1,"a" b"\n' * 50_000, None, SKIP),
        Trial("open-lines", kind, lambda: REPORT + b'{"id": [1,\n' * 50_000, None, SKIP, True),
        Trial("blank-bomb", kind, lambda: bomb(REPORT, b"\n"), "10,000 times", is_heavy=True),
        Trial(
            "cell-bomb", kind, lambda: bomb(b"id,title\n", b",\n"), "10,000 times", is_heavy=True
        ),
        Trial("row-bomb", kind, lambda: bomb(b"id,title\n", b"\n"), "10,000 times", is_heavy=True),
        Trial("padding-bomb", kind, padding_bomb, "10,000 times", is_heavy=True),
        Trial("dimensions-under", kind, lambda: REPORT, None, by_vectors, vectors=npy(8192)),
        Trial("dimensions-over", kind, lambda: REPORT, "8,192", by_vectors, vectors=npy(8193)),
    ]


def padding_bomb() -> bytes:
    """Its innermost archive is all padding, and so never gives a byte."""
    return packed(packed(packed(b"")) + packed(bytes(MIB)) * 100_000)


def suite_trials() -> list[Trial]:
    kind = "minimise"

    def record(size: int) -> bytes:
        return long(b'{"test": "a", "covers": [1], "log": "', b"abc ", size, b'"}')

    def cells(count: int) -> bytes:
        return b"test,goal\n" + b"a,1\n" * 3 + b"a,1" + b"," * (count - 2)

    def costs(total: int) -> bytes:
        return b"test,cost,covers\na,%d,g\nb,%d,h\n" % (total // 2, total - total // 2)

    def weights(total: int) -> bytes:
        return b"goal,weight\n1,%d\n" % total

    def open_lines(count: int) -> bytes:
        return TEST + b'{"x": [1,\n' * count

    def titled(count: int) -> bytes:
        return b"Coverage\n" * count + b"test,goal\na,g\n"

    return [
        *both("suite-xml-nesting", kind, nested_xml, 256, "256", "costs = 'input'"),
        *both("suite-titles", kind, titled, 100, "header"),
        *both("suite-costs", kind, costs, 1 << 53, "2^53"),
        *both("suite-weights", kind, weights, 1 << 40, "2^40", "weights = 'input'"),
        *both(
            "suite-skipped",
            kind,
            lambda n: TEST + b"{}\n" * n,
            100_000,
            "100000 records",
            SKIP,
            True,
        ),
        *both("suite-record", kind, record, 256 * MIB, "256 MiB", "", True, 2 * GIB, MIB),
        *both("suite-cells", kind, cells, 10_000_000, "cells", "", True, 2 * GIB),
        Trial("suite-json-nesting", kind, lambda: b'{"test": ' + b"[" * 1_000_000, "JSON"),
        *both("suite-open-lines", kind, open_lines, 1000, "cut short", SKIP),
        Trial("suite-open-lines-far-over", kind, lambda: open_lines(90_000), "cut short", SKIP),
        Trial("suite-open-quotes", kind, lambda: titled(0) + b'a,"b" c"\n' * 50_000, None, SKIP),
        Trial("suite-promised-columns", kind, lambda: b"4000000000 4000000000\n1 1 1\n", "ends"),
        Trial("suite-bomb", kind, lambda: bomb(TEST, b"\n"), "10,000 times", is_heavy=True),
        Trial(
            "suite-row-bomb", kind, lambda: bomb(titled(0), b"\n"), "10,000 times", is_heavy=True
        ),
    ]


def large_suite_trials() -> list[Trial]:
    million = 1_000_000

    def tests(count: int) -> bytes:
        return b"test,goal\n" + lines(b"t%d,g\n", range(count))

    def goals(count: int) -> bytes:
        covers = (list(range(at, min(count, at + million))) for at in range(0, count, million))
        texts = (str(goals).encode() for goals in covers)
        return b"".join(b'{"test": "t%d", "covers": %s}\n' % test for test in enumerate(texts))

    def pairs(count: int) -> bytes:
        """Repeats count, and leave the job itself small."""
        whole, rest = divmod(count, million)
        ones = packed(b"1," * (million - 1) + b"1]}\n")
        starts = (packed(b'{"test": "t%d", "covers": [' % test) for test in range(whole))
        return b"".join(start + ones for start in starts) + packed(TEST * rest)

    def database(size: int) -> bytes:
        """SQLite passes over what follows the pages that its header counts."""
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript("""
                create table coverage_schema as select 7 as version;
                create table file as select 1 as id, 'a.py' as path;
                create table context as select 1 as id, 't.py::a|run' as context;
                create table line_bits as select 1 as file_id, 1 as context_id, x'02' as numbits;
                create table arc (file_id, context_id, fromno, tono);""")
            start = connection.serialize().ljust(MIB, b"\0")
        return long(start, b"\0", size - MIB, bytes(size % MIB))

    def numbers(count: int) -> bytes:
        """One column, which names the second row again and again."""
        rows = count - 4
        return long(b"2 1\n1 %d\n" % rows, b"2 2 2 2\n", 2 * rows, b"2 " * (rows % (MIB // 2)))

    limits = [
        ("tests", tests, 10 * million, "10000000"),
        ("goals", goals, 50 * million, "50000000"),
        ("pairs", pairs, 1000 * million, "1000000000"),
        ("database", database, 2000 * MIB, "2000 MiB"),
        ("numbers", numbers, 250 * million, "250000000"),
    ]
    return [
        trial
        for name, content, limit, refusal in limits
        for trial in both(f"suite-{name}", "minimise", content, limit, refusal, "", True, 8 * GIB)
    ]


def key_trials() -> list[Trial]:
    reports = b"".join(b'{"id": %d, "title": "crane %d stops"}\n' % (n, n % 7) for n in range(40))
    suite = b"".join(
        b'{"test": "t%d", "covers": [%d, %d]}\n' % (n, n % 31, n * n % 37) for n in range(60)
    )
    short = "search.generations = 1\nsearch.preset = 'paper'"

    def key(kind: str, name: str, most: int, others: str = "") -> list[Trial]:
        content = reports if kind == "similarity" else suite
        is_heavy = name in ("search.islands", "search.population")
        return [
            Trial(f"{name}-{side}", kind, lambda: content, refusal, f"{others}\n{keys}", is_heavy)
            for side, keys, refusal in [
                ("under", f"{name} = {most}", None),
                ("over", f"{name} = {most + 1}", name),
            ]
        ]

    def job(name: str, keys: str, refusal: str | None) -> Trial:
        return Trial(f"job-{name}", "similarity", lambda: REPORT, refusal, keys)

    words = ",".join(f"'w{n}'" for n in range(100_000))
    deep_table = ".".join(["a" * 60] * 70)
    return [
        *key("similarity", "scores.k", 10_000),
        *key("similarity", "text.max_words", 1_000_000),
        *key("similarity", "topics.count", 512, "scores.measures = ['topic']"),
        *key("minimise", "search.islands", 1024, short),
        *key("minimise", "search.population", 65_536, short),
        *key("minimise", "search.max_front", 100_000, short),
        job("under", f"text.stop_words = [{words}]", None),
        job("over", "#" * MIB, "1 MiB"),
        job("nesting", "a = " + "[" * 500_000, "not valid TOML"),
        job("long-keys", f"[{deep_table}]\n" + "".join(f"k{n}=1\n" for n in range(90_000)), "key"),
    ]


def submit(trial: Trial, folder: Path) -> tuple[int, str]:
    (folder / "input").write_bytes(trial.content())
    (folder / "vectors").write_bytes(trial.vectors)
    (folder / "suite").write_bytes(TEST)
    coverage = "suite" if trial.keys.startswith(("costs", "weights")) else "input"
    job = f"kind = '{trial.kind}'\ninput = '{coverage}'\noutput = 'out'\n{trial.keys}\n"
    (folder / "job.toml").write_text(job)
    try:
        return run(
            ["submit", "job.toml", "--threads", "2", "--device", "cpu"], folder, trial.memory
        )
    finally:
        (folder / "input").unlink()


@pytest.mark.parametrize(
    "trial",
    [
        pytest.param(trial, id=trial.name, marks=[heavy] if trial.is_heavy else [])
        for trial in [*tracker_trials(), *suite_trials(), *large_suite_trials(), *key_trials()]
    ],
)
def test_a_job(trial: Trial, tmp_path: Path) -> None:
    status, said = submit(trial, tmp_path)
    assert status == (0 if trial.refusal is None else 2), said[-2000:]
    assert (trial.refusal or "") in said, said[-2000:]
    assert len(said) < 10_000


INDEX = ROOT / "workloads/triage/tests/fixtures/version-1"
SELECTION = ROOT / "workloads/selection/tests/fixtures/version-1.bin"


@pytest.mark.parametrize(
    ("command", "most"),
    [
        (["submit", "job.toml", "--priority"], 100),
        (["submit", "job.toml", "--tile"], 4096),
        (["select", SELECTION, "--shards"], 10_000),
        (["query", INDEX, "crane", "--top"], 20),
        (["digest", INDEX, "--since", "2000-01-01", "--top"], 5),
    ],
)
def test_a_flag(command: list[str | Path], most: int, tmp_path: Path) -> None:
    (tmp_path / "input").write_bytes(REPORT)
    (tmp_path / "job.toml").write_text("kind = 'similarity'\ninput = 'input'\noutput = 'out'")
    status, said = run([*map(str, command), str(most)], tmp_path)
    assert status == 0, said
    status, said = run([*map(str, command), str(most + 1)], tmp_path)
    refusal = f"invalid value '{most + 1}' for '{command[-1]} "
    assert (status, refusal in said, f"..={most}\n" in said) == (2, True, True), said


@pytest.mark.parametrize(("size", "expected"), [(4 * MIB, 0), (4 * MIB + 1, 2)])
def test_a_query(size: int, expected: int, tmp_path: Path) -> None:
    (tmp_path / "query").write_bytes((b"the crane stops\n" * MIB)[:size])
    status, said = run(["query", str(INDEX), "--file", "query"], tmp_path)
    assert (status, "4 MiB" in said) == (expected, expected == 2), said


@heavy
@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("size", [10**9, 10**9 + 1])
def test_a_list_of_tests(size: int, is_packed: bool, tmp_path: Path) -> None:
    pack = packed if is_packed else bytes
    whole, rest = divmod(size, MIB)
    with (tmp_path / "list").open("wb") as file:
        if is_packed or size == 10**9:
            file.write(pack(b"a\n".ljust(rest)))
            file.writelines([pack(b"\n".rjust(MIB))] * whole)
        else:
            file.truncate(size)
    try:
        command = ["select", str(SELECTION), "--runner", "names", "--tests", "list"]
        status, said = run(command, tmp_path, 5 * GIB)
    finally:
        (tmp_path / "list").unlink()
    assert (status, "1.00 GB" in said) == ((2, True) if size > 10**9 else (0, False)), said


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ("submit /dev/zero", "1 MiB"),
        ("jobs --access /dev/zero", "1 MiB"),
        ("query INDEX --file /dev/zero", "4 MiB"),
        ("query INDEX crane --embedding /dev/zero", "4 MiB"),
    ],
)
def test_a_file_without_end(arguments: str, refusal: str, tmp_path: Path) -> None:
    words = [str(INDEX) if word == "INDEX" else word for word in arguments.split()]
    status, said = run(words, tmp_path)
    assert (status, refusal in said) == (2, True), said


@pytest.mark.parametrize(
    ("sizes", "refusal"),
    [
        ((10**12 + 1, 0), "line 2: the files of input take 1.00 TB, but"),
        ((4 * 10**11, 7 * 10**11), "line 3: the files of costs take 700 GB and the rest 400 GB"),
    ],
)
def test_inputs_past_a_terabyte_are_refused_before_they_are_sent(
    sizes: tuple[int, int], refusal: str, tmp_path: Path
) -> None:
    (tmp_path / "job.toml").write_text("kind = 'minimise'\ninput = 'a'\ncosts = 'b'\noutput = 'c'")
    paths = [tmp_path / "a", tmp_path / "b"]
    for path, size in zip(paths, sizes, strict=True):
        with path.open("wb") as file:
            file.truncate(size)
    try:
        status, said = run(["submit", "job.toml"], tmp_path)
    finally:
        for path in paths:
            path.unlink()
    assert (status, refusal in said, "may take 1.00 TB" in said) == (2, True, True), said


@heavy
def test_a_million_input_files(tmp_path: Path) -> None:
    """They are empty, so that none becomes a block, and the reader refuses the first."""
    (tmp_path / "job.toml").write_text("kind = 'similarity'\ninput = 'in/*/*'\noutput = 'out'")
    try:
        for number in range(1_000_001):
            group, place = divmod(number, 1000)
            if place == 0:
                (tmp_path / f"in/{group}").mkdir(parents=True)
                (tmp_path / f"in/{group}/0").touch()
            else:
                os.link(f"{tmp_path}/in/{group}/0", f"{tmp_path}/in/{group}/{place}")
        status, said = run(["submit", "job.toml", "--threads", "2"], tmp_path, 4 * GIB)
        assert (status, "may have 1000000 input files" in said) == (2, True), said
        (tmp_path / "in/1000/0").unlink()
        status, said = run(["submit", "job.toml", "--threads", "2"], tmp_path, 4 * GIB)
        assert (status, "in/0/0" in said, "empty" in said) == (2, True, True), said
    finally:
        shutil.rmtree(tmp_path / "in")
