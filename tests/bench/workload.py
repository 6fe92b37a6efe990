"""The benchmark's workloads. The same size always gives the same bytes.

In each, packs/ is the root, and ids.txt lists what org.bench.all requires, in order.
"""
import random
import shutil
import zipfile
from pathlib import Path

from solving_workloads import write_debian, write_ranges, write_traps

FAMILY = ["", "core", "core/low", "core/high", "maps", "maps/day", "maps/night", "ui", "ui/dark", "audio"]
KINDS = [("shaders", "glsl"), ("textures", "tga"), ("models", "md5"), ("sounds", "wav"), ("defs", "ded")]


def info(title: str, extra: str = "") -> str:
    return f"title: {title}\nversion: 1.0.0\nlicense: CC0\ntags: bench\n{extra}"


def requires(ids: list[str]) -> str:
    return f"requires <{', '.join(ids)}>\n" if ids else ""


def write_top(out: Path, ids: list[str]) -> None:
    pack = out / "packs" / "org.bench.all.pack"
    pack.mkdir(parents=True)
    (pack / "Info").write_text(info("Everything", requires(ids)))
    (out / "ids.txt").write_text("".join(name + "\n" for name in ids))


def write_tree(out: Path, count: int, rng: random.Random) -> None:
    """Folder packs, nested three deep, with 10 files each, requirements, aliases and assets."""
    tops: list[str] = []
    for number in range(count // len(FAMILY)):
        top = f"org.bench.p{number:05}"
        for member in FAMILY:
            parts = [top, *filter(None, member.split("/"))]
            pack = out.joinpath("packs", *(part + ".pack" for part in parts))
            (pack / "data").mkdir(parents=True)
            extra = f"asset model.thing.t{number}{''.join(parts[1:])} {{\n    path: data/f0.txt\n}}\n"
            if not member:
                extra += requires(rng.sample(tops, min(len(tops), 3)))
            if member == "ui":
                extra += f"alias: feature.ui{number}\n"
            (pack / "Info").write_text(info(".".join(parts), extra))
            for file in range(10):
                (pack / "data" / f"f{file}.txt").write_text(f"{'.'.join(parts)} {file}\n")
        tops.append(top)
    write_top(out, tops)


def write_zips(out: Path, count: int, rng: random.Random) -> None:
    """ZIP packs with 200 deflated files each, a fifth of them shared. paths.txt has each path once, shuffled."""
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(3000)]
    text = " ".join(rng.choices(words, weights=[1 / (rank + 1) for rank in range(3000)], k=400_000)).encode()
    ids = [f"org.bench.z{number:05}" for number in range(count)]
    write_top(out, ids)
    paths: set[str] = set()
    for number, name in enumerate(ids):
        stems = [f"common/c{k:04}" for k in rng.sample(range(4000), 40)]
        stems += [f"z{number:05}/f{k:03}" for k in range(160)]
        with zipfile.ZipFile(out / "packs" / f"{name}.pack", "w") as archive:
            archive.writestr(zipfile.ZipInfo("Info"), info(name), zipfile.ZIP_DEFLATED)
            for stem in stems:
                folder, suffix = KINDS[int(stem[-1]) % len(KINDS)]
                path = f"{folder}/{stem}.{suffix}"
                start, size = rng.randrange(len(text) - 8192), rng.randint(256, 8192)
                archive.writestr(zipfile.ZipInfo(path), text[start:start + size], zipfile.ZIP_DEFLATED)
                paths.add(path)
    shuffled = sorted(paths)
    rng.shuffle(shuffled)
    (out / "paths.txt").write_text("".join(path + "\n" for path in shuffled))


def workload(store: Path, kind: str, count: int) -> Path:
    """The folder of a workload, written unless `store` has it from an earlier run."""
    folder = store / f"{kind}-{count}"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        writers = {"tree": write_tree, "zips": write_zips, "ranges": write_ranges, "traps": write_traps,
                   "debian": write_debian}
        writers[kind](unfinished, count, random.Random(1))
        unfinished.rename(folder)
    return folder
