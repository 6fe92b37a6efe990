"""`packctl freeze`, and games that ship its file."""
import os
import shutil
import zipfile

import pytest

from authoring import noise
from faults import ALLOCATE, DISK, FAIL_ONCE, KILL, FaultyPackd
from harness import BUILD, SOURCE, write_files, zip_bytes
from hosts import Dialogue, copy_samples
from trees import Game
from viewing import DAMAGED, Host, entry, raw_zip

# What the files in tests/fixtures/frozen-1 were made of. frozen_property_test.c opens them.
FIXTURE_PACKS = {
    "t.base": {"Info": "version: 1.2\nalias: feature.x\nimportPath <modules>\nonLoad $= 1 + 2\n"
                       "asset model.Café {\n path: gfx/title.png\n up <0, 1, 0>\n}\n",
               "a": "", "8 bytes!": "eight", "sixteen/bytes.ab": "sixteen", "gfx/Title.png": "base", "run": "#!",
               "Straße/ΟΔΟΣ.txt": "folded " * 20, "e\u0301.txt": "composed", "modules/gui.ds": "gui"},
    "t.mod": {"Info": "alias: feature.x\n", "GFX/title.png": "mod"},
}


def report(ws, path):
    host = Dialogue(ws, "view_report")
    lines = host(path)
    assert host.end() == []
    return lines


def files_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name.removeprefix("packs/"): archive.read(name) for name in archive.namelist() if "/" in name}


@pytest.fixture
def packs(ws):
    ws.pack("t.a", "", {"x": "a"})
    ws.pack("t.b", "requires <t.a>\n", {"x": "b"}, zipped=True)
    ws.run("load", "t.b")
    return ws


def test_every_machine_freezes_the_fixture_to_its_own_bytes(ws):
    for id, files in FIXTURE_PACKS.items():
        ws.pack(id, files=files)
    (ws.root / "t.base.pack/run").chmod(0o700)
    ws.run("load", *FIXTURE_PACKS)
    ws.run("freeze", "-o", "new")
    assert (ws.top / "new").read_bytes() == (SOURCE / "tests/fixtures/frozen-1/stored").read_bytes()
    assert files_of(SOURCE / "tests/fixtures/frozen-1/compressed") == files_of(ws.top / "new")


def test_it_is_a_zip_of_all_files_and_says_where_it_is(packs):
    path = packs.top / "dist/my game.frozen"
    assert packs.json("freeze", "-n", "-o", path) == {"path": str(path), "packs": 2, "files": 4, "bytes": 17}
    assert not path.parent.exists()
    assert packs.lines("freeze", "-o", "dist/my game.frozen") == [str(path)]
    packs.execute("unzip", "-tq", path)
    packs.execute("7z", "t", path)
    assert files_of(path) == {"t.a/Info": b"", "t.a/x": b"a", "t.b/Info": b"requires <t.a>\n", "t.b/x": b"b"}


def test_a_lock_gives_the_same_bytes_anywhere(packs):
    packs.run("lock")
    packs.run("freeze", "-o", "first")
    other = shutil.copytree(packs.root, packs.top / "else where/deep", copy_function=shutil.copyfile)
    write_files(other, {"t.0.pack/x": "unloaded"})
    os.utime(other / "t.a.pack/x", (1, 1))
    elsewhere = {"PACK_PATH": other.parent, "PACK_HOME": None, "TZ": "Asia/Tokyo"}
    packs.run("--fresh", "freeze", "-f", "packs.lock", "-o", "second", env=elsewhere, umask=0o077)
    assert (packs.top / "first").read_bytes() == (packs.top / "second").read_bytes()
    write_files(other, {"t.a.pack/x": "edited"})
    assert "t.a" in packs.run("--fresh", "freeze", "-f", "packs.lock", "-o", "third", env=elsewhere, status=3).stderr
    assert not (packs.top / "third").exists()


def test_compressing_leaves_out_what_gains_nothing(ws):
    files = {"text": b"text " * 600_000, "noise": noise(1_500_000), "x.png": bytes(1000), "empty": b""}
    ws.pack("t.a", files=files)
    ws.run("load", "t.a")
    ws.run("freeze", "--compress", "-o", "small")
    ws.run("freeze", "-o", "large")
    assert [item.filename for item in zipfile.ZipFile(ws.top / "small").infolist() if item.compress_type] == [
        "packs/t.a/noise", "packs/t.a/text"]
    assert files_of(ws.top / "small") == {f"t.a/{name}": data for name, data in files.items()}
    assert report(ws, "small") == report(ws, "large") == report(ws, "")


