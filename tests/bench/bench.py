"""Measures packd beside its peers and the floors, in one run, and prints the ratios. See docs/performance.md."""
import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import chart
import frozen
import inflating
import merged_tree
import repositories
import saving
import screens
import solving
from watchman import private_watchman
from workload import workload

Figures = dict[str, float]
DOOMSDAY_BOOT_PACK = Path("/usr/share/doomsday/net.dengine.stdlib.pack")


class Home:
    """An empty PACK_HOME for one workload, in which measures and commands run."""

    def __init__(self, build: Path, folder: Path, home: Path):
        self.build, self.folder, self.path = build, folder, home
        self.env = {"PATH": os.environ["PATH"], "PACK_PATH": str(folder / "packs"), "PACK_HOME": str(home),
                    "HOME": str(home)}

    def output(self, *command: object) -> str:
        return subprocess.run([str(word) for word in command], cwd=self.folder, env=self.env, check=True,
                              stdout=subprocess.PIPE, encoding="utf-8").stdout

    def measure(self, *arguments: object, program: str = "measure") -> Figures:
        lines = self.output(self.build / "bench" / program, *arguments).splitlines()
        return {name: float(value) for name, value in map(str.split, lines)}

    def packctl(self, *arguments: str) -> str:
        return self.output(self.build / "packctl", *arguments)

    def start(self, *arguments: str) -> Figures:
        """Times a start, and checks the order that it ends with."""
        figures = self.measure("packd-start", *arguments)
        figures["mib"] = memory_mib(json.loads(self.packctl("--json", "status"))["pid"])
        wanted = [*(self.folder / "ids.txt").read_text().split(), "org.bench.all"]
        check(self.packctl("order").split() == wanted, "the load order")
        return figures


def check(is_right: bool, what: str) -> None:
    if not is_right:
        sys.exit(f"bench: {what} is wrong")


def memory_mib(pid: int) -> float:
    """The peak resident size, and the images that a packd keeps for clients without mapping them."""
    peak = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    images = sum(fd.stat().st_blocks * 512 for fd in Path(f"/proc/{pid}/fd").iterdir()
                 if os.path.realpath(fd).startswith("/memfd:"))
    return int(peak.split()[1]) / 1024 + images / 2**20


