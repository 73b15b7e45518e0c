"""Draws a workload at random: how its file is written, what its columns are, and what is asked of it."""

import random
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from workloads import Rng, Workload, labels_of, prices

KEY_TYPES = ["integer", "short-text", "long-text", "date", "timestamp", "float", "boolean", "uuid"]
ID_TYPES = ["integer", "integer", "long-text", "uuid"]
NUMBER_TYPES = ["float64", "float64", "float32", "rounded", "integer", "decimal"]
SHARE_OF_ROWS = {"parquet": 1, "arrow": 1, "csv": 0.4, "jsonl": 0.2}


@dataclass(frozen=True)
class Shape:
    format: str
    writer: str
    codec: str
    encoding: str
    group_rows: int
    numbers: str
    nulls: float
    features: int
    job: str
    keys: tuple[tuple[str, int], ...]  # each one's type, and how many values it has
    is_sorted: bool
    is_cold: bool

    def __str__(self) -> str:
        words = [self.format]
        if self.format == "parquet":
            words += [self.writer, self.codec, self.encoding, f"groups of {self.group_rows:,}"]
        words += [self.numbers, self.nulls and "nulls", self.features and "wide", self.is_cold and "cold"]
        keys = " and ".join(f"{kind}×{count:,}" if count else kind for kind, count in self.keys)
        words += [f"{self.job} {keys}".strip(), self.keys and ("sorted" if self.is_sorted else "shuffled")]
        return ", ".join(word for word in words if word)

    def bound(self) -> str:
        """What limits every engine alike, if anything does."""
        if self.is_cold:
            return "disk"
        return "codec" if self.format == "parquet" and self.codec in ("zstd", "gzip") else ""

    def workload(self) -> Workload:
        return Workload(
            f"p.{self.format}",
            self.write,
            share=SHARE_OF_ROWS[self.format] * (0.5 if self.features or self.job == "join" else 1),
            by=tuple(f"k{index}" for index in range(len(self.keys))) if self.job == "by" else (),
            least_km=100 if self.job == "where" else None,
            weighted=self.job == "weights",
            joined=self.job == "join",
            is_cold=self.is_cold,
        )

    def write(self, rng: Rng, rows: int, path: Path) -> None:
        columns = numbers(self.numbers, self.nulls, rng, rows)
        feature = pa.array(np.round(rng.random(rows), 4))
        columns |= {f"x{index}": feature for index in range(self.features)}
        if self.job == "where":
            columns["km"] = pa.array(rng.integers(1, 200, rows, "i4"))
        if self.job == "weights":
            columns["w"] = pa.array(rng.integers(1, 50, rows) / 4)
        if self.job == "join":
            ids = values(self.keys[0][0], rows, rng, self.format)
            self.save(pa.table({"id": ids, "y_true": columns.pop("y_true")}), labels_of(path))
            order = np.arange(rows) if self.is_sorted else rng.permutation(rows)
            return self.save(pa.table({"id": ids, **columns}).take(order), path)
        for index, (kind, count) in enumerate(self.keys):
            codes = rng.integers(0, count, rows)
            codes = np.sort(codes) if self.is_sorted and index == 0 else codes
            columns[f"k{index}"] = values(kind, count, rng, self.format).take(codes)
        return self.save(pa.table(columns), path)

    def save(self, table: pa.Table, path: Path) -> None:
        codec = "uncompressed" if self.codec == "none" else self.codec
        if self.format == "arrow":
            with pa.ipc.new_file(path, table.schema) as writer:
                writer.write_table(table, max_chunksize=self.group_rows)
        elif self.format == "csv":
            pl.DataFrame(table).write_csv(path)
        elif self.format == "jsonl":
            pl.DataFrame(table).write_ndjson(path)
        elif self.writer == "polars":
            pl.DataFrame(table).write_parquet(path, compression=codec, row_group_size=self.group_rows)
        elif self.writer == "duckdb":
            with duckdb.connect() as connection:
                connection.execute("set enable_progress_bar = false")
                connection.from_arrow(table).write_parquet(
                    str(path), compression=codec, row_group_size=self.group_rows
                )
        else:
            floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
            encodings = {
                "use_dictionary": not self.encoding,
                "use_byte_stream_split": self.encoding == "split" and floats,
            }
            pq.write_table(table, path, self.group_rows, compression=self.codec, **encodings)


