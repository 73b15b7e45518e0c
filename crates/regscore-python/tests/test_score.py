import tracemalloc
from array import array
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import regscore
from regscore import RegscoreError, score
from support import HOUSES, assert_same

ACTUAL, PREDICTED = [200, 300, 400, 500], [210, 280, 400, 470]


def unaligned(values):
    return np.frombuffer(b"\0" + np.array(values, float).tobytes(), float, offset=1)


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


NUMPY_TYPES = ["f8", "f4", "f2", "g", "i8", "i4", "i2", "u8", "u4", "u2", ">f8", ">f4", ">i4", "O"]
PANDAS_TYPES = [
    "float64",
    "int32",
    "Int64",
    "Float32",
    "double[pyarrow]",
    "category",
    "object",
    "Sparse[float]",
]
FORMS = {
    **{f"numpy {dtype}": lambda v, dtype=dtype: np.array(v, dtype) for dtype in NUMPY_TYPES},
    **{f"pandas {dtype}": lambda v, dtype=dtype: pd.Series(v, dtype=dtype) for dtype in PANDAS_TYPES},
    "strided": lambda v: np.repeat(np.array(v, float), 3)[::3],
    "reversed": lambda v: np.array(v[::-1], float)[::-1],
    "read-only": lambda v: np.frombuffer(array("d", v).tobytes()),
    "unaligned": unaligned,
    "record field": lambda v: np.array([(0, x) for x in v], "u1, f8")["f1"],
    "(n, 1)": lambda v: np.array(v)[:, None],
    "(n, 1) of a wider array": lambda v: np.column_stack([v, v])[:, 1:],
    "unmasked": np.ma.array,
    "pandas with a reversed index": lambda v: pd.Series(v, index=[3, 2, 1, 0]),
    "pandas Index": pd.Index,
    "pandas array": pd.array,
    "pandas frame": lambda v: pd.DataFrame({0: v}),
    "polars": pl.Series,
    "polars chunks": lambda v: pl.concat([pl.Series([0, *v[:1]]), pl.Series(v[1:])], rechunk=False)[1:],
    "polars Int128": lambda v: pl.Series(v, dtype=pl.Int128),
    "polars (n, 1)": lambda v: pl.Series([[x] for x in v], dtype=pl.Array(pl.Float32, 1)),
    "polars frame": lambda v: pl.DataFrame({"x": v}),
    "arrow slice": lambda v: pa.array([None, *v])[1:],
    "arrow chunks": lambda v: pa.chunked_array([v[:3], [], v[3:]], pa.int64()),
    "arrow table": lambda v: pa.table({"x": v}),
    "tuple": tuple,
    "generator": lambda v: (x for x in v),
    "array.array": lambda v: array("h", v),
    "list of lists": lambda v: [[x] for x in v],
    "list of arrays": lambda v: [np.array([x]) for x in v],
    "decimals": lambda v: [Decimal(x) for x in v],
    "tensor": Tensor,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_the_same_numbers_scores_the_same(form):
    expected = score(ACTUAL, PREDICTED, [1, 2, 3, 4])
    assert expected.mae == 17
    assert_same(score(form(ACTUAL), PREDICTED, form([1, 2, 3, 4])).metrics, expected.metrics)
    assert_same(score(ACTUAL, form(PREDICTED), [1, 2, 3, 4]).metrics, expected.metrics)


WITH_A_GAP = {
    "None": [1, None, 3],
    "NaN": np.array([1, np.nan, 3]),
    "NA in a list": [1, pd.NA, 3],
    "masked integers": np.ma.array([1, 99, 3], mask=[0, 1, 0]),
    "masked (n, 1)": np.ma.array([[1.0], [99], [3]], mask=[[0], [1], [0]]),
    "objects": np.array([1, None, 3], object),
    "pandas Int64": pd.Series([1, None, 3], dtype="Int64"),
    "pandas categories": pd.Series([1, None, 3], dtype="category"),
    "pandas pyarrow": pd.Series([1, None, 3], dtype="int64[pyarrow]"),
    "polars": pl.Series([1, None, 3]),
    "arrow": pa.array([1, None, 3]),
}


@pytest.mark.parametrize("values", WITH_A_GAP.values(), ids=WITH_A_GAP)
def test_a_missing_actual_is_skipped_and_a_missing_prediction_raises(values):
    result = score(values, [2, 2, 2])
    assert (result.rows, result.skipped, result.mae) == (2, 1, 1)
    with pytest.raises(RegscoreError, match=r'(?s)row 2, column "y_pred".*skip_missing=True'):
        score([2, 2, 2], values)
    assert score([2, 2, 2], values, skip_missing=True).skipped == 1


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.array, pl.Series])
def test_booleans_are_zero_and_one(form):
    assert score(form([True, False]), [0.75, 0.25]).mae == 0.25


