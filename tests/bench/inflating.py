"""The parts "nested" and "seek": reads from large compressed data."""
import functools
import zipfile
import zlib

from runner import Bench, Parts, memory_mib, require
from workload import workload

LOCAL_HEADER = 30


def nested(bench: Bench, count: int) -> None:
    folder, path = workload(bench.store, "nested", count), f"f{count * 3 // 4:04}.txt"
    with zipfile.ZipFile(folder / "plain/packs/org.bench.inner.pack") as archive:
        digest = zlib.crc32(archive.read(path))
    with bench.home(folder) as inside, bench.home(folder / "plain") as plain:
        inside.packctl("load", "org.bench.inner")
        plain.packctl("load", "org.bench.inner")
        first = inside.measure("packd-read-once", path)
        ours, theirs, our_cat, their_cat = bench.medians(
            *(functools.partial(home.measure, "packd-read-once", path) for home in (inside, plain)),
            *(functools.partial(home.measure, "process", bench.build / "packctl", "cat", path)
              for home in (inside, plain)))
        packd = memory_mib(inside.pid())
    require(first["digest"] == ours["digest"] == theirs["digest"] == digest, "a file from a nested ZIP")
    work = f"1 MiB from a deflated ZIP of {count:,} MiB in a ZIP"
    bench.row(f"{work}: `pack_read` in a second process, processor time", "us", ours["us"], "plain ZIP", theirs["us"],
              at_most=2)
    bench.row(f"{work}: `packctl cat`", "ms", our_cat["ms"], "plain ZIP", their_cat["ms"], at_most=2)
    for who, mib in ("packd", packd), ("the reader", max(first["mib"], ours["mib"])):
        bench.row(f"{work}: peak memory of {who}", "MB", mib * 2**20 / 1e6, "budget", 32, at_most=1)


def seek(bench: Bench, count: int) -> None:
    folder = workload(bench.store, "large", count)
    pack = folder / "packs/org.bench.large.pack"
    with zipfile.ZipFile(pack) as archive:
        entry = archive.getinfo("large.txt")
    start = entry.header_offset + LOCAL_HEADER + len(entry.filename)
    with bench.home(folder) as home:
        home.packctl("load", "org.bench.large")
        theirs = home.measure("zlib-parts", pack, start, entry.compress_size, entry.file_size)
        figures = bench.medians(*(functools.partial(home.measure, "packd-parts", entry.filename, way)
                                  for way in ("at", "stream")))
    for call, ours in zip(("pack_read_at", "pack_stream_seek"), figures):
        require(ours["digest"] == theirs["digest"], "a part of a file")
        bench.row(f"4 KiB at random from {count:,} MiB, deflated: `{call}`, processor time", "us", ours["us"],
                  "zlib with 64 points", theirs["us"], at_least=10, times_faster=True)


def parts(bench: Bench, shrink: int) -> Parts:
    return {"nested": lambda: nested(bench, 500 // shrink), "seek": lambda: seek(bench, 128 // shrink)}
