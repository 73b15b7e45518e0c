"""Scores arrays, at once or a batch at a time."""

from collections.abc import Iterable
from typing import Any, Protocol, Self, TypeAlias, Unpack

from . import _native
from ._columns import check_pairing, keys, numbers, outputs
from ._errors import RegscoreError
from ._options import ReportOptions, ScoreOptions, check_keywords
from ._report import Report
from ._result import Result


class SupportsArray(Protocol):
    def __array__(self) -> Any: ...


Values: TypeAlias = Iterable[Any] | SupportsArray


def score(
    y_true: Values,
    y_pred: Values,
    sample_weight: Values | None = None,
    *,
    by: Values | None = None,
    group: Values | None = None,
    **options: Unpack[ScoreOptions],
) -> Result:
    """Every default metric of some predictions, in one pass: `.mae`, `.rmse`, `.r2` and the rest.

    The values are NumPy arrays, pandas or Polars Series, Arrow arrays or lists, paired by
    position; pandas objects with the same index in another order raise. A row with
    no actual or a weight of 0 is counted in `.skipped`; a missing or infinite prediction raises
    `RegscoreError`, unless `skip_missing=True`.

    For several outputs, of shape (n, k), each metric is the plain mean over them, and `.outputs` has each.

    `by` gives each row's segment, for `.segments`, and `group` the rows that err alike, for `.intervals`.
    The other keywords are `metrics`, `features`, `residuals`, `worst` and `threads`, as for `evaluate`.
    """
    check_keywords("score", options, ScoreOptions.__annotations__)
    state = _scan(y_true, y_pred, sample_weight, options, by=by, group=group)
    return Report(_native.Report(state, options), options).result()


def _scan(
    y_true: Values, y_pred: Values, weight: Values | None, options: ScoreOptions, **labels: Values | None
) -> _native.State:
    check_pairing([("y_true", y_true), ("y_pred", y_pred), ("sample_weight", weight), *labels.items()])
    columns = outputs(y_true, y_pred)
    count = len(columns) // 2
    named: dict[str, object] = {**options}
    if weight is not None:
        columns["sample_weight"] = numbers(weight, "sample_weight")
        named["weight"] = "sample_weight"
    for name, values in labels.items():
        if values is not None:
            columns[name], named[name] = keys(values, name), name
    return _native.scan_columns(list(columns.items()), count, named)


class Accumulator:
    """`score` for rows that come a batch at a time. It keeps sums, not rows, and can be pickled.

    The keywords are those of `score`, but for `by` and `group`. Threads may update one at the same time.
    """

    __module__ = "regscore"

    def __init__(self, **options: Unpack[ScoreOptions]) -> None:
        check_keywords("Accumulator", options, ScoreOptions.__annotations__)
        self._options = options
        # A scan of no rows refuses bad options now, rather than after the first epoch.
        self._state = _scan([], [], None, options)

    def update(self, y_true: Values, y_pred: Values, sample_weight: Values | None = None) -> Self:
        """Adds a batch. If that raises, nothing is added. Give weights with every batch or with none."""
        self._state.append(_scan(y_true, y_pred, sample_weight, self._options))
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Adds the rows of another with the same options, which stays as it is."""
        if not isinstance(other, Accumulator):
            raise TypeError(f"only an Accumulator can be merged, not {type(other).__name__}")
        self._state.append(other._state.copy())
        return self

    @property
    def rows(self) -> int:
        """Rows scored so far."""
        return self._state.rows

    def result(self) -> Result:
        """The metrics so far. More rows may follow."""
        return self.report().result()

    def report(self, **options: Unpack[ReportOptions]) -> Report:
        """The whole report so far, with the keywords of `regscore.merge` for gates, `html` and `save`."""
        check_keywords("report", options, ReportOptions.__annotations__)
        combined = {**self._options, **options}
        if options.get("html") is not None and not self._options.get("residuals"):
            raise RegscoreError("the page needs residuals\nStart with Accumulator(residuals=True).")
        return Report(_native.Report(self._state, combined), combined)

    def __copy__(self) -> "Accumulator":
        return Accumulator(**self._options).merge(self)

    def __repr__(self) -> str:
        return f"<regscore.Accumulator of {self.rows:,} rows>"
