"""What a user of scikit-learn expects to work."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate

import regscore
from regscore import RegscoreError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = X @ [1, 2, 3] + RNG.normal(size=200)
P = Ridge().fit(X, Y).predict(X)


def test_a_search_scores_as_scikit_learn_does():
    def search(scoring):
        grid = GridSearchCV(Ridge(), {"alpha": [0.1, 100]}, scoring=scoring, refit="neg_rmse", n_jobs=2)
        return grid.fit(X, Y).cv_results_

    names = {"neg_rmse": "neg_root_mean_squared_error", "neg_mae": "neg_mean_absolute_error", "r2": "r2"}
    ours, theirs = search(regscore.scorer()), search(names)
    for name in names:
        assert ours[f"mean_test_{name}"] == pytest.approx(theirs[f"mean_test_{name}"], rel=1e-12)
    single = cross_val_score(Ridge(), X, Y, scoring=regscore.scorer("median_ae"))
    assert single == pytest.approx(cross_val_score(Ridge(), X, Y, scoring="neg_median_absolute_error"))


def test_a_scorer_gives_nan_where_undefined_and_refuses_a_bad_name_at_once():
    scores = regscore.scorer(["R2", "neg_mae"])(Ridge().fit(X, Y), X, np.ones(200))
    assert np.isnan(scores["r2"]) and scores["neg_mae"] == pytest.approx(-abs(1 - P).mean())
    for name, cause in [("rsme", "Did you mean"), ("actual_mean", "every model"), ("adjusted_r2", "better")]:
        with pytest.raises(RegscoreError, match=cause):
            regscore.scorer(name)


@pytest.mark.parametrize("column", [np.array, list, pd.Series, pl.Series, pa.array])
def test_pairs_of_arrays_give_sets_and_flat_metrics(column):
    actual = column(Y)
    report = regscore.evaluate(train=(actual, column(P)), test=(actual, column(P + 5)), metrics="pinball:0.9")
    flat = report.flat_metrics()
    assert flat["train_mae"] == pytest.approx(abs(Y - P).mean()) and "test_pinball_0.9" in flat
    assert report.verdicts[0]["kind"] == "degraded"


def test_flat_metrics_name_only_what_varies_and_hold_only_numbers():
    frame = pl.DataFrame({"y_true": [1.0, 1.0], "a": [1.0, 2.0], "b": [3.0, 3.0]})
    alone = regscore.evaluate(frame, predicted="a")
    assert alone.flat_metrics() == {
        key: value for key, value in dict(alone.result()).items() if value is not None
    }
    assert "r2" not in alone.flat_metrics()
    assert regscore.evaluate(frame, predicted=["a", "b"]).flat_metrics()["b_mae"] == 2


@pytest.mark.parametrize("column", [np.array, list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("spell", [int, "s{}".format])
def test_segments_and_groups_from_arrays(column, spell):
    shops, people = ([spell(row % count) for row in range(200)] for count in (3, 40))
    result = regscore.score(Y, P, by=column(shops), group=column(people))
    frame = pl.DataFrame({"y_true": Y, "y_pred": P, "by": shops, "group": people})
    expected = regscore.evaluate(frame, by="by", group="group").result()
    assert (result.segments, result.intervals) == (expected.segments, expected.intervals)


def test_routed_weights_are_used_or_refused():
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(90, 2)), rng.normal(size=90), rng.exponential(size=90)
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True)

        def scores(scoring):
            return cross_validate(model, X, y, scoring=scoring, params={"sample_weight": w})["test_score"]

        with pytest.raises(ValueError, match="sample_weight"):
            scores(regscore.scorer("rmse"))
        theirs = get_scorer("neg_root_mean_squared_error").set_score_request(sample_weight=True)
        ours = regscore.scorer("rmse").set_score_request(sample_weight=True)
        assert scores(ours) == pytest.approx(scores(theirs), rel=1e-12)
