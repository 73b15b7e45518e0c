"""Files as other libraries write them."""

import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from regscore import evaluate

PAIRS = {"y_true": [1.0, 2.0, 3.0], "y_pred": [2.0, 3.0, 4.0]}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keys(data, by):
    return {segment["by"][by] for segment in evaluate(data, by=by, allow_repeats=True).result().segments}


def test_durations_are_scored_in_seconds():
    actual, predicted = (
        pa.array([600, 1200], pa.duration("s")),
        pa.array([660_000, 1_140_000], pa.duration("ms")),
    )
    table = pa.table({"y_true": actual, "y_pred": predicted})
    pq.write_table(table, "a.parquet")
    assert evaluate("a.parquet").result().mae == evaluate(table).result().mae == 60
    pq.write_table(pa.table({"y_true": actual, "y_pred": predicted.dictionary_encode()}), "b.parquet")
    assert evaluate("b.parquet").result().mae == 60


def test_what_pandas_writes_has_one_key_in_every_format():
    frame = pd.DataFrame({**PAIRS, "store": [7, 7, None], "day": pd.Timestamp("2024-11-11")})
    frame = frame.assign(horizon=pd.Timedelta(days=14), code=np.float32(123456792))
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True, date_format="iso")
    for by, wanted in [("store", {"7", None}), ("day", {"2024-11-11"}), ("horizon", {"14 days"})]:
        assert keys(["a.parquet", "a.csv", "a.jsonl", frame], by) == wanted
    assert keys(["a.parquet", frame], "code") == {"123456792"}
    frame.assign(month=pd.Period("2024-01")).to_parquet("b.parquet")
    assert keys("b.parquet", "month") == {"2024-01"}


def test_sparks_old_timestamps_are_instants_up_to_the_year_9999():
    when = pa.array([dt.datetime(2024, 1, 1, 10), dt.datetime(9999, 12, 31, 1)], pa.timestamp("us", "UTC"))
    table = pa.table({"t": when, "y_pred": [2, 4]})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert evaluate("a.parquet", labels=pa.table({"t": when, "y_true": [1, 3]}), on="t").result().mae == 1


@pytest.mark.parametrize(("new", "is_legacy"), [(pa.ipc.new_file, False), (pa.ipc.new_stream, True)])
def test_arrow_v4_with_a_union_before_the_scored_columns(new, is_legacy):
    union = pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(list("abc"))]
    )
    table = pa.table({"a": union, "b": union, "x": [100.0, 200.0, 300.0], **PAIRS})
    options = pa.ipc.IpcWriteOptions(metadata_version=pa.ipc.MetadataVersion.V4, use_legacy_format=is_legacy)
    with new("a.arrow", table.schema, options=options) as writer:
        writer.write_table(table)
    assert evaluate("a.arrow").result().mae == 1


def test_a_value_that_looks_like_the_header_of_a_huge_page():
    value = 10.382222207870237
    schema = pa.schema([pa.field(name, pa.float64(), False) for name in PAIRS])
    table = pa.table([[value, 2, 3], [value, 3, 9]], schema=schema)
    pq.write_table(table, "a.parquet", compression="none", use_dictionary=False)
    assert evaluate("a.parquet", worst=1, show="y_true").result().max_error == 6


def test_a_list_view_of_one_number_is_that_number():
    predicted = pa.array([[2.0], [3.0], [4.0]], pa.list_view(pa.float64()))
    assert evaluate(pa.table({**PAIRS, "y_pred": predicted})).result().mae == 1


def test_json_lines_with_gaps(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"y_true":1,"y_pred":2,"k":{"a":"x"}}\n{"y_true":1,"y_pred":2,"k":null}\n'
    )
    segments = evaluate("a.jsonl", by="k.a", worst=1, show="k").result().segments
    assert {segment["by"]["k.a"] for segment in segments} == {"x", None}

    # Spark leaves out a key that is null, so a part with no actuals has no such key at all.
    (tmp_path / "part-0.json").write_text('{"y_pred":4}\n')
    (tmp_path / "part-1.json").write_text('{"y_true":1,"y_pred":2,"note":"cut \\ud83d"}\n')
    result = evaluate("part-*.json").result()
    assert (result.rows, result.skipped) == (1, 1)
