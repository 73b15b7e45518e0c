"""Models with several outputs, and reports as data frames."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import regscore
from support import TEST, TRAIN

rng = np.random.default_rng(0)
Y = rng.normal(size=(50, 3)) * [1, 10, 100]
P, W = Y + rng.normal(size=Y.shape), rng.uniform(1, 2, 50)


@pytest.mark.parametrize(
    "kind", [np.asarray, np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame]
)
def test_several_outputs_give_the_plain_mean(kind):
    result = regscore.score(kind(Y), P, W)
    for key, theirs in [("rmse", metrics.root_mean_squared_error), ("r2", metrics.r2_score)]:
        assert result[key] == pytest.approx(theirs(Y, P, sample_weight=W))
        each = theirs(Y, P, sample_weight=W, multioutput="raw_values")
        assert [output[key] for output in result.outputs] == pytest.approx(each)


def test_outputs_in_batches_and_in_sets():
    whole = regscore.score(Y, P)
    assert dict(regscore.Accumulator().update(Y[:9], P[:9]).update(Y[9:], P[9:]).result()) == pytest.approx(
        dict(whole)
    )
    report = regscore.evaluate(train=(Y[:9], P[:9]), test=(pd.DataFrame(Y), P))
    assert report.result("test").mae == report.flat_metrics()["test_mae"] == whole.mae
    assert regscore.score(Y[:, 0], P[:, 0]).outputs == [regscore.score(Y[:, 0], P[:, 0])]


def test_outputs_with_the_same_names_in_another_order_raise():
    frame = pd.DataFrame(Y, columns=list("abc"))
    with pytest.raises(regscore.RegscoreError, match="same columns in another order"):
        regscore.score(frame, frame[list("cab")])


@pytest.fixture(scope="module")
def report():
    options = {"predicted": ["y_pred", "y_linear"], "by": "cut", "worst": 2, "show": "id", "explain": True}
    return regscore.evaluate(train=TRAIN, test=TEST, **options)


@pytest.mark.parametrize("convert", ["to_pandas", "to_polars"])
def test_each_kind_of_frame(report, convert):
    frame, test = getattr(report, convert), report.result("test", "y_pred")
    assert list(frame()["rmse"]) == [result.rmse for result in report.results]
    assert list(frame("segments")["cut"])[10:15] == [segment["by"]["cut"] for segment in test.segments]
    assert list(frame("slices")["where"][0]) == test.slices[0]["where"]
    assert list(frame("ranking")["predicted"]) == ["y_pred", "y_linear", "y_linear", "y_pred"]
    assert list(frame("worst")["id"])[4] == int(test.worst[0]["columns"]["id"])
    assert "skipped" not in frame("segments").columns
    with pytest.raises(regscore.RegscoreError, match="The kinds are"):
        frame("segment")


def test_columns_have_types_even_with_no_values(report):
    schema = report.to_polars().schema
    assert [schema[name] for name in ["rows", "mae", "target_shift", "set"]] == [
        pl.Int64,
        pl.Float64,
        pl.Boolean,
        pl.String,
    ]
    assert [str(kind) for kind in report.to_pandas()[["rows", "target_shift"]].dtypes] == ["int64", "boolean"]
    empty = regscore.evaluate(TEST).to_polars("ranking")
    assert (empty.height, empty.schema["value"]) == (0, pl.Float64)


def test_keys_get_their_types_back():
    keys = {
        "day": [date(2024, 2, 29), None],
        "fold": [1, None],
        "zip": ["007", "12"],
        "rows": [0.5, 2.0],
        "new": [True, False],
    }
    report = regscore.evaluate(pl.DataFrame({"y_true": [1, 2], "y_pred": [9, 2], **keys}), by=list(keys))
    found = report.to_polars("segments").select("day", "fold", "zip", "by.rows", "new").rows()
    assert found == [(datetime(2024, 2, 29), 1, "007", 0.5, True), (None, None, "12", 2.0, False)]
    assert report.to_pandas("segments")["day"].tolist() == [pd.Timestamp("2024-02-29"), pd.NaT]


def test_quantiles_by_name_and_level():
    frame = pd.DataFrame({"y_true": [1, 2, 3, 4], "y_pred": 2, "low": 2, "high": 3})
    report = regscore.evaluate(frame, quantile={"low": 0.1, "high": 0.9})
    assert report.result().quantiles["intervals"][0]["coverage"] == 0.5
    assert report.flat_metrics()["coverage_80"] == report.to_pandas()["coverage:80"][0] == 0.5
