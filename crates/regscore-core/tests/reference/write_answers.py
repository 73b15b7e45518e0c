"""Writes answers.json, so that the tests need no Python. Needs numpy, SciPy and scikit-learn.

Every metric is worked out from its definition in 80-digit decimal arithmetic. scikit-learn's answer
is stored beside it wherever scikit-learn has the metric and keeps its digits, and SciPy's for `spearman`.
"""

import json
from collections.abc import Callable, Iterable
from decimal import Decimal, getcontext
from functools import partial
from pathlib import Path

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import stats
from sklearn import metrics

Floats = NDArray[np.float64]
FEATURES = 3
POWERS = ("-1.5", "0", "1", "1.001", "1.5", "2", "3")
NAMED_POWERS = {"poisson": "1", "gamma": "2"}
ZERO = Decimal(0)
getcontext().prec = 80


def deviance(y: Decimal, p: Decimal, power: Decimal) -> Decimal:
    if power == 0:
        return (y - p) ** 2
    if power == 1:
        return 2 * ((y * (y / p).ln() if y else ZERO) - y + p)
    if power == 2:
        return 2 * ((p / y).ln() + y / p - 1)
    a, b = 2 - power, 1 - power
    return 2 * (max(y, ZERO) ** a / (a * b) - y * p**b / b + p**a / a)


def in_domain(y: Floats, p: Floats, power: float) -> bool:
    actuals_fit = power < 0 or y.min() > 0 or (y.min() == 0 and power < 2)
    return bool(power == 0 or (actuals_fit and p.min() > 0))


def weighted_median(values: list[Decimal], weights: list[Decimal]) -> Decimal:
    rows, half, below = sorted(zip(values, weights, strict=True)), sum(weights, ZERO) / 2, ZERO
    for index, (value, weight) in enumerate(rows):
        below += weight
        if below >= half:
            return (value + rows[index + 1][0]) / 2 if below == half else value
    raise ValueError("no rows")


def by_definition(actual: Floats, predicted: Floats, weights: Floats | None) -> dict[str, float | None]:
    """None marks a metric outside its domain."""
    ys, ps = [Decimal(v) for v in actual], [Decimal(v) for v in predicted]
    ws = [Decimal(v) for v in (np.ones(len(ys)) if weights is None else weights)]
    errors = [abs(y - p) for y, p in zip(ys, ps, strict=True)]

    def mean(term: Callable[[Decimal, Decimal], Decimal]) -> Decimal:
        return sum((w * term(y, p) for y, p, w in zip(ys, ps, ws, strict=True)), ZERO) / sum(ws)

    def tweedie(power: Decimal) -> tuple[Decimal, Decimal]:
        model = mean(lambda y, p: deviance(y, p, power))
        return model, 1 - model / mean(lambda y, _: deviance(y, y_mean, power))

    def pinball(level: Decimal, y: Decimal, p: Decimal) -> Decimal:
        return max(level * (y - p), (level - 1) * (y - p))

    def d2_pinball(level: Decimal) -> Decimal:
        least = min(mean(lambda y, _, best=best: pinball(level, y, best)) for best in ys)
        return 1 - mean(partial(pinball, level)) / least

    def rank(value: Decimal, values: list[Decimal]) -> Decimal:
        """About the mean rank."""
        return sum((w * value.compare(other) for other, w in zip(values, ws, strict=True)), ZERO)

    y_mean, p_mean = mean(lambda y, _: y), mean(lambda _, p: p)
    y_variance, p_variance = mean(lambda y, _: (y - y_mean) ** 2), mean(lambda _, p: (p - p_mean) ** 2)
    mae, mse, bias = mean(lambda y, p: abs(y - p)), mean(lambda y, p: (y - p) ** 2), y_mean - p_mean
    has_logs = min(ys + ps) > -1
    msle = mean(lambda y, p: ((1 + y) / (1 + p)).ln() ** 2) if has_logs else None
    covariance = mean(lambda y, p: (y - y_mean) * (p - p_mean))
    pearson = covariance / (y_variance * p_variance).sqrt()
    ratios = pearson, (p_variance / y_variance).sqrt(), p_mean / y_mean
    rank_variances = mean(lambda y, _: rank(y, ys) ** 2) * mean(lambda _, p: rank(p, ps) ** 2)
    answers = {
        "mae": mae,
        "mse": mse,
        "rmse": mse.sqrt(),
        "max_error": max(errors),
        "mape": mean(lambda y, p: abs((y - p) / y) if y else ZERO) / mean(lambda y, _: Decimal(y != 0)),
        "wape": mae / mean(lambda y, _: abs(y)),
        "r2": 1 - mse / y_variance,
        "adjusted_r2": 1 - mse / y_variance * (len(ys) - 1) / (len(ys) - FEATURES - 1),
        "explained_variance": 1 - (mse - bias**2) / y_variance,
        "pearson": pearson,
        "mean_residual": bias,
        "actual_mean": y_mean,
        "actual_std": y_variance.sqrt(),
        "smape": mean(lambda y, p: 2 * abs(y - p) / (abs(y) + abs(p)) if y or p else ZERO),
        "msle": msle,
        "rmsle": None if msle is None else msle.sqrt(),
        "median_ae": weighted_median(errors, ws),
        "pinball:0.9": mean(partial(pinball, Decimal("0.9"))),
        "within:1": mean(lambda y, p: Decimal(abs(y - p) <= 1)),
        "within:25%": mean(lambda y, p: Decimal(abs(y - p) <= abs(y) / 4)),
        "spearman": mean(lambda y, p: rank(y, ys) * rank(p, ps)) / rank_variances.sqrt(),
        "ccc": 2 * covariance / (y_variance + p_variance + bias**2),
        "kge": 1 - sum(((ratio - 1) ** 2 for ratio in ratios), ZERO).sqrt(),
        "d2_absolute": d2_pinball(Decimal("0.5")),
        "d2_pinball:0.9": d2_pinball(Decimal("0.9")),
        "huber:1": mean(lambda y, p: (y - p) ** 2 / 2 if abs(y - p) <= 1 else abs(y - p) - Decimal("0.5")),
    }
    for power in POWERS:
        defined = in_domain(actual, predicted, float(power))
        pair = tweedie(Decimal(float(power))) if defined else (None, None)
        answers[f"tweedie:{power}"], answers[f"d2_tweedie:{power}"] = pair
    for name, power in NAMED_POWERS.items():
        answers[name], answers[f"d2_{name}"] = answers[f"tweedie:{power}"], answers[f"d2_tweedie:{power}"]
    return {key: None if value is None else float(value) for key, value in answers.items()}


