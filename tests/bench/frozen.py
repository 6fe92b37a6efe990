"""The part "frozen": a shipped game's start."""
import functools
import itertools
import statistics

from runner import Bench, Figures, Home, Parts, require
from workload import workload

STARTS = 31


def freeze(home: Home) -> list[str]:
    """Checks the file against the floor's answers. Gives some of its paths."""
    home.start("load")
    home.packctl("freeze", "-o", str(home.path / "frozen"))
    home.packctl("stop")
    require(home.measure("packd-files", home.path / "frozen")["digest"] == home.measure("floor-files")["digest"],
            "a winner or its bytes in a frozen file")
    with open(home.folder / "paths.txt") as lines:
        return [line.rstrip("\n") for line in itertools.islice(lines, STARTS)]


def starts(home: Home, paths: list[str]) -> Figures:
    runs = [home.measure("frozen-start", home.path / "frozen", path) for path in paths]
    return {"us": statistics.median(run["us"] for run in runs), "digest": runs[0]["digest"]}


def frozen(bench: Bench, count: int) -> None:
    with bench.home(workload(bench.store, "zips", count)) as few, \
            bench.home(workload(bench.store, "zips", count * 10)) as many:
        more_paths, paths = freeze(many), freeze(few)
        ours, larger, physfs = bench.medians(functools.partial(starts, few, paths),
                                             functools.partial(starts, many, more_paths),
                                             functools.partial(few.measure, "physfs-start", paths[0]))
    require(ours["digest"] == physfs["digest"], "the first file of a frozen file")
    work = "ZIPs, frozen: open, look up, read"
    bench.row(f"{count:,} {work}", "us", ours["us"], "PhysicsFS", physfs["us"], at_least=2000, times_faster=True)
    bench.row(f"{count * 10:,} {work}", "us", larger["us"], "a tenth of them", ours["us"], at_most=1.5)


def parts(bench: Bench, shrink: int) -> Parts:
    return {"frozen": lambda: frozen(bench, 1000 // shrink)}
