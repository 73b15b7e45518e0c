import datetime as dt
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from regscore import RegscoreError, evaluate
from support import TEST, TRAIN, assert_same

HOUSES = {"actual": [200.0, 300.0, 400.0, 500.0], "predicted": [210.0, 280.0, 400.0, 470.0]}
READERS = {
    "polars": pl.read_parquet,
    "polars lazy": pl.scan_parquet,
    "polars categorical": lambda path: pl.read_parquet(path).cast({"cut": pl.Categorical}),
    "pandas": pd.read_parquet,
    "pandas indexed": lambda path: pd.read_parquet(path).set_index(["id", "cut"]),
    "pandas categorical": lambda path: pd.read_parquet(path).astype({"cut": "category"}),
    "pandas on pyarrow": lambda path: pd.read_parquet(path, dtype_backend="pyarrow"),
    "pandas nullable": lambda path: pd.read_parquet(path, dtype_backend="numpy_nullable"),
    "pandas objects": lambda path: pd.read_parquet(path).astype(object),
    "pyarrow table": pq.read_table,
    "pyarrow batch": lambda path: pq.read_table(path).to_batches()[0],
    "pyarrow reader": lambda path: pq.read_table(path).to_reader(333),
    "duckdb": lambda path: duckdb.connect().read_parquet(str(path)),
}


class Producer:
    def __init__(self, capsule):
        self.capsule = capsule

    def __arrow_c_stream__(self, requested_schema=None):
        return self.capsule


def keys(report):
    return sorted(str(segment["by"]["key"]) for segment in report.result().segments)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_frame_gives_the_report_of_its_file(read):
    options = {"by": "cut", "worst": 3, "show": ["id", "clarity"]}
    found = evaluate(train=read(TRAIN), test=read(TEST), **options).to_dict()
    assert_same(found, evaluate(train=TRAIN, test=TEST, **options).to_dict(), ignore=["file"])
    assert found["results"][1]["worst"][0]["file"] == "test"


def test_duckdb_relations_may_share_a_connection():
    connection = duckdb.connect()
    train, test = (connection.read_parquet(str(path)) for path in [TRAIN, TEST])
    assert [result.rows for result in evaluate(train=train, test=test).results] == [4000, 2000]
    assert evaluate(test, labels=test.select("id, y_true"), on="id").result().rows == 2000


