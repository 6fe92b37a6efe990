"""What every part of the benchmark uses: homes to run in, medians, and the rows of the table."""
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

import chart

Figures = dict[str, float]
Parts = dict[str, Callable[[], None]]


def require(is_right: bool, what: str) -> None:
    if not is_right:
        sys.exit(f"bench: {what} is wrong")


def memory_mib(pid: int) -> float:
    """The peak resident size, and the images that a packd keeps for clients without mapping them."""
    peak = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    images = sum(fd.stat().st_blocks * 512 for fd in Path(f"/proc/{pid}/fd").iterdir()
                 if os.path.realpath(fd).startswith("/memfd:"))
    return int(peak.split()[1]) / 1024 + images / 2**20


def digits(value: float) -> int:
    return 0 if value >= 100 else 1 if value >= 10 else 2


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

    def pid(self) -> int:
        return int(json.loads(self.packctl("--json", "status"))["pid"])

    def start(self, *arguments: str) -> Figures:
        """Times a start, and checks the order that it ends with."""
        figures = self.measure("packd-start", *arguments)
        figures["mib"] = memory_mib(self.pid())
        wanted = [*(self.folder / "ids.txt").read_text().split(), "org.bench.all"]
        require(self.packctl("order").split() == wanted, "the load order")
        return figures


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
