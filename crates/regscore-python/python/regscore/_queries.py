"""Frames that are not in memory. Each is asked for the columns in use, and gives them a part at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from ._columns import polars_column
from ._errors import RegscoreError
from ._frames import Frame, Parts

PART_ROWS = 1 << 17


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

    def read(self, columns: list[int]) -> Parts:
        query = self._frame.select(self._polars.nth(columns))
        # Polars has had it since 1.34.
        can_stream = hasattr(query, "collect_batches")
        for part in query.collect_batches(chunk_size=PART_ROWS) if can_stream else [query.collect()]:
            yield [polars_column(series) for series in part.get_columns()]


class ArrowQuery:
    """`scan` gives record batches of the columns that it is asked for, and may stop after so many rows."""

    def __init__(self, schema: Iterable[Any], scan: Callable[[list[str], int | None], Iterable[Any]]) -> None:
        self._fields, self._scan = list(schema), scan
        self.names: list[str] = [field.name for field in self._fields]
        self._openings = Openings([field.type for field in self._fields], self._head)

    def specimen(self, column: int) -> object:
        return self._fields[column]

    def opening(self, column: int, rows: int) -> object:
        return self._openings.of(column, rows)

    def _head(self, columns: list[int], rows: int) -> Sequence[object]:
        return next(iter(self._parts(columns, rows)))

    def read(self, columns: list[int]) -> Parts:
        return self._parts(columns, None)

    def _parts(self, columns: list[int], rows: int | None) -> Parts:
        names = [self.names[column] for column in columns]
        for batch in self._scan(names, rows):
            if batch.num_rows:
                yield [batch.column(name) for name in names]


def pyarrow_dataset(dataset: Any) -> ArrowQuery:
    def scan(names: list[str], rows: int | None) -> Any:
        if rows is not None:
            return dataset.head(rows, columns=names).combine_chunks().to_batches()
        return dataset.to_batches(columns=names, batch_readahead=2, fragment_readahead=1)

    return ArrowQuery(dataset.schema, scan)


def delta_table(table: Any) -> ArrowQuery:
    if not hasattr(table, "scan"):
        return pyarrow_dataset(table.to_pyarrow_dataset())
    # With one partition the rows come in order, and so the same each time.
    in_order = {"datafusion.execution.target_partitions": "1"}
    return ArrowQuery(table.scan().schema, lambda names, _: table.scan(names, session_config=in_order))


def iceberg_scan(scan: Any) -> ArrowQuery:
    def batches(names: list[str], rows: int | None) -> Any:
        limits = [limit for limit in (rows, scan.limit) if limit is not None]
        return scan.update(
            selected_fields=tuple(names), limit=min(limits, default=None)
        ).to_arrow_batch_reader()

    return ArrowQuery(scan.projection().as_arrow(), batches)


class FrameIterator:
    """Frames with the same columns, as one that can be read once. The first stands for all until then."""

    is_one_pass = True

    def __init__(self, first: Frame, rest: Iterator[Frame], name: str) -> None:
        self._first, self._rest, self._name = first, rest, name
        self.names = first.names

    def specimen(self, column: int) -> object:
        return self._first.specimen(column)

    def opening(self, column: int, rows: int) -> object:
        return self._first.opening(column, rows)

    def read(self, columns: list[int]) -> Parts:
        for number, frame in enumerate(chain([self._first], self._rest), 1):
            places = columns
            if frame.names != self.names:
                places = [self._place(self.names[column], frame, number) for column in columns]
            yield from frame.read(places)

    def _place(self, name: str, frame: Frame, number: int) -> int:
        if frame.names.count(name) != 1:
            raise RegscoreError(
                f"{self._name}: frame {number} has {frame.names.count(name)} columns called {name!r}\n"
                "Every frame must have the columns that the first is scored by."
            )
        return frame.names.index(name)