def test_a_list_may_mix_frames_and_paths():
    report = evaluate(test=[pl.read_parquet(TEST), TEST, pd.read_parquet(TEST)], worst=3, allow_repeats=True)
    assert [row["file"] for row in report.result().worst] == ["test[0]", str(TEST), "test[2]"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_guesses_see_every_column_and_first_values(make):
    frame = make(
        {**HOUSES, "set": [None, "train", "test", "test"], "label": list("abcd"), "x": [1] * 4, "y": [2] * 4}
    )
    sets = [(result.set, result.actual, result.rows) for result in evaluate(frame).results]
    assert sets == [("train", "actual", 1), ("test", "actual", 2), ("(null)", "actual", 1)]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_name_reaches_into_a_struct(make):
    frame = make(
        {"other": [0, 0], "out": [{"mean": 2.0, "sd": 1.0}, {"mean": 4.0, "sd": 1.0}], "actual": [1, 2]}
    )
    assert evaluate(frame, predicted="out.mean").result().mae == 1.5


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_an_empty_frame_has_no_row_to_score(make):
    with pytest.raises(RegscoreError, match="no row to score"):
        evaluate(make({"actual": np.array([]), "predicted": np.array([])}))


def test_pandas_columns_that_arrow_cannot_hold_are_no_obstacle():
    frame = pd.DataFrame({**HOUSES, "key": [1, "a", None, "a"], 7: [object()] * 4, "wave": [1j] * 4})
    frame = pd.concat([frame, frame["wave"]], axis=1)
    assert evaluate(frame).result().mae == 15
    assert keys(evaluate(frame, by="key")) == ["1", "None", "a"]
    with pytest.raises(RegscoreError, match='row 2, column "key"'):
        evaluate(frame, predicted="key")


def test_pandas_intervals_and_periods_are_keys_as_pandas_shows_them():
    frame = pd.DataFrame(HOUSES)
    bands = pd.cut(frame["actual"], [0, 300, 500])
    assert keys(evaluate(frame.assign(key=bands), by="key")) == ["(0, 300]", "(300, 500]"]
    assert keys(evaluate(frame.assign(key=pd.Period("2024-05")), by="key")) == ["2024-05"]


def test_pandas_needs_no_pyarrow(monkeypatch):
    frame = pd.DataFrame({**HOUSES, "key": [True, False, True, True]}).astype({"actual": "Int64"})
    expected = evaluate(frame, by="key").to_dict()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert evaluate(frame, by="key").to_dict() == expected


def test_polars_columns_that_arrow_cannot_hold_are_no_obstacle():
    frame = pl.DataFrame(HOUSES).with_columns(
        pl.Series("model", [object()] * 4), blank=None, blanks=[None], key=pl.lit(2**100, pl.Int128)
    )
    assert evaluate(frame).result().mae == 15
    assert keys(evaluate(frame, by="key")) == [str(2**100)]


def test_a_lazy_frame_computes_only_the_columns_in_use():
    frame = pl.LazyFrame({**HOUSES, "text": ["a"] * 4}).with_columns(broken=pl.col("text").cast(pl.Int64))
    assert evaluate(frame).result().mae == 15
    with pytest.raises(pl.exceptions.InvalidOperationError):
        evaluate(frame, weight="broken")


@pytest.mark.parametrize(
    "other",
    [
        {"actual": pa.array([1.0], pa.float32()), "predicted": [1.0]},
        {"actual": ["a"], "predicted": [1.0]},
        {"predicted": [1.0], "actual": [1.0]},
        {"actual": [1.0]},
    ],
)
def test_a_batch_that_differs_from_its_schema_is_refused(other):
    first = pa.record_batch(HOUSES)
    with pytest.raises(ValueError, match=r"batch"):
        evaluate(pa.RecordBatchReader.from_batches(first.schema, [first, pa.record_batch(other)]))


def test_a_failing_stream_raises_and_gives_no_partial_report():
    def reader():
        def batches():
            yield pa.record_batch(HOUSES)
            raise ZeroDivisionError("the source broke")

        return pa.RecordBatchReader.from_batches(pa.table(HOUSES).schema, batches())

    with pytest.raises(ZeroDivisionError):
        evaluate(reader())
    with pytest.raises(RegscoreError, match="the source broke"):
        evaluate(Producer(reader().__arrow_c_stream__()))


def test_a_stream_is_read_once():
    producer = Producer(pa.table(HOUSES).__arrow_c_stream__())
    assert evaluate(producer).result().mae == 15
    with pytest.raises(RegscoreError, match="released"):
        evaluate(producer)


def test_a_dictionary_index_out_of_range_is_an_error():
    key = pa.DictionaryArray.from_arrays([0, 0, 0, 9], ["a"], safe=False)
    with pytest.raises(RegscoreError, match="damaged"):
        evaluate(pa.table({**HOUSES, "key": key}), by="key")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Producer(None), "capsule"),
        (Producer(pa.float64().__arrow_c_schema__()), "capsule"),
        (pl.Series([1.0]), "one column"),
        (np.ones((3, 2)), "regscore.score"),
        ([1.0, 2.0], "not float"),
        (None, "either data"),
    ],
)
def test_what_is_no_table_is_a_type_error(data, message):
    with pytest.raises(TypeError, match=message):
        evaluate(data)


def test_one_frame_is_not_both_train_and_test():
    frame = pd.DataFrame(HOUSES)
    with pytest.raises(RegscoreError, match="both the train set and the test set"):
        evaluate(train=frame, test=[frame])


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ([2**53 + 1, 0.5, 7.0, 7], ["0.5", "7", "9007199254740993"]),
        ([np.float32(0.5), 0.1, 0.1, 0.1], ["0.1", "0.5"]),
        ([dt.date(2024, 1, 1), *[dt.datetime(2024, 1, 1, 10)] * 3], ["2024-01-01", "2024-01-01 10:00:00"]),
    ],
)
def test_mixed_objects_keep_their_digits(cells, wanted):
    assert keys(evaluate(pd.DataFrame({**HOUSES, "key": pd.Series(cells, dtype=object)}), by="key")) == wanted


def test_mixed_objects_are_scored_as_they_are():
    actual = pd.Series([np.float32(1), 1.000000001, Decimal("2.5")], dtype=object)
    frame = pd.DataFrame({"actual": actual, "predicted": [1, 1.000000001, 2.5]})
    assert evaluate(frame).result().mae == 0


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_sets_filters_and_functions_work_on_frames(make):
    days = [dt.date(2024, month, 1) for month in (1, 1, 2, 3)]
    frame = make({**HOUSES, "phase": ["train", "test", "test", "test"], "day": days})
    test = evaluate(frame, where="day<2024-03-01", by="month(day)", na=400).result("test")
    assert (test.skipped, [segment["by"] for segment in test.segments]) == (1, [{"month(day)": "2024-01"}])
