"""The parts "mount" and "physfs": the merged tree as unmodified games get it."""
import contextlib
import functools
import random
import shutil
import stat
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Iterator

from runner import Bench, Figures, Home, Parts, require
from workload import KINDS, info, workload, write_top

LAYERS = 20


def write_layers(out: Path, count: int) -> None:
    """`count` small files, a fifth of them overridden: as folder packs, as ZIP packs, and merged in each form."""
    rng = random.Random(1)
    ids = [f"org.bench.m{number:02}" for number in range(LAYERS)]
    paths = [f"{KINDS[n % len(KINDS)][0]}/d{n // 100:02}/f{n:04}.{KINDS[n % len(KINDS)][1]}" for n in range(count)]
    layers: list[dict[str, str]] = [{} for _ in ids]
    for number, path in enumerate(paths):
        for layer in rng.sample(layers, 1 if number % 5 else 2):
            layer[path] = rng.randbytes(rng.randint(128, 4096)).hex()
    merged = {path: text for layer in layers for path, text in layer.items()}
    rng.shuffle(paths)
    for form in "folders", "ZIPs":
        write_top(out / form, ids)
        (out / form / "paths.txt").write_text("".join(path + "\n" for path in paths))
        for name, layer in zip(ids, layers):
            write_layer(out / form / f"packs/{name}.pack", {"Info": info(name), **layer}, form == "ZIPs")
    write_layer(out / "native", merged, False)
    write_layer(out / "merged.zip", merged, True)


def write_layer(place: Path, files: dict[str, str], zipped: bool) -> None:
    if zipped:
        with zipfile.ZipFile(place, "w") as archive:
            for path, text in files.items():
                entry = zipfile.ZipInfo(path)
                entry.external_attr = (stat.S_IFREG | 0o644) << 16  # fuse-zip needs the type
                archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
        return
    for path, text in files.items():
        (place / path).parent.mkdir(parents=True, exist_ok=True)
        (place / path).write_text(text)


@contextlib.contextmanager
def mounted(home: Home, point: Path, command: list[object], undo: list[object]) -> Iterator[None]:
    subprocess.run([str(word) for word in (*command, point)], cwd=home.folder, env=home.env, check=True,
                   capture_output=True)
    try:
        yield
    finally:
        home.output(*undo, point)


def read_mounted(home: Home, point: Path, command: list[object], undo: list[object]) -> Figures:
    with mounted(home, point, command, undo):
        return home.measure("folder-files", point)


def compare_mounts(bench: Bench, top: Path, form: str, count: int) -> None:
    packctl, point = bench.build / "packctl", top / "point"
    lower = ":".join(f"{top}/folders/packs/org.bench.m{number:02}.pack" for number in reversed(range(LAYERS)))
    # fuse-zip takes one ZIP, so it gets the winners already merged.
    peer: list[object] = ["fuse-zip", "-r", top / "merged.zip"] if form == "ZIPs" else [
        "fuse-overlayfs", "-o", f"lowerdir={lower}"]
    with bench.home(top / form) as home:
        home.start("load")
        tried = subprocess.run([packctl, "mount", point], env=home.env, capture_output=True, encoding="utf-8")
        if tried.returncode and "FUSE is absent or not allowed" in tried.stderr:
            print(f"| {count:,} files in {form}, mounted | not measured: FUSE is absent or not allowed | | | |")
            return
        home.packctl("unmount", str(point))
        ours, theirs, native = bench.medians(
            functools.partial(read_mounted, home, point, [packctl, "mount"], [packctl, "unmount"]),
            functools.partial(read_mounted, home, point, peer, ["fusermount3", "-u", "-z"]),
            functools.partial(home.measure, "folder-files", top / "native"))
    require(ours["digest"] == theirs["digest"] == native["digest"], "a mounted file")
    work = f"{count:,} files in {form}, mounted"
    bench.row(f"{work}: first pass", "ms", ours["first_ms"], str(peer[0]), theirs["first_ms"], at_most=1)
    bench.row(f"{work}: again", "ms", ours["again_ms"], "native folder", native["again_ms"], at_most=1.5)


def mount(bench: Bench, count: int) -> None:
    for program in "fuse-overlayfs", "fuse-zip", "fusermount3":
        if not shutil.which(program):
            raise SystemExit(f"bench: {program} is not installed; try: make deps bench")
    with tempfile.TemporaryDirectory(dir=bench.store) as top:
        write_layers(Path(top), count)
        for form in "folders", "ZIPs":
            compare_mounts(bench, Path(top), form, count)


def physfs(bench: Bench, count: int) -> None:
    with bench.home(workload(bench.store, "zips", count)) as home:
        home.start("lookup")
        settings: dict[str, list[str]] = {"links permitted": [], "its default": ["checks-links"]}
        for setting, flags in settings.items():
            theirs = home.measure("physfs-open", "mounted", *flags)
            ours, = bench.medians(functools.partial(home.measure, "physfs-open", "adapter", *flags))
            require(ours["digest"] == theirs["digest"], "a file from the adapter")
            work, other = f"{count:,} ZIPs: `PHYSFS_openRead` through the adapter", f"mounted, {setting},"
            bench.row(work, "us", ours["open_us"], other, theirs["open_us"], at_least=50, times_faster=True)
            bench.row(f"{work}, and a read", "us", ours["read_us"], other, theirs["read_us"], times_faster=True)


def parts(bench: Bench, shrink: int) -> Parts:
    return {"mount": lambda: mount(bench, 4000 // shrink), "physfs": lambda: physfs(bench, 1000 // shrink)}