def numbers(kind: str, nulls: float, rng: Rng, rows: int) -> dict[str, pa.Array]:
    y, p = (column.to_numpy() for column in prices(rng, rows).columns)
    if kind == "float32":
        y, p = y.astype("f4"), p.astype("f4")
    elif kind == "rounded":
        y, p = np.round(y, -3), p.astype("f4")
    elif kind == "integer":
        y = y.astype("i8")
    actuals = pa.array(y, mask=rng.random(rows) < nulls if nulls else None)
    if kind == "decimal":
        actuals = pc.cast(pc.round(actuals, 2), pa.decimal128(12, 2), safe=False)
    return {"y_true": actuals, "y_pred": pa.array(p)}


def values(kind: str, count: int, rng: Rng, file_format: str) -> pa.Array:
    """So many distinct values. All but UUIDs rise."""
    index = np.arange(count)
    if kind in ("short-text", "long-text"):
        prefix, digits = ("k", 6) if kind == "short-text" else ("customer-account-", 9)
        return (prefix + pl.Series(index).cast(pl.String).str.zfill(digits)).to_arrow().cast(pa.string())
    if kind == "uuid":
        raw = pa.FixedSizeBinaryArray.from_buffers(
            pa.binary(16), count, [None, pa.py_buffer(rng.bytes(16 * count))]
        )
        if file_format == "parquet" and count % 2:
            return raw
        digits = pl.Series(raw).bin.encode("hex")
        parts = [
            digits.str.slice(start, length) for start, length in [(0, 8), (8, 4), (12, 4), (16, 4), (20, 12)]
        ]
        return pl.select(pl.concat_str(parts, separator="-")).to_series().to_arrow().cast(pa.string())
    makers = {
        "integer": lambda: rng.integers(1, 99, count).cumsum(),
        "date": lambda: np.datetime64("1900-01-01") + index,
        "timestamp": lambda: np.datetime64("2020-01-01", "us") + index * np.timedelta64(1, "h"),
        "float": lambda: index / 4,
        "boolean": lambda: index > 0,
    }
    return pa.array(makers[kind]())


def draw(seed: int) -> Shape:
    dice = random.Random(seed)
    job = dice.choices(["plain", "by", "where", "weights", "join"], [3, 8, 1.5, 1.5, 3])[0]
    keys: list[tuple[str, int]] = []
    if job == "join":
        keys = [(dice.choice(ID_TYPES), 0)]
    elif job == "by":
        counts = dice.choice([[5], [200], [201], [5001], [100_000], [12, 201], [501, 40]])
        kinds = dice.choices(KEY_TYPES, k=len(counts))
        keys = [(kind, 2 if kind == "boolean" else count) for kind, count in zip(kinds, counts, strict=True)]
    writer = dice.choice(["pyarrow", "pyarrow", "polars", "duckdb"])
    return Shape(
        format=dice.choices(list(SHARE_OF_ROWS), [14, 2, 3, 1])[0],
        writer=writer,
        codec=dice.choices(["snappy", "zstd", "lz4", "none", "gzip"], [9, 4, 2, 3, 1])[0],
        encoding=dice.choice(["", "", "plain", "split"]) if writer == "pyarrow" else "",
        group_rows=dice.choice([20_000, 122_880, 1 << 20, 1 << 20, 1 << 24]),
        numbers=dice.choice(NUMBER_TYPES),
        nulls=dice.choice([0, 0, 0.05]),
        features=dice.choice([0, 0, 0, 20]),
        job=job,
        keys=tuple(keys),
        is_sorted=dice.random() < 0.4,
        is_cold=dice.random() < 0.12,
    )
