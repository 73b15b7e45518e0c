"""Measures how much of each workload only one thread can do, and estimates what many cores would gain.

It runs on one thread, so that elapsed time is processor time. `-v` says how long each stage that threads
share took, and how long it held a lock. All other time is serial: starting, planning and reporting.
"""

import re
import statistics
import subprocess
import time

from compare import command
from options import usual_parser
from workloads import WORKLOADS

CORES = 64
MILLISECONDS = {"ns": 1e-6, "µs": 1e-3, "ms": 1.0, "s": 1e3}
PASS = re.compile(r"a pass took ([\d.]+)(\w+), and held a lock for ([\d.]+)(\w+)")


def measure(argv: list[str]) -> tuple[float, float, float]:
    """Milliseconds in all, outside the passes, and under a lock."""
    start = time.perf_counter()
    run = subprocess.run(
        [*argv, "-v", "-j", "1"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
    )
    whole = 1000 * (time.perf_counter() - start)
    passes = PASS.findall(run.stderr.decode())
    shared, locked = (sum(float(one[at]) * MILLISECONDS[one[at + 1]] for one in passes) for at in (0, 2))
    return whole, whole - shared, locked


def main() -> None:
    parser = usual_parser(__doc__)
    parser.add_argument("workloads", nargs="+", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.set_defaults(rows=50_000_000, seed=1, runs=7)
    args = parser.parse_args()

    print(f"| Workload | One thread, ms | Outside the scan, ms | Under a lock | Most on {CORES} cores |")
    print("|---|--:|--:|--:|--:|")
    for name in args.workloads:
        load = WORKLOADS[name]
        argv = command(args.binary, load, load.prepare(args.data.resolve() / name, args.rows, args.seed))
        runs = [measure(argv) for _ in range(args.runs)]
        whole, outside, locked = map(statistics.median, zip(*runs, strict=True))
        serial = (outside + locked) / whole
        speed_up = 1 / (serial + (1 - serial) / CORES)
        print(
            f"| {name} | {whole:.0f} | {outside:.1f} | {locked / whole:.2%} | {speed_up:.0f}× |", flush=True
        )


if __name__ == "__main__":
    main()
