"""Installing and removing where the file system lacks something, or ignores case. All are simulated."""
import os
import shutil

import pytest

from authoring import INFO, ids, lasting_picture as picture, save, unzipped
from faults import (DISK, FAIL_FROM, FAIL_ONCE, IGNORE_CASE, KILL, LOWER_FOLDERS, MOUNT_BELOW, NO_EXCHANGE,
                    FaultyPackd)
from harness import write_files, zip_bytes

QUIRKS = {"no exchange": NO_EXCHANGE, "overlay": LOWER_FOLDERS, "mount": MOUNT_BELOW}
OLD_ZIP = zip_bytes({"Info": INFO})


def start(ws, quirks):
    packd = FaultyPackd(ws)
    packd.orders.quirks = quirks
    packd.start()
    return packd


def lay_out(ws):
    shutil.rmtree(ws.root)
    ws.pack("t.a", "version: 1", {"bin/run": "#!/bin/sh"})
    write_files(ws.root, {"mount/t.b.pack": OLD_ZIP})
    return picture(ws.root)


def replace_both(ws):
    files = {"t.a.pack": {"x": "new"}, "t.b_1.2.pack": {"x": "new"}}
    return "install", {"files": [str(save(ws, name, zip_bytes(each))) for name, each in files.items()]}


def remove_both(ws):
    return "remove", {"specs": ["t.a", "t.b"]}


@pytest.mark.parametrize("command", [replace_both, remove_both])
@pytest.mark.parametrize("quirk", QUIRKS)
def test_the_result_is_that_of_any_other_file_system(ws, quirk, command):
    method, params = command(ws)
    packd, results = start(ws, 0), []
    for quirks in (0, QUIRKS[quirk]):
        packd.orders.quirks = quirks
        lay_out(ws)
        (ws.root / "t.a.pack/bin/run").chmod(0o755)
        os.utime(ws.root / "t.a.pack/bin/run", (1000, 1000))
        (ws.root / "t.a.pack/link").symlink_to("bin/run")
        packd.connection.call(method, **params)
        status = (ws.root / ".trash/t.a.pack/bin/run").stat()
        assert (status.st_mode & 0o777, status.st_mtime) == (0o755, 1000)
        assert os.readlink(ws.root / ".trash/t.a.pack/link") == "bin/run"
        results.append((picture(ws.root), ids(ws)))
    assert results[0] == results[1]


@pytest.mark.parametrize("action", [FAIL_ONCE, FAIL_FROM, KILL], ids=["once", "for good", "killed"])
def test_the_fallbacks_change_the_root_wholly_or_not_at_all(ws, action):
    method, params = replace_both(ws)
    packd = start(ws, NO_EXCHANGE | LOWER_FOLDERS | MOUNT_BELOW)
    old = lay_out(ws)
    packd.connection.call(method, **params)
    done = picture(ws.root)
    for nth in packd.sweep():
        lay_out(ws)
        packd.connection.call("order")
        packd.arm(DISK, nth, action)
        reply = packd.ask(method, **params)
        packd.disarm()
        if action != FAIL_ONCE:
            packd.end()
            packd.start().call("order")
        made = reply and ("result" in reply or "the change was made" in str(reply))
        assert picture(ws.root) in ([old, done] if reply is None else [done] if made else [old]), (nth, reply)
        assert not list(ws.home.rglob("moves-*"))
    assert nth > 30


def test_where_case_is_ignored_another_spelling_is_the_same_file(ws):
    start(ws, IGNORE_CASE)
    first, second = (zip_bytes({"Info": INFO, "x": text}) for text in ("first", "second"))
    ws.run("install", save(ws, "t.mod.zip", first))
    done = ws.run("install", save(ws, "2/t.Mod.zip", first))
    assert "installed already" in done.stderr and done.stdout == f"{ws.root}/t.mod.pack\n"
    assert picture(ws.root) == {"t.mod.pack": first}
    ws.run("install", save(ws, "3/T.MOD.zip", second))
    assert picture(ws.root) == {"t.mod.pack": second, ".trash": None, ".trash/t.mod.pack": first}


def test_where_case_is_ignored_a_folder_is_not_installed_over_itself(ws):
    start(ws, IGNORE_CASE)
    ws.pack("t.mod", INFO)
    before = picture(ws.root)
    assert "installed already" in ws.run("install", ws.root / "t.Mod.pack").stderr
    assert picture(ws.root) == before


def test_where_case_is_ignored_two_spellings_get_two_places_in_the_trash(ws):
    start(ws, IGNORE_CASE)
    paths = [ws.pack(name, files={"x": name}, zipped=True) for name in ("a/t.mod", "b/t.Mod")]
    assert [unzipped(path)["x"] for path in ws.lines("remove", *paths)] == [b"a/t.mod", b"b/t.Mod"]
