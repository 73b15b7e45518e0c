"""Sources that come a part at a time."""

import sqlite3
import weakref
from io import StringIO

import deltalake
import pandas as pd
import polars as pl
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog.sql import SqlCatalog

import regscore
from support import TEST, assert_same

OPTIONS = {"by": "cut", "worst": 2, "show": "id"}


def assert_scores_as_the_file(data, **options):
    found = regscore.evaluate(data, **OPTIONS, independent=True).to_dict()
    assert_same(
        found,
        regscore.evaluate(TEST, **OPTIONS, **options, independent=True).to_dict(),
        ["file", "row", "filters", "filtered"],
    )


def test_a_lazy_frame_in_several_parts(monkeypatch):
    monkeypatch.setattr("regscore._queries.PART_ROWS", 300)
    assert_scores_as_the_file(pl.scan_parquet(TEST))
    with pytest.raises(regscore.RegscoreError, match="no row to score"):
        regscore.evaluate(pl.scan_parquet(TEST).head(0))


def test_an_iterator_of_frames_is_one_input_and_is_not_held():
    alive, most = weakref.WeakValueDictionary(), 0

    def frames():
        nonlocal most
        for start in range(40):
            alive[start] = frame = pd.DataFrame({"y_true": range(start, start + 100_000), "y_pred": 0.5})
            most = max(most, len(alive))
            yield frame

    report = regscore.evaluate(frames(), threads=2)
    assert (report.result().rows, report.to_dict()["files"]) == (4_000_000, 1)
    assert most < 10
    assert_scores_as_the_file(pl.read_parquet(TEST).iter_slices(300))
    assert_scores_as_the_file(pq.ParquetFile(TEST).iter_batches(300))


def test_chunks_may_differ_in_type_and_order_of_columns():
    text = "y_true,y_pred,shop\n1,2,7\n2,4,7\n3.5,3.5,\n,1,7\n5,9,x\n6,6,7\n"
    result = regscore.evaluate(pd.read_csv(StringIO(text), chunksize=2), by="shop").result()
    assert (result.rows, result.skipped, result.mae) == (5, 1, 1.4)
    assert {part["by"]["shop"]: part["rows"] for part in result.segments} == {"7": 3, "x": 1, None: 1}
    first = pd.DataFrame({"y_true": [1], "y_pred": [2]})
    assert (
        regscore.evaluate(iter([first[:0], first, first[["y_pred", "y_true"]]])).result().mean_residual == -1
    )
    for later, message in [
        (first[["y_true"]], "frame 2 has 0 columns"),
        (first.assign(y_pred=pd.Timestamp(0)), "now holds"),
    ]:
        with pytest.raises(regscore.RegscoreError, match=message):
            regscore.evaluate(iter([first, later]))


def test_an_iterator_stays_on_its_thread_and_its_errors_arrive():
    connection = sqlite3.connect(":memory:")
    counter = "with recursive n(y) as (select 1 union all select y + 1 from n where y < 600000)"
    rows = f"{counter} select y as y_true, 0 as y_pred from n"
    assert (
        regscore.evaluate(pd.read_sql(rows, connection, chunksize=100_000), threads=4).result().rows
        == 600_000
    )

    def interrupted():
        yield pd.DataFrame({"y_true": [1], "y_pred": [2]})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regscore.evaluate(interrupted())


def test_a_pyarrow_dataset_is_asked_for_the_columns_in_use():
    assert_scores_as_the_file(pyarrow.dataset.dataset(TEST))
    assert_scores_as_the_file(pyarrow.dataset.dataset(TEST).scanner())
    # The stored text can't be read as this type, which matters only if the column is.
    schema = pyarrow.schema({"y_true": "f8", "y_pred": "f8", "cut": "i8"})
    assert regscore.evaluate(pyarrow.dataset.dataset(TEST, schema)).result().rows == 2000


def test_a_delta_table(tmp_path):
    deltalake.write_deltalake(tmp_path, pq.read_table(TEST), partition_by="cut")
    deltalake.DeltaTable(tmp_path).delete("clarity = 'I1'")
    assert_scores_as_the_file(deltalake.DeltaTable(tmp_path), where="clarity!=I1")


def test_an_iceberg_table_and_a_scan_of_it(tmp_path):
    catalog = SqlCatalog("lake", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("models")
    rows = pq.read_table(TEST)
    table = catalog.create_table("models.predictions", rows.schema)
    table.append(rows[:700])
    table.append(rows[700:])
    table.delete("clarity = 'I1'")
    assert_scores_as_the_file(table, where="clarity!=I1")
    assert_scores_as_the_file(table.scan(row_filter="cut = 'Fair'"), where=["clarity!=I1", "cut=Fair"])
    assert regscore.evaluate(table.scan(limit=40)).result().rows == 40
