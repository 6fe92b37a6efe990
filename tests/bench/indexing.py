"""The parts "zips-100", "zips-1000", "tree" and "growth": starts, lookups, reads and events."""
import tempfile
from pathlib import Path

from runner import Bench, Figures, Home, Parts, memory_mib, require
from watchman import private_watchman
from workload import workload

DOOMSDAY_BOOT_PACK = Path("/usr/share/doomsday/net.dengine.stdlib.pack")


def zips(bench: Bench, count: int, start: float, lookup: float, read: float, bare: float = 0) -> None:
    """`start`, `lookup` and `read` are targets in times PhysicsFS's speed; `bare`, in times the floor's start."""
    folder, name = workload(bench.store, "zips", count), f"{count:,} ZIPs"
    with bench.home(folder) as home:
        ours, physfs = bench.medians(lambda: bench.cold_start(folder, "lookup"), lambda: home.measure("physfs-mount"))
        bench.row(f"{name}: cold start to a lookup", "ms", ours["ms"], "PhysicsFS", physfs["ms"], start,
                  times_faster=True)
        # In rounds of its own: after PhysicsFS's long turn, a virtual machine is slow to supply huge pages.
        again, floor = bench.medians(lambda: bench.cold_start(folder, "lookup"), lambda: home.measure("floor-index"))
        bench.row(f"{name}: cold start to a lookup", "ms", again["ms"], "bare index", floor["ms"], at_most=bare)
        beside_doomsday(bench, home, f"{name}: cold start to a lookup", ours)
        home.start("lookup")
        physfs = home.measure("physfs-files")
        ours, floor = bench.medians(lambda: home.measure("packd-files"), lambda: home.measure("floor-files"))
        require(ours["digest"] == floor["digest"] == physfs["digest"], "a winner or its bytes")
        work = f"{name}: `pack_lookup`"
        bench.row(work, "ns", ours["lookup_ns"], "PhysicsFS", physfs["lookup_ns"], lookup, times_faster=True)
        bench.row(work, "ns", ours["lookup_ns"], "bare table", floor["lookup_ns"], at_most=2)
        work = f"{name}: `pack_read`"
        bench.row(work, "MB/s", ours["read_mb_s"], "PhysicsFS", physfs["read_mb_s"], read)
        bench.row(work, "MB/s", ours["read_mb_s"], "pread and libdeflate", floor["read_mb_s"], 0.7)
        home.packctl("unload", "--keep-deps", "org.bench.all")
        load_one(bench, home, name, "org.bench.all")


def beside_doomsday(bench: Bench, home: Home, work: str, ours: Figures) -> None:
    if not (bench.build / "bench/doomsday").exists():
        return
    with tempfile.TemporaryDirectory() as base:
        Path(base, DOOMSDAY_BOOT_PACK.name).symlink_to(DOOMSDAY_BOOT_PACK)
        theirs = home.measure(base, program="doomsday")
    require(theirs["loaded"] == len((home.folder / "ids.txt").read_text().split()) + 1, "what Doomsday loaded")
    bench.row(work, "ms", ours["ms"], "Doomsday", theirs["ms"], times_faster=True)


def load_one(bench: Bench, home: Home, name: str, pack: str) -> None:
    ours, floor = bench.medians(lambda: home.measure("packd-load-one", pack),
                                lambda: home.measure("floor-save", home.path))
    bench.row(f"{name}: load one more, and its view", "ms", ours["ms"], "durable save", floor["ms"], at_most=10)


