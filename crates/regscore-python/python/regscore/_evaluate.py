"""Reports on files, data frames and saved states."""

import os
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeAlias, Unpack

from . import _native
from ._errors import RegscoreError
from ._options import EvaluateOptions, MergeOptions, Path, check_keywords
from ._report import Report
from ._score import Values
from ._sources import Arrays, given_sets, listed, sources


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    def collect_schema(self) -> object: ...


class Dataset(Protocol):
    @property
    def to_batches(self) -> object: ...


class LakeTable(Protocol):
    @property
    def history(self) -> object: ...


class IcebergScan(Protocol):
    @property
    def plan_files(self) -> object: ...


Input: TypeAlias = Path | ArrowStream | LazyFrame | Dataset | LakeTable | IcebergScan
Data: TypeAlias = Input | Sequence[Input] | Iterator[Input] | tuple[Values, Values]


def evaluate(
    data: Data | None = None,
    *,
    train: Data | None = None,
    valid: Data | None = None,
    test: Data | None = None,
    labels: Data | None = None,
    **options: Unpack[EvaluateOptions],
) -> Report:
    """Scores `data`, or `train`, `valid` and `test` side by side, in one pass.

    Each is a path (a file, folder, glob or URL), a Polars or pandas frame, a pyarrow dataset, a Delta or
    Iceberg table, anything with `__arrow_c_stream__`, a list of those, an iterator of frames, or a pair of
    arrays `(y_true, y_pred)`. With `labels`, the actuals come from there.

    The keywords are the command line's options; those that it lets you repeat take a list too.

    - Columns: `actual`, `predicted` (both guessed if left out), `weight`, `quantile`
    - Rows: `where`, `skip_missing`, `na`
    - Sets: `split`, `no_split`, `train_value`, `allow_repeats`
    - Labels: `on` or `in_order`, `skip_unmatched`
    - Models: `model`, `rank`, `baseline`, `margin`, `group`, `independent`
    - Diagnostics: `explain`, `metrics`, `features`, `residuals`, `worst`, `show`, `by`, `min_rows`
    - Gates: `require`, `fail_on`; a failed one is in the report, see `Report.raise_for_gates`
    - Files to write: `html` with its `title` and `unit`, `save`
    - Text files: `delimiter`, `decimal`, `quote`, `no_header`, `row_names`
    - Stores and workbooks: `table_version`, `no_sign_request`, `sheet`
    - `threads`

    Raises `RegscoreError`, a `ValueError`, for data or options that can't be used, and `OSError`
    for a file that can't be read or written.
    """
    check_keywords("evaluate", options, EvaluateOptions.__annotations__)
    given = given_sets({"data": data, "train": train, "valid": valid, "test": test})
    for keyword in ("by", "group", "weight"):
        if hasattr(options.get(keyword), "__array__") and any(isinstance(v, Arrays) for v in given.values()):
            raise TypeError(f"{keyword}= names a column; with arrays, use regscore.score, or give a frame")
    if labels is not None:
        given["labels"] = labels
    inputs = {role: sources(value, role) for role, value in given.items()}
    arrays = [value.roles() for value in given.values() if isinstance(value, Arrays)]
    if any(roles != arrays[0] for roles in arrays):
        raise RegscoreError("the sets have other numbers of outputs")
    roles = arrays[0] if len(arrays) == len(given) else {}
    return Report(_native.evaluate(inputs, {**roles, **options}), options)


def merge(*states: Path | Sequence[Path] | Iterator[Path], **options: Unpack[MergeOptions]) -> Report:
    """Reports on saved states as if their data had been scored together, in this order.

    Each is a file that `save=` wrote, a folder or glob of them, or a list of those. The keywords are
    `allow_repeats`, `no_split`, `train_value`, `features`, `min_rows`, `model`, `rank`, `baseline`,
    `margin`, `independent`, `skip_unmatched`, `require`, `fail_on`, `html`, `title`, `unit`, `save` and
    `no_sign_request`; all else comes from the states.
    """
    check_keywords("merge", options, MergeOptions.__annotations__)
    paths = [os.fsdecode(path) for given in states for path in listed(given, "states")]
    return Report(_native.merge(paths, options), options)
