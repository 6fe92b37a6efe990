"""The mod list and the summary of overrides on a terminal, beside the rows that a pipe gets."""
import contextlib
import os
import pty
import subprocess
import time

from runner import Bench, Figures, Home, Parts, require
from workload import workload


def timed(home: Home, command: str, expected: bytes, on_terminal: bool) -> Figures:
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    start, output = time.perf_counter(), bytearray()
    with subprocess.Popen([home.build / "packctl", command], env=home.env, stdout=writer, stderr=writer) as child:
        os.close(writer)
        with open(reader, "rb", buffering=0) as stream, contextlib.suppress(OSError):  # a terminal ends in EIO
            while block := stream.read(65536):
                output += block
    elapsed = time.perf_counter() - start
    require(child.returncode == 0 and expected in output, f"the output of {command}")
    return {"ms": elapsed * 1000}


def screens(bench: Bench, count: int) -> None:
    with bench.home(workload(bench.store, "zips", count)) as home:
        home.start("lookup")
        order, summary, rows = bench.medians(lambda: timed(home, "order", b"LOSES", True),
                                             lambda: timed(home, "overrides", b" hides ", True),
                                             lambda: timed(home, "overrides", b"\torg.bench.", False))
    for command, ours in ("order", order), ("overrides", summary):
        bench.row(f"{count:,} ZIPs: `{command}` on a terminal", "ms", ours["ms"], "`overrides` in a pipe", rows["ms"])


def parts(bench: Bench, shrink: int) -> Parts:
    return {"screens": lambda: screens(bench, 1000 // shrink)}
