"""The data arguments of `evaluate`, as the extension takes them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ._columns import check_pairing, numbers
from ._errors import RegscoreError
from ._frames import Columns, PandasFrame, PolarsFrame, PolarsLazyFrame
from ._libraries import is_a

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
    if not (isinstance(value, tuple) and len(value) == 2 and all(map(_is_column, value))):
        return value
    names = ["y_true", "y_pred"]
    columns = list(zip(names, value, strict=True))
    check_pairing(columns)
    return Columns(names, [numbers(values, name) for name, values in columns])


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
        raise RegscoreError(f"{role} is an empty list")
    return items


def sources(value: Any, role: str) -> list[Source]:
    items = listed(value, role)
    found: list[Source] = []
    for index, item in enumerate(items):
        if not is_path(item):
            name = role if len(items) == 1 else f"{role}[{index}]"
            found.append((name, _table(item, name)))
        else:
            found.append(os.fsdecode(item))
    return found


def _table(value: Any, name: str) -> object:
    if isinstance(value, Columns):
        return value
    if is_a(value, "pandas", "DataFrame"):
        return PandasFrame(value)
    if is_a(value, "polars", "DataFrame"):
        return PolarsFrame(value)
    if is_a(value, "polars", "LazyFrame"):
        return PolarsLazyFrame(value)
    if is_a(value, "pyarrow", "Table"):
        return Columns(value.column_names, value.columns)
    if is_a(value, "pyarrow", "RecordBatchReader"):
        return Batches(value.schema, value)
    if is_a(value, "pyspark.sql", "DataFrame"):
        raise TypeError(f"{name} is a Spark DataFrame; score it where it is with regscore.spark.evaluate")
    if hasattr(value, "__arrow_c_stream__"):
        return value
    raise TypeError(
        f"{name} must be a path, a data frame or an Arrow stream, not {type(value).__name__}; "
        "for arrays give (y_true, y_pred), or use regscore.score"
    )
