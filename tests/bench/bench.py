"""Measures packd beside its peers and the floors, in one run, and prints the ratios. See docs/performance.md."""
import argparse
import shutil
import sys
from pathlib import Path

import chart
import frozen
import indexing
import inflating
import merged_tree
import repositories
import saving
import screens
import solving
from runner import Bench

MODULES = [indexing, solving, repositories, saving, frozen, screens, inflating, merged_tree]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--workloads", type=Path, help="where they are kept (default: BUILD/bench/workloads)")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", action="append", metavar="PART")
    parser.add_argument("--smoke", action="store_true", help="tiny workloads: checks the answers, not the targets")
    options = parser.parse_args()
    if not shutil.which("watchman"):
        sys.exit("bench: Watchman is not installed; try: make deps bench")
    store = (options.workloads or options.build / "bench/workloads").resolve()
    store.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.build.resolve(), store, 1 if options.smoke else options.rounds)
    shrink = 100 if options.smoke else 1
    parts = {name: run for module in MODULES for name, run in module.parts(bench, shrink).items()}
    if not set(options.only or []) <= parts.keys():
        parser.error(f"the parts are {', '.join(parts)}")
    if options.smoke:
        print("A smoke run: its answers are checked, but the targets are for workloads 100 times the size.\n")
    print("| work | packd | beside | ratio | target |\n| --- | --- | --- | --- | --- |")
    for part in options.only or parts:
        parts[part]()
    (options.build / "bench/ratios.svg").write_text(chart.draw(bench.ratios))
    return int(bench.missed > 0 and not options.smoke)


if __name__ == "__main__":
    sys.exit(main())
