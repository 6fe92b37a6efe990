"""packctl path, and the folder of links that packd keeps."""
import itertools
import os
import re
import shutil
import struct
import time
import zipfile
from pathlib import Path

import pytest

from faults import ALLOCATE, CREATE, DISK, FAIL_ONCE, HOLD, KILL, SYNC, WRITE, FaultyPackd
from harness import HUNG, SOURCE, kill, paused, replace_file, wait_until, zip_bytes
from terminal import PROMPT, bash

pytestmark = pytest.mark.threads


def path(ws, *args, **options):
    return Path(*ws.lines("path", *args, **options))


def names(folder):
    return sorted(os.listdir(folder))


def unpacked(ws):
    return sorted(ws.home.glob("cache/unpacked/*"))


def replace_zip(ws, name, content):
    replace_file(ws.root / f"{name}.pack", content)


def zip_with_bad_entry():
    return zip_bytes({"a": "good", "b": "SOUND", "c": "good"}, zipfile.ZIP_STORED).replace(b"SOUND", b"WRONG")


@pytest.fixture
def flares(ws):
    ws.pack("t.plain", "alias: feature.flares\nasset model.m { x = 1 }\n", {"who": "plain"})
    ws.pack("t.zip", "alias: feature.flares\n", {"who": "zip", "Gfx/Deep/x.png": "x", "gfx/deep/Y.png": "y",
                                                 "in.pack": zip_bytes({"who": "inner"})}, zipped=True)
    return ws


def test_nothing_is_kept_until_it_is_asked_for(flares):
    flares.run("load", "t.zip")
    assert flares.json("status")["links"] is None and not unpacked(flares)
    flares.run("path", "t.absent", status=1)
    assert not path(flares, "--dry-run").exists()
    assert str(path(flares)) == flares.json("status")["links"]


def test_the_links_follow_every_change(flares):
    folder = path(flares)
    for line, provider in [("load t.plain", "plain"), ("load t.zip t.zip.in", "zip"), ("move t.plain --last", "plain"),
                           ("undo", "zip"), ("unload t.zip", "plain")]:
        flares.run(*line.split())
        assert (folder / "feature.flares/who").read_text() == provider
        assert names(folder) == sorted(row[0] for row in flares.rows("links"))
    assert (folder / "asset.model.m").resolve() == flares.root / "t.plain.pack"
    assert (folder / "t.zip.in/who").read_text() == "inner"
    assert flares.run("run", "t.zip", "--", "cat", folder / "feature.flares/who").stdout == "zip"
    assert (folder / "feature.flares/who").read_text() == "plain"


def test_the_links_follow_the_disk(flares):
    flares.run("load", "t.plain", "t.zip")
    who = path(flares) / "feature.flares/who"
    replace_zip(flares, "t.zip", zip_bytes({"Info": "alias: feature.flares\n", "who": "new"}))
    wait_until(lambda: flares.execute("cat", who, status=None).stdout == "new" and len(unpacked(flares)) == 1)
    (flares.root / "t.zip.pack").unlink()
    wait_until(lambda: not unpacked(flares))
    assert who.read_text() == "plain"


def test_a_path_is_found_in_any_letter_case_and_stays_in_its_pack(flares):
    flares.pack("t.Café", files={"Maps/É.txt": "e"})
    flares.run("load", "t.zip", "t.café")
    folder = path(flares)
    assert path(flares, "T.CAFE\u0301/maps/e\u0301.TXT") == folder / "t.Café/Maps/É.txt"
    assert path(flares, "/packs/FEATURE.flares/") == folder / "feature.flares"
    assert path(flares, "t.zip/gfx/./../GFX//deep/y.png").read_text() == "y"
    assert names(path(flares, "t.zip/gfx/deep")) == ["Y.png", "x.png"]
    for absent in ["t.zip/absent", "t.zip/..", "t.zip/../t.café", "t.zip/who/x", "t.plain"]:
        assert "try: " in flares.run("path", absent, status=1).stderr


