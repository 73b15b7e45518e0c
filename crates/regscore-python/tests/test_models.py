import pickle

import numpy as np
import polars as pl
import pytest

import regscore
from support import long_table, wandering


def standings(report):
    return [(model["predicted"], model["against_best"]) for model in report.ranking[0]["models"]]


def test_a_long_frame_is_ranked():
    report = regscore.evaluate(pl.DataFrame(long_table()), model="model", on="id", rank="mae")
    assert standings(report) == [("best", "best"), ("close", "worse"), ("weak", "worse")]
    assert standings(pickle.loads(pickle.dumps(report))) == standings(report)
    with pytest.raises(regscore.RegscoreError, match="model='model'"):
        regscore.evaluate(pl.DataFrame(long_table()))


def test_a_report_keeps_a_baseline_whose_file_was_replaced(tmp_path):
    frame, state = pl.DataFrame(long_table()), tmp_path / "last.state"
    regscore.evaluate(frame.filter(model="best"), on="id", save=state)
    report = regscore.evaluate(
        frame.filter(model="close"), on="id", baseline=state, save=state, fail_on="worse"
    )
    assert not report.gates_held
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


@pytest.mark.parametrize("batch", [7, 64, 5000])
def test_an_accumulator_sees_that_rows_depend_whatever_its_batches(batch):
    y, p = wandering()
    accumulator = regscore.Accumulator()
    for start in range(0, len(y), batch):
        accumulator.update(y[start : start + batch], p[start : start + batch])
    widths = [
        np.ptp(result.intervals["mae"])
        for result in (regscore.score(y, p, independent=True), regscore.score(y, p), accumulator.result())
    ]
    assert widths[1] > 2 * widths[0]
    assert widths[2] == pytest.approx(widths[1], rel=0.35)