class Bench:
    def __init__(self, build: Path, store: Path, rounds: int):
        self.build, self.store, self.rounds = build, store, rounds
        self.missed = 0
        self.ratios: list[chart.Ratio] = []

    @contextlib.contextmanager
    def home(self, folder: Path) -> Iterator[Home]:
        with tempfile.TemporaryDirectory(dir=self.store) as path:
            home = Home(self.build, folder.resolve(), Path(path))
            try:
                yield home
            finally:
                home.packctl("stop")

    def cold_start(self, folder: Path, goal: str) -> Figures:
        with self.home(folder) as home:
            return home.start(goal)

    def medians(self, *measures: Callable[[], Figures]) -> list[Figures]:
        """Takes turns, so that whatever else the machine does hits them all alike."""
        rounds = [[measure() for measure in measures] for _ in range(self.rounds)]
        return [{name: statistics.median(figures[name] for figures in runs) for name in runs[0]}
                for runs in zip(*rounds)]

    def row(self, work: str, unit: str, ours: float, other: str, theirs: float,
            at_least: float = 0, at_most: float = 0, times_faster: bool = False) -> None:
        ratio = theirs / ours if times_faster else ours / theirs
        target = f">= {at_least:g}" if at_least else f"<= {at_most:g}" if at_most else ""
        met = ratio >= at_least and (not at_most or ratio <= at_most)
        self.missed += not met
        more_is_better = times_faster or at_least > 0
        self.ratios.append(chart.Ratio(f"{work}, beside {other}".replace("`", "").rstrip(","),
                                       1 / ratio if more_is_better else ratio, 1 / at_least if at_least else at_most))
        print(f"| {work} | {ours:,.{digits(ours)}f} {unit} | {other} {theirs:,.{digits(theirs)}f} {unit} "
              f"| {ratio:,.{digits(ratio)}f}{' times faster' * times_faster} | {target}{' MISSED' * (not met)} |",
              flush=True)

    def zips(self, count: int, start: float, lookup: float, read: float, bare: float = 0) -> None:
        """Three say how many times PhysicsFS's speed is wanted; `bare`, how many times the floor a start may take."""
        folder, name = workload(self.store, "zips", count), f"{count:,} ZIPs"
        with self.home(folder) as home:
            ours, physfs = self.medians(lambda: self.cold_start(folder, "lookup"), lambda: home.measure("physfs-mount"))
            self.row(f"{name}: cold start to a lookup", "ms", ours["ms"], "PhysicsFS", physfs["ms"], start,
                     times_faster=True)
            # In rounds of its own: after PhysicsFS's long turn, a virtual machine is slow to supply huge pages.
            again, floor = self.medians(lambda: self.cold_start(folder, "lookup"), lambda: home.measure("floor-index"))
            self.row(f"{name}: cold start to a lookup", "ms", again["ms"], "bare index", floor["ms"], at_most=bare)
            self.beside_doomsday(home, f"{name}: cold start to a lookup", ours)
            home.start("lookup")
            physfs = home.measure("physfs-files")
            ours, floor = self.medians(lambda: home.measure("packd-files"), lambda: home.measure("floor-files"))
            check(ours["digest"] == floor["digest"] == physfs["digest"], "a winner or its bytes")
            work = f"{name}: `pack_lookup`"
            self.row(work, "ns", ours["lookup_ns"], "PhysicsFS", physfs["lookup_ns"], lookup, times_faster=True)
            self.row(work, "ns", ours["lookup_ns"], "bare table", floor["lookup_ns"], at_most=2)
            work = f"{name}: `pack_read`"
            self.row(work, "MB/s", ours["read_mb_s"], "PhysicsFS", physfs["read_mb_s"], read)
            self.row(work, "MB/s", ours["read_mb_s"], "pread and libdeflate", floor["read_mb_s"], 0.7)
            home.packctl("unload", "--keep-deps", "org.bench.all")
            self.load_one(home, name, "org.bench.all")

    def beside_doomsday(self, home: Home, work: str, ours: Figures) -> None:
        if not (self.build / "bench/doomsday").exists():
            return
        with tempfile.TemporaryDirectory() as base:
            Path(base, DOOMSDAY_BOOT_PACK.name).symlink_to(DOOMSDAY_BOOT_PACK)
            theirs = home.measure(base, program="doomsday")
        check(theirs["loaded"] == len((home.folder / "ids.txt").read_text().split()) + 1, "what Doomsday loaded")
        self.row(work, "ms", ours["ms"], "Doomsday", theirs["ms"], times_faster=True)

    def load_one(self, home: Home, name: str, pack: str) -> None:
        ours, floor = self.medians(lambda: home.measure("packd-load-one", pack),
                                   lambda: home.measure("floor-save", home.path))
        self.row(f"{name}: load one more, and its view", "ms", ours["ms"], "durable save", floor["ms"], at_most=10)

    def tree(self, count: int) -> None:
        folder, name = workload(self.store, "tree", count), f"{count:,} folders"
        with self.home(folder) as home:
            def restart(*flags: str) -> Figures:
                figures = home.start("answer", *flags)
                home.packctl("stop")
                return figures

            home.start("load")
            home.packctl("stop")
            cold, walk, cached, uncached = self.medians(
                lambda: self.cold_start(folder, "load"), lambda: home.measure("floor-walk"), restart,
                lambda: restart("no-cache"))
            check(walk["packs"] == count + 1 == len(home.packctl("list").splitlines()), "the number of packs")
            self.row(f"{name}: cold start to all loaded", "ms", cold["ms"], "bare walk", walk["ms"], at_most=1.5)
            self.row(f"{name}: restart with the cache", "ms", cached["ms"], "bare walk", walk["ms"], at_most=1)
            self.row(f"{name}: restart with the cache", "ms", cached["ms"], "`--no-cache`", uncached["ms"], at_most=0.8)
            self.row(f"{name}: peak memory", "MiB", max(cold["mib"], cached["mib"]), "budget", 50, at_most=1)
            self.beside_doomsday(home, f"{name}: cold start to all loaded", cold)
            self.questions(home, name)
            self.beside_watchman(home, name, cold)
            self.load_one(home, name, "org.bench.p00000.ui")

    def questions(self, home: Home, name: str) -> None:
        asset, pack = "asset.model.thing.t0", "org.bench.p00000"
        check(home.packctl("provides", asset) == pack + "\n", "the provider")
        ours, floor, cli, empty = self.medians(
            lambda: home.measure("packd-provides", asset, pack), lambda: home.measure("floor-ping"),
            lambda: home.measure("process", self.build / "packctl", "provides", asset),
            lambda: home.measure("process", self.build / "bench/empty"))
        self.row(f"{name}: `provides` on the socket", "us", ours["us"], "bare round trip", floor["us"], at_most=2.5)
        self.row(f"{name}: `packctl provides`", "ms", cli["ms"], "empty program", empty["ms"], at_most=2)

    def beside_watchman(self, home: Home, name: str, cold: Figures) -> None:
        probe = home.folder / "packs/org.bench.p00000.pack/data/probe"
        try:
            ours = home.measure("packd-event", "asset.model.*", probe)
            home.packctl("stop")
            with tempfile.TemporaryDirectory() as scratch, \
                    private_watchman(Path(scratch), home.folder / "packs") as watchman:
                self.row(f"{name}: cold start to all loaded", "ms", cold["ms"], "Watchman's crawl", watchman.crawl_ms(),
                         times_faster=True)
                self.row(f"{name}: peak memory", "MiB", cold["mib"], "Watchman", memory_mib(watchman.pid))
                self.row(f"{name}: a saved file to its event", "ms", ours["ms"], "Watchman", watchman.event_ms(probe),
                         at_most=0.5)
        finally:
            probe.unlink(missing_ok=True)

    def growth(self, kind: str, count: int) -> None:
        small, large = (workload(self.store, kind, size) for size in (count, count * 10))
        name, goal = (f"{count * 10:,} ZIPs", "lookup") if kind == "zips" else (f"{count * 10:,} folders", "load")
        before, after = self.medians(lambda: self.cold_start(small, goal), lambda: self.cold_start(large, goal))
        self.row(f"{name}: cold start", "ms", after["ms"], "a tenth of them", before["ms"], at_most=12)
        self.row(f"{name}: peak memory", "MiB", after["mib"], "a tenth of them", before["mib"], at_most=12)
        if kind != "zips":
            return
        with self.home(small) as few, self.home(large) as many:
            few.start(goal)
            many.start(goal)
            before, after, floor = self.medians(lambda: few.measure("packd-files"), lambda: many.measure("packd-files"),
                                                lambda: many.measure("floor-files"))
        check(after["digest"] == floor["digest"], "a winner or its bytes")
        work = f"{name}: `pack_lookup`"
        self.row(work, "ns", after["lookup_ns"], "a tenth of them", before["lookup_ns"])
        self.row(work, "ns", after["lookup_ns"], "bare table", floor["lookup_ns"], at_most=2)


