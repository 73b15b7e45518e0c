"""The files that the comparison scores, each written as the tool that people use would write it."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

Rng = np.random.Generator
Writer = Callable[[Rng, int, Path], object]


@dataclass(frozen=True)
class Workload:
    file: str
    write: Writer
    share: float = 1.0  # of the rows asked for
    split: str | None = None
    by: tuple[str, ...] = ()
    group: str | None = None
    weighted: bool = False
    is_cold: bool = False
    by_month: bool = False
    least_km: int | None = None
    residuals: bool = False
    joined: bool = False

    def keys(self) -> list[str]:
        """What a peer groups by, in SQL. For residuals it only bins the predictions."""
        keys = [*self.by, self.split, self.group]
        keys += [self.by_month and "extract(month from day)", self.residuals and "floor(y_pred / 10000)"]
        return [key for key in keys if key]

    def prepare(self, folder: Path, rows: int, seed: int) -> Path:
        """Writes the input, unless the folder holds it for these rows and this seed."""
        stamp, wanted = folder / ".written", f"{rows} {seed}"
        if not stamp.exists() or stamp.read_text() != wanted:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            self.write(np.random.default_rng(seed), int(rows * self.share), folder / self.file)
            os.sync()  # or the write-back slows whoever runs first
            stamp.write_text(wanted)
        return folder / self.file


def sets_of(path: Path) -> dict[str, str]:
    if path.name == "sets":
        return {name: f"{path}/{name}.parquet" for name in ("train", "test")}
    return {"all": f"{path}/*.parquet" if path.is_dir() else str(path)}


def labels_of(path: Path) -> Path:
    return path.with_stem("labels")


def prices(rng: Rng, rows: int) -> pa.Table:
    y = np.exp(rng.normal(12, 0.5, rows))
    return pa.table({"y_true": y, "y_pred": y * np.exp(rng.normal(0, 0.1, rows))})


def model_output(rng: Rng, rows: int) -> pa.Table:
    """As a boosted model leaves it: rounded labels and float32 predictions."""
    y, p = (column.to_numpy() for column in prices(rng, rows).columns)
    return pa.table({"y_true": np.round(y, -3), "y_pred": p.astype("f4")})


def with_key(table: pa.Table, name: str, values: list[str], codes: Any) -> pa.Table:
    return table.append_column(name, pa.array(values).take(pa.array(codes)))


def by_pyarrow(**options: object) -> Writer:
    return lambda rng, rows, path: pq.write_table(prices(rng, rows), path, **options)


def with_regions(count: int) -> Writer:
    def write(rng: Rng, rows: int, path: Path) -> None:
        names, codes = [f"r{index:06}" for index in range(count)], rng.integers(0, count, rows)
        pq.write_table(with_key(model_output(rng, rows), "region", names, codes), path)

    return write


def write_sets(rng: Rng, rows: int, path: Path) -> None:
    path.mkdir()
    pq.write_table(model_output(rng, rows * 4 // 5), path / "train.parquet")
    pq.write_table(model_output(rng, rows // 5), path / "test.parquet")


def write_split(rng: Rng, rows: int, path: Path) -> None:
    codes = (rng.random(rows) < 0.2).astype("i1")
    pq.write_table(with_key(model_output(rng, rows), "split", ["train", "test"], codes), path)


def write_unlabelled(rng: Rng, rows: int, path: Path) -> None:
    table = prices(rng, rows)
    y = pa.array(table["y_true"].to_numpy(), mask=rng.random(rows) < 0.05)
    pq.write_table(table.set_column(0, "y_true", y), path)


def write_arrow(rng: Rng, rows: int, path: Path) -> None:
    table = prices(rng, rows)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=1 << 16)


def write_duckdb(rng: Rng, rows: int, path: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        connection.from_arrow(prices(rng, rows)).write_parquet(str(path))


def write_zstd(rng: Rng, rows: int, path: Path) -> None:
    pl.DataFrame(prices(rng, rows)).write_parquet(path)


def write_parts(rng: Rng, rows: int, path: Path) -> None:
    path.mkdir()
    for part in range(2000):
        pq.write_table(prices(rng, rows // 2000), path / f"part-{part:05}.parquet")


def write_csv(rng: Rng, rows: int, path: Path) -> None:
    pl.DataFrame(prices(rng, rows)).write_csv(path)


def write_wide_csv(rng: Rng, rows: int, path: Path) -> None:
    notes = ["plain", "with, a comma", 'with "quotes"', "a longer remark about this row"]
    table = with_key(model_output(rng, rows), "note", notes, rng.integers(0, len(notes), rows))
    features = {f"x{index}": np.round(rng.normal(size=rows), 4) for index in range(12)}
    pl.DataFrame(features).hstack(pl.DataFrame(table)).write_csv(path)


def write_join(rng: Rng, rows: int, path: Path, is_shuffled: bool = True) -> None:
    table = prices(rng, rows).append_column("id", pa.array(rng.integers(1, 99, rows).cumsum()))
    pq.write_table(table.select(["id", "y_true"]), labels_of(path))
    order = rng.permutation(rows) if is_shuffled else np.arange(rows)
    pq.write_table(table.select(["id", "y_pred"]).take(order), path)


def write_features(rng: Rng, rows: int, path: Path) -> None:
    table, feature = prices(rng, rows), pa.array(rng.random(rows, "f4"))
    for index in range(30):
        table = table.add_column(index % 3, f"x{index}", feature)
    pq.write_table(table, path, row_group_size=122_880, use_dictionary=False)


def write_trips(rng: Rng, rows: int, path: Path) -> None:
    """A year of them, in order of time."""
    days = np.datetime64("2025-01-01") + np.sort(rng.integers(0, 365, rows))
    table = model_output(rng, rows).append_column("day", pa.array(days))
    table = table.append_column("customer", pa.array(rng.integers(0, 20_000, rows, "i4")))
    pq.write_table(table.append_column("km", pa.array(rng.integers(1, 200, rows, "i4"))), path)


WORKLOADS = {
    "train-test": Workload("sets", write_sets),
    "parquet": Workload("p.parquet", by_pyarrow()),
    "parquet-plain": Workload("p.parquet", by_pyarrow(compression="none", use_dictionary=False)),
    "parquet-duckdb": Workload("p.parquet", write_duckdb),
    "parquet-zstd": Workload("p.parquet", write_zstd),
    "arrow": Workload("p.arrow", write_arrow),
    "split": Workload("p.parquet", write_split, split="split"),
    "unlabelled": Workload("p.parquet", write_unlabelled),
    "many-files": Workload("parts", write_parts, share=0.4),
    "one-row-group": Workload("p.parquet", by_pyarrow(row_group_size=1 << 26)),
    "csv": Workload("p.csv", write_csv, share=0.4),
    "csv-wide": Workload("p.csv", write_wide_csv, share=0.15),
    "residuals": Workload("p.parquet", by_pyarrow(), residuals=True),
    "by-200": Workload("p.parquet", with_regions(200), by=("region",)),
    "by-100k": Workload("p.parquet", with_regions(100_000), by=("region",)),
    "by-day": Workload("p.parquet", write_trips, by=("day",)),
    "by-month": Workload("p.parquet", write_trips, by_month=True),
    "where": Workload("p.parquet", write_trips, least_km=100),
    "join": Workload("p.parquet", write_join, share=0.4, joined=True),
    "join-ordered": Workload("p.parquet", partial(write_join, is_shuffled=False), share=0.4, joined=True),
    "group": Workload("p.parquet", write_trips, group="customer"),
    "features": Workload("p.parquet", write_features, share=0.3),
    "cold": Workload("p.parquet", by_pyarrow(), is_cold=True),
    "cold-features": Workload("p.parquet", write_features, share=0.3, is_cold=True),
}
