"""The resolver beside libsolv's tools, by processor time. That of packd includes its start and its scan."""
import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path
from typing import Callable

from runner import Bench, Figures, Parts, require
from workload import workload


def children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def process_ms(pid: int) -> float:
    """From the process's own clock, whose id Linux derives from its pid: /proc counts in ticks of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2) * 1000


def run(folder: Path, env: dict[str, str], *command: object) -> tuple[str, float]:
    """The output, whatever the status, and the time that it took."""
    before = children_ms()
    done = subprocess.run([str(word) for word in command], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
    return done.stdout, children_ms() - before


def peer(folder: Path, look: Callable[[str], object], *command: str) -> Figures:
    output, ms = run(folder, dict(os.environ), *command)
    look(output)
    return {"ms": ms}


def packctl(bench: Bench, folder: Path, look: Callable[[str], object], *arguments: str) -> Figures:
    with bench.home(folder) as home:
        output, ms = run(folder, home.env, bench.build / "packctl", *arguments)
        look(output)
        return {"ms": ms + process_ms(home.pid())}


def ranges(bench: Bench, count: int, share: float) -> None:
    folder = workload(bench.store, "ranges", count)
    rules = re.findall(r"Pkg: (\w+) (\d+) .*\n((?:#>=Req.*\n)*)", (folder / "case.t").read_text())

    def look(output: str) -> None:
        loaded = {row[1]: int(row[2]) for row in map(str.split, output.splitlines())} | {"app": 1}
        require("\tapp\t" in output and all(int(low) <= loaded.get(other, 0) <= int(high)
                                            for name, version, text in rules if loaded.get(name) == int(version)
                                            for other, low, high in re.findall(r"(\w+) >= (\d+) .* <= (\d+)", text)),
                "the choice of versions")

    ours, theirs = bench.medians(
        lambda: packctl(bench, folder, look, "load", "app"),
        lambda: peer(folder, lambda output: require("app-1-1" in output, "testsolv's answer"), "testsolv", "case.t"))
    bench.row(f"ranges, {count:,} ids of 50 versions: `load`, processor time", "ms", ours["ms"], "testsolv",
              theirs["ms"], at_most=share)


def traps(bench: Bench, count: int) -> None:
    def load(size: int) -> Figures:
        wanted = {f"{name}{number}" for name in "ac" for number in range(size)}
        return packctl(bench, workload(bench.store, "traps", size),
                       lambda output: require({row.split()[1] for row in output.splitlines()} == wanted, "the way out"),
                       "load", "a*")

    few, many = bench.medians(lambda: load(count), lambda: load(count * 4))
    bench.row(f"{count * 4:,} traps: `load`, processor time", "ms", many["ms"], "a quarter of them", few["ms"],
              at_most=6)


def debian(bench: Bench, most: int) -> None:
    folder = workload(bench.store, "debian", most)
    packages = dict(re.findall(r"Package: (\S+)\n.*\n.*\n(?:Depends: (.*))?", (folder / "Packages").read_text()))
    outputs: dict[str, str] = {}
    ours, theirs = bench.medians(
        lambda: packctl(bench, folder, lambda output: outputs.update(ours=output), "--json", "check"),
        lambda: peer(folder, lambda output: outputs.update(theirs=output), "installcheck", "amd64", "Packages"))
    # check names a cause once, and not again for each pack that cannot do without the one at fault.
    named = {match for problem in json.loads(outputs["ours"])["problems"]
             for match in re.findall(r"(deb\.p\d+)\.pack", problem["file"])}
    broken = set(re.findall(r"^can't install (deb\.p\d+)", outputs["theirs"], re.M))
    require(named <= broken and all(any(set(options.split(" | ")) <= broken for options in packages[name].split(", "))
                                    for name in broken - named), "what cannot be loaded")
    bench.row(f"{len(packages):,} packs with Debian's rules: `check`, processor time", "ms", ours["ms"], "installcheck",
              theirs["ms"], at_most=1)


def parts(bench: Bench, shrink: int) -> Parts:
    def all_ranges() -> None:
        for count, share in ((50, 1), (200, 0.5), (1000, 1)) if shrink == 1 else ((10, 1),):
            ranges(bench, count, share)

    return {"ranges": all_ranges, "traps": lambda: traps(bench, 600 // shrink),
            "check": lambda: debian(bench, 100_000 // shrink)}