def digits(value: float) -> int:
    return 0 if value >= 100 else 1 if value >= 10 else 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--workloads", type=Path, help="where they are kept (default: BUILD/bench/workloads)")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", action="append", metavar="PART")
    parser.add_argument("--smoke", action="store_true", help="tiny workloads: checks the answers, not the targets")
    options = parser.parse_args()
    if not shutil.which("watchman"):
        sys.exit("bench: Watchman is not installed; try: make deps")
    store = (options.workloads or options.build / "bench/workloads").resolve()
    store.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.build.resolve(), store, 1 if options.smoke else options.rounds)
    shrink = 100 if options.smoke else 1

    def growth() -> None:
        bench.growth("tree", 10_000 // shrink)
        bench.growth("zips", 1000 // shrink)

    parts = {"zips-100": lambda: bench.zips(100 // shrink, start=10, lookup=40, read=2),
             "zips-1000": lambda: bench.zips(1000 // shrink, start=30, lookup=500, read=12, bare=1.5),
             "tree": lambda: bench.tree(10_000 // shrink), "growth": growth, **solving.parts(bench, shrink),
             **repositories.parts(bench, shrink), **saving.parts(bench, shrink), **frozen.parts(bench, shrink),
             **screens.parts(bench, shrink), **inflating.parts(bench, shrink, memory_mib),
             **merged_tree.parts(bench, shrink)}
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
