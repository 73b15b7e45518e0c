"""The outcome of a run, in each format."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, TypeAlias

from . import _native, _tables
from ._errors import GateError, RegscoreError
from ._options import JudgingOptions
from ._result import Result

Kind: TypeAlias = Literal["results", "segments", "slices", "ranking", "worst"]


class Report:
    """What `evaluate` and `merge` return. It prints as the command line's table, and can be pickled."""

    __module__ = "regscore"

    def __init__(self, report: _native.Report, options: Mapping[str, object]) -> None:
        self._report = report
        self._options = {key: options[key] for key in JudgingOptions.__annotations__ if key in options}

    @cached_property
    def results(self) -> list[Result]:
        """One for each set and model, the training set first."""
        return [Result(fields) for fields in self._parsed["results"]]

    @cached_property
    def _parsed(self) -> dict[str, Any]:
        return self.to_dict()

    @property
    def _target_means(self) -> list[dict[str, Any]]:
        return list(self._parsed.get("target_mean", []))

    def result(self, set: str | None = None, predicted: str | None = None) -> Result:
        """The one result of that set and model. Leave out either where there is no choice.

        Of several targets with a model each, it is their mean, unless `predicted` names one.
        """
        found = [r for r in self.results if set in (None, r.set) and predicted in (None, r.predicted)]
        if len(found) > 1 and predicted is None:
            means = [mean for mean in self._target_means if set in (None, mean["set"])]
            if len(means) == 1:
                return Result.mean_of(found, means[0])
        if len(found) != 1:
            choices = ", ".join(f"({result.set!r}, {result.predicted!r})" for result in self.results)
            raise LookupError(f"{len(found)} results fit; the sets and models are {choices}")
        return found[0]

    @property
    def verdicts(self) -> list[dict[str, Any]]:
        """How each set compares with the training set, as the JSON report has it."""
        verdicts: list[dict[str, Any]] = self.to_dict()["verdicts"]
        return verdicts

    @property
    def ranking(self) -> list[dict[str, Any]]:
        """The models of each set, best first, as the JSON report has them."""
        ranking: list[dict[str, Any]] = self.to_dict()["ranking"]
        return ranking

    @property
    def gates_held(self) -> bool:
        """False where the command line would exit with 1."""
        return not self._report.failed_gates()

    def raise_for_gates(self) -> None:
        """Raises `GateError` if a gate of `require=` or `fail_on=` failed."""
        if failed := self._report.failed_gates():
            raise GateError("\n".join(failed))

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        report: dict[str, Any] = json.loads(self._report.json())
        return report

    def flat_metrics(self) -> dict[str, float]:
        """`{"test_rmse": …}`, for an experiment tracker. Undefined metrics are left out.

        A key names the set unless the rows have none, and the target and the model where there are several.
        """
        results, flat = self.results, {}
        named: list[tuple[str, Mapping[str, float | None]]] = []
        has_sets = any(result.set != "all" for result in results)
        has_targets = len({result.actual for result in results}) > 1
        has_models = len({(result.actual, result.predicted) for result in results}) > 1
        for result in results:
            parts = [(result.set, has_sets), (result.actual, has_targets), (result.predicted, has_models)]
            prefix = "".join(f"{name}_" for name, is_needed in parts if is_needed)
            named.append((prefix, result.metrics | _quantile_metrics(result)))
        if len(self._target_means) == len({result.set for result in results}):
            named += [(f"{mean['set']}_" if has_sets else "", mean["metrics"]) for mean in self._target_means]
        for prefix, metrics in named:
            for metric, value in metrics.items():
                if value is None:
                    continue
                # Trackers refuse most other symbols.
                key = re.sub(r"[^\w.-]", "_", prefix + metric.replace("%", "pct"))
                if key in flat:
                    raise RegscoreError(f"two metrics would both be {key!r}\nRename a set or a model.")
                flat[key] = value
        return flat

    def to_pandas(self, kind: Kind = "results") -> Any:
        """A row for each of the `results`, `segments`, `slices`, `ranking` or `worst` rows."""
        return _tables.pandas_frame(self._report.frame(kind))

    def to_polars(self, kind: Kind = "results") -> Any:
        """As `to_pandas`."""
        return _tables.polars_frame(self._report.frame(kind))

    def to_json(self) -> str:
        return self._report.json()

    def to_table(self, *, colour: bool = False) -> str:
        return self._report.table(colour)

    def to_markdown(self) -> str:
        return self._report.markdown()

    def to_csv(self) -> str:
        return self._report.csv()

    def to_html(self) -> str:
        """A self-contained page. It has plots if the run had `residuals=True`."""
        return self._report.html()

    def __repr__(self) -> str:
        return self.to_table().rstrip("\n")

    def _repr_html_(self) -> str:
        from html import escape

        if not self._report.has_plots():
            return f"<pre>{escape(repr(self))}</pre>"
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:48em;border:0;resize:vertical"
        page = escape(self.to_html())
        return f'<iframe title="Regression report" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _restore, (
            self._report.state(),
            self._options,
            self._report.input_notes(),
            self._report.baseline(),
            self._report.explanation(),
        )


def _quantile_metrics(result: Result) -> dict[str, float | None]:
    scores = vars(result).get("quantiles")
    if scores is None:
        return {}
    flat = {key: scores[key] for key in ("mean_pinball", "crossed")}
    for interval in scores["intervals"]:
        flat |= {
            f"{key}_{100 * interval['level']:g}": interval[key] for key in ("coverage", "width", "winkler")
        }
    return flat


def _restore(
    state: _native.State,
    options: dict[str, object],
    input_notes: list[tuple[str, str]],
    baseline: tuple[str, _native.State] | None,
    explanation: bytes | None,
) -> Report:
    return Report(_native.Report(state, options, input_notes, baseline, explanation), options)
