"""Why a pack's contents are not the locked ones."""
import shutil

import pytest

from authoring import INFO, noise
from harness import write_files

FILES = {"Info": INFO, "defs/a.txt": "one\ntwo\n" * 40_000, "b.txt": "b\n", "sound.wav": b"\0\r\n\n" + noise(99)}


def crlf(names):
    return {name: FILES[name].replace("\n", "\r\n") for name in names}


def locked(ws, files):
    folder = ws.pack("t.a", files=files)
    ws.run("load", "t.a")
    return folder, ws.run("lock").stderr


def difference(ws):
    return ws.json("verify", status=1)["differences"][0]["message"]


@pytest.mark.parametrize("before, after, says", [
    ({}, crlf(["Info", "defs/a.txt", "b.txt"]), "b.txt, defs/a.txt, Info should have LF"),
    (crlf(["Info", "defs/a.txt", "b.txt"]), FILES, "b.txt, defs/a.txt, Info should have CRLF"),
    (crlf(["b.txt"]), crlf(["Info", "defs/a.txt"]), "it: defs/a.txt, Info should have LF"),
], ids=["to CRLF", "to LF", "mixed"])
def test_line_ends_explain_a_difference(ws, before, after, says):
    folder, _ = locked(ws, FILES | before)
    write_files(folder, after)
    assert "line ends explain it" in difference(ws) and says in difference(ws)
    write_files(folder, {"sound.wav": "another"})
    assert "line ends" not in difference(ws)


def test_a_clone_with_autocrlf(ws):
    locked(ws, FILES)
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.org commit -qm packs",
                    "clone -q -c core.autocrlf=true . ../clone"):
        ws.execute("git", *command.split(), cwd=ws.root)
    done = ws.run("--fresh", "--root", "clone", "verify", env={"PACK_PATH": None}, status=1)
    assert "line ends explain it" in done.stdout


def test_with_a_matching_copy_the_files_that_differ_are_named(ws):
    folder, _ = locked(ws, FILES)
    shutil.copytree(folder, ws.root / "spare/t.a.pack")
    write_files(folder, crlf(["Info"]) | {"b.txt": "edited", "new": ""})
    (folder / "sound.wav").unlink()
    assert "b.txt (changed), Info (line ends), new (added), sound.wav (missing)" in ws.run("verify").stderr


def test_clutter_counts_in_the_hash_and_is_named(ws):
    folder, told = locked(ws, FILES)
    assert "editor" not in told
    write_files(folder, {"defs/Thumbs.db": "", "Info~": ""})
    assert "defs/Thumbs.db, Info~ there, and without that it matches" in difference(ws)
    assert "defs/Thumbs.db, Info~" in ws.run("check", "--strict", status=1).stdout
    write_files(folder, {"b.txt": "edited"})
    assert "Info~" in difference(ws) and "matches" not in difference(ws)
    assert "defs/Thumbs.db, Info~" in ws.run("lock").stderr
    assert "defs/Thumbs.db, Info~" in ws.run("verify").stderr
