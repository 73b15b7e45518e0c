"""The keywords that each function takes. They are the command line's options."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import TypeAlias, TypedDict

Path: TypeAlias = str | PathLike[str]
Strings: TypeAlias = str | Sequence[str] | None


class JudgingOptions(TypedDict, total=False):
    features: int | Sequence[int] | None
    min_rows: int | None
    margin: float | str | None
    rank: str | None
    baseline: Path | None
    independent: bool
    skip_unmatched: bool
    require: Strings
    fail_on: Strings
    title: str | None
    unit: str | None


class ReportOptions(JudgingOptions, total=False):
    html: Path | None
    save: Path | None


class MergeOptions(ReportOptions, total=False):
    model: str | None
    allow_repeats: bool
    no_split: bool
    train_value: str | None
    no_sign_request: bool


class _RowOptions(TypedDict, total=False):
    metrics: Strings
    metric: Strings
    skip_missing: bool
    residuals: bool
    worst: int | None
    threads: int | None


class ScoreOptions(_RowOptions, total=False):
    features: int | None
    independent: bool


class FrameOptions(_RowOptions, ReportOptions, total=False):
    actual: Strings
    predicted: Strings
    quantile: Strings | dict[str, float]
    weight: str | None
    split: str | None
    no_split: bool
    train_value: str | None
    where: Strings
    na: str | float | Sequence[str | float] | None
    show: Strings
    by: Strings
    model: str | None
    group: Strings
    on: Strings


class EvaluateOptions(FrameOptions, total=False):
    explain: bool | Strings
    allow_repeats: bool
    delimiter: str | None
    decimal: str | None
    quote: str | None
    no_header: bool
    row_names: bool
    in_order: bool
    table_version: int | None
    no_sign_request: bool
    sheet: str | None


def check_keywords(function: str, options: Mapping[str, object], known: Collection[str]) -> None:
    for keyword in options:
        if keyword not in known:
            from difflib import get_close_matches

            advice = "".join(f". Did you mean {near!r}?" for near in get_close_matches(keyword, known, 1))
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}{advice}")
