"""Random packs in every form: a frozen file answers as the live view did, and forgets the form."""
import random
import shutil
import zipfile

import pytest

from harness import write_files, zip_bytes
from hosts import Dialogue

FOLDERS = ["", "gfx/", "GFX/deep/er/", "modules/", "modules/Café/", "Straße/"]
NAMES = ["a", "title.png", "Title.PNG", "gui.ds", "__init__.de", "notes.txt", "ΟΔΟΣ.txt", "e\u0301.ds", "8 bytes!"]
METADATA = ["alias: feature.x\n", "alias: t.p0\n", "importPath <modules, /packs/feature.x/gfx>\n",
            "asset model.m {\n path: gfx/title.png\n up <0, 1, 0>\n}\n", "asset Sound.S {\n path: a\n}\n",
            "onLoad $= 1 + 2\n", "@include <sub/more.dei>\n", "tags: one two\n", "empty <>\n", "title: Ærø\n"]


def random_pack(rng):
    files = {}
    for _ in range(rng.randrange(12)):
        path = rng.choice(FOLDERS) + rng.choice(NAMES)
        size = rng.choice([0, 1, 100, 100, 5000, 70_000])
        files[path.casefold()] = path, rng.choice([rng.randbytes(size), bytes(size)])
    files = dict(files.values())
    if rng.random() < 0.9:
        files["Info"] = "version: 1\n" + "".join(rng.sample(METADATA, rng.randrange(6)))
        files["sub/more.dei"] = "asset included {\n path: ../gfx/title.png\n}\n"
    return files or {"a": "a"}


def write_packs(ws, packs, rng):
    """Each as a folder or a ZIP, stored or deflated, and so the one that is nested in it."""
    shutil.rmtree(ws.root)

    def zipped(files):
        shuffled = dict(rng.sample(list(files.items()), len(files)))
        return zip_bytes(shuffled, rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]))

    def in_some_form(name, files):
        if rng.random() < 0.5:
            return {name: zipped(files)}
        return {f"{name}/{path}": data for path, data in files.items()}

    for id, (outer, inner) in packs.items():
        files = {"own": "", **outer, **in_some_form("inner.pack", {"own": "", **inner})}
        write_files(ws.root, in_some_form(f"{id}.pack", files))


@pytest.mark.parametrize("seed", range(8))
def test_a_frozen_file_answers_as_the_live_view_did(ws, seed):
    rng = random.Random(seed)
    packs = {f"t.p{number}": (random_pack(rng), random_pack(rng)) for number in range(4)}
    ids = [*packs, *(f"{id}.inner" for id in packs), "t.edited"]
    write_packs(ws, packs, rng)
    live, frozen = Dialogue(ws, "view_report"), Dialogue(ws, "view_report")
    kinds = set()
    for step in range(4):
        program = ws.pack("t.edited", files={"gfx/title.png": "x" * step, f"new{step}": ""}) / f"new{step}"
        program.chmod(0o755)
        order = rng.sample(ids, rng.randint(6, len(ids)))
        ws.run("apply", "-", input="\n".join(order))
        ws.run("freeze", "-o", "game.frozen", *["--compress"] * rng.randrange(2))
        answers = live("")
        assert frozen("game.frozen") == answers
        assert not [line for line in answers if "-1 bytes" in line] and "check: 0" in answers
        kinds |= {line.partition(":")[0] for line in answers}
    assert kinds >= {"whole", "owner", "match", "meta", "override", "change"}
    assert live.end() == frozen.end() == []

    order = "\n".join(id for id in order if id != "t.edited")
    ws.run("freeze", "-f", "-", "-o", "first.frozen", input=order)
    write_packs(ws, packs, rng)
    ws.run("freeze", "-f", "-", "-o", "second.frozen", input=order)
    assert (ws.top / "first.frozen").read_bytes() == (ws.top / "second.frozen").read_bytes()
    ws.execute("unzip", "-tq", "game.frozen")
