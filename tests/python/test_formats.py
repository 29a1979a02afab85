"""Python's zarr and pyarrow open the result files, and find the right things in them."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
import zarr

import jobs
import peers

SCALE = 65_535

SCHEMA = pa.schema(
    [
        pa.field("report", pa.string(), nullable=False),
        pa.field("measure", pa.string(), nullable=False),
        pa.field("rank", pa.int32(), nullable=False),
        pa.field("neighbour", pa.string(), nullable=False),
        pa.field("score", pa.float64(), nullable=False),
        pa.field("length", pa.int32()),
    ]
)


def tracker(folder, titles_by_id):
    path = folder / "reports.jsonl"
    lines = (json.dumps({"id": id, "title": title}) + "\n" for id, title in titles_by_id.items())
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("against", ["earlier", "all"])
def test_the_matrix_agrees_with_other_libraries(tmp_path, against):
    source, count = jobs.real_data("bugs/hadoop.jsonl.gz"), 1300
    keys = f"""
        filter.first = {count}
        text = {{ preset = "verbatim", max_words = 95 }}
        scores = {{ keep = "matrix", against = "{against}" }}
    """
    group = zarr.open_group(jobs.submit(tmp_path / "job", source, keys) / "matrix.zarr", mode="r")
    reports = jobs.verbatim_reports(source, count, 95)
    assert sorted(group.array_keys()) == ["cosine", "ids", "subsequence", "substring"]
    assert dict(group.attrs) == {"skerry_format_version": 1, "against": against}
    assert group["ids"][:].tolist() == [report.id for report in reports]

    def check(measure, part, expected, error):
        array = group[measure]
        assert (array.shape, array.chunks) == ((count, count), (1024, 1024))
        assert (array.dtype, array.attrs["scale"]) == (np.uint16, SCALE)
        cells, scored = array[part, part], peers.scored(len(expected), against)
        assert np.abs(cells / SCALE - expected * scored).max() <= error + 0.501 / SCALE
        assert not cells[~scored].any()

    check("cosine", slice(None), peers.cosine(reports), 0.001)
    check("subsequence", slice(None), peers.scores(reports, peers.subsequence(reports)), 0)
    # difflib is slow, so it checks only the corner where four chunks meet.
    corner = slice(900, 1150)
    check("substring", corner, peers.scores(reports[corner], peers.substring(reports[corner])), 0)


def test_parquet_holds_the_same_table_as_csv(tmp_path):
    source = jobs.real_data("bugs/hadoop.jsonl.gz")
    as_csv = jobs.submit(tmp_path / "csv", source, "scores.k = 100")
    as_parquet = jobs.submit(tmp_path / "parquet", source, 'scores = {k = 100, format = "parquet"}')
    options = pyarrow.csv.ConvertOptions(column_types=SCHEMA)
    expected = pyarrow.csv.read_csv(as_csv / "neighbours.csv", convert_options=options)
    file = pyarrow.parquet.ParquetFile(as_parquet / "neighbours.parquet")
    assert file.num_row_groups > 1
    assert file.metadata.metadata[b"skerry.format_version"] == b"1"
    assert file.schema_arrow.equals(SCHEMA)
    assert file.read().equals(expected.cast(SCHEMA))


def test_ids_are_unchanged_in_parquet_and_zarr(tmp_path):
    ids = ["007", "=1+1", 'a,"b"', "课题-1"]
    source = tracker(tmp_path, dict.fromkeys(ids, "crash"))
    keys = 'scores = { k = 1, against = "all", measures = ["cosine"], format = "parquet" }'
    table = pyarrow.parquet.read_table(
        jobs.submit(tmp_path / "parquet", source, keys) / "neighbours.parquet"
    )
    assert table["report"].to_pylist() == ids
    matrix = jobs.submit(tmp_path / "zarr", source, 'scores.keep = "matrix"') / "matrix.zarr"
    assert zarr.open_group(matrix, mode="r")["ids"][:].tolist() == ids


def test_results_with_no_scores_open(tmp_path):
    source = tracker(tmp_path, {"1": "crash"})
    out = jobs.submit(tmp_path / "parquet", source, 'scores.format = "parquet"')
    assert pyarrow.parquet.read_table(out / "neighbours.parquet").equals(SCHEMA.empty_table())
    out = jobs.submit(tmp_path / "zarr", source, 'scores.keep = "matrix"')
    assert zarr.open_group(out / "matrix.zarr", mode="r")["cosine"][:].tolist() == [[0]]
