"""Times what compare.py doesn't: other types, formats and options, beside Polars where it can do the same.

Run it with the Python that run.sh sets up. It prints a Markdown table.
"""

import argparse
import gzip
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from compare import peak_megabytes
from workloads import prices

Y, P = pl.col("y_true").cast(pl.Float64), pl.col("y_pred").cast(pl.Float64)
MODELS = [f"m{index}" for index in range(8)]
STATES = 1000
Query = Callable[[Path], pl.LazyFrame]


def defaults(p: pl.Expr = P, w: pl.Expr | float = 1.0) -> list[pl.Expr]:
    e = Y - p
    terms = [e.abs(), e * e, (e / Y).abs()]
    return [*((term if isinstance(w, float) else term * w).sum() for term in terms), Y.var(ddof=0)]


def tweedie(power: float) -> pl.Expr:
    a, b = 2 - power, 1 - power
    return 2 * (Y.pow(a) / (a * b) - Y * P.pow(b) / b + P.pow(a) / a)


def ranking(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Each model's sums in 256 clusters of ids, which pair the models more cheaply than a join does."""
    sums = {"n": pl.len(), "absolute": E.abs().sum(), "squared": (E * E).sum(), "y": Y.mean(), "var": Y.var()}
    return rows.group_by("model", pl.col("id").hash() % 256).agg(**sums)


def quantiles(path: Path) -> pl.LazyFrame:
    low, middle, high = (pl.col(name) for name in ("q10", "q50", "q90"))
    terms = [Y.is_between(low, high), high - low, (low > middle) | (middle > high)]
    for level, column in [(0.1, low), (0.5, middle), (0.9, high)]:
        terms += [pl.max_horizontal(level * (Y - column), (level - 1) * (Y - column)), column >= Y]
    sums = [*defaults(middle), *(term.mean() for term in terms)]
    return pl.scan_parquet(path).group_by("region").agg(term.alias(str(at)) for at, term in enumerate(sums))


E = Y - P
LOSSES = {
    "smape": (2 * E.abs() / (Y.abs() + P.abs())).mean(),
    "rmsle": (Y.log1p() - P.log1p()).pow(2).mean(),
    "median_ae": E.abs().median(),
    "pinball:0.9": pl.max_horizontal(0.9 * E, -0.1 * E).mean(),
    "huber:1000": pl.when(E.abs() <= 1000).then(E * E / 2).otherwise(1000 * (E.abs() - 500)).mean(),
    "poisson": (2 * (Y * (Y / P).log() - E)).mean(),
    "gamma": (2 * ((P / Y).log() + Y / P - 1)).mean(),
    "tweedie:1.5": tweedie(1.5).mean(),
    "within:10%": (E.abs() <= 0.1 * Y.abs()).mean(),
    "spearman": pl.corr(Y, P, method="spearman"),
    "d2_absolute": (Y - Y.median()).abs().mean(),
    "d2_tweedie:1.5": tweedie(1.5).mean() / (8 * (Y.mean().sqrt() - Y.sqrt().mean())),
}


@dataclass(frozen=True)
class Case:
    name: str
    file: str
    flags: str = ""
    polars: list[pl.Expr] | Query | None = None
    piped: bool = False
    cold: bool = False


CASES = [
    Case("plain", "base.parquet", polars=defaults()),
    Case("weights", "base.parquet", "-w w", defaults(w=pl.col("w"))),
    Case("integers", "integers.parquet", polars=defaults()),
    Case("decimals", "decimals.parquet", polars=defaults()),
    Case("2 columns of 200", "wide.parquet", polars=defaults()),
    Case(
        "8 models",
        "models.parquet",
        " ".join(f"-p {m}" for m in MODELS),
        [x for m in MODELS for x in defaults(pl.col(m))],
    ),
    Case("8 models, long", "long.parquet", "--model model --on id", lambda p: ranking(pl.scan_parquet(p))),
    Case(
        "8 models, long and shuffled",
        "shuffled.parquet",
        "--model model --on id",
        lambda p: ranking(pl.scan_parquet(p)),
    ),
    Case(
        "8 models, a file each",
        "models",
        "--model file --on id",
        lambda p: ranking(pl.scan_parquet(p, include_file_paths="model")),
    ),
    *(Case(f"-m {name}", "base.parquet", f"-m {name}", [*defaults(), loss]) for name, loss in LOSSES.items()),
    Case(
        "--worst 100, errors rising",
        "rising.parquet",
        "--worst 100 --show id",
        [*defaults(), E.abs().top_k(100).implode()],
    ),
    Case("3 quantiles by 200 segments", "quantiles.parquet", "--quantile auto --by region", quantiles),
    Case("--html", "base.parquet", "--html {folder}/page.html"),
    Case("--save", "base.parquet", "--save {folder}/base.state"),
    Case("gzip CSV", "p.csv.gz", polars=defaults()),
    Case("JSON Lines", "p.jsonl", polars=defaults()),
    Case("CSV on standard input", "p.csv", piped=True),
    Case("cold page cache", "base.parquet", polars=defaults(), cold=True),
    Case(f"merging {STATES:,} states", "states"),
    Case("1,000 rows", "small.parquet", polars=defaults()),
]


def write_inputs(folder: Path, binary: Path, rows: int, seed: int) -> None:
    """The wide file and the text files have a tenth and a quarter of the rows."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "states").mkdir(parents=True)
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(prices(rng, rows))
    text, few = frame.head(rows // 4), frame.head(rows // 10)
    tables = {
        "base": frame.with_columns(w=rng.uniform(0.1, 3, rows)),
        "integers": frame.cast(pl.Int64),
        "decimals": frame.cast(pl.Decimal(12, 2)),
        "wide": few.with_columns(**{f"x{index}": rng.random(len(few), np.float32) for index in range(198)}),
        "models": frame.select(
            "y_true", **{m: (P * (1 + 0.01 * i)).cast(pl.Float32) for i, m in enumerate(MODELS)}
        ),
        "rising": frame.with_row_index("id").with_columns(y_pred=Y + pl.col("id")),
        "quantiles": frame.select(
            "y_true",
            region=pl.format("r{}", pl.Series(rng.integers(0, 200, rows))),
            **{name: (P * by).cast(pl.Float32) for name, by in [("q10", 0.88), ("q50", 1), ("q90", 1.14)]},
        ),
        "small": frame.head(1000),
    }
    each = frame.head(rows // 8).with_row_index("id")
    models = {m: each.with_columns(y_pred=P * (1 + 0.01 * i)) for i, m in enumerate(MODELS)}
    tables["long"] = pl.concat(part.with_columns(model=pl.lit(m)) for m, part in models.items())
    tables["shuffled"] = tables["long"].sample(fraction=1, shuffle=True, seed=seed)
    tables |= {f"models/{m}": part for m, part in models.items()}
    (folder / "models").mkdir()
    for name, table in tables.items():
        pq.write_table(table.to_arrow(), folder / f"{name}.parquet")
    text.write_csv(folder / "p.csv")
    text.write_ndjson(folder / "p.jsonl")
    (folder / "p.csv.gz").write_bytes(gzip.compress((folder / "p.csv").read_bytes(), 3))
    for day in range(STATES):
        csv = pl.DataFrame(prices(rng, 5000)).with_columns(shop=rng.integers(0, 100, 5000)).write_csv()
        flags = ["--by", "shop", "--residuals", "--worst", "10", "--save", f"{folder}/states/{day}"]
        subprocess.run([str(binary), "-", *flags], input=csv.encode(), capture_output=True, check=True)
    os.sync()


def run_polars(path: Path, metrics: list[pl.Expr] | Query) -> None:
    if callable(metrics):
        metrics(path).collect(engine="streaming")
        return
    scan = {".parquet": pl.scan_parquet, ".jsonl": pl.scan_ndjson}.get(path.suffix, pl.scan_csv)
    scan(path).select(metric.alias(str(index)) for index, metric in enumerate(metrics)).collect(
        engine="streaming"
    )


def seconds(run: Callable[[], object], evicted: Path | None) -> float:
    if evicted:
        with open(evicted, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def measure(case: Case, binary: Path, folder: Path, runs: int) -> str:
    path = folder / case.file
    argv = [
        str(binary),
        *(["merge"] if case.file == "states" else []),
        str(path),
        *case.flags.format(folder=folder).split(),
    ]
    if case.piped:
        argv = ["sh", "-c", 'cat "$1" | "$0" -', *argv]
    runners: list[Callable[[], object]] = [partial(subprocess.run, argv, capture_output=True, check=True)]
    runners += [partial(run_polars, path, case.polars)] if case.polars else []
    turns = [[seconds(run, path if case.cold else None) for run in runners] for _ in range(runs + 1)]
    ours, *theirs = (statistics.median(times) for times in zip(*turns[1:], strict=True))
    beside = f"{theirs[0] * 1e3:.1f} | {theirs[0] / ours:.1f}×" if theirs else " | "
    return f"| {case.name} | {ours * 1e3:.1f} | {beside} | {peak_megabytes(argv):.0f} |"


def usual_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, default=Path("target/release/regscore"))
    parser.add_argument("--data", type=Path, default=Path("target/peers/data"))
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5)
    return parser


def main() -> None:
    parser = usual_parser(__doc__)
    parser.add_argument("cases", nargs="*", help="only those whose name holds one of these words")
    args = parser.parse_args()
    folder = args.data / "options"
    stamp, wanted = folder / ".written", f"{args.rows} {args.seed}"
    if not stamp.exists() or stamp.read_text() != wanted:
        write_inputs(folder, args.binary, args.rows, args.seed)
        stamp.write_text(wanted)
    print("| Case | regscore, ms | Polars, ms | Over Polars | Peak MB |\n|---|--:|--:|--:|--:|")
    for case in CASES:
        if not args.cases or any(word in case.name for word in args.cases):
            print(measure(case, args.binary, folder, args.runs), flush=True)


if __name__ == "__main__":
    main()
