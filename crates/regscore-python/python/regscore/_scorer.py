"""Metrics as scikit-learn's `scoring=` takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import Any, Protocol, Self

from . import _native
from ._errors import RegscoreError
from ._score import Values, score


class Estimator(Protocol):
    def predict(self, X: Any, /) -> Any: ...


@dataclass
class Scorer:
    """A class rather than a closure, since a search in several processes pickles it."""

    # Each key, with the sign that makes more better.
    signs: dict[str, int]
    is_single: bool
    # None until it is said, so that routed weights raise and are never dropped.
    wants_weights: bool | str | None = None

    def __call__(
        self, estimator: Estimator, X: Any, y: Values, sample_weight: Values | None = None
    ) -> float | dict[str, float]:
        result = score(y, estimator.predict(X), sample_weight, metrics=list(self.signs))
        scores = {}
        for key, sign in self.signs.items():
            value = result[key]
            scores[key if sign > 0 else f"neg_{key}"] = nan if value is None else sign * value
        return next(iter(scores.values())) if self.is_single else scores

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """As scikit-learn's scorers have it, for its metadata routing."""
        self.wants_weights = sample_weight
        return self

    def get_metadata_routing(self) -> object:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self.wants_weights)
        return request


def scorer(metrics: str | Sequence[str] | None = None) -> Scorer:
    """For `scoring=`: the default metrics or these, from one pass. One name gives one number.

    More is better there, so a loss is negated and named `neg_rmse` and so on. An undefined metric is NaN.
    """
    if metrics is None:
        return Scorer({key: sign for key, sign in _native.metric_signs([]) if sign}, is_single=False)
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    if not names:
        raise RegscoreError("metrics is an empty list\nLeave it out for the default ones.")
    signs = dict(_native.metric_signs([name.removeprefix("neg_") for name in names]))
    for key, sign in signs.items():
        if not sign:
            raise RegscoreError(f"{key} can't tell a better model from the predictions alone\nTry 'rmse'.")
    return Scorer(signs, is_single=isinstance(metrics, str))
