"""The data arguments of `evaluate`, as the extension takes them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TypeAlias

from ._columns import check_pairing, outputs
from ._errors import RegscoreError
from ._frames import Columns, Frame, PandasFrame, PolarsFrame
from ._libraries import is_a
from ._queries import FrameIterator, PolarsLazyFrame, delta_table, iceberg_scan, pyarrow_dataset

# A path, or a name with a `Frame`, `Batches` or an Arrow stream.
Source: TypeAlias = str | tuple[str, object]


class Batches:
    """Record batches that Python code yields.

    Unlike in an Arrow stream each brings its own type, so one that differs from the schema is
    refused rather than misread, and the exceptions of that code arrive as they are.
    """

    def __init__(self, schema: Any, batches: Iterable[object]) -> None:
        self._schema, self._batches = schema, batches

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __iter__(self) -> Iterator[object]:
        return iter(self._batches)


class Arrays(Columns):
    """The actuals of each output of a model, and then its predictions."""

    def roles(self) -> dict[str, list[str]]:
        half = len(self.names) // 2
        return {"actual": self.names[:half], "predicted": self.names[half:]}


def given_sets(sets: Mapping[str, Any]) -> dict[str, Any]:
    """Either `data`, or those of `train`, `valid` and `test` that were given."""
    given = {role: _paired(value) for role, value in sets.items() if value is not None}
    if not given or ("data" in given and len(given) > 1):
        raise TypeError("give either data, or any of train=, valid= and test=")
    role_of: dict[int, str] = {}
    for role, value in given.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if not is_path(item) and role_of.setdefault(id(item), role) != role:
                raise RegscoreError(
                    f"the same frame is in both the {role_of[id(item)]} set and the {role} set\n"
                    "If a column says which rows are which, give the frame once, with split=COLUMN."
                )
    return given


def _paired(value: Any) -> Any:
    """`(y_true, y_pred)` as a table, and anything else as it is."""
    # Two frames are two inputs, but a frame beside an array is the actuals of several outputs.
    if not (isinstance(value, tuple) and len(value) == 2 and any(map(_is_column, value))):
        return value
    check_pairing(list(zip(["y_true", "y_pred"], value, strict=True)))
    columns = outputs(*value)
    return Arrays(list(columns), list(columns.values()))


def _is_column(value: object) -> bool:
    is_array = is_a(value, "numpy", "ndarray") or is_a(value, "pyarrow", "Array", "ChunkedArray")
    return (
        is_array
        or isinstance(value, list)
        or is_a(value, "pandas", "Series")
        or is_a(value, "polars", "Series")
    )


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def listed(value: Any, role: str) -> list[Any]:
    """One item or several. An iterator is taken too, since `Path.glob` gives one."""
    is_several = isinstance(value, list | tuple | Iterator) and not hasattr(value, "__arrow_c_stream__")
    items = list(value) if is_several else [value]
    if not items:
        raise RegscoreError(f"{role} is an empty {'iterator' if isinstance(value, Iterator) else 'list'}")
    return items


def sources(value: Any, role: str) -> list[Source]:
    if isinstance(value, Iterator) and not hasattr(value, "__arrow_c_stream__"):
        first = list(islice(value, 1))
        if first and _in_memory(first[0]) is not None:
            return [(role, _streamed(chain(first, value), role))]
        value = chain(first, value)
    items = listed(value, role)
    found: list[Source] = []
    for index, item in enumerate(items):
        if not is_path(item):
            name = role if len(items) == 1 else f"{role}[{index}]"
            found.append((name, _table(item, name)))
        else:
            found.append(os.fsdecode(item))
    return found


def _streamed(items: Iterator[Any], role: str) -> FrameIterator:
    def frame_of(item: Any) -> Frame:
        frame = _in_memory(item)
        if frame is None:
            raise TypeError(f"{role} began with a data frame, and went on to a {type(item).__name__}")
        return frame

    first = next(items)
    # One with no rows may have no types, and shows nothing of the sets.
    while len(first) == 0 and (later := next(items, None)) is not None:
        first = later
    return FrameIterator(frame_of(first), map(frame_of, filter(len, items)), role)


def _in_memory(value: Any) -> Frame | None:
    if is_a(value, "pandas", "DataFrame"):
        return PandasFrame(value)
    if is_a(value, "polars", "DataFrame"):
        return PolarsFrame(value)
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        return Columns(value.column_names, value.columns)
    return None


def _table(value: Any, name: str) -> object:
    if isinstance(value, Columns):
        return value
    if (frame := _in_memory(value)) is not None:
        return frame
    if is_a(value, "polars", "LazyFrame"):
        return PolarsLazyFrame(value)
    if is_a(value, "pyarrow.dataset", "Dataset"):
        return pyarrow_dataset(value)
    if is_a(value, "deltalake", "DeltaTable"):
        return delta_table(value)
    if is_a(value, "pyiceberg.table", "Table"):
        return iceberg_scan(value.scan())
    if is_a(value, "pyiceberg.table", "DataScan"):
        return iceberg_scan(value)
    if is_a(value, "pyarrow.dataset", "Scanner"):
        return Batches(value.projected_schema, value.to_batches())
    if is_a(value, "pyarrow", "RecordBatchReader"):
        return Batches(value.schema, value)
    if is_a(value, "pyspark.sql", "DataFrame"):
        raise TypeError(f"{name} is a Spark DataFrame; score it where it is with regscore.spark.evaluate")
    if hasattr(value, "__arrow_c_stream__"):
        return value
    raise TypeError(
        f"{name} must be a path, a data frame or an Arrow stream, not {type(value).__name__}; "
        "for arrays give (y_true, y_pred), or use regscore.score, which takes weights too"
    )
