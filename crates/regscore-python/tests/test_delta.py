"""Delta tables by their folders. The logs that deltalake can't write are written out here."""

import base64
import json
import string
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import regscore
from regscore import RegscoreError


def rows(day, error):
    return pa.table({"day": [day] * 3, "y_true": [1.0, 2, 3], "y_pred": [1.0 + error, 2 + error, 3 + error]})


def by_day(table, **options):
    segments = regscore.evaluate(table, by="day", **options).result().segments
    return {segment["by"]["day"]: (segment["rows"], segment["metrics"]["mae"]) for segment in segments}


def write_log(features, fields, configuration, add):
    protocol = {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": features,
        "writerFeatures": features,
    }
    fields = [{"type": "double", "nullable": True, "metadata": {}} | field for field in fields]
    metadata = {
        "id": "t",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": configuration,
    }
    size = Path("t/a.parquet").stat().st_size
    add = {
        "path": "a.parquet",
        "partitionValues": {},
        "size": size,
        "modificationTime": 0,
        "dataChange": True,
    } | add
    actions = [{"protocol": protocol}, {"metaData": metadata}, {"add": add}]
    Path("t/_delta_log").mkdir(exist_ok=True)
    Path(f"t/_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


def inline_deletions(deleted):
    """One Roaring bitmap of one array, in Z85."""
    bitmap = struct.pack(
        f"<IQIIIHHI{len(deleted)}H", 1681511377, 1, 0, 12346, 1, 0, len(deleted) - 1, 16, *deleted
    )
    b85 = string.digits + string.ascii_uppercase + string.ascii_lowercase + "!#$%&()*+-;<=>?@^_`{|}~"
    z85 = string.digits + string.ascii_lowercase + string.ascii_uppercase + ".-:+=^!/*?&<>()[]{}@%$#"
    text = base64.b85encode(bitmap, pad=True).decode().translate(str.maketrans(b85, z85))
    return {
        "storageType": "i",
        "pathOrInlineDv": text,
        "sizeInBytes": len(bitmap),
        "cardinality": len(deleted),
    }


@pytest.mark.parametrize("table", ["t", "s3://lake/t"])
def test_live_files_partitions_checkpoints_and_versions(bucket, table):
    write_deltalake("t", rows("a/b", 50), partition_by=["day"])
    write_deltalake("t", rows("a/b", 1), mode="overwrite")
    write_deltalake("t", rows(None, 2), mode="append")
    DeltaTable("t").create_checkpoint()
    DeltaTable("t").delete("y_true = 3")
    assert by_day(table) == {"a/b": (2, 1), None: (2, 2)}
    assert by_day(table, table_version=0) == {"a/b": (3, 50)}
    assert regscore.evaluate(table, where="day=a/b").to_dict()["filtered_files"] == 1
    with pytest.raises(RegscoreError, match="version"):
        regscore.evaluate(table, table_version=9)
    with pytest.raises(RegscoreError, match="table's own folder"):
        regscore.evaluate(f"{table}/*/*.parquet")


@pytest.mark.parametrize("table", ["t", "s3://lake/t"])
def test_deleted_rows_and_renamed_columns(bucket, table):
    Path("t").mkdir()
    numbers = [float(row) for row in range(20_000)]
    deleted = [0, 8191, 8192, 19_999]
    wrong = [value + (1000 if value in deleted else 7 if value == 9000 else 1) for value in numbers]
    pq.write_table(
        pa.table({"y_pred": numbers, "c2": wrong, "c3": numbers}), "t/a.parquet", row_group_size=9000
    )
    stored = {"y_true": "y_pred", "y_pred": "c2", "id": "c3"}
    fields = [
        {
            "name": name,
            "metadata": {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": stored[name]},
        }
        for number, name in enumerate(stored, 1)
    ]
    configuration = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "3"}
    write_log(
        ["deletionVectors", "columnMapping"],
        fields,
        configuration,
        {"deletionVector": inline_deletions(deleted)},
    )
    result = regscore.evaluate(table, worst=1, show="id").result()
    assert (result.rows, result.max_error) == (19_996, 7)
    assert result.mean_residual == pytest.approx(-20_002 / 19_996, rel=1e-12)
    assert result.worst[0]["columns"] == {"id": "9000"}


def test_an_unknown_feature_is_refused(here):
    Path("t").mkdir()
    pq.write_table(rows("a", 1), "t/a.parquet")
    write_log(["timeMachine"], [{"name": "y_true"}, {"name": "y_pred"}], {}, {})
    with pytest.raises(RegscoreError, match=r"can't honour.*timeMachine"):
        regscore.evaluate("t")


def test_a_partition_of_text_is_never_a_number(here):
    days = ["1.1", "1.10", "7", "7.0", "007"]
    write_deltalake("t", pa.concat_tables(rows(day, 1) for day in days), partition_by=["day"])
    assert by_day("t").keys() == set(days)
    assert [list(by_day("t", where=f"day={day}")) for day in days] == [[day] for day in days]
