"""A report's records as data frames."""

from typing import Any, TypeAlias

# Each has its name, its type and its values, of which a missing one is `None`. Times are microseconds.
Columns: TypeAlias = list[tuple[str, str, list[Any]]]


def pandas_frame(columns: Columns) -> Any:
    import pandas

    def series(kind: str, values: list[Any]) -> Any:
        if kind == "time":
            never = -(2**63)
            ticks = pandas.array(values, dtype="Int64").to_numpy("int64", na_value=never)
            return pandas.Series(ticks.view("datetime64[us]"))
        # NumPy's own types where they will do, as pandas itself gives them.
        plain, nullable = {"integer": ("int64", "Int64"), "flag": ("bool", "boolean")}.get(kind, (None, None))
        others = {"number": "float64", "list": object}.get(kind)
        return pandas.Series(values, dtype=others or (nullable if None in values else plain))

    return pandas.DataFrame({name: series(kind, values) for name, kind, values in columns})


def polars_frame(columns: Columns) -> Any:
    import polars

    types = {
        "integer": polars.Int64,
        "number": polars.Float64,
        "flag": polars.Boolean,
        "text": polars.String,
        "list": polars.List(polars.String),
        "time": polars.Datetime("us"),
    }
    return polars.DataFrame([polars.Series(name, values, types[kind]) for name, kind, values in columns])
