"""Times --explain beside Polars and DuckDB, which only sum the errors in bins of each feature, once.

Run it with the Python that run.sh sets up. It prints a Markdown table.
"""

import json
import statistics
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from compare import peak_megabytes
from options import seconds, usual_parser

GROUP_ROWS = 1_000_000
# Each with the width of a bin, which the peers are given and regscore is not.
NUMBERS = {"km": 2.0, "day": 4.0, "hour": 1.0, "stops": 1.0} | {f"x{index}": 0.1 for index in range(12)}
TEXTS = {"vehicle": 4, "region": 20, "depot": 200, "courier": 2000}


def write_input(path: Path, rows: int, seed: int) -> None:
    """Errors are larger on long trips by one vehicle, and biased for one region."""
    rng = np.random.default_rng(seed)

    def group(size: int) -> pa.Table:
        codes = {name: rng.integers(0, count, size) for name, count in TEXTS.items()}
        km, predicted = rng.lognormal(2, 1, size).round(1), rng.uniform(20, 60, size).astype(np.float32)
        error = rng.normal(0, 3, size) * np.where((km > 15) & (codes["vehicle"] == 0), 3, 1)
        columns = {
            "y_true": (predicted + error + 3 * (codes["region"] == 7)).round(1),
            "y_pred": predicted,
            "km": km,
            "day": rng.integers(19_000, 19_365, size, np.int32).astype("datetime64[D]"),
            "hour": rng.integers(0, 24, size),
            "stops": rng.poisson(3, size),
        }
        columns |= {f"x{index}": rng.standard_normal(size, np.float32) for index in range(12)}
        texts = {name: pa.array([f"{name[0]}{i}" for i in range(count)]) for name, count in TEXTS.items()}
        return pa.table(columns | {name: texts[name].take(codes[name]) for name in TEXTS})

    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, group(1).schema) as writer:
        for start in range(0, rows, GROUP_ROWS):
            writer.write_table(group(min(GROUP_ROWS, rows - start)))


def with_polars(path: Path) -> None:
    error = (pl.col("y_true") - pl.col("y_pred")).alias("e")
    keys = [(pl.col(name).to_physical() / width).floor().cast(pl.Int32) for name, width in NUMBERS.items()]
    sums = {"rows": pl.len(), "sum": error.sum(), "absolute": error.abs().sum(), "squared": (error**2).sum()}
    queries = [pl.scan_parquet(path).group_by(key).agg(**sums) for key in [*keys, *map(pl.col, TEXTS)]]
    pl.collect_all(queries, engine="streaming")


def with_duckdb(path: Path) -> None:
    values = {name: name for name in NUMBERS} | {"day": "(day - date '1970-01-01')"}
    bins = ", ".join(f"floor({values[name]} / {width})::int as {name}" for name, width in NUMBERS.items())
    rows = f"select {bins}, {', '.join(TEXTS)}, y_true - y_pred as e from read_parquet($path)"
    sets = ", ".join(f"({name})" for name in [*NUMBERS, *TEXTS])
    query = f"select count(*), sum(e), sum(abs(e)), sum(e * e) from ({rows}) group by grouping sets ({sets})"
    duckdb.execute(query, {"path": str(path)}).fetchall()


def main() -> None:
    args = usual_parser(__doc__).parse_args()
    path = args.data / f"explain-{args.rows}-{args.seed}.parquet"
    if not path.exists():
        write_input(path, args.rows, args.seed)
    argv = [str(args.binary), str(path), "--explain", "--format", "json"]

    def with_regscore() -> None:
        slices = json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)["results"][0][
            "slices"
        ]
        found = [sorted(found["where"]) for found in slices[:2]]
        assert found == [["km>=15", "vehicle=v0"], ["region=r7"]], found

    runners = [with_regscore, lambda: with_polars(path), lambda: with_duckdb(path)]
    turns = [[seconds(run, None) for run in runners] for _ in range(args.runs + 1)]
    ours, *theirs = (statistics.median(times) for times in zip(*turns[1:], strict=True))
    print("| regscore, s | Polars | DuckDB | Over the faster | Peak MB |\n|--:|--:|--:|--:|--:|")
    times = " | ".join(f"{value:.2f}" for value in [ours, *theirs])
    print(f"| {times} | {min(theirs) / ours:.1f}× | {peak_megabytes(argv):.0f} |")


if __name__ == "__main__":
    main()
