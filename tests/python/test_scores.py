"""Scores, and the choice and order of neighbours, agree with other libraries on real reports."""

import numpy as np
import pytest

import jobs
import peers

K = 20
COSINE_ERROR = 0.001

SEARCHES = [("earlier", None), ("all", None), ("earlier", 0.25)]


def run(folder, name, first, max_words, measure, search, weights="tfidf"):
    """The reports, and the list of each as pairs of a neighbour's index and its row."""
    against, min_score = search
    keep = f"k = {K}" if min_score is None else f'keep = "threshold"\nmin_score = {min_score}'
    keys = f"""
        filter.first = {first}
        text = {{ preset = "verbatim", max_words = {max_words}, weights = "{weights}" }}
        [scores]
        against = "{against}"
        {keep}
    """
    source = jobs.real_data(f"bugs/{name}.jsonl.gz")
    lists = jobs.neighbours(jobs.submit(folder / "job", source, keys))
    reports = jobs.verbatim_reports(source, first, max_words)
    index = {report.id: place for place, report in enumerate(reports)}
    lists = [[(index[row.neighbour], row) for row in lists[r.id, measure]] for r in reports]
    assert sum(map(len, lists)) > 20
    assert all([row.rank for _, row in rows] == list(range(1, len(rows) + 1)) for rows in lists)
    return reports, lists


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("measure", "name", "first", "max_words"),
    [
        ("subsequence", "titanium", 2500, 95),
        ("subsequence", "hadoop", 1000, 1024),
        ("substring", "titanium", 400, 95),
        ("substring", "seamonkey", 200, 1024),
    ],
)
def test_common_lengths_agree_exactly(tmp_path, measure, name, first, max_words, search):
    reports, lists = run(tmp_path, name, first, max_words, measure, search)
    against, min_score = search
    lengths = getattr(peers, measure)(reports)
    scores = peers.scores(reports, lengths) * peers.scored(len(reports), against)
    for report, rows in enumerate(lists):
        order = np.argsort(-scores[report], kind="stable")
        order = order[scores[report, order] > 0]
        best = order[:K] if min_score is None else order[scores[report, order] >= min_score]
        assert [column for column, _ in rows] == best.tolist(), reports[report].id
        assert [row.length for _, row in rows] == lengths[report, best].tolist()
        assert np.allclose([row.score for _, row in rows], scores[report, best], 0, 5.01e-7)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("weights", "name", "first", "max_words"),
    [
        ("tfidf", "titanium", 2500, 95),
        ("tfidf", "hadoop", 1000, 1024),
        ("counts", "seamonkey", 500, 1024),
    ],
)
def test_cosine_agrees_within_its_stated_error(tmp_path, weights, name, first, max_words, search):
    reports, lists = run(tmp_path, name, first, max_words, "cosine", search, weights)
    against, min_score = search
    exact = peers.cosine(reports, weights) * peers.scored(len(reports), against)
    for report, rows in enumerate(lists):
        columns, scores = [column for column, _ in rows], [row.score for _, row in rows]
        assert all(row.length is None for _, row in rows)
        assert len(set(columns)) == len(columns)
        assert scores == sorted(scores, reverse=True)
        assert np.all(exact[report, columns] > 0)
        assert np.allclose(scores, exact[report, columns], 0, COSINE_ERROR), reports[report].id
        if min_score is None:
            assert len(rows) == min(K, np.count_nonzero(exact[report]))
            bar = min(scores, default=0)
        else:
            assert min(scores, default=1) >= min_score
            bar = min_score
        assert np.delete(exact[report], columns).max() <= bar + COSINE_ERROR, reports[report].id
