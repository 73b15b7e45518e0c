"""Scores a Spark DataFrame where it is. Each partition becomes a state, and only states travel."""

import inspect
import pickle
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Unpack

try:
    import pyarrow
    from pyspark import TaskContext
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.types import to_arrow_type
except ImportError as error:
    raise ImportError(f"{error}. Install regscore with its extra: regscore[spark]") from error

from . import _native
from ._errors import RegscoreError
from ._frames import Parts
from ._options import FrameOptions, check_keywords
from ._queries import Openings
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
    shared: dict[str, Any] = {**options, "threads": options.get("threads") or 1}
    plans = []
    for role, given in given_sets({"data": data, "train": train, "valid": valid, "test": test}).items():
        frame = _SparkFrame(given, role)
        # No task is left anything to guess, since partitions could guess differently.
        choices = _native.settle_columns({role: [(role, frame)]}, shared)
        shared["actual"], shared["predicted"], split, *_ = choices
        if role != "data" and split is not None:
            _check_named_set(frame, role, shared, choices)
        plans.append((frame, role, choices))
    total, *others = [_scan(frame, role, shared, choices) for frame, role, choices in plans]
    for state in others:
        total.merge(state)
    return Report(_native.Report(total, options), options)


class _SparkFrame:
    """A `Frame` that gives no rows, and notes which columns it was asked for."""

    def __init__(self, frame: DataFrame, role: str) -> None:
        if not hasattr(frame, "mapInArrow"):
            raise TypeError(f"{role} must be a Spark DataFrame, not {type(frame).__name__}")
        self.names: list[str] = frame.columns
        self.used: list[int] = []
        self._types = [field.dataType for field in frame.schema.fields]
        # Spark trips over names that repeat or that hold a dot.
        self._frame = frame.toDF(*[f"c{column}" for column in range(len(self.names))])
        self._openings = Openings(self._types, self._head)
        # Since Spark 4.1 a timestamp has no Arrow type without it.
        takes_zone = "timezone" in inspect.signature(to_arrow_type).parameters
        self._zone = (
            {"timezone": frame.sparkSession.conf.get("spark.sql.session.timeZone")} if takes_zone else {}
        )

    def select(self, columns: list[int]) -> DataFrame:
        return self._frame.select([f"c{column}" for column in columns])

    def specimen(self, column: int) -> Any:
        return pyarrow.nulls(0, to_arrow_type(self._types[column], **self._zone))

    def opening(self, column: int, rows: int) -> object:
        return self._openings.of(column, rows)

    def _head(self, columns: list[int], rows: int) -> Sequence[object]:
        first = [row.asDict(recursive=True) for row in self.select(columns).take(rows)]
        return [
            pyarrow.array([row[f"c{index}"] for row in first], self.specimen(index).type) for index in columns
        ]

    def read(self, columns: list[int]) -> Parts:
        self.used = columns
        return []


def _check_named_set(frame: _SparkFrame, role: str, options: dict[str, Any], choices: Any) -> None:
    """Shows the library a named set's split values together, since no one partition need have them all."""
    if options.get("where"):
        values = [name for name in _scan(frame, "data", options, choices).sets if name != "(null)"]
    else:
        values = [row[0] for row in frame.select([frame.names.index(choices[2])]).distinct().collect()]
    if values:
        zeros = pyarrow.array([0.0] * len(values))
        table = pyarrow.table({"split": pyarrow.array(values), "actual": zeros, "predicted": zeros})
        _native.evaluate(
            {role: [(role, table)]}, {"train_value": role if options.get("train_value") == role else None}
        )


def _scan(frame: _SparkFrame, role: str, options: dict[str, Any], choices: Any) -> _native.State:
    # A state with no rows; making it also finds the columns in use.
    total = _native.scan_part({role: [(role, frame)]}, options, choices)
    task = partial(_scan_partition, role, [frame.names[column] for column in frame.used], options, choices)
    # Spark keeps the output of one attempt at each partition, so a retry counts once.
    rows = frame.select(frame.used).mapInArrow(task, "partition int, outcome binary").collect()
    for row in sorted(rows, key=lambda row: row["partition"]):
        outcome = pickle.loads(row["outcome"])
        if isinstance(outcome, RegscoreError):
            raise outcome
        total.append(outcome)
    total.rename(role)
    if total.rows == 0 and role != "data":
        raise RegscoreError(f"the {role} set has no row to score")
    return total


def _scan_partition(
    role: str, names: list[str], options: dict[str, Any], choices: Any, batches: Iterator[Any]
) -> Iterator[Any]:
    named = (batch.rename_columns(names) for batch in batches)
    first = next(named, None)
    if first is None:
        return
    partition = TaskContext.get().partitionId()
    source = (f"{role}, partition {partition}", Batches(first.schema, chain([first], named)))
    outcome: _native.State | RegscoreError
    try:
        outcome = _native.scan_part({role: [source]}, options, choices)
    except RegscoreError as error:
        # Raised here, it would be retried in vain and reach the driver inside a Java stack trace.
        outcome = error
    columns = [pyarrow.array([partition], pyarrow.int32()), pyarrow.array([pickle.dumps(outcome)])]
    yield pyarrow.record_batch(columns, names=["partition", "outcome"])