def tree(bench: Bench, count: int) -> None:
    folder, name = workload(bench.store, "tree", count), f"{count:,} folders"
    with bench.home(folder) as home:
        def restart(*flags: str) -> Figures:
            figures = home.start("answer", *flags)
            home.packctl("stop")
            return figures

        home.start("load")
        home.packctl("stop")
        cold, walk, cached, uncached = bench.medians(
            lambda: bench.cold_start(folder, "load"), lambda: home.measure("floor-walk"), restart,
            lambda: restart("no-cache"))
        require(walk["packs"] == count + 1 == len(home.packctl("list").splitlines()), "the number of packs")
        bench.row(f"{name}: cold start to all loaded", "ms", cold["ms"], "bare walk", walk["ms"], at_most=1.5)
        bench.row(f"{name}: restart with the cache", "ms", cached["ms"], "bare walk", walk["ms"], at_most=1)
        bench.row(f"{name}: restart with the cache", "ms", cached["ms"], "`--no-cache`", uncached["ms"], at_most=0.8)
        bench.row(f"{name}: peak memory", "MiB", max(cold["mib"], cached["mib"]), "budget", 50, at_most=1)
        beside_doomsday(bench, home, f"{name}: cold start to all loaded", cold)
        questions(bench, home, name)
        beside_watchman(bench, home, name, cold)
        load_one(bench, home, name, "org.bench.p00000.ui")


def questions(bench: Bench, home: Home, name: str) -> None:
    asset, pack = "asset.model.thing.t0", "org.bench.p00000"
    require(home.packctl("provides", asset) == pack + "\n", "the provider")
    ours, floor, cli, empty = bench.medians(
        lambda: home.measure("packd-provides", asset, pack), lambda: home.measure("floor-ping"),
        lambda: home.measure("process", bench.build / "packctl", "provides", asset),
        lambda: home.measure("process", bench.build / "bench/empty"))
    bench.row(f"{name}: `provides` on the socket", "us", ours["us"], "bare round trip", floor["us"], at_most=2.5)
    bench.row(f"{name}: `packctl provides`", "ms", cli["ms"], "empty program", empty["ms"], at_most=2)


def beside_watchman(bench: Bench, home: Home, name: str, cold: Figures) -> None:
    probe = home.folder / "packs/org.bench.p00000.pack/data/probe"
    try:
        ours = home.measure("packd-event", "asset.model.*", probe)
        home.packctl("stop")
        with tempfile.TemporaryDirectory() as scratch, \
                private_watchman(Path(scratch), home.folder / "packs") as watchman:
            bench.row(f"{name}: cold start to all loaded", "ms", cold["ms"], "Watchman's crawl", watchman.crawl_ms(),
                      times_faster=True)
            bench.row(f"{name}: peak memory", "MiB", cold["mib"], "Watchman", memory_mib(watchman.pid))
            bench.row(f"{name}: a saved file to its event", "ms", ours["ms"], "Watchman", watchman.event_ms(probe),
                      at_most=0.5)
    finally:
        probe.unlink(missing_ok=True)


def growth(bench: Bench, kind: str, count: int) -> None:
    small, large = (workload(bench.store, kind, size) for size in (count, count * 10))
    name, goal = (f"{count * 10:,} ZIPs", "lookup") if kind == "zips" else (f"{count * 10:,} folders", "load")
    before, after = bench.medians(lambda: bench.cold_start(small, goal), lambda: bench.cold_start(large, goal))
    bench.row(f"{name}: cold start", "ms", after["ms"], "a tenth of them", before["ms"], at_most=12)
    bench.row(f"{name}: peak memory", "MiB", after["mib"], "a tenth of them", before["mib"], at_most=12)
    if kind != "zips":
        return
    with bench.home(small) as few, bench.home(large) as many:
        few.start(goal)
        many.start(goal)
        before, after, floor = bench.medians(lambda: few.measure("packd-files"), lambda: many.measure("packd-files"),
                                             lambda: many.measure("floor-files"))
    require(after["digest"] == floor["digest"], "a winner or its bytes")
    work = f"{name}: `pack_lookup`"
    bench.row(work, "ns", after["lookup_ns"], "a tenth of them", before["lookup_ns"])
    bench.row(work, "ns", after["lookup_ns"], "bare table", floor["lookup_ns"], at_most=2)


def parts(bench: Bench, shrink: int) -> Parts:
    def both_growths() -> None:
        growth(bench, "tree", 10_000 // shrink)
        growth(bench, "zips", 1000 // shrink)

    return {"zips-100": lambda: zips(bench, 100 // shrink, start=10, lookup=40, read=2),
            "zips-1000": lambda: zips(bench, 1000 // shrink, start=30, lookup=500, read=12, bare=1.5),
            "tree": lambda: tree(bench, 10_000 // shrink), "growth": both_growths}
