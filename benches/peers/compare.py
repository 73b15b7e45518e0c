"""Times regscore beside Polars, DuckDB, DataFusion and ClickHouse, and prints a Markdown table.

regscore is timed as a whole process, and its answer is checked against Polars'. The peers are timed
warm, inside this process, with no start-up. All take turns, so that drift reaches each alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import chart
from engines import ENGINES, run_polars
from workloads import WORKLOADS, Workload, labels_of, sets_of

COLUMNS = ["regscore", *ENGINES, "Read only"]


def command(binary: Path, load: Workload, path: Path) -> list[str]:
    sets = sets_of(path)
    argv = (
        [str(path)]
        if "all" in sets
        else [word for name, file in sets.items() for word in (f"--{name}", file)]
    )
    argv += ["--split", load.split] if load.split else []
    argv += [word for key in load.by for word in ("--by", key)]
    argv += ["--group", load.group] if load.group else []
    argv += ["-w", "w"] if load.weighted else []
    argv += ["--by", "month(day)"] if load.by_month else []
    argv += ["--where", f"km>={load.least_km}"] if load.least_km else []
    argv += ["--residuals"] if load.residuals else []
    argv += ["--labels", str(labels_of(path)), "--on", "id"] if load.joined else []
    return [str(binary), *argv, "--format", "json"]


def check_answer(argv: list[str], load: Workload, path: Path) -> None:
    results = json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)["results"]
    parts = results[0]["segments"] if load.by or load.by_month else results
    ours = [[part["rows"], *(part["metrics"][key] for key in ("mae", "mse", "mape", "r2"))] for part in parts]
    theirs = []
    for source in sets_of(path).values():
        for row in run_polars(
            replace(load, residuals=False, group=None), source, labels_of(path)
        ).to_pylist():
            r2 = 1 - row["b"] / row["d"] if row["d"] else None
            theirs += [[row["n"], row["a"], row["b"], row["c"], r2]] if row["n"] else []
    # The peers' variance has no weights, and they spell keys their own ways, so each column is sorted.
    width = 4 if load.weighted else 5
    ours, theirs = (np.sort(np.array(rows, float)[:, :width], axis=0) for rows in (ours, theirs))
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, 1e-9, 1e-9, equal_nan=True):
        sys.exit(f"regscore and Polars disagree on {path}")


def empty_cache(folder: Path) -> None:
    for file in folder.glob("*.*"):
        with open(file, "rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_bytes(folder: Path) -> None:
    """Copies the input out of the page cache on every core, and does nothing with it."""
    span = 1 << 24
    files = [file for file in folder.rglob("*") if file.is_file()]

    def read(piece: tuple[Path, int]) -> None:
        buffer = bytearray(1 << 18)
        with open(piece[0], "rb", buffering=0) as file:
            for offset in range(piece[1], piece[1] + span, len(buffer)):
                if not os.preadv(file.fileno(), [buffer], offset):
                    return

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(
            pool.map(read, [(file, start) for file in files for start in range(0, file.stat().st_size, span)])
        )


def peak_megabytes(argv: list[str]) -> float:
    """Through a small parent, since a child's peak starts from that of whoever started it."""
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", probe, *argv]))
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def take_turns(
    runners: dict[str, Callable[[], object]], runs: int, before: Callable[[], object] = lambda: None
) -> dict[str, float]:
    """Median seconds. A peer 2.5 times behind the best in the first turn sits out the rest."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for turn in range(runs):
        best = min((min(times[name], default=0) for name in runners if name in ENGINES), default=0)
        for name, run in runners.items():
            if turn == 0 or name not in ENGINES or min(times[name]) < 2.5 * best:
                before()
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def run_peer(name: str, load: Workload, path: Path) -> None:
    for source in sets_of(path).values():
        ENGINES[name](load, source, labels_of(path))


def can_read(peer: str, load: Workload, path: Path) -> bool:
    """Also each peer's first turn, which is not timed."""
    # DuckDB would download an extension for it.
    if (peer, path.suffix) == ("DuckDB", ".arrow"):
        return False
    try:
        run_peer(peer, load, path)
    except Exception as error:  # Each engine has its own kinds.
        print(f"{peer} sits out: {str(error)[:100]}", file=sys.stderr)
        return False
    return True


def measure(argv: list[str], load: Workload, path: Path, runs: int) -> dict[str, float]:
    peers = [name for name in ENGINES if can_read(name, load, path)]
    runners: dict[str, Callable[[], object]] = {name: partial(run_peer, name, load, path) for name in peers}
    runners["Read only"] = partial(read_bytes, path.parent)
    runners["regscore"] = partial(subprocess.run, argv, capture_output=True, check=True)
    return take_turns(runners, runs, lambda: load.is_cold and empty_cache(path.parent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="where the inputs are kept: about 22 GB")
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--chart", type=Path, help="also draw the ratios, as SVG")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {', '.join(unknown)}")

    print(f"| Workload | {' | '.join(COLUMNS)} | Over the fastest | Peak MB |")
    print("|---|" + "--:|" * (len(COLUMNS) + 2))
    ratios = []
    for name in args.workloads or WORKLOADS:
        load = WORKLOADS[name]
        path = load.prepare(args.data.resolve() / name, args.rows, args.seed)
        argv = command(args.binary, load, path)
        check_answer(argv, load, path)
        seconds = measure(argv, load, path, args.runs)
        fastest = min(seconds.keys() & ENGINES.keys(), key=seconds.__getitem__)
        ratios.append((name, seconds[fastest] / seconds["regscore"], fastest))
        cells = " | ".join(f"{seconds[column]:.3f}" if column in seconds else "" for column in COLUMNS)
        print(f"| {name} | {cells} | {ratios[-1][1]:.2f}× | {peak_megabytes(argv):.0f} |", flush=True)
    if args.chart:
        args.chart.write_text(chart.draw(ratios))


if __name__ == "__main__":
    main()
