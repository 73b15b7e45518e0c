import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import regscore
from regscore import RegscoreError
from support import TEST, TRAIN, assert_same, examples, long_table, run_examples

pytestmark = pytest.mark.spark

OPTIONS = {
    "predicted": ["y_pred", "y_linear"],
    "weight": "id",
    "metrics": "median_ae",
    "residuals": True,
    "by": "cut",
    "worst": 5,
    "show": "clarity",
    "require": "rmse<600",
}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    # The workers keep their logs under SPARK_HOME, which should not be the installed package.
    home = folder / "home"
    home.mkdir()
    for part in ["bin", "jars", "python"]:
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "700",
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def evaluate(spark):
    return regscore.spark.evaluate


@pytest.fixture(scope="module")
def table():
    parts = {"train": pq.read_table(TRAIN), "test": pq.read_table(TEST)}
    return pa.concat_tables(part.append_column("set", [[name] * len(part)]) for name, part in parts.items())


def distribute(spark, table, partitions):
    """In order, so that row numbers can be compared."""
    from pyspark.sql.pandas.types import from_arrow_schema

    rows = spark.sparkContext.parallelize([tuple(row.values()) for row in table.to_pylist()], partitions)
    return spark.createDataFrame(rows, from_arrow_schema(table.schema))


def test_a_cluster_gives_the_one_machine_report(spark, evaluate, table, tmp_path):
    frame = distribute(spark, table, 4)
    report = evaluate(frame, **OPTIONS, save=tmp_path / "spark.state")
    expected = regscore.evaluate(table, **OPTIONS, save=tmp_path / "local.state")
    assert [result.set for result in report.results] == ["train", "train", "test", "test"]
    assert_same(report.to_dict(), expected.to_dict())
    assert "<svg" in report.to_html()
    with pytest.raises(RegscoreError, match="same content"):
        regscore.merge(tmp_path)


def test_a_retried_task_counts_once(spark, evaluate, table, tmp_path):
    def fail_once(batches):
        from pyspark import TaskContext

        task = TaskContext.get()
        for batch in batches:
            yield batch
            if (task.partitionId(), task.attemptNumber()) == (1, 0):
                (tmp_path / "failed").touch()
                raise OSError("a planned failure")

    frame, options = distribute(spark, table, 3), {**OPTIONS, "split": "set"}
    report = evaluate(frame.mapInArrow(fail_once, frame.schema), **options)
    assert (tmp_path / "failed").exists()
    assert report.to_dict() == evaluate(frame, **options).to_dict()
    assert_same(report.to_dict(), regscore.evaluate(table, **options).to_dict())


def test_named_sets_with_empty_partitions(spark, evaluate, table):
    frame = distribute(spark, table, 4)
    report = evaluate(train=frame.where("set = 'train'"), test=frame.where("set = 'test'"), **OPTIONS)
    assert_same(
        report.to_dict(), regscore.evaluate(train=table[:4000], test=table[4000:], **OPTIONS).to_dict()
    )


def test_a_named_set_may_not_mix_training_rows_with_others_across_partitions(spark, evaluate):
    frame = distribute(spark, pa.table({"split": ["train", "test"], "actual": [1, 2], "pred": [2, 4]}), 2)
    with pytest.raises(RegscoreError, match="mixes training rows"):
        evaluate(test=frame)
    assert evaluate(test=frame, no_split=True).result().mae == 1.5


def test_partitions_do_not_guess_for_themselves(spark, evaluate):
    # Alone, the second partition would not be split, and would find two columns of actuals.
    rows = pa.table({"set": ["train", "other"], "label": ["a", "7"], "actual": [1, 2], ".pred": [2, 4]})
    report = evaluate(distribute(spark, rows, 2), worst=1, show="label")
    assert [(result.set, result.mae) for result in report.results] == [("train", 1), ("other", 2)]


def test_only_the_columns_in_use_are_computed(spark, evaluate):
    columns = ["id as actual", "named_struct('mean', id + 2) as out", "string(raise_error('unused')) as note"]
    assert (
        evaluate(spark.range(10, numPartitions=2).selectExpr(*columns), predicted="out.mean").result().mae
        == 2
    )


def test_errors_are_ordinary_exceptions(spark, evaluate):
    frame = spark.range(9, numPartitions=3).selectExpr("id as actual", "if(id in (4, 8), null, id) as pred")
    with pytest.raises(RegscoreError, match='data, partition 1, row 2, column "pred"'):
        evaluate(frame)
    with pytest.raises(RegscoreError, match="the test set has no row to score"):
        evaluate(train=frame, test=frame.limit(0), skip_missing=True)
    with pytest.raises(RegscoreError, match='Did you mean "pred"'):
        evaluate(frame, predicted="prd")
    with pytest.raises(TypeError, match=r"regscore\.spark\.evaluate"):
        regscore.evaluate(frame)


def test_the_example_in_the_docs(spark):
    run_examples(
        [block for block in examples("states.md", "pycon") if "regscore.spark" in block], spark=spark
    )


def test_timestamps_filters_and_functions(spark, evaluate):
    columns = ["id as actual", "id + 1 as pred", "timestamp_seconds(1705320000 + 2678400 * (id % 3)) as at"]
    frame = spark.range(9, numPartitions=2).selectExpr(*columns)
    report = evaluate(frame, by="month(at)", where="at<2024-03-01", worst=1, show="at").to_dict()
    assert [segment["by"]["month(at)"] for segment in report["results"][0]["segments"]] == [
        "2024-01",
        "2024-02",
    ]
    assert report["filtered"] == 3


def test_models_in_different_partitions_are_not_pooled(spark, evaluate):
    columns = ["id % 40 as actual", "id as pred", "if(id < 40, 'forest', 'net') as model"]
    frame = spark.range(80, numPartitions=3).selectExpr(*columns)
    with pytest.raises(RegscoreError, match="model='model'"):
        evaluate(frame)
    assert evaluate(test=frame, where="model=net").result().mae == 40


def test_models_and_groups_meet_across_partitions(spark):
    table = pd.DataFrame(long_table()).assign(unique_id=lambda rows: rows.id // 25)
    options = {"model": "model", "on": "id", "rank": "mae"}
    report = regscore.spark.evaluate(spark.createDataFrame(table).repartition(5), **options)
    local = regscore.evaluate(table, **options)
    assert [model["against_best"] for model in report.ranking[0]["models"]] == ["best", "worse", "worse"]
    assert report.result(predicted="best").uncertainty["groups"] == ["unique_id"]
    assert report.result(predicted="best").intervals["mae"] == pytest.approx(
        local.result(predicted="best").intervals["mae"]
    )


def test_quantiles_and_ranks_across_partitions(spark):
    rows = [(float(y), y + y % 7 - 3.0, y + y % 7 - 5.0, y + y % 7 - 1.0, f"g{y % 3}") for y in range(90)]
    frame = spark.createDataFrame(
        rows, "y double, ETS double, `ETS-lo-80` double, `ETS-hi-80` double, g string"
    )
    options = {"quantile": "auto", "by": "g", "metrics": "spearman,d2_absolute", "independent": True}
    found = regscore.spark.evaluate(frame.repartition(3), **options).to_dict()
    assert_same(found, regscore.evaluate(frame.toArrow(), **options).to_dict())
    assert found["results"][0]["quantiles"]["intervals"][0]["coverage"] == pytest.approx(65 / 90)
