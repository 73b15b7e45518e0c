"""Data frames that hand over the columns in use and no others."""

import sys
from collections.abc import Sequence
from typing import Any, Protocol

from ._columns import pandas_column, polars_column


class Frame(Protocol):
    """Columns go by position, and are returned as `_columns` makes them."""

    names: list[str]

    def specimen(self, column: int) -> object:
        """Few rows or none, of the column's type."""

    def first_value(self, column: int) -> object:
        """The first row that is not null, if there is one."""

    def read(self, columns: list[int]) -> Sequence[object]: ...


class PandasFrame:
    """The named levels of its index are columns too."""

    def __init__(self, frame: Any) -> None:
        self._series = [series for _, series in frame.items()]
        self.names = [str(name) for name in frame.columns]
        for level, name in enumerate(frame.index.names):
            if name is not None and str(name) not in self.names:
                self._series.append(sys.modules["pandas"].Series(frame.index.get_level_values(level)))
                self.names.append(str(name))

    def specimen(self, column: int) -> object:
        # The type of a column of objects is in its values.
        return pandas_column(self._series[column].iloc[:100])

    def first_value(self, column: int) -> object:
        return pandas_column(self._series[column].dropna().iloc[:1])

    def read(self, columns: list[int]) -> Sequence[object]:
        return [pandas_column(self._series[column]) for column in columns]


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self._series = frame.get_columns()
        self.names: list[str] = frame.columns

    def specimen(self, column: int) -> object:
        return polars_column(self._series[column].head(0))

    def first_value(self, column: int) -> object:
        return polars_column(self._series[column].drop_nulls().head(1))

    def read(self, columns: list[int]) -> Sequence[object]:
        return [polars_column(self._series[column]) for column in columns]


class PolarsLazyFrame:
    def __init__(self, frame: Any) -> None:
        self._frame, self._polars = frame, sys.modules["polars"]
        schema = frame.collect_schema()
        self._types = schema.dtypes()
        self.names: list[str] = schema.names()

    def specimen(self, column: int) -> object:
        return polars_column(self._polars.Series(dtype=self._types[column]))

    def first_value(self, column: int) -> object:
        first = self._frame.select(self._polars.nth(column)).drop_nulls().head(1)
        return polars_column(first.collect().to_series())

    def read(self, columns: list[int]) -> Sequence[object]:
        frame = self._frame.select(self._polars.nth(columns)).collect()
        return [polars_column(series) for series in frame.get_columns()]
