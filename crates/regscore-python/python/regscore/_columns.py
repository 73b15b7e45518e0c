"""One column of any library, as the extension takes it: Arrow, a flat buffer, or a list of text."""

import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import combinations
from math import nan
from numbers import Integral, Real
from typing import Any

from ._errors import RegscoreError
from ._libraries import is_a


def outputs(y_true: Any, y_pred: Any) -> dict[str, object]:
    """The actuals of each output by name, and then the predictions."""
    actuals, predictions = _split(y_true), _split(y_pred)
    if len(actuals) != len(predictions):
        raise RegscoreError(
            f"y_true and y_pred have other shapes: {len(actuals)} and {len(predictions)} values in each row"
        )
    first, second = (
        list(getattr(values, "column_names", getattr(values, "columns", []))) for values in (y_true, y_pred)
    )
    if first != second and set(first) == set(second):
        raise RegscoreError(
            "y_true and y_pred have the same columns in another order\n"
            "To pair them by name, give y_pred[y_true.columns]; by position, y_pred.to_numpy()."
        )
    named = {}
    for name, columns in [("y_true", actuals), ("y_pred", predictions)]:
        for index, column in enumerate(columns):
            own = name if len(columns) == 1 else f"{name}[{index}]"
            named[own] = numbers(column, own)
    return named


