"""One model's metrics on one set."""

from collections.abc import KeysView, Sequence
from typing import TYPE_CHECKING, Any

# The keyword that asks for each field which not every run has.
_KEYWORDS = {
    "quantiles": "quantile",
    "slices": "explain",
    "residuals": "residuals",
    "worst": "worst",
    "segments": "by",
    "segment_average": "by",
}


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
    quantiles: dict[str, Any]
    overlap: list[dict[str, Any]]
    slices: list[dict[str, Any]]
    residuals: dict[str, Any]
    worst: list[dict[str, Any]]
    segments: list[dict[str, Any]]
    segment_average: dict[str, dict[str, float | None]]

    def __init__(self, fields: dict[str, Any], outputs: "Sequence[Result]" = ()) -> None:
        self._fields, self._outputs = fields, list(outputs)
        vars(self).update(fields["metrics"], **fields)

    @classmethod
    def mean_of(cls, outputs: "Sequence[Result]", mean: dict[str, Any]) -> "Result":
        """`mean` is one of the JSON report's `target_mean`."""
        fields = {
            **mean,
            "actual": ", ".join(output.actual for output in outputs),
            "predicted": ", ".join(mean["predicted"]),
            "rows": max(output.rows for output in outputs),
            "skipped": max(output.skipped for output in outputs),
            "zero_actuals": sum(output.zero_actuals for output in outputs),
            "approximate": sorted({key for output in outputs for key in output.approximate}),
            "intervals": {},
            "findings": [],
        }
        return cls(fields, outputs)

    @property
    def outputs(self) -> "list[Result]":
        """Each output of a model that has several, whose mean this is; or else this alone."""
        return self._outputs or [self]

    if TYPE_CHECKING:
        # The library declares the metrics, and the run decides which there are.
        def __getattr__(self, metric: str) -> float | None: ...

    else:

        def __getattr__(self, name: str) -> object:
            advice = ""
            if name in _KEYWORDS and vars(self).get("_outputs"):
                advice = ". This is a mean over outputs; look in each of .outputs"
            elif name in _KEYWORDS:
                advice = f". Ask for it with {_KEYWORDS[name]}="
            raise AttributeError(f"this result has no {name!r}{advice}")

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
