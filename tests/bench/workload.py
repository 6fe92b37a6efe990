"""The benchmark's workloads. The same size always gives the same bytes.

In each, packs/ is the root, and ids.txt lists what org.bench.all requires, in order.
"""
import random
import shutil
import zipfile
from pathlib import Path
from typing import Iterator

from solving_workloads import write_debian, write_ranges, write_traps

FAMILY = ["", "core", "core/low", "core/high", "maps", "maps/day", "maps/night", "ui", "ui/dark", "audio"]
KINDS = [("shaders", "glsl"), ("textures", "tga"), ("models", "md5"), ("sounds", "wav"), ("defs", "ded")]
WORK_PACK, BIG_PACK = "org.bench.work", "org.bench.big"
MOST_SAVED = 4000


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


def prose(rng: random.Random) -> bytes:
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(3000)]
    return " ".join(rng.choices(words, weights=[1 / (rank + 1) for rank in range(3000)], k=400_000)).encode()


def zip_paths(number: int, rng: random.Random) -> list[str]:
    stems = [f"common/c{k:04}" for k in rng.sample(range(4000), 40)]
    stems += [f"z{number:05}/f{k:03}" for k in range(160)]
    kinds = (KINDS[int(stem[-1]) % len(KINDS)] for stem in stems)
    return [f"{folder}/{stem}.{suffix}" for stem, (folder, suffix) in zip(stems, kinds)]


def write_zips(out: Path, count: int, rng: random.Random) -> None:
    """ZIP packs with 200 deflated files each, a fifth of them shared. paths.txt has each path once, shuffled."""
    text = prose(rng)
    ids = [f"org.bench.z{number:05}" for number in range(count)]
    write_top(out, ids)
    paths: set[str] = set()
    for number, name in enumerate(ids):
        with zipfile.ZipFile(out / "packs" / f"{name}.pack", "w") as archive:
            archive.writestr(zipfile.ZipInfo("Info"), info(name), zipfile.ZIP_DEFLATED)
            for path in zip_paths(number, rng):
                start, size = rng.randrange(len(text) - 8192), rng.randint(256, 8192)
                archive.writestr(zipfile.ZipInfo(path), text[start:start + size], zipfile.ZIP_DEFLATED)
                paths.add(path)
    shuffled = sorted(paths)
    rng.shuffle(shuffled)
    (out / "paths.txt").write_text("".join(path + "\n" for path in shuffled))


def write_loose_pack(out: Path, name: str, count: int) -> list[str]:
    """Empty files: half of them in one folder, and the rest a hundred to a folder. Returns their paths."""
    pack = out / "packs" / f"{name}.pack"
    paths = [f"flat/f{k:06}.png" if k % 2 else f"art/a{k // 200:04}/f{k:06}.png" for k in range(count)]
    for folder in {path.rpartition("/")[0] for path in paths}:
        (pack / folder).mkdir(parents=True)
    for path in paths:
        (pack / path).write_bytes(b"")
    (pack / "Info").write_text(info(name))
    return paths


def write_work_pack(out: Path, count: int, rng: random.Random) -> int:
    """The pack that is edited, for a workload of `count` files. saved.txt has its paths, shuffled."""
    paths = write_loose_pack(out, WORK_PACK, min(count // 5, MOST_SAVED))
    rng.shuffle(paths)
    (out / "saved.txt").write_text("".join(path + "\n" for path in paths))
    return len(paths)


def write_mixed(out: Path, count: int, rng: random.Random) -> None:
    """`count` files: those of that pack, and ZIP packs like those above, whose files are empty."""
    ids = [f"org.bench.z{number:05}" for number in range((count - write_work_pack(out, count, rng)) // 200)]
    write_top(out, [*ids, WORK_PACK])
    for number, name in enumerate(ids):
        with zipfile.ZipFile(out / "packs" / f"{name}.pack", "w") as archive:
            archive.writestr(zipfile.ZipInfo("Info"), info(name))
            for path in zip_paths(number, rng):
                archive.writestr(zipfile.ZipInfo(path), "")


def write_loose(out: Path, count: int, rng: random.Random) -> None:
    """That pack, and one of `count` loose files that has the same paths among its own."""
    write_work_pack(out, count, rng)
    write_loose_pack(out, BIG_PACK, count)
    write_top(out, [WORK_PACK])


def mebibytes(count: int, rng: random.Random) -> Iterator[bytes]:
    text = prose(rng)
    for _ in range(count):
        start = rng.randrange(len(text) - 2**20)
        yield text[start:start + 2**20]


def write_nested(out: Path, count: int, rng: random.Random) -> None:
    """A ZIP of stored files of 1 MiB, deflated inside a ZIP. In plain/ it is by itself."""
    inner = out / "plain/packs/org.bench.inner.pack"
    inner.parent.mkdir(parents=True)
    with zipfile.ZipFile(inner, "w") as archive:
        for number, content in enumerate(mebibytes(count, rng)):
            archive.writestr(zipfile.ZipInfo(f"f{number:04}.txt"), content)
    (out / "packs").mkdir()
    with zipfile.ZipFile(out / "packs/org.bench.pack", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(inner, "inner.pack")


def write_large(out: Path, count: int, rng: random.Random) -> None:
    """One deflated file of `count` MiB."""
    (out / "packs").mkdir(parents=True)
    with zipfile.ZipFile(out / "packs/org.bench.large.pack", "w", zipfile.ZIP_DEFLATED) as archive, \
            archive.open("large.txt", "w") as file:
        file.writelines(mebibytes(count, rng))


def workload(store: Path, kind: str, count: int) -> Path:
    """The folder of a workload, written unless `store` has it from an earlier run."""
    folder = store / f"{kind}-{count}"
    if not folder.exists():
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        writers = {"tree": write_tree, "zips": write_zips, "ranges": write_ranges, "traps": write_traps,
                   "debian": write_debian, "mixed": write_mixed, "loose": write_loose,
                   "nested": write_nested, "large": write_large}
        writers[kind](unfinished, count, random.Random(1))
        unfinished.rename(folder)
    return folder