def _split(values: Any) -> list[Any]:
    """Each column of a table of several, or else the values as they are."""
    if isinstance(values, list | tuple):
        is_table = len(values) > 0 and (
            isinstance(values[0], list | tuple) or getattr(values[0], "ndim", 0) == 1
        )
        if (
            not is_table
            or len(values[0]) < 2
            or any(len(row) != len(values[0]) for row in values if hasattr(row, "__len__"))
        ):
            return [values]
        return [list(column) for column in zip(*values, strict=True)]
    shape: Sequence[int] = getattr(values, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return [values]
    if is_a(values, "pandas", "DataFrame"):
        return [series for _, series in values.items()]
    if is_a(values, "polars", "DataFrame"):
        return list(values.get_columns())
    if is_a(values, "pyarrow", "Table", "RecordBatch"):
        return list(values.columns)
    import numpy

    return list(values.T if is_a(values, "numpy.ma", "MaskedArray") else numpy.asarray(values).T)


def numbers(values: Any, name: str) -> object:
    """An argument of `score`. Every kind of missing value becomes NaN or null."""
    if is_a(values, "numpy", "ndarray"):
        return _numpy_numbers(values, name)
    if any(is_a(values, *kind) for kind in [("pandas", "DataFrame"), ("polars", "DataFrame")]):
        _check_shape(values.shape, name)
        return numbers(values[values.columns[0]], name)
    if is_a(values, "pyarrow", "Table", "RecordBatch"):
        _check_shape(values.shape, name)
        return values.column(0)
    if is_a(values, "pandas", "Series", "Index") or is_a(values, "pandas.api.extensions", "ExtensionArray"):
        if is_a(values.dtype, "numpy", "dtype"):
            return _numpy_numbers(values.to_numpy(), name)
        exact = float if values.dtype.kind in "fiub" else object
        return _numpy_numbers(values.to_numpy(dtype=exact, na_value=nan), name)
    if is_a(values, "polars", "Series"):
        polars = sys.modules["polars"]
        return polars_column(values.cast(polars.UInt8) if values.dtype == polars.Boolean else values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return values
    if hasattr(values, "__array__"):
        import numpy

        return _numpy_numbers(numpy.asarray(values), name)
    if isinstance(values, str | bytes | bytearray | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(
            f"{name} must be an array, a Series or a list of numbers, not {type(values).__name__}"
        )
    return _listed_numbers(values if isinstance(values, list) else list(values), name)


def keys(values: Any, name: str) -> object:
    """What tells segments or groups apart, for `score`."""
    if is_a(values, "pandas", "Series", "Index"):
        return pandas_column(sys.modules["pandas"].Series(values))
    if is_a(values, "polars", "Series"):
        return polars_column(values)
    if is_a(values, "pyarrow", "Array", "ChunkedArray"):
        return values
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must hold a value for each row, and is a {type(values).__name__}")
    if len(getattr(values, "shape", ())) > 1:
        raise RegscoreError(f"{name} has the shape {getattr(values, 'shape', ())}, not (n,)")
    if type(values) is getattr(sys.modules.get("numpy"), "ndarray", None):
        plain: Any = values
        if plain.dtype.kind in "fiu":
            return _buffer(plain)
    if isinstance(values, list | tuple) and values and getattr(values[0], "shape", ()):
        raise TypeError(f"{name} takes one array; for several, give regscore.evaluate a frame")
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    return [None if cell is None or cell is missing or cell != cell else _text(cell) for cell in values]


def check_pairing(columns: Sequence[tuple[str, Any]]) -> None:
    """pandas would pair these by index, and scikit-learn by position, so either may be meant."""
    indexed = [
        (name, values.index) for name, values in columns if is_a(values, "pandas", "Series", "DataFrame")
    ]
    for (first, order), (second, other) in combinations(indexed, 2):
        is_alike = len(order) == len(other) and not order.equals(other) and order.nlevels == other.nlevels
        if is_alike and order.isin(other).all() and other.isin(order).all():
            raise RegscoreError(
                f"{first} and {second} have the same index in another order\n"
                f"To pair them by index, give {second}.reindex({first}.index); "
                f"by position, {second}.to_numpy()."
            )


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if not shape or shape[1:] not in [(), (1,)]:
        raise RegscoreError(f"{name} has the shape {shape}, which is not a value for each row")


def _numpy_numbers(values: Any, name: str) -> object:
    numpy = sys.modules["numpy"]
    _check_shape(values.shape, name)
    if values.dtype.kind not in "fiubO":
        raise TypeError(f"{name} holds {values.dtype}, not real numbers")
    if is_a(values, "numpy.ma", "MaskedArray"):
        values = numpy.where(values.mask, nan, values.data) if values.mask.any() else values.data
    flat = numpy.asarray(values).reshape(-1)
    return _listed_numbers(flat.tolist(), name) if flat.dtype.kind == "O" else _buffer(flat)


def _buffer(flat: Any) -> object:
    """The array itself, unless its type or layout is one that Arrow lacks."""
    is_foreign = flat.dtype.kind == "b" or flat.dtype.char == "g"
    return flat.astype(float if is_foreign else flat.dtype.newbyteorder("="), order="C", copy=False)


def _listed_numbers(values: list[Any], name: str) -> object:
    if numpy := sys.modules.get("numpy"):
        # These would turn into floats without complaint.
        for kind in set(map(type, values)):
            if issubclass(kind, (numpy.complexfloating, numpy.datetime64, numpy.timedelta64)):
                raise TypeError(f"{name} holds {kind.__name__}, not real numbers")
    try:
        return array("d", values)
    except (TypeError, OverflowError):
        return array("d", (_number(value, row, name) for row, value in enumerate(values, 1)))


def _number(value: Any, row: int, name: str) -> float:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        if len(value) != 1:
            raise RegscoreError(f"{name}, row {row}: there are {len(value)} values, not one")
        value = value[0]
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return nan
    try:
        # Unlike `float`, it does not read text.
        return float(array("d", [value])[0])
    except (TypeError, OverflowError):
        raise RegscoreError(f"{name}, row {row}: {value!r:.60} is not a number that a float holds") from None


def polars_column(series: Any) -> object:
    polars = sys.modules["polars"]
    if series.dtype == polars.Object:
        return [None if value is None else str(value) for value in series]
    # Polars exports these in ways of its own, which other Arrow libraries refuse.
    if series.dtype == polars.Null or str(series.dtype) in ("Int128", "UInt128"):
        return series.cast(polars.String)
    return series


def pandas_column(series: Any) -> object:
    if is_a(series.dtype, "numpy", "dtype") and series.dtype.kind in "fiu":
        return _buffer(series.to_numpy())
    converted = _through_pyarrow(series) if _is_of_one_type(series) else None
    if converted is not None:
        return converted
    # Text suits every role: as a key it is shown as pandas shows it, and as a number it is parsed.
    cells = zip(series.tolist(), series.isna().tolist(), strict=True)
    return [None if gap else _text(cell) for cell, gap in cells]


def _is_of_one_type(series: Any) -> bool:
    """Of mixed objects, pyarrow picks one type and rounds the rest to it."""
    pandas = sys.modules["pandas"]
    if series.dtype != object or pandas.api.types.infer_dtype(series) == "string":
        return True
    kinds = set(map(type, series.dropna().to_numpy()))
    # It takes pandas' own times for Python's, which have no nanoseconds.
    return len(kinds) <= 1 and not kinds & {pandas.Timestamp, pandas.Timedelta}


def _text(cell: Any) -> str:
    if isinstance(cell, bool) or is_a(cell, "numpy", "bool_"):
        return str(cell).lower()
    if isinstance(cell, Real) and not isinstance(cell, Integral):
        return repr(float(cell)).removesuffix(".0")
    return str(cell)


def _through_pyarrow(series: Any) -> object | None:
    """`None` without pyarrow, and for values that it can't convert or that only pandas can read back."""
    try:
        import pyarrow
    except ImportError:
        return None
    try:
        converted = pyarrow.array(series, from_pandas=True)
    except (pyarrow.ArrowException, TypeError, ValueError, OverflowError):
        return None
    if isinstance(getattr(converted.type, "value_type", None), pyarrow.BaseExtensionType):
        is_categorical = series.dtype.name == "category"
        return _through_pyarrow(series.cat.rename_categories(str)) if is_categorical else None
    is_opaque = isinstance(converted.type, pyarrow.BaseExtensionType) or pyarrow.types.is_null(converted.type)
    return None if is_opaque else converted
