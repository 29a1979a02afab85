"""The Python in docs/results.md opens a real job's results, and finds what the CSV holds."""

import runpy
from pathlib import Path
from typing import Any

import pytest

import jobs
import manual

Firsts = dict[tuple[str, str], jobs.Row]


def results(folder: Path, keys: str) -> Path:
    return jobs.submit(folder, jobs.real_data("bugs/seamonkey.jsonl.gz"), keys)


@pytest.fixture(scope="module")
def firsts(tmp_path_factory: pytest.TempPathFactory) -> Firsts:
    """Each report's closest neighbour by each measure, in the CSV's order."""
    lists = jobs.neighbours(results(tmp_path_factory.mktemp("opening") / "csv", "scores.k = 1"))
    return {key: rows[0] for key, rows in lists.items()}


def follow(library: str, out: Path, monkeypatch: pytest.MonkeyPatch) -> dict[str, Any]:
    """Runs the page's snippet for a library beside `out`, and gives its variables."""
    monkeypatch.chdir(out.parent)
    snippet = manual.block("docs/results.md", f"import {library}", "python")
    Path("snippet.py").write_text(snippet.text, encoding="utf-8")
    return runpy.run_path("snippet.py")


def test_pandas_and_duckdb(firsts: Firsts, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    out = results(tmp_path / "job", 'scores.format = "parquet"')
    closest = follow("pandas", out, monkeypatch)["closest"]
    cosines = {report: row for (report, measure), row in firsts.items() if measure == "cosine"}
    assert list(closest.score) == sorted((row.score for row in cosines.values()), reverse=True)[:10]
    assert list(closest.neighbour) == [cosines[report].neighbour for report in closest.report]

    agreed = set()
    for report, first in cosines.items():
        rows = [firsts[report, measure] for measure in ["cosine", "subsequence", "substring"]]
        if all(row.neighbour == first.neighbour for row in rows):
            agreed.add((report, first.neighbour, min(row.score for row in rows)))
    assert len(agreed) > 10
    assert set(follow("duckdb", out, monkeypatch)["agreed"].fetchall()) == agreed


def test_zarr(firsts: Firsts, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    found = follow("zarr", results(tmp_path / "job", 'scores.keep = "matrix"'), monkeypatch)
    ids, scores = found["ids"], found["scores"]
    first = firsts[ids[-1], "cosine"]
    assert ids[scores.argmax()] == first.neighbour
    assert scores.max() == pytest.approx(first.score, abs=1 / 65535)
