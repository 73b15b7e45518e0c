"""Data frames that hand over the columns in use and no others."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

from ._columns import pandas_column, polars_column


class Frame(Protocol):
    """Columns go by position, and are returned as `_columns` makes them."""

    names: list[str]

    def specimen(self, column: int) -> object:
        """Few rows or none, of the column's type."""

    def opening(self, column: int, rows: int) -> object:
        """The first rows."""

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

    def opening(self, column: int, rows: int) -> object:
        return pandas_column(self._series[column].iloc[:rows])

    def read(self, columns: list[int]) -> Sequence[object]:
        return [pandas_column(self._series[column]) for column in columns]


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self._series = frame.get_columns()
        self.names: list[str] = frame.columns

    def specimen(self, column: int) -> object:
        return polars_column(self._series[column].head(0))

    def opening(self, column: int, rows: int) -> object:
        return polars_column(self._series[column].head(rows))

    def read(self, columns: list[int]) -> Sequence[object]:
        return [polars_column(self._series[column]) for column in columns]


class Columns:
    """Some that the extension takes as they are. Unlike a stream, they can be read more than once."""

    def __init__(self, names: list[str], columns: Sequence[Any]) -> None:
        self.names, self._columns = names, columns

    def specimen(self, column: int) -> object:
        return self.opening(column, 0)

    def opening(self, column: int, rows: int) -> object:
        return self._columns[column][:rows]

    def read(self, columns: list[int]) -> Sequence[object]:
        return [self._columns[column] for column in columns]


class Openings:
    """The first rows of a query's columns. Each run of it may be slow, so one run gets a whole type."""

    def __init__(self, types: Sequence[object], head: Callable[[list[int], int], Sequence[object]]) -> None:
        self._types, self._head = types, head
        self._known: dict[int, object] = {}
        self._tried: list[object] = []

    def of(self, column: int, rows: int) -> object:
        kind = self._types[column]
        alike = [index for index, other in enumerate(self._types) if other == kind]
        if len(alike) > 1 and kind not in self._tried:
            self._tried.append(kind)
            self._fetch(alike, rows)
        if column not in self._known:
            self._fetch([column], rows)
        return self._known.setdefault(column, [])

    def _fetch(self, columns: list[int], rows: int) -> None:
        # A column that can't be computed matters only if it is used, and reading it then says why.
        with suppress(Exception):
            self._known.update(zip(columns, self._head(columns, rows), strict=True))


class PolarsLazyFrame:
    def __init__(self, frame: Any) -> None:
        self._frame, self._polars = frame, sys.modules["polars"]
        schema = frame.collect_schema()
        self._types = schema.dtypes()
        self.names: list[str] = schema.names()
        self._openings = Openings(self._types, self._head)

    def specimen(self, column: int) -> object:
        return polars_column(self._polars.Series(dtype=self._types[column]))

    def opening(self, column: int, rows: int) -> object:
        return self._openings.of(column, rows)

    def _head(self, columns: list[int], rows: int) -> Sequence[object]:
        frame = self._frame.select(self._polars.nth(columns)).head(rows).collect()
        return [polars_column(series) for series in frame.get_columns()]

    def read(self, columns: list[int]) -> Sequence[object]:
        frame = self._frame.select(self._polars.nth(columns)).collect()
        return [polars_column(series) for series in frame.get_columns()]
