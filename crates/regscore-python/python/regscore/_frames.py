"""Data frames that hand over the columns in use and no others."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeAlias

from ._columns import pandas_column, polars_column

# Each part is the same rows of some columns.
Parts: TypeAlias = Iterable[Sequence[object]]


class Frame(Protocol):
    """Columns go by position, and are returned as `_columns` makes them."""

    names: list[str]

    def specimen(self, column: int) -> object:
        """Few rows or none, of the column's type."""

    def opening(self, column: int, rows: int) -> object:
        """The first rows."""

    def read(self, columns: list[int]) -> Parts:
        """Every row, in any number of parts."""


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

    def read(self, columns: list[int]) -> Parts:
        return [[pandas_column(self._series[column]) for column in columns]]


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self._series = frame.get_columns()
        self.names: list[str] = frame.columns

    def specimen(self, column: int) -> object:
        return polars_column(self._series[column].head(0))

    def opening(self, column: int, rows: int) -> object:
        return polars_column(self._series[column].head(rows))

    def read(self, columns: list[int]) -> Parts:
        return [[polars_column(self._series[column]) for column in columns]]


class Columns:
    """Some that the extension takes as they are. Unlike a stream, they can be read more than once."""

    def __init__(self, names: list[str], columns: Sequence[Any]) -> None:
        self.names, self._columns = names, columns

    def specimen(self, column: int) -> object:
        return self.opening(column, 0)

    def opening(self, column: int, rows: int) -> object:
        return self._columns[column][:rows]

    def read(self, columns: list[int]) -> Parts:
        return [[self._columns[column] for column in columns]]
