"""Times one peer's scoring call on Skerry's words, and prints the result as JSON."""

import argparse
import json
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import LCSseq
from scipy.sparse import csr_matrix, diags  # type: ignore[import-untyped]
from sparse_dot_topn import sp_matmul_topn  # type: ignore[import-untyped]

Integers = NDArray[np.int64]
Scoring = Callable[[], object]

SURROGATES = range(0xD800, 0xE000)


def read_words(path: Path) -> tuple[Integers, Integers]:
    """The words and offsets that `skerry-benches words` wrote, commonest word numbered 0."""
    data = path.read_bytes()
    if not data.startswith(b"SKWORDS1"):
        raise SystemExit(f"{path} was not written by this version of skerry-benches")
    numbers = np.frombuffer(data, dtype="<u4", offset=8).astype(np.int64)
    lengths, words = np.split(numbers[1:], [numbers[0]])
    ranks = np.argsort(np.argsort(-np.bincount(words), kind="stable"))
    return ranks[words], np.concatenate([[0], np.cumsum(lengths)])


def sample_rows(offsets: Integers, rows: int) -> Integers:
    """The middle report of each of `rows` equal bands of length, or all if there are fewer.

    Time follows length, whose tail is heavy: one giant report would swing a plain random sample.
    """
    by_length = np.argsort(np.diff(offsets), kind="stable")
    rows = min(rows, len(by_length))
    return np.sort(by_length[(2 * np.arange(rows) + 1) * len(by_length) // (2 * rows)])


def as_strings(words: Integers, offsets: Integers) -> list[str]:
    """One character a word. RapidFuzz is fastest on `str`, and on code points under 256."""
    points = np.where(words < SURROGATES.start, words, words + len(SURROGATES))
    if points.max(initial=0) > 0x10FFFF:
        raise SystemExit("the tracker has more distinct words than Unicode has characters")
    text = points.astype("<u4").tobytes().decode("utf-32-le")
    return [text[start:end] for start, end in pairwise(offsets.tolist())]


def rapidfuzz(words: Integers, offsets: Integers, rows: Integers) -> Scoring:
    columns = as_strings(words, offsets)
    # Always a list of its own: given one object twice, cdist scores only half of the pairs.
    queries = [columns[row] for row in rows.tolist()]
    return lambda: process.cdist(queries, columns, scorer=LCSseq.similarity, workers=1)


def sparse_dot_topn(words: Integers, offsets: Integers, rows: Integers) -> Scoring:
    """Cosine of word counts, as the `paper` preset has it."""
    counts = csr_matrix((np.ones(len(words), np.float32), words, offsets), copy=True)
    counts.sum_duplicates()
    norms = np.sqrt(np.asarray(counts.multiply(counts).sum(axis=1)).ravel())
    vectors = (diags(1 / np.maximum(norms, 1)) @ counts).astype(np.float32).tocsr()
    queries, columns = vectors[rows], vectors.T.tocsr()
    return lambda: sp_matmul_topn(queries, columns, top_n=20, threshold=0.0, n_threads=1)


PEERS = {"rapidfuzz": rapidfuzz, "sparse_dot_topn": sparse_dot_topn}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("words", type=Path)
    parser.add_argument("--rows", type=int, required=True, help="rows to score against all columns")
    arguments = parser.parse_args()

    words, offsets = read_words(arguments.words)
    rows = sample_rows(offsets, arguments.rows)
    score = PEERS[arguments.peer](words, offsets, rows)
    start = time.perf_counter()
    _result = score()  # Held, so that freeing it is not timed.
    seconds = time.perf_counter() - start
    print(json.dumps({"pairs": len(rows) * (len(offsets) - 1), "seconds": seconds}))


if __name__ == "__main__":
    main()