def test_a_file_with_a_backslash_in_its_name_has_a_path(ws):
    ws.pack("t.a", files={"Maps\\one": "1"})
    ws.run("load", "t.a")
    assert path(ws, "t.a/maps/one").read_text() == "1"


@pytest.mark.parametrize("asked", ["t.a/déjà/vu", "t.a/déjà"])
def test_a_name_that_is_not_utf8_is_refused_with_a_way_to_its_bytes(ws, asked):
    name = os.fsdecode(b"d\xe9j\xe0/vu")
    pack = ws.pack("t.a", files={name: "1"})
    ws.run("load", "t.a")
    advice = re.search("not UTF-8.*\n  try: (.*), which", ws.run("path", asked, status=3).stderr)[1]
    assert ws.execute("sh", "-c", advice, text=False).stdout == bytes(pack / name) + b"\0"


def test_an_archive_is_unpacked_once_read_only_and_pruned(flares):
    flares.run("load", "t.zip")
    copy = path(flares, "t.zip").resolve()
    assert unpacked(flares) == [copy] and names(copy) == ["Gfx", "Info", "who"]
    assert not any(entry.stat().st_mode & 0o222 for entry in [copy, *copy.rglob("*")])
    before = (copy / "who").stat()
    flares.run("load", "t.plain")
    flares.run("stop")
    assert (flares.home / "links/t.zip/who").read_text() == "zip"
    after = path(flares, "t.zip/who").stat()
    assert (after.st_ino, after.st_ctime_ns) == (before.st_ino, before.st_ctime_ns)
    flares.run("unload", "t.zip")
    assert not unpacked(flares)


def test_a_restart_mends_what_happened_meanwhile(flares):
    flares.run("load", "t.plain", "t.zip")
    folder = path(flares)
    flares.run("stop")
    shutil.rmtree(flares.root / "t.plain.pack")
    replace_zip(flares, "t.zip", zip_bytes({"who": "new"}))
    flares.run("order")
    wait_until(lambda: names(folder) == ["t.zip"] and len(unpacked(flares)) == 1)
    assert (folder / "t.zip/who").read_text() == "new"


def test_links_and_copies_that_someone_removed_come_back(flares):
    flares.run("load", "t.zip")
    folder = path(flares)
    with paused(flares.pid()):
        shutil.rmtree(folder)
        (flares.home / "cache/unpacked").rename(flares.top / "away")
    flares.run("load", "t.plain")
    assert (folder / "t.zip/who").read_text() == "zip"
    (folder / "t.plain").unlink()
    assert path(flares, "t.plain/who").read_text() == "plain"


def test_off_removes_everything_and_lasts(flares):
    flares.run("load", "t.zip")
    folder = path(flares)
    for line in ["path --off", "path --off", "stop", "load t.plain"]:
        flares.run(*line.split())
        assert not folder.exists() and not unpacked(flares)


def test_packd_conf_starts_moves_and_ends_the_folder(flares):
    first, second = flares.top / "out/first", flares.top / "second"
    flares.configure("links: out/first")
    flares.run("load", "t.zip")
    assert names(first) == ["feature.flares", "t.zip"] and path(flares) == first
    for line in ["path --off", "stop", "load t.zip.in"]:
        flares.run(*line.split())
        assert names(first) == []
    assert len(names(path(flares))) == 3
    flares.configure("links: second")
    wait_until(lambda: (second / "t.zip/who").exists())
    assert names(first) == []
    flares.configure()
    wait_until(lambda: names(second) == [] and not unpacked(flares))


@pytest.mark.parametrize("flags", [["--profile", "editor"], ["--fresh"]])
def test_another_order_leaves_the_configured_folder_alone(flares, flags):
    flares.configure("links: out")
    assert flares.lines(*flags, "run", "t.zip", "--", "sh", "-c", 'cat "$(packctl path t.zip/who)"; echo') == ["zip"]
    assert not (flares.top / "out").exists()


