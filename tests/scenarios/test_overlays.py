"""Our answers beside those of a simple model, of PhysicsFS and of unzip."""
import fnmatch
import random
import shutil
import zipfile

import pytest

from harness import BUILD, DOOMSDAY, zip_bytes
from viewing import LITERAL, WINNERS, Host

FOLDERS = ["", "", "gfx/", "gfx/ui/", "sound/", "é/"]
NAMES = ["a.png", "b.png", "long-name-of-a-file.txt", "c", "ü.ded"]
PATHS = sorted({folder + name for folder in FOLDERS for name in NAMES})


def any_case(rng, text):
    return "".join(rng.choice([letter.lower(), letter.upper()]) for letter in text)


def write_pack(ws, rng, name, spell):
    """Returns {path in lower case: (path, bytes)}."""
    files = {spell(rng, path): rng.randbytes(rng.choice([0, 5, 300])) for path in rng.sample(PATHS, rng.randint(1, 12))}
    path = ws.root / f"{name}.pack"
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if rng.random() < 0.5:
        ws.pack(name, files=files)
    else:
        path.write_bytes(zip_bytes(files, rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])))
    return {path.lower(): (path, content) for path, content in files.items()}


def apply_random_order(ws, rng, packs):
    order = rng.sample(sorted(packs), rng.randint(1, len(packs)))
    ws.run("apply", "-", input="".join(f"{name}\n" for name in order))
    return order


def model_find(packs, order, glob, winners):
    def matches(path):
        parts, wanted = path.split("/"), glob.split("/")
        parts = parts if "/" in glob else parts[-1:]
        return len(parts) == len(wanted) and all(map(fnmatch.fnmatchcase, parts, wanted))
    return [(name, packs[name][path][0]) for at, name in enumerate(order) for path in sorted(packs[name])
            if matches(path) and not (winners and any(path in packs[later] for later in order[at + 1:]))]


@pytest.mark.parametrize("seed", range(6))
def test_random_overlays_agree_with_a_model(ws, seed):
    rng = random.Random(seed)
    packs = {name: write_pack(ws, rng, name, any_case) for name in (f"t.p{n}" for n in range(12))}
    host = Host(ws)
    for _ in range(8):
        for name in rng.sample([f"t.p{n}" for n in range(16)], rng.choice([0, 0, 1, 3])):
            packs[name] = write_pack(ws, rng, name, any_case)
        order = apply_random_order(ws, rng, packs)
        host.ask("acquire")
        owners = {path: [name for name in order if path in packs[name]] for path in PATHS}
        for path, names in owners.items():
            found = [(name, packs[name][path][0]) for name in names]
            assert host.ask("find", any_case(rng, path), LITERAL) == found
            assert host.ask("lookup", any_case(rng, path)) == found[-1:]
            for name in names:
                assert host.one("read", f"/packs/{name}/{any_case(rng, path)}") == packs[name][path][1]
        assert [(row[0].lower(), *row[1:]) for row in host.ask("overrides")] == [
            (path, *names) for path, names in owners.items() if len(names) > 1]
        assert [name.lower() for name in host.column("list", "")] == sorted(
            {path.split("/")[0] for path, names in owners.items() if names})
        for glob in ["*", "*.png", "gfx/*", "*/?.p[mn]g", "c"]:
            assert host.ask("find", glob) == model_find(packs, order, glob, False)
            assert host.ask("find", glob, WINNERS) == model_find(packs, order, glob, True)

        path = rng.choice([path for path, names in owners.items() if names])
        assert ws.lines("which", path.upper()) == owners[path][-1:]
        assert ws.lines("which", "--all", path) == owners[path]
        assert ws.run("cat", path, text=False).stdout == packs[owners[path][-1]][path][1]
        assert list(map(tuple, ws.rows("find", "*", "--winners"))) == model_find(packs, order, "*", True)
    host.finish()


@pytest.mark.parametrize("seed", range(4))
def test_random_overlays_agree_with_physicsfs(ws, seed):
    rng = random.Random(seed)
    packs = {name: write_pack(ws, rng, name, lambda _, path: path) for name in (f"t.p{n}" for n in range(10))}
    host = Host(ws)
    for _ in range(8):
        order = apply_random_order(ws, rng, packs)
        host.ask("acquire")
        theirs = ws.execute(BUILD / "tests/physfs_peer", *(f"{name}.pack" for name in order), cwd=ws.root,
                            input="".join(f"{path}\n" for path in PATHS)).stdout.split("\n")[:-1]
        ours = [f"{found[0]}.pack\t{host.one('read', path).hex()}" if (found := host.one("lookup", path)) else ""
                for path in PATHS]
        assert ours == theirs and any(ours)


def test_doomsdays_packs_read_as_unzip_gives_them(ws):
    ws.env["PACK_PATH"] = str(DOOMSDAY)
    ws.run("load", "net.dengine.*")
    host, rng, expected = Host(ws), random.Random(1), {}
    for archive in DOOMSDAY.glob("*.pack"):
        folder = ws.top / "unzipped" / archive.name
        folder.parent.mkdir(exist_ok=True)
        ws.execute("unzip", "-q", archive, "-d", folder)
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            *packs, path = str(file.relative_to(folder.parent)).split(".pack/")
            expected[".".join(packs), path] = file.read_bytes()
    assert len(ws.order()) == 7 and sorted(host.ask("find", "/packs/*/**")) == sorted(expected)
    for (name, path), content in expected.items():
        assert host.one("read", any_case(rng, f"/packs/{name}/{path}")) == content
        host.ask("open", any_case(rng, f"/packs/{name}/{path}"))
        for _ in range(4):
            at, size = rng.randint(0, len(content)), rng.randint(1, 70_000)
            host.ask("seek", at)
            assert host.one("take", size) == content[at:at + size]
        host.ask("seek", 0)
        assert host.one("take", len(content) + 1) == content
    assert (ws.run("cat", "/packs/feature.lensflares/shaders.dei", text=False).stdout
            == expected["net.dengine.client.renderer.lensflares", "shaders.dei"])
    assert ws.lines("module", "gui")[0].startswith("/packs/net.dengine.stdlib.gui/modules/gui.d")
    host.finish()
