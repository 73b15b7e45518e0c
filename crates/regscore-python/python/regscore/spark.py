"""Scores a Spark DataFrame where it is. Each partition becomes a state, and only states travel."""

import pickle
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Unpack

try:
    import pyarrow
    from pyspark import TaskContext
    from pyspark.sql import DataFrame, functions
    from pyspark.sql.pandas.types import to_arrow_type
except ImportError as error:
    raise ImportError(f"{error}. Install regscore with its extra: regscore[spark]") from error

from . import _native
from ._errors import RegscoreError
from ._options import FrameOptions, check_keywords
from ._report import Report
from ._sources import Batches, given_sets

__all__ = ["evaluate"]


def evaluate(
    data: DataFrame | None = None,
    *,
    train: DataFrame | None = None,
    valid: DataFrame | None = None,
    test: DataFrame | None = None,
    **options: Unpack[FrameOptions],
) -> Report:
    """`regscore.evaluate` for Spark DataFrames. The executors need regscore installed too.

    It takes the same keywords, but for those of labels (join in Spark) and of text files. `threads`
    is for each task, and is 1 by default. `html` and `save` are paths on the driver.
    """
    check_keywords("evaluate", options, FrameOptions.__annotations__)
    settled: dict[str, Any] = {**options, "threads": options.get("threads") or 1}
    plans = []
    for role, given in given_sets({"data": data, "train": train, "valid": valid, "test": test}).items():
        frame = _SparkFrame(given, role)
        settled["actual"], settled["predicted"], split = _native.settle_columns(
            {role: [(role, frame)]}, settled
        )
        if role != "data" and split is not None:
            _check_unmixed(frame, split, settled)
            split = None
        # No task is left anything to guess, since partitions could guess differently.
        plans.append((frame, {**settled, "split": split, "no_split": split is None}))
    total, *others = [_scan(frame, task_options) for frame, task_options in plans]
    for state in others:
        total.merge(state)
    return Report(_native.Report(total, options), options)


class _SparkFrame:
    """A `Frame` that gives no rows, and notes which columns it was asked for."""

    def __init__(self, frame: DataFrame, role: str) -> None:
        if not hasattr(frame, "mapInArrow"):
            raise TypeError(f"{role} must be a Spark DataFrame, not {type(frame).__name__}")
        self.role = role
        self.names: list[str] = frame.columns
        self.used: list[int] = []
        self._types = [field.dataType for field in frame.schema.fields]
        # Spark trips over names that repeat or that hold a dot.
        self._frame = frame.toDF(*[f"c{column}" for column in range(len(self.names))])

    def select(self, columns: list[int]) -> DataFrame:
        return self._frame.select([f"c{column}" for column in columns])

    def specimen(self, column: int) -> Any:
        return pyarrow.nulls(0, to_arrow_type(self._types[column]))

    def first_value(self, column: int) -> object:
        rows = self.select([column]).where(functions.col(f"c{column}").isNotNull()).take(1)
        values = [row.asDict(recursive=True)[f"c{column}"] for row in rows]
        return pyarrow.array(values, self.specimen(column).type)

    def read(self, columns: list[int]) -> Sequence[object]:
        self.used = columns
        return [self.specimen(column) for column in columns]


def _check_unmixed(frame: _SparkFrame, split: str, options: dict[str, Any]) -> None:
    """Shows the library a named set's split values together, since no one partition need have them all."""
    values = [row[0] for row in frame.select([frame.names.index(split)]).distinct().collect()]
    unlabelled = pyarrow.nulls(len(values), pyarrow.float64())
    table = pyarrow.table({"split": pyarrow.array(values), "actual": unlabelled, "predicted": unlabelled})
    _native.scan({frame.role: [(frame.role, table)]}, {"train_value": options.get("train_value")})


def _scan(frame: _SparkFrame, options: dict[str, Any]) -> _native.State:
    # A state with no rows; making it also finds the columns in use.
    total = _native.scan({frame.role: [(frame.role, frame)]}, options)
    task = partial(_scan_partition, frame.role, [frame.names[column] for column in frame.used], options)
    # Spark keeps the output of one attempt at each partition, so a retry counts once.
    rows = frame.select(frame.used).mapInArrow(task, "partition int, outcome binary").collect()
    for row in sorted(rows, key=lambda row: row["partition"]):
        outcome = pickle.loads(row["outcome"])
        if isinstance(outcome, RegscoreError):
            raise outcome
        total.append(outcome)
    total.rename(frame.role)
    if total.rows == 0 and frame.role != "data":
        raise RegscoreError(f"the {frame.role} set has no row to score")
    return total


def _scan_partition(
    role: str, names: list[str], options: dict[str, Any], batches: Iterator[Any]
) -> Iterator[Any]:
    named = (batch.rename_columns(names) for batch in batches)
    first = next(named, None)
    if first is None:
        return
    partition = TaskContext.get().partitionId()
    source = (f"{role}, partition {partition}", Batches(first.schema, chain([first], named)))
    outcome: _native.State | RegscoreError
    try:
        outcome = _native.scan({role: [source]}, options)
    except RegscoreError as error:
        # Raised here, it would be retried in vain and reach the driver inside a Java stack trace.
        outcome = error
    columns = [pyarrow.array([partition], pyarrow.int32()), pyarrow.array([pickle.dumps(outcome)])]
    yield pyarrow.record_batch(columns, names=["partition", "outcome"])