def test_a_folder_that_cannot_be_kept_refuses_changes_until_it_is_off(flares):
    flares.configure("links: packd.conf/links")
    assert "cannot keep links in" in flares.run("load", "t.plain", status=3).stderr
    flares.run("path", "--off")
    flares.run("load", "t.plain")


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda name: name.symlink_to("elsewhere")])
def test_a_foreign_file_in_the_way_refuses_the_change(flares, make):
    foreign = path(flares) / "feature.flares"
    make(foreign)
    before = foreign.lstat()
    assert f"{foreign} is in the way" in flares.run("load", "t.zip", status=3).stderr
    assert flares.order() == [] and not unpacked(flares)
    assert names(foreign.parent) == [foreign.name] and foreign.lstat().st_ino == before.st_ino


def test_only_links_that_packd_made_are_removed(flares):
    folder = path(flares)
    (folder / "mine").symlink_to(flares.root / "t.plain.pack")
    (folder / "t.plain").symlink_to(flares.root / "t.plain.pack")
    flares.run("load", "t.plain")
    kill(flares.pid())
    (folder / "feature.flares").unlink()
    (folder / "feature.flares").symlink_to("elsewhere")
    assert "feature.flares is in the way" in flares.run("path").stderr
    flares.run("load", "t.zip.in")
    assert "feature.flares is in the way" in flares.run("status").stdout
    flares.run("unload", "--all")
    flares.run("path", "--off")
    assert names(folder) == ["feature.flares", "mine", "t.plain"]


def test_a_change_whose_unpacking_fails_is_refused(flares):
    replace_zip(flares, "t.bad", zip_with_bad_entry())
    folder = path(flares)
    message = flares.run("load", "t.zip", "t.bad", status=3).stderr
    assert "cannot unpack t.bad" in message and " b " in message and "try: " in message
    assert flares.order() == names(folder) == unpacked(flares) == []


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked(ws):
    content = bytearray(zip_bytes({f"f{n}": bytes(range(256)) * 12_000 for n in range(17)}, zipfile.ZIP_STORED))
    at = content.index(b"PK\1\2")
    while at > 0:
        # Deflated, and 2 GiB: about what deflate could make of 3 MB.
        struct.pack_into("<H", content, at + 10, zipfile.ZIP_DEFLATED)
        struct.pack_into("<I", content, at + 24, 2 << 30)
        at = content.find(b"PK\1\2", at + 1)
    replace_zip(ws, "t.bomb", content)
    path(ws)
    assert "32 GiB" in ws.run("load", "t.bomb", status=3).stderr
    assert not unpacked(ws)


def test_a_loaded_pack_keeps_its_readable_entries_and_blocks_nothing(flares):
    flares.run("load", "t.zip")
    folder = path(flares)
    replace_zip(flares, "t.zip", zip_with_bad_entry())
    flares.run("load", "t.plain")
    assert names(folder / "t.zip") == ["a", "c"]
    assert "packctl check t.zip" in flares.run("path", "t.zip/a").stderr
    flares.run("path", "t.zip/b", status=4)
    flares.run("unload", "t.zip")
    flares.run("load", "t.zip", status=3)


def test_a_link_is_never_absent_while_its_provider_changes(flares):
    flares.run("load", "t.plain", "t.zip")
    folder = path(flares)
    watcher = flares.start("inotifywait", "--monitor", "--format", "%e %f", "-e", "create,delete,move", folder)
    while "established" not in watcher.stderr.readline():
        assert watcher.poll() is None
    for line in ["move t.plain --last", "move t.zip --last", "unload t.zip", "load t.zip"]:
        flares.run(*line.split())
    (folder / "end").touch()
    events = [line.split() for line in iter(watcher.stdout.readline, "CREATE end\n")]
    assert [kind for kind, name in events if name == "feature.flares"] == ["MOVED_TO"] * 4
    assert not [name for _, name in events if name in ("t.plain", "asset.model.m")]