def by_scikit_learn(y: Floats, p: Floats, weights: Floats | None) -> dict[str, float | None]:
    """None marks a metric that scikit-learn refuses."""
    scorers: dict[str, Callable[..., float]] = {
        "mae": metrics.mean_absolute_error,
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "r2": metrics.r2_score,
        "explained_variance": metrics.explained_variance_score,
        "msle": metrics.mean_squared_log_error,
        "rmsle": metrics.root_mean_squared_log_error,
        "median_ae": metrics.median_absolute_error,
        "pinball:0.9": partial(metrics.mean_pinball_loss, alpha=0.9),
        "d2_absolute": metrics.d2_absolute_error_score,
        "d2_pinball:0.9": partial(metrics.d2_pinball_score, alpha=0.9),
        "poisson": metrics.mean_poisson_deviance,
        "gamma": metrics.mean_gamma_deviance,
    }
    if y.all():  # At a zero, scikit-learn divides by an epsilon.
        scorers["mape"] = metrics.mean_absolute_percentage_error
    for power in POWERS:
        scorers[f"tweedie:{power}"] = partial(metrics.mean_tweedie_deviance, power=float(power))
        scorers[f"d2_tweedie:{power}"] = partial(metrics.d2_tweedie_score, power=float(power))
    answers: dict[str, float | None] = {"max_error": float(metrics.max_error(y, p))}
    # SciPy has no weights, so each row is repeated once for each hundredth of its own.
    times = 1 if weights is None else (100 * weights).round().astype(int)
    answers["spearman"] = float(stats.spearmanr(y.repeat(times), p.repeat(times)).statistic)
    for key, scorer in scorers.items():
        try:
            answers[key] = float(scorer(y, p, sample_weight=weights))
        except ValueError:
            answers[key] = None
    return answers


def samples(rng: np.random.Generator, rows: int) -> Iterable[tuple[str, Floats, Floats]]:
    y = rng.gamma(2, 3, rows).round(2)
    p = (y * rng.lognormal(0, 0.4, rows)).round(3)
    p[:4] = (y[:4] * [1, 1.001, 0.991, 1.011]).round(5)  # Either side of the deviance's switch to a series.
    yield "positive", y, p
    yield "zero actuals", np.where(np.arange(rows) < 9, 0, y), p
    yield "negative actuals", np.where(np.arange(rows) < 9, -y, y), p
    yield "both signs", np.append((y - 5).round(2), 0), np.append((p - 5).round(3), 0)
    far = 1e9 + rng.uniform(-1, 1, rows)
    yield "offset", far, far + rng.normal(0, 0.3, rows)


def main() -> None:
    rng = np.random.default_rng(0)
    cases = []
    for name, y, p in samples(rng, 26):
        for weights in (None, rng.uniform(0.1, 3, y.size).round(2)):
            case = {
                "name": name if weights is None else f"{name}, weighted",
                "actual": y.tolist(),
                "predicted": p.tolist(),
                "weights": None if weights is None else weights.tolist(),
                "features": FEATURES,
                "decimal": by_definition(y, p, weights),
                "scikit_learn": {} if name == "offset" else by_scikit_learn(y, p, weights),
            }
            cases.append(json.dumps(case))
    lines = ",\n".join(cases)
    text = f'{{"scikit_learn_version": "{sklearn.__version__}", "cases": [\n{lines}\n]}}\n'
    Path(__file__).with_name("answers.json").write_text(text)


if __name__ == "__main__":
    main()
