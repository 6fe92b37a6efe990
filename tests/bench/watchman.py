"""A private Watchman, with its default settings, on a workload's root."""
import contextlib
import json
import os
import socket
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

PATIENCE = 300  # seconds


class Watchman:
    def __init__(self, process: "subprocess.Popen[bytes]", link: socket.socket, root: Path):
        self.pid, self.stream, self.root = process.pid, link.makefile("rwb"), root

    def receive(self) -> Any:
        reply = json.loads(self.stream.readline())
        if "error" in reply:
            raise RuntimeError(f"Watchman: {reply['error']}")
        return reply

    def ask(self, command: str, *arguments: object) -> Any:
        self.stream.write(json.dumps([command, str(self.root), *arguments]).encode() + b"\n")
        self.stream.flush()
        return self.receive()

    def crawl_ms(self) -> float:
        start = time.perf_counter()
        self.ask("watch")
        query = {"glob": ["org.bench.all.pack/Info"], "fields": ["name"], "sync_timeout": PATIENCE * 1000}
        if len(self.ask("query", query)["files"]) != 1:
            raise RuntimeError("Watchman has not found the workload")
        return (time.perf_counter() - start) * 1e3

    def event_ms(self, file: Path) -> float:
        """The median time from saving a file to the notice of a subscription."""
        since = self.ask("clock")["clock"]
        self.ask("subscribe", "probe", {"since": since, "expression": ["name", file.name], "fields": ["size", "name"]})
        delays = []
        for size in range(100, 141):
            time.sleep(0.05)
            start = time.perf_counter()
            file.write_bytes(b"x" * size)
            while not any(seen["size"] == size for seen in self.receive().get("files", [])):
                pass
            delays.append(time.perf_counter() - start)
        return statistics.median(delays) * 1e3


@contextlib.contextmanager
def private_watchman(home: Path, root: Path) -> Iterator[Watchman]:
    (home / "config").write_text("{}")
    command = ["watchman", *(f"--{name}={home}/{name}" for name in ("sockname", "statefile", "logfile", "pidfile"))]
    environment = {**os.environ, "WATCHMAN_CONFIG_FILE": f"{home}/config"}
    with subprocess.Popen([*command, "--foreground", "--no-save-state"], env=environment) as process, \
            socket.socket(socket.AF_UNIX) as link:
        try:
            deadline = time.monotonic() + PATIENCE
            while link.connect_ex(f"{home}/sockname"):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("Watchman did not start")
                time.sleep(0.01)
            link.settimeout(PATIENCE)
            yield Watchman(process, link, root)
        finally:
            process.kill()