def test_slow_unpacking_holds_up_no_query_and_shows_progress(flares):
    packd = FaultyPackd(flares)
    packd.start()
    path(flares)
    (flares.top / "written").touch()
    with bash(flares) as terminal:
        packd.arm(WRITE, 2, HOLD)
        terminal.enter("packctl load t.zip t.zip.in > /dev/null")
        packd.wait_until_held()
        assert flares.order() == []
        time.sleep(0.3)  # quick work shows no progress
        terminal.tmux("pipe-pane", f"cat >> {flares.top}/written")
        packd.disarm()
        terminal.wait_for(f"\n{PROMPT}")
        assert "%" not in terminal.screen()
        wait_until(lambda: re.search(r"unpacking t.zip \[[# ]+\] +\d+%", (flares.top / "written").read_text()))


@pytest.mark.sweep
@pytest.mark.parametrize("kinds, action", [(DISK, FAIL_ONCE), (DISK, KILL), (ALLOCATE, FAIL_ONCE)])
def test_a_fault_at_any_step_leaves_links_that_can_be_mended_and_removed(flares, kinds, action):
    packd = FaultyPackd(flares)
    for step in itertools.count(1):
        client = packd.start()
        client.call("load", specs=["t.plain"])
        folder = Path(client.call("path")["path"])
        packd.arm(kinds, step, action)
        reply = packd.ask("load", specs=["t.zip"])
        reached = packd.disarm()
        assert (folder / "feature.flares/who").read_text() in ("plain", "zip")
        packd.stop()

        client = packd.start()
        loaded = "t.zip" in client.call("order")["order"]
        assert loaded or not (reply and "result" in reply)
        assert client.call("path").get("notices", []) == []
        assert names(folder) == [link["name"] for link in client.call("links")["links"]]
        assert (folder / "feature.flares/who").read_text() == ("zip" if loaded else "plain")
        assert [len(list(copy.rglob("*"))) for copy in unpacked(flares)] == [6] * loaded
        client.call("path", off=True)
        assert not folder.exists() and not unpacked(flares)
        client.call("unload", all=True)
        packd.stop()
        if not reached:
            assert step > 5
            break


def test_the_record_of_format_1_is_still_read(flares):
    """It claims `old` and `swapped` (twice), has released `freed`, and ends in half an entry."""
    flares.run("--no-daemon", "order")
    folder = flares.home / "links"
    folder.mkdir()
    for name, target in {"old": "/r/old", "swapped": "/r/new", "freed": "/r/freed", "torn": "/r/t"}.items():
        (folder / name).symlink_to(target)
    record = (SOURCE / "tests/fixtures/links-1.record").read_bytes().replace(b"/FOLDER", bytes(folder))
    (flares.home / "links.record").write_bytes(record)
    flares.run("load", "t.zip.in")
    assert names(folder) == ["freed", "t.zip.in", "torn"]


def test_a_stop_while_a_changed_zip_is_unpacked_leaves_its_link(ws):
    ws.pack("t.zip", files={"a": "old"}, zipped=True)
    packd = FaultyPackd(ws)
    client = packd.start()
    client.call("load", specs=["t.zip"])
    folder = path(ws)
    packd.arm(CREATE, 1, HOLD)
    replace_zip(ws, "t.zip", zip_bytes({"a": "new"}))
    packd.wait_until_held()
    client.call("stop")
    wait_until(lambda: not (ws.home / "socket").exists(), "packd to begin its end")
    packd.disarm()
    assert packd.process.wait(HUNG) == 0
    assert (folder / "t.zip/a").read_text() in ("old", "new")
    assert (path(ws) / "t.zip/a").read_text() == "new"


def test_a_change_tells_of_a_link_that_it_turns_out_unable_to_make(ws):
    ws.pack("t.a")
    packd = FaultyPackd(ws)
    client = packd.start()
    folder = path(ws)
    packd.arm(SYNC, 1, HOLD)
    client.send("load", specs=["t.a"])
    packd.wait_until_held()
    (folder / "t.a").write_text("in the way, since the change was prepared")
    packd.disarm()
    notice, = client.receive()["result"]["notices"]
    assert notice.startswith(f"{folder}/t.a is in the way")
