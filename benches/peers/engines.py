"""The same question for each peer: rows, MAE, MSE, MAPE and the target's variance, in one scan."""

import functools
from collections.abc import Callable
from pathlib import Path

import chdb
import datafusion
import duckdb
import polars as pl
import pyarrow as pa

from workloads import Workload

READERS = {".csv": pl.scan_csv, ".arrow": pl.scan_ipc, ".jsonl": pl.scan_ndjson}


def query(load: Workload, source: str, labels: str, variance: str = "var_pop") -> str:
    if load.joined:
        source = f"{source} p join {labels} l on p.id = l.id"
    if load.least_km:
        source += f" where km >= {load.least_km}"
    mean = "sum(w * {}) / sum(w + 0 * e)" if load.weighted else "avg({})"
    means = [mean.format(term) for term in ("abs(e)", "e * e", "abs(e / y)")]
    metrics = f"count(e) n, {means[0]} a, {means[1]} b, {means[2]} c, {variance}(y) d"
    y = "cast(y_true as double)" if variance == "var_pop" else "toFloat64(y_true)"
    rows = f"select *, {y} as y, {y} - y_pred as e from {source}"
    return f"select {metrics} from ({rows})" + (f" group by {', '.join(load.keys())}" if load.keys() else "")


@functools.cache
def duckdb_connection() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute("set enable_progress_bar = false")


@functools.cache
def datafusion_context() -> datafusion.SessionContext:
    return datafusion.SessionContext().enable_url_table()


def run_duckdb(load: Workload, source: str, labels: Path) -> pa.Table:
    return pa.table(duckdb_connection().sql(query(load, f"'{source}'", f"'{labels}'")))


def run_datafusion(load: Workload, source: str, labels: Path) -> pa.Table:
    return datafusion_context().sql(query(load, f"'{source}'", f"'{labels}'")).to_arrow_table()


def run_clickhouse(load: Workload, source: str, labels: Path) -> pa.Table:
    return chdb.query(query(load, f"file('{source}')", f"file('{labels}')", "varPop"), "ArrowTable")


def run_polars(load: Workload, source: str, labels: Path) -> pa.Table:
    scan = READERS.get(Path(source).suffix, pl.scan_parquet)
    frame = scan(source)
    if load.joined:
        frame = frame.join(scan(labels), on="id")
    if load.least_km:
        frame = frame.filter(pl.col("km") >= load.least_km)
    y = pl.col("y_true").cast(pl.Float64)
    e = y - pl.col("y_pred").cast(pl.Float64)
    terms = {"a": e.abs(), "b": e * e, "c": (e / y).abs()}
    w = pl.col("w")
    metrics = {
        "n": e.count(),
        **{
            name: (w * term).sum() / (w + 0 * e).sum() if load.weighted else term.mean()
            for name, term in terms.items()
        },
        "d": y.var(ddof=0),
    }
    plan = frame.group_by(pl.sql_expr(load.keys())).agg(**metrics) if load.keys() else frame.select(**metrics)
    return plan.collect(engine="streaming").to_arrow()


ENGINES: dict[str, Callable[[Workload, str, Path], pa.Table]] = {
    "Polars": run_polars,
    "DuckDB": run_duckdb,
    "DataFusion": run_datafusion,
    "ClickHouse": run_clickhouse,
}
