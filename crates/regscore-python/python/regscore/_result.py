"""One model's metrics on one set."""

from collections.abc import KeysView
from typing import TYPE_CHECKING, Any


class Result:
    """A view of one of the JSON report's results.

    Each metric is an attribute, as in `result.rmse`, and an item, as in `result["pinball:0.9"]`.
    One that is undefined is `None`, with its reason in `undefined`. Percentages are fractions.
    """

    __module__ = "regscore"

    set: str
    actual: str
    predicted: str
    rows: int
    skipped: int
    zero_actuals: int
    metrics: dict[str, float | None]
    undefined: dict[str, str]
    approximate: list[str]
    intervals: dict[str, list[float]]
    uncertainty: dict[str, Any]
    findings: list[dict[str, str]]
    # These are there only if the run asked for them.
    overlap: list[dict[str, Any]]
    slices: list[dict[str, Any]]
    residuals: dict[str, Any]
    worst: list[dict[str, Any]]
    segments: list[dict[str, Any]]
    segment_average: dict[str, dict[str, float | None]]

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        vars(self).update(fields["metrics"], **fields)

    if TYPE_CHECKING:
        # The library declares the metrics, and the run decides which there are.
        def __getattr__(self, metric: str) -> float | None: ...

    def __getitem__(self, metric: str) -> float | None:
        return self.metrics[metric]

    def keys(self) -> KeysView[str]:
        """Those of the metrics, so that `dict(result)` gives them."""
        return self.metrics.keys()

    def to_dict(self) -> dict[str, Any]:
        """The result as the JSON report has it."""
        from copy import deepcopy

        return deepcopy(self._fields)

    def __eq__(self, other: object) -> bool:
        return self._fields == other._fields if isinstance(other, Result) else NotImplemented

    def __repr__(self) -> str:
        metrics = (
            f"{key}={value if value is None else f'{value:.6g}'}" for key, value in self.metrics.items()
        )
        names = f"set={self.set!r}, predicted={self.predicted!r}"
        return f"Result({names}, rows={self.rows}, skipped={self.skipped}, {', '.join(metrics)})"