def test_other_games_mods_are_frozen_too(ws):
    ws.configure("formats <pk3, wad, luanti>")
    write_files(ws.root, {"Doom.wad": "wad", "maps.pk3": zip_bytes({"m": "m"}), "mod/init.lua": "lua"})
    ws.run("load", "Doom", "maps", "mod")
    ws.run("freeze", "-o", "game")
    assert list(files_of(ws.top / "game").values()) == [b"wad", b"m", b"lua"] and report(ws, "game") == report(ws, "")


def test_a_patched_alias_is_in_it_and_a_disabled_pack_is_not(packs):
    packs.configure('patch "t.a" {\n alias <feature.x>\n}\n')
    packs.run("stop")
    packs.run("load", "t.a", "t.b")
    packs.run("disable", "t.b")
    packs.run("freeze", "-o", "game")
    answers = report(packs, "game")
    assert answers == report(packs, "") and "name: feature.x t.a t.a 1" in answers and "loaded: t.b" not in answers


def test_what_a_person_may_not_expect_in_it_or_out_of_it_is_said(ws):
    ws.configure("init <t.engine>\n")
    ws.pack("t.engine", files={"x": "x"})
    ws.pack("t.a", files={"Thumbs.db": "x"})
    assert ws.run("freeze", "-o", "game").stderr == "" and list(files_of(ws.top / "game")) == ["t.engine/x"]
    notices = ws.run("run", "t.a", "--", "packctl", "freeze", "-o", "game").stderr
    assert "includes t.a, which process" in notices and "Thumbs.db" in notices
    notices = ws.run("freeze", "-f", "-", "-o", "game", input="").stderr
    assert "t.engine is left out" in notices and "empty" in notices
    assert "check: 0" in report(ws, "game")


@pytest.mark.parametrize("flags, status, words", [
    ([], 2, "-o game.frozen"), (["-o", "-"], 2, "standard output"), (["-o", "dist/"], 2, "name of a file"),
    (["-o", "root"], 3, "no plain file"), (["-o", "/dev/null"], 3, "no plain file"),
    (["-o", "root/t.b.pack"], 3, "would replace t.b"), (["-o", "root/t.a.pack/new/game"], 3, "part of t.a"),
    (["-o", "root/t.a.pack/x/game"], 3, "part of t.a")])
def test_a_bad_place_is_refused(packs, flags, status, words):
    assert words in packs.run("freeze", *flags, status=status).stderr


def test_a_pack_that_is_missing_or_damaged_keeps_the_earlier_file(packs):
    write_files(packs.top, {"game": "earlier"})
    write_files(packs.root, {"t.b.pack": raw_zip(entry("x", "bytes", crc=1))})
    refusal = packs.run("freeze", "-o", "game", status=None)
    assert refusal.returncode and "cannot read x in" in refusal.stderr and "CRC" in refusal.stderr
    (packs.root / "t.b.pack").unlink()
    assert "packctl unload t.b" in packs.run("freeze", "-o", "game", status=3).stderr
    assert (packs.top / "game").read_text() == "earlier"


@pytest.mark.sweep
@pytest.mark.parametrize("kinds, action", [(DISK, FAIL_ONCE), (DISK, KILL), (ALLOCATE, FAIL_ONCE)])
def test_a_failure_at_any_step_leaves_the_old_file_or_the_new(ws, kinds, action):
    ws.pack("t.a", "alias: t.x\n", {"x": noise(1_100_000), "y": "y"})
    ws.pack("t.b", "", {"y": "y"}, zipped=True)
    ws.run("load", "t.a", "t.b")
    ws.run("freeze", "--compress", "-o", "whole")
    ws.run("stop")
    packd, output = FaultyPackd(ws), ws.top / "dist/game"
    packd.start().call("order")
    for nth in packd.sweep():
        write_files(output.parent, {output.name: "earlier"})
        packd.arm(kinds, nth, action)
        reply = packd.ask("freeze", output=str(output), compress=True)
        packd.disarm()
        assert output.read_bytes() in [(ws.top / "whole").read_bytes()] + [b"earlier"] * ("result" not in (reply or {}))
        assert action == KILL or os.listdir(output.parent) == [output.name]
        if packd.has_ended():
            assert action == KILL
            packd.start().call("order")
    assert nth > 3


def test_a_view_and_its_stream_outlast_a_new_freeze(packs):
    packs.run("freeze", "-o", "game")
    host = Host(packs)
    host.ask("acquire", 1, "game")
    host.ask("open", "x")
    packs.run("freeze", "-f", "-", "-o", "game", input="t.a")
    assert host.one("read", "x") == host.one("at", "x", 0, 1) == host.one("fd", "x") == b"b"
    assert "inside the archive game" in host.refusal("real", "x").message
    host.ask("acquire", 1, "game")
    assert host.one("take", 1) == b"b" and host.one("read", "x") == b"a"
    host.finish()


