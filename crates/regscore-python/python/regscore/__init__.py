"""Scores regression predictions, sets train beside test, and explains the result.

>>> import regscore
>>> regscore.score([200, 300, 400, 500], [210, 280, 400, 470]).mae
15.0
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import GateError, RegscoreError
from ._evaluate import evaluate, merge
from ._native import VERSION
from ._report import Report
from ._result import Result
from ._score import Accumulator, score
from ._scorer import scorer

__all__ = [
    "Accumulator",
    "GateError",
    "RegscoreError",
    "Report",
    "Result",
    "evaluate",
    "merge",
    "score",
    "scorer",
]
__version__ = VERSION

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On first use, since it imports PySpark.
        if name == "spark":
            return import_module(".spark", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
