import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import regscore


def trips():
    rng = np.random.default_rng(0)
    km, vehicle = rng.integers(0, 100, 8000), rng.choice(["bike", "car", "van"], 8000)
    predicted = rng.uniform(20, 60, 8000)
    error = rng.normal(size=8000) * np.where((km >= 70) & (vehicle == "van"), 4, 1)
    return {"km": km, "vehicle": vehicle, "y_true": predicted + error, "y_pred": predicted}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_frame_gives_pairs(frame):
    report = regscore.evaluate(frame(trips()), explain=True)
    first = report.result().slices[0]
    assert sorted(first["where"]) == ["km>=70", "vehicle=van"]
    assert regscore.evaluate(frame(trips()), where=first["where"]).result().rows == first["rows"]
    assert f"where={first['where']}" in report.to_table()


def test_named_features_and_the_page_survive_a_pickle():
    report = regscore.evaluate(pl.DataFrame(trips()), explain=["km"], title="ETA", unit="minutes")
    assert report.to_dict()["searched"] == ["km"]
    assert pickle.loads(pickle.dumps(report)).to_html() == report.to_html()
    assert "minutes on average" in report.to_html()
    assert "searched" not in regscore.evaluate(pl.DataFrame(trips()), explain=False).to_dict()
