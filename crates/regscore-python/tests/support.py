"""What several test files share."""

import doctest
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[3]
TRAIN, TEST, HOUSES = (ROOT / "data" / name for name in ["train.parquet", "test.parquet", "houses.csv"])
COMMAND = Path(sys.executable).with_name("regscore")


def run_command(*arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)


def with_keywords(text):
    """The command line's advice, as Python spells it."""
    return text.replace("--worst 10", "worst=10").replace("--residuals", "residuals=True")


def command_report(*arguments):
    return json.loads(with_keywords(run_command(*arguments, "--format", "json").stdout))


def run_python(code):
    """For what would harm or depend on the state of this interpreter."""
    ran = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=120, check=False
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()


def assert_same(found, expected, ignore=(), path="report"):
    """Floats to 1e-12, and all else exactly."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), path
        for key in expected.keys() - set(ignore):
            assert_same(found[key], expected[key], ignore, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, ignore, f"{path}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-12), path
    else:
        assert found == expected, path


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)


def run_examples(blocks, **names):
    test = doctest.DocTestParser().get_doctest("\n".join(blocks), names, "docs", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted > 0
    assert failed == 0


def long_table(rows=1000):
    """Three models whose errors differ by a factor alone, so that it takes a paired test to rank them."""
    rng = np.random.default_rng(0)
    y, error = rng.normal(50, 9, rows), rng.normal(size=rows)
    return {
        "model": np.repeat(["weak", "best", "close"], rows).tolist(),
        "id": np.tile(np.arange(rows), 3),
        "y_true": np.tile(y, 3),
        "y_pred": np.concatenate([y + scale * error for scale in (2, 1, 1.03)]),
    }


def wandering(rows=8000):
    """Actuals, and predictions whose errors are like their neighbours'."""
    rng = np.random.default_rng(1)
    y = rng.normal(50, 9, rows)
    return y, y + np.convolve(rng.normal(size=rows), np.ones(50) / 7, "same")
