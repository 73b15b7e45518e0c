"""Races workloads that are drawn at random, checks each answer, and prints the worst ratios first.

A draw is known by its seed, so `--first 17 --draws 1` gives that one again, and keeps its file.
"""

import argparse
import statistics
import sys
from pathlib import Path

from compare import check_answer, command, measure, peak_megabytes
from engines import ENGINES
from shapes import draw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/regscore"))
    parser.add_argument("--data", type=Path, default=Path("target/peers/data"))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--first", type=int, default=1, help="the seed of the first draw")
    parser.add_argument("--draws", type=int, default=60)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    lines = []
    for seed in range(args.first, args.first + args.draws):
        shape = draw(seed)
        load = shape.workload()
        path = load.prepare(args.data.resolve() / "sweep", args.rows, seed)
        argv = command(args.binary, load, path)
        check_answer(argv, load, path)
        seconds = measure(argv, load, path, args.runs)
        fastest = min(seconds.keys() & ENGINES.keys(), key=seconds.__getitem__)
        ratio = seconds[fastest] / seconds["regscore"]
        cells = [f"{ratio:.2f}×", f"{1000 * seconds['regscore']:.0f}", fastest, f"{peak_megabytes(argv):.0f}"]
        lines.append((ratio, shape.bound(), f"| {' | '.join(cells)} | {shape.bound()} | {seed} | {shape} |"))
        print(lines[-1][2], file=sys.stderr, flush=True)

    print("| Ratio | ms | Fastest peer | Peak MB | Bound by | Seed | Shape |\n|--:|--:|---|--:|---|--:|---|")
    print(*(line for *_, line in sorted(lines)), sep="\n")
    for kind, is_bound in [("Bound by a codec or the disk", True), ("The others", False)]:
        if ratios := [ratio for ratio, bound, _ in lines if bool(bound) == is_bound]:
            spread = f"{min(ratios):.2f}× to {max(ratios):.2f}×, median {statistics.median(ratios):.2f}×"
            under = ", ".join(f"{sum(ratio < aim for ratio in ratios)} under {aim}×" for aim in (1, 1.2, 2))
            print(f"\n{kind}: {len(ratios)} draws, {spread}; {under}.")


if __name__ == "__main__":
    main()