@pytest.mark.parametrize(("dtype", "value"), [("i1", -100), ("u1", 200), ("u8", 2**63)])
def test_integers_keep_their_sign_and_do_not_wrap(dtype, value):
    assert score(np.zeros(1, dtype), np.array([value], dtype)).mean_residual == -value


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ([1, 2, 3], RegscoreError, "y_true has 3 rows, and y_pred has 2"),
        ([], RegscoreError, "lengths differ"),
        (np.ones((2, 2)), RegscoreError, "other shapes"),
        (np.ones((2, 2, 2)), RegscoreError, r"shape \(2, 2, 2\)"),
        (np.array(1.0), RegscoreError, r"shape \(\)"),
        (pd.DataFrame({"a": [1, 2], "b": [1, 2]}), RegscoreError, "shape"),
        ([[1], [3, 4]], RegscoreError, "row 2: there are 2 values"),
        ([1, "2"], RegscoreError, "row 2: '2' is not a number"),
        ([1, 10**400], RegscoreError, "row 2"),
        ([1, np.inf], RegscoreError, "infinite"),
        ([None, None], RegscoreError, "no row to score"),
        (pl.Series([None, None]), RegscoreError, "no row to score"),
        (pa.array([1, 2], pa.date32()), RegscoreError, "not numbers"),
        (np.array([1j, 2]), TypeError, "complex"),
        ([np.complex64(1j), 2], TypeError, "complex"),
        (np.array([1, 2], "M8[D]"), TypeError, "datetime"),
        (np.array(["1", "2"]), TypeError, "not real numbers"),
        (b"0123456789abcdef", TypeError, "not bytes"),
        ({1, 2}, TypeError, "not set"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_what_is_not_a_column_of_numbers_raises(values, error, message):
    with pytest.raises(error, match=message):
        score(values, [1, 2])


def test_no_rows_and_bad_weights_raise():
    with pytest.raises(RegscoreError, match="no row to score"):
        score(np.array([]), [])
    with pytest.raises(RegscoreError, match='row 2, column "sample_weight": the weight is negative'):
        score([1, 2], [1, 2], [1, -1])


def test_the_result_is_that_of_the_same_rows_in_a_file():
    options = {"features": 1, "metrics": ["smape", "huber:15"], "residuals": True}
    expected = regscore.evaluate(HOUSES, **options).result().to_dict()
    result = score(ACTUAL, PREDICTED, **options)
    assert result.to_dict() == {**expected, "actual": "y_true", "predicted": "y_pred"}
    assert result.adjusted_r2 == result["adjusted_r2"] == pytest.approx(0.958)
    assert "mae=15, mse=350" in repr(result)


def test_a_large_offset_costs_no_digits():
    generator = np.random.default_rng(1)
    actual = 1e9 + generator.uniform(-1, 1, 2000)
    predicted = actual + generator.normal(0, 0.3, 2000)
    exact = [Fraction(y) for y in actual]
    mean = sum(exact) / len(exact)
    errors = sum((y - Fraction(p)) ** 2 for y, p in zip(exact, predicted, strict=True))
    r2 = 1 - errors / sum((y - mean) ** 2 for y in exact)
    assert score(actual, predicted).r2 == pytest.approx(float(r2), rel=1e-12)


def test_threads_do_not_change_a_bit():
    actual, predicted = np.random.default_rng(2).normal(size=(2, 600_000))
    result = score(actual, predicted, threads=3)
    assert result == score(actual, predicted, threads=1)
    assert result.mae == pytest.approx(np.abs(actual - predicted).mean(), rel=1e-12)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
def test_contiguous_arrays_are_not_copied(dtype):
    values = np.ones(100_000, dtype)
    series = pd.Series(values)
    tracemalloc.start()
    try:
        score(values[:, None], series)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < values.nbytes / 4


def test_series_with_one_index_in_two_orders_are_not_paired_by_guess():
    actual, predicted = pd.Series([1, 2, 3], index=[2, 0, 1]), pd.Series([2, 3, 1])
    with pytest.raises(RegscoreError, match=r"y_pred\.reindex\(y_true\.index\)"):
        score(actual, predicted)
    assert score(actual, predicted.reindex(actual.index)).mae == 0
    assert (
        score(actual, predicted.to_numpy()).mae == score(actual.set_axis([7, 8, 9]), predicted).mae == 4 / 3
    )
