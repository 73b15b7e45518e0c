import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import regscore
from regscore import Accumulator, RegscoreError
from support import assert_same

OPTIONS = {"metrics": ["median_ae", "pinball:0.9"], "residuals": True, "worst": 3, "features": 2}


def test_batches_merges_and_pickles_give_the_score_of_the_whole():
    columns = np.random.default_rng(0).uniform(1, 9, (3, 1000))
    columns[0, ::50] = np.nan
    first, second = Accumulator(**OPTIONS), Accumulator(**OPTIONS)
    for accumulator, start, end in [(first, 0, 1), (first, 1, 300), (first, 300, 300), (second, 300, 1000)]:
        accumulator.update(*columns[:, start:end])
    merged = Accumulator(**OPTIONS).merge(first).merge(pickle.loads(pickle.dumps(second)))
    assert_same(merged.result().to_dict(), regscore.score(*columns, **OPTIONS).to_dict())
    assert (first.rows, second.rows, merged.rows) == (294, 686, 980)


def test_an_empty_one_pickles_and_merges_but_has_no_result():
    empty = pickle.loads(pickle.dumps(Accumulator()))
    assert Accumulator().update([1], [3], [2]).merge(empty).result().mae == 2
    with pytest.raises(RegscoreError, match="no row to score"):
        empty.result()


def test_a_failed_update_adds_nothing():
    accumulator = Accumulator().update([1], [3])
    with pytest.raises(RegscoreError, match="row 2"):
        accumulator.update([1, 2], [1, np.nan])
    with pytest.raises(RegscoreError, match=r"weight column.*sample_weight"):
        accumulator.update([1], [1], [1])
    assert (accumulator.rows, accumulator.result().mae) == (1, 2)


def test_other_options_do_not_merge():
    with pytest.raises(RegscoreError, match="only some of the rows have metrics='smape'"):
        Accumulator().merge(Accumulator(metrics="smape").update([1], [2]))
    with pytest.raises(TypeError, match="not Result"):
        Accumulator().merge(regscore.score([1], [2]))


def test_bad_options_are_refused_at_once():
    with pytest.raises(RegscoreError, match="smape"):
        Accumulator(metrics="smap")


def test_a_copy_is_its_own_and_one_may_merge_itself():
    accumulator = Accumulator().update([1], [3])
    copied = copy.copy(accumulator)
    assert (accumulator.merge(accumulator).rows, copied.rows) == (2, 1)


def test_threads_lose_no_update():
    accumulator = Accumulator()

    def work(_):
        return accumulator.update([1, 2], [2, 4]).result().mae

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(200))) == {1.5}
    assert accumulator.rows == 400


def test_its_report_has_gates_and_saves(tmp_path):
    report = Accumulator().update([1, 2], [2, 4]).report(require="mae<1", save=tmp_path / "epoch.state")
    assert not report.gates_held
    assert regscore.merge(tmp_path / "epoch.state").results == report.results
    with pytest.raises(RegscoreError, match="residuals=True"):
        Accumulator().update([1], [2]).report(html=tmp_path / "page.html")