def test_damage_is_named(packs):
    packs.pack("t.a", files={"y": "findable"})
    packs.run("freeze", "-o", "game")
    data = (packs.top / "game").read_bytes()
    write_files(packs.top, {"cut": data[:-1], "flipped": data.replace(b"findable", b"findablE"),
                            "later": data[:42] + b"\2" + data[43:]})
    os.mkfifo(packs.top / "pipe")
    for name, words in {"cut": f"6: cut is damaged: it has {len(data) - 1} bytes, not {len(data)}",
                        "later": "8: later has format 2", "absent": "1: cannot open absent",
                        "root/t.b.pack": "not a frozen file", "root": "not a frozen file",
                        "pipe": "not a frozen file"}.items():
        assert words in report(packs, name)[0]
    host = Host(packs)
    host.ask("acquire", 1, "flipped")
    host.ask("open", "y")
    for refusal in host.refusal("read", "y"), host.refusal("at", "y", 1, 1), host.refusal("take", 8):
        assert refusal.code == DAMAGED and refusal.message.startswith("cannot read y in t.a (flipped): it is damaged")


def read_only(ws, folder):
    """What starts a program in `folder`, as a read-only mount or else as a folder that it may not write."""
    for flags in "-m", "-rm":
        launcher = ["unshare", flags, "sh", "-ec", 'mount -o bind,ro "$0" "$0"; cd "$0"; exec "$@"', folder]
        if "Read-only" in ws.execute(*launcher, "touch", "probe", status=None).stderr:
            return launcher
    folder.chmod(0o555)
    return ["sh", "-ec", 'cd "$0"; exec "$@"', folder]


def test_the_arena_runs_its_plugins_from_a_read_only_folder_with_nothing_else(ws):
    copy_samples(ws)
    ws.run("--fresh", "freeze", "-f", "-", "-o", "game/arena.frozen", input="org.example.drones\norg.example.armour")
    shutil.rmtree(ws.root)
    game = ws.top / "game"
    for name in "examples/arena", "libpack.so.1":
        shutil.copy(BUILD / name, game)
    (game / "arena.frozen").chmod(0o444)
    kept = [f"{key}={value}" for key, value in ws.env.items() if key.endswith("_OPTIONS")]
    done = ws.execute(*read_only(ws, game), "env", "-i", *kept, "LD_LIBRARY_PATH=.", "PATH=/nonexistent",
                      "./arena", "--frozen", "arena.frozen", "monster_drone")
    assert (done.stdout.splitlines(), done.stderr) == (
        ["org.example.armour enters the arena",
         "spawned monster_drone (org.example.drones): health 40, position 0, armour 25"], "")
    assert sorted(os.listdir(game)) == ["arena", "arena.frozen", "libpack.so.1"]


def test_physfs_mounts_a_frozen_file(packs):
    packs.pack("t.a", files={"gfx/y": "y"})
    packs.run("freeze", "-o", "game")
    packs.run("stop")
    game = Game(packs)
    assert "cannot open absent" in game.ask("frozen", "absent")
    game.do("frozen", "game")
    assert game.contents() == {"x": "b", "gfx/y": "y"} and game.end() == ""
    assert not (packs.home / "socket").exists()


@pytest.mark.slow
def test_more_files_than_a_plain_zip_has(ws):
    ws.pack("t.a", files={f"d{n % 100}/{n}": str(n) for n in range(66_000)} | {"Info": ""}, zipped=True)
    ws.run("load", "t.a")
    ws.run("freeze", "-o", "game")
    ws.execute("unzip", "-tq", "game")
    assert len(zipfile.ZipFile(ws.top / "game").infolist()) == 66_003
    host = Host(ws)
    host.ask("acquire", 1, "game")
    assert host.ask("check") == [] and host.one("read", "d99/65999") == b"65999"


@pytest.mark.slow
def test_sizes_and_offsets_past_4_gib(ws):
    with open(ws.pack("t.a", files={"z": "last"}) / "large", "wb") as file:
        file.seek(2**32)
        file.write(b"end")
    ws.run("load", "t.a")
    ws.run("freeze", "-o", "game")
    ws.execute("unzip", "-tq", "game", "-x", "packs/t.a/large")
    ws.execute("7z", "t", "game")
    host = Host(ws)
    host.ask("acquire", 1, "game")
    assert host.ask("check") == [] and host.one("at", "large", 2**32, 9) == b"end" and host.one("read", "z") == b"last"
