"""Each measure as another library computes it, for every pair of reports."""

from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import (  # type: ignore[import-untyped]
    CountVectorizer,
    TfidfVectorizer,
)
from sklearn.metrics.pairwise import cosine_similarity  # type: ignore[import-untyped]

from jobs import Report


def cosine(reports: list[Report], weights: str = "tfidf") -> NDArray[np.float64]:
    if weights == "tfidf":
        vectoriser = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    else:
        vectoriser = CountVectorizer(analyzer=list)
    vectors = vectoriser.fit_transform([report.words for report in reports])
    return np.asarray(cosine_similarity(vectors), dtype=np.float64)


def subsequence(reports: list[Report]) -> NDArray[np.int64]:
    # Numbers, because RapidFuzz compares strings in a list by their hashes.
    numbers: dict[str, int] = {}
    words = [[numbers.setdefault(w, len(numbers)) for w in report.words] for report in reports]
    return np.asarray(cdist(words, words, scorer=LCSseq.similarity), dtype=np.int64)


def substring(reports: list[Report]) -> NDArray[np.int64]:
    lengths = np.zeros((len(reports), len(reports)), dtype=np.int64)
    for row, report in enumerate(reports):
        matcher = SequenceMatcher(b=report.words, autojunk=False)
        for column in range(row):
            matcher.set_seq1(reports[column].words)
            lengths[row, column] = lengths[column, row] = matcher.find_longest_match().size
    return lengths


def scores(reports: list[Report], lengths: NDArray[np.int64]) -> NDArray[np.float64]:
    """2L / (a + b). Fractions this small are ordered and tied by their doubles exactly."""
    words = np.array([len(report.words) for report in reports])
    return np.asarray(2 * lengths / np.maximum(np.add.outer(words, words), 1), dtype=np.float64)


def scored(count: int, against: str) -> NDArray[np.bool_]:
    """Which pairs a job scores."""
    return np.tri(count, k=-1, dtype=bool) if against == "earlier" else ~np.eye(count, dtype=bool)
