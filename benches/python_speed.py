"""Times the Python package against scikit-learn, Polars and the command line.

    pip install . numpy polars scikit-learn
    cargo build --release
    python benches/python_speed.py

The two sides of each race take turns, and must agree on the MAE or the correlation. Times are medians.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import stats
from sklearn import metrics

import regscore

Floats = NDArray[np.float64]
# Does the job once, and gives the MAE.
Runner = Callable[[], float | None]


def with_score(actual: Floats, predicted: Floats) -> float | None:
    return regscore.score(actual, predicted).mae


def with_scikit_learn(actual: Floats, predicted: Floats) -> float:
    metrics.mean_squared_error(actual, predicted)
    metrics.mean_absolute_percentage_error(actual, predicted)
    metrics.r2_score(actual, predicted)
    return float(metrics.mean_absolute_error(actual, predicted))


def with_evaluate(data: pl.DataFrame | pl.LazyFrame | Path) -> float | None:
    return regscore.evaluate(data).result().mae


def with_polars(frame: pl.DataFrame | pl.LazyFrame, engine: str) -> float:
    """The default metrics, but for those that follow from the others at no cost."""
    actual, predicted = pl.col("y_true"), pl.col("y_pred")
    error = actual - predicted
    query = frame.lazy().select(
        mae=error.abs().mean(),
        mse=(error * error).mean(),
        max_error=error.abs().max(),
        mape=(error / actual).abs().filter(actual != 0).mean(),
        absolute_actual=actual.abs().mean(),
        error_variance=error.var(ddof=0),
        pearson=pl.corr(actual, predicted),
        mean_residual=error.mean(),
        actual_mean=actual.mean(),
        actual_variance=actual.var(ddof=0),
    )
    return float(query.collect(engine=engine)["mae"][0])


def with_polars_four(frame: pl.DataFrame, engine: str) -> float:
    """Only MAE, MSE, MAPE and R², which is less than regscore computes."""
    actual = pl.col("y_true")
    error = actual - pl.col("y_pred")
    query = frame.lazy().select(
        mae=error.abs().mean(),
        mse=(error * error).mean(),
        mape=(error / actual).abs().mean(),
        actual_variance=actual.var(ddof=0),
    )
    return float(query.collect(engine=engine)["mae"][0])


def with_command(binary: Path, path: Path) -> float:
    report = json.loads(subprocess.check_output([binary, path, "--format", "json", "--quiet"]))
    return float(report["results"][0]["metrics"]["mae"])


def peak_megabytes_of_lazy_frame(path: Path) -> float:
    """In a process of its own, with the interpreter and Polars."""
    code = (
        "import sys, polars, regscore; regscore.evaluate(polars.scan_parquet(sys.argv[1]));"
        "print(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    )
    return int(subprocess.check_output([sys.executable, "-c", code, path])) / 1024


def race(job: str, ours: Runner, peers: dict[str, Runner], rounds: int, within: float = 1e-9) -> None:
    runners = {"regscore": ours, **peers}
    # This first run also warms the caches.
    answers = {name: run() or math.nan for name, run in runners.items()}
    if not all(math.isclose(answer, answers["regscore"], rel_tol=within) for answer in answers.values()):
        raise SystemExit(f"{job}: the answers differ: {answers}")
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, run in runners.items():
            started = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - started)
    own = statistics.median(seconds["regscore"])
    for name in peers:
        peer = statistics.median(seconds[name])
        print(f"| {job} | {name} | {own * 1e3:,.3f} | {peer * 1e3:,.3f} | {peer / own:.2f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parents[1] / "target/release/regscore")
    arguments = parser.parse_args()
    rows, rounds = arguments.rows, arguments.rounds
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} is not there; run cargo build --release, or give --binary")

    generator = np.random.default_rng(0)
    actual = generator.lognormal(5, 1, rows)
    predicted = actual + generator.normal(0, 20, rows)
    print("| Job | Peer | regscore, ms | Peer, ms | Speed-up |\n|---|---|---|---|---|")

    for count, turns in [(rows, rounds), (1000, 100 * rounds)]:
        columns = actual[:count], predicted[:count]
        peer: Runner = partial(with_scikit_learn, *columns)
        race(
            f"`score`, {count:,} rows", partial(with_score, *columns), {"scikit-learn, 4 calls": peer}, turns
        )

    some = actual[: rows * 2 // 5], predicted[: rows * 2 // 5]
    race(
        f"`spearman`, {len(some[0]):,} rows",
        lambda: regscore.score(*some, metrics="spearman").spearman,
        {"SciPy": lambda: float(stats.spearmanr(*some).statistic)},
        min(rounds, 3),
        within=0.005,
    )

    frame = pl.DataFrame({"y_true": actual, "y_pred": predicted})
    queries: dict[str, Runner] = {
        f"Polars {engine}, {name}": partial(query, frame, engine)
        for name, query in [("the same metrics", with_polars), ("4 metrics", with_polars_four)]
        for engine in ["in-memory", "streaming"]
    }
    race(f"`evaluate`, a frame of {rows:,} rows", partial(with_evaluate, frame), queries, rounds)

    few = frame.head(1000)
    peers: dict[str, Runner] = {"Polars in-memory, the same metrics": partial(with_polars, few, "in-memory")}
    race("`evaluate`, a frame of 1,000 rows", partial(with_evaluate, few), peers, 100 * rounds)

    with tempfile.TemporaryDirectory() as folder:
        writers: list[tuple[str, Callable[[Path], object]]] = [
            ("zstd Parquet", frame.write_parquet),
            ("plain Parquet", partial(frame.write_parquet, compression="uncompressed")),
            ("Arrow", frame.write_ipc),
        ]
        for name, write in writers:
            path = Path(folder, name)
            write(path)
            peer = partial(with_command, arguments.binary.resolve(), path)
            race(f"`evaluate`, {name} file", partial(with_evaluate, path), {"the command line": peer}, rounds)
            path.unlink()

        frame.write_parquet(path)
        lazy, job = pl.scan_parquet(path), "`evaluate`, a `LazyFrame` of that zstd file"
        race(
            job,
            partial(with_evaluate, lazy),
            {"Polars streaming, the same metrics": partial(with_polars, lazy, "streaming")},
            rounds,
        )
        print(f"\nThat `LazyFrame` peaks at {peak_megabytes_of_lazy_frame(path):.0f} MB.")


if __name__ == "__main__":
    main()
