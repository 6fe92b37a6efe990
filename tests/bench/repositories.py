"""Repositories beside curl, zsync and cJSON, all on loopback."""
import contextlib
import gzip
import hashlib
import json
import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Callable, Iterator

from runner import Bench, Figures, Parts, require

COLUMNS = ("id version contents file format sha256 size map map_size yanked inside plugin title tags aliases assets "
           "requires recommends extras conflicts loadAfter loadBefore").split()


class Site:
    """A repository in top/site that nginx serves, and machines that use it."""

    def __init__(self, build: Path, top: Path):
        self.build, self.top = build, top
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.run(top, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
        self.trust = self.packctl(top, "repo", "init", "site", "--sign", "key").strip()

    def run(self, folder: Path, *command: object) -> str:
        env = {"PATH": os.environ["PATH"], "HOME": str(folder / "home")}
        done = subprocess.run([str(word) for word in command], cwd=folder, env=env, capture_output=True, text=True)
        require(done.returncode == 0, f"{command[:3]}, which says {done.stderr!r},")
        return done.stdout

    def packctl(self, folder: Path, *arguments: object) -> str:
        return self.run(folder, self.build / "packctl", *arguments)

    def publish(self, *files: Path) -> None:
        self.packctl(self.top, "publish", *files, "--to", "site", "--sign", "key")

    @contextlib.contextmanager
    def machine(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.top) as name:
            Path(name, "packd.conf").write_text(f'repository main {{ url <"{self.url}/site"> trust = "{self.trust}" }}')
            try:
                yield Path(name)
            finally:
                self.packctl(Path(name), "stop")

    def bytes_sent(self, work: Callable[[], object]) -> int:
        log = self.top / "log"
        log.write_text("")
        work()
        self.run(self.top, "curl", "-sI", f"{self.url}/conf")  # nginx has logged all before it, once it answers this
        return sum(map(int, log.read_text().split()))


@contextlib.contextmanager
def served(bench: Bench) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(dir=bench.store) as name:
        site = Site(bench.build, Path(name))
        temporary = "".join(f"{kind}_temp_path t;" for kind in "client_body proxy fastcgi uwsgi scgi".split())
        (site.top / "conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ {temporary} log_format n $body_bytes_sent;"
            f"access_log log n; server {{ listen 127.0.0.1:{site.port}; root .; }} }}")
        nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or "nginx"
        with subprocess.Popen([nginx, "-p", name, "-c", "conf", "-e", "stderr"]) as server:
            try:
                site.run(site.top, "curl", "-sI", "--retry", "5", "--retry-connrefused", f"{site.url}/conf")
                yield site
            finally:
                server.terminate()


def timed(work: Callable[[], object]) -> Figures:
    start = time.perf_counter()
    work()
    return {"ms": (time.perf_counter() - start) * 1000}


def write_zip(path: Path, version: int, files: Iterator[tuple[str, bytes]]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("Info"), f"title: A pack\nversion: {version}\nlicense: MIT\ntags: bench\n")
        for name, data in files:
            archive.writestr(zipfile.ZipInfo(name), data)
    return path


def sync(bench: Bench, count: int) -> None:
    noise = random.Random(1)
    with served(bench) as site:
        site.publish(*(write_zip(site.top / f"org.bench.p{number}.pack", 1,
                                 ((f"p{number}/f{file}", noise.randbytes(2000)) for file in range(10)))
                       for number in range(count)))
        with site.machine() as folder:
            site.packctl(folder, "install", "org.bench.*", "--load")
            site.packctl(folder, "lock", "-o", site.top / "packs.lock")
        names = [path.name for path in site.top.glob("site/packs/*.pack")]

        def ours() -> Figures:
            with site.machine() as folder:
                os.sync()
                figures = timed(lambda: site.packctl(folder, "sync", site.top / "packs.lock"))
                require(len(site.packctl(folder, "order").split()) == count, "the order after a sync")
                return figures

        def curl() -> Figures:
            with site.machine() as folder:
                (folder / "sums").write_text("".join(f"{name[:64]}  {name}\n" for name in names))
                os.sync()
                return timed(lambda: (site.run(folder, "curl", "-sS", "--parallel", "--remote-name-all",
                                               *(f"{site.url}/site/packs/{name}" for name in names)),
                                      site.run(folder, "sha256sum", "--quiet", "-c", "sums")))

        own, other = bench.medians(ours, curl)
        bench.row(f"{count} packs: `sync` on a bare machine", "ms", own["ms"], "curl and sha256sum", other["ms"],
                  at_most=2)


def delta(bench: Bench, count: int) -> None:
    def files(version: int) -> Iterator[tuple[str, bytes]]:
        noise = random.Random(1)
        for number in range(count):
            data = noise.randbytes(noise.randrange(80_000))
            yield (f"textures/set{number // 100}/image{number}.png",
                   random.Random(version).randbytes(20_000) if number == count // 2 else data)

    with served(bench) as site, site.machine() as folder:
        site.publish(old := write_zip(site.top / "org.bench.big_1.pack", 1, files(1)))
        site.packctl(folder, "install", "org.bench.big", "--load")
        site.publish(new := write_zip(site.top / "org.bench.big_2.pack", 2, files(2)))
        ours = site.bytes_sent(lambda: site.packctl(folder, "upgrade"))
        site.run(folder, "cmp", new, f"packs/fetched/{new.name}")
        site.run(site.top, "zsyncmake", "-u", new.name, new.name)
        zsync = site.bytes_sent(lambda: site.run(folder, "zsync", "-q", "-i", old, f"{site.url}/{new.name}.zsync"))
        bench.row(f"{count:,} files, one changed: `upgrade`", "bytes", ours, "zsync", zsync, at_most=0.05)


def index_rows(count: int) -> list[list[str]]:
    """Ten versions of each id. The first hundredth of the ids are libraries, and each requires up to three."""
    choice, rows = random.Random(1), []
    for number in range(max(count // 10, 2)):
        libraries = range(min(number, max(count // 1000, 1)))
        needed = choice.sample(libraries, min(len(libraries), 3))
        for version in range(10):
            name, digest = f"org.bench.p{number}", hashlib.sha256(f"{number} {version}".encode())
            rules = ";".join(f"org.bench.p{other}>=1.{choice.randrange(version + 1)}" for other in needed)
            rows.append([name, f"1.{version}", digest.hexdigest()[::-1], f"{name}_1.{version}.pack", "pack",
                         digest.hexdigest(), "20000", "", "0", "", "", "", f"Pack number {number} of the bench",
                         "maps;bench", "", "", rules, "", "", "", "", ""])
    return rows


def time_index(bench: Bench, count: int, with_json: bool) -> list[Figures]:
    """Those of search, install and cJSON. The index is signed here, since its packs do not exist."""
    rows = index_rows(count)
    with served(bench) as site, site.machine() as folder:
        data = gzip.compress(("index-format: 1\n" + "".join("\t".join(row) + "\n" for row in rows)).encode(), 1)
        name, head = hashlib.sha256(data).hexdigest(), site.top / "site/head"
        (site.top / f"site/index/{name}.gz").write_bytes(data)
        text = re.sub(r"(?s).*SIGNATURE-----\n(.*?)index-sha256.*", r"\1", head.read_text())
        (site.top / "text").write_text(text := f"{text}index-sha256: {name}\nindex-size: {len(data)}\n")
        site.run(site.top, "ssh-keygen", "-Y", "sign", "-f", "key", "-n", "packd-head", "text")
        head.write_text((site.top / "text.sig").read_text() + text)
        (folder / "index.json").write_text(json.dumps([
            {key: cell.split(";") if place > 12 else cell
             for place, (key, cell) in enumerate(zip(COLUMNS, row)) if cell} for row in rows if with_json]))
        last = rows[-1][0]
        require(site.packctl(folder, "search", last).startswith(f"{last}\t1.9\t"), "a search")
        require(f"/{last}_1.9.pack" in site.packctl(folder, "install", last, "--dry-run"), "a dry run")
        return bench.medians(lambda: timed(lambda: site.packctl(folder, "search", last)),
                             lambda: timed(lambda: site.packctl(folder, "install", last, "--dry-run")),
                             lambda: {"ms": float(site.run(folder, bench.build / "bench/parse_json", "index.json"))})


def index(bench: Bench, count: int) -> None:
    small, large = time_index(bench, count, True), time_index(bench, count * 10, False)
    for place, work in enumerate(["`search`", "`install --dry-run`"]):
        bench.row(f"{count:,} versions: {work}", "ms", small[place]["ms"], "cJSON", small[2]["ms"], at_most=0.1)
        bench.row(f"{count * 10:,} versions: {work}", "ms", large[place]["ms"], "a tenth of them", small[place]["ms"],
                  at_most=12)


def parts(bench: Bench, shrink: int) -> Parts:
    return {"sync": lambda: sync(bench, 300 // shrink), "delta": lambda: delta(bench, 25_000 // shrink),
            "index": lambda: index(bench, 100_000 // shrink)}
