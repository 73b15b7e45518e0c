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

BIN_WIDTH = 10_000  # For residuals the peers only bin the predictions; they skip the quantiles.


def query(load: Workload, source: str, labels: str, variance: str = "var_pop") -> str:
    if load.joined:
        source = f"{source} p join {labels} l on p.id = l.id"
    key = f"floor(y_pred / {BIN_WIDTH})" if load.residuals else load.split or load.by
    if load.by_month:
        key = "extract(month from day)"
    if load.least_km:
        source += f" where km >= {load.least_km}"
    metrics = f"count(e) n, avg(abs(e)) a, avg(e * e) b, avg(abs(e / y_true)) c, {variance}(y_true) d"
    grouping = f" group by {key}" if key else ""
    return f"select {metrics} from (select *, y_true - y_pred as e from {source}){grouping}"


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
    frame = {".csv": pl.scan_csv, ".arrow": pl.scan_ipc}.get(Path(source).suffix, pl.scan_parquet)(source)
    if load.joined:
        frame = frame.join(pl.scan_parquet(labels), on="id")
    if load.least_km:
        frame = frame.filter(pl.col("km") >= load.least_km)
    y = pl.col("y_true").cast(pl.Float64)
    e = y - pl.col("y_pred").cast(pl.Float64)
    metrics = {
        "n": e.count(),
        "a": e.abs().mean(),
        "b": (e * e).mean(),
        "c": (e / y).abs().mean(),
        "d": y.var(ddof=0),
    }
    key = (pl.col("y_pred") / BIN_WIDTH).floor() if load.residuals else load.split or load.by
    if load.by_month:
        key = pl.col("day").dt.month()
    plan = frame.select(**metrics) if key is None else frame.group_by(key).agg(**metrics)
    return plan.collect(engine="streaming").to_arrow()


ENGINES: dict[str, Callable[[Workload, str, Path], pa.Table]] = {
    "Polars": run_polars,
    "DuckDB": run_duckdb,
    "DataFusion": run_datafusion,
    "ClickHouse": run_clickhouse,
}
