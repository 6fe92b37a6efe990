"""restore and prune."""
import fcntl
import shutil

import pytest

from authoring import lasting_picture as picture, save
from faults import FaultyPackd, each_fault
from harness import HUNG, write_files, zip_bytes
from servers import Nginx
from sharing import Site, fetched, loaded, refused


def install(ws, *names, text="installed"):
    for name in names:
        ws.run("install", save(ws, f"{name}.pack", zip_bytes({"x": text, "part.pack/x": text})))


def trash(ws):
    return [" ".join(row[:2]) for row in ws.rows("restore")]


def test_what_was_removed_goes_back_to_where_it_was(ws):
    path = ws.pack("maps/t.a_1", files={"x": "1", "part.pack/x": "1"})
    ws.pack("t.b", zipped=True)
    (ws.root / "t.c_3.pack").symlink_to("t.b.pack")
    before = picture(ws.root)
    ws.run("remove", "t.a", "t.b", "t.c")
    path.parent.rmdir()
    assert trash(ws) == ["t.a 1", "t.b 0", "t.c 3"] and ws.lines("--complete", "restore", "t.b") == ["nothing", "t.b"]
    assert "t.a_2 is not in the trash" in refused(ws, "restore", "t.b", "t.a_2")
    assert ws.lines("restore", "--dry-run", "T.A") == ws.lines("restore", "t.a.part") == [str(path)]
    ws.run("restore", "root/.trash/t.b.pack", "t.c>=3")
    (ws.root / ".trash").rmdir()
    assert picture(ws.root) == before and ws.order() == []


def test_what_was_replaced_changes_places_with_its_successor(ws):
    ws.pack("t.a", files={"x": "mine"})
    ws.run("load", "t.a")
    install(ws, "t.a", text="second")
    install(ws, "t.a", text="third")
    assert "has 2 copies" in ws.run("restore", "t.a").stderr and ws.run("cat", "x").stdout == "second"
    ws.run("restore", "root/.trash/t.a.pack")
    assert ws.run("cat", "x").stdout == "mine" and len(trash(ws)) == 2


def test_another_pack_in_its_place_is_left_alone(ws):
    ws.pack("t.a")
    ws.run("remove", "t.a")
    ws.pack("t.a", "ID: t.other")
    assert "something else is at" in refused(ws, "restore", "t.a")


def test_mods_and_a_trash_without_receipts(ws):
    ws.configure("formats <luanti, wad>")
    write_files(ws.root, {".trash/mobs/init.lua": "", ".trash/2/av.wad": "PWAD"})
    assert sorted(trash(ws)) == ["av 0", "mobs 0"]
    assert ws.lines("restore", "mobs", "av") == [str(ws.root / "mobs"), str(ws.root / "av.wad")]


@pytest.mark.parametrize("name", ["2", "2048"])
def test_a_mod_named_by_a_number_is_not_taken_for_a_folder_of_the_trash(ws, name):
    ws.configure("formats <luanti>")
    write_files(ws.root, {f"{name}/init.lua": "game"})
    ws.run("remove", name)
    assert trash(ws) == [f"{name} 0"]
    ws.run("restore", name)
    assert (ws.root / name / "init.lua").read_text() == "game"


def test_a_restored_mod_replaces_another_copy_of_its_version(ws):
    ws.configure("formats <luanti>")
    write_files(ws.root, {f"{folder}/{name}": "name = mobs" for folder in (".trash/mobs", "mobs_redo")
                          for name in ("init.lua", "mod.conf")})
    assert "mobs_redo goes to" in ws.run("restore", "mobs").stderr
    assert len(ws.rows("list")) == 1


def test_restoring_leaves_copies_that_could_hide_nothing(ws):
    target = ws.pack("maps/t.a", zipped=True)
    ws.pack(".trash/t.b")
    (ws.root / ".trash/t.a.pack").symlink_to(target)
    invalid = ws.pack("maps/t.b", "requires <")
    ws.run("restore", "t.a", "t.b")
    assert (ws.root / "t.a.pack").exists() and invalid.exists() and trash(ws) == []


def test_receipts_of_format_1_are_read(ws):
    """They name inodes, so no fixture could be stored."""
    old, trashed = ws.pack("t.a_1", zipped=True), ws.pack(".trash/t.b", zipped=True)
    ws.pack("t.a_2")
    ws.run("list")
    (ws.home / "receipts-1").mkdir()
    for kind, path, target in ("installed", old, old.name), ("trashed", trashed, ws.root / "maps/t.b.pack"):
        status = path.stat()
        (ws.home / f"receipts-1/{kind}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}").symlink_to(target)
    assert ws.rows("prune") == [["t.a", "1"]] and ws.lines("restore", "t.b") == [str(ws.root / "maps/t.b.pack")]


def test_prune_takes_only_old_versions_that_packd_installed(ws):
    install(ws, "t.a_1", "t.a_2", "t.a_3", "t.a_4", "t.a_6", "t.only_1")
    ws.pack("t.a_5", zipped=True)
    ws.pack("t.a_2", files={"x": "edited"}, zipped=True)
    ws.pack("t.same_1", files={"x": "installed", "part.pack/x": "installed"}, zipped=True)
    ws.run("install", ws.root / "t.same_1.pack")
    install(ws, "t.same_2")
    assert "with --fresh" in refused(ws, "--fresh", "prune")
    assert ws.rows("prune", "--dry-run") == ws.rows("prune") == [["t.a", "1"], ["t.a", "3"], ["t.a", "4"]]
    assert ws.rows("prune") == [] and ws.lines("restore", "t.a") == [str(ws.root / "t.a_4.pack")]
    assert ws.rows("--profile", "other", "prune") == [["t.a", "4"]]


@pytest.mark.parametrize("script", [
    "packctl load t.a_1", "packctl load t.a_1 && packctl disable t.a",
    "packctl load t.b t.a_1 && packctl bisect start", "packctl --profile other load t.a_1",
    "packctl --profile other load t.b t.a_1 && packctl --profile other bisect start && packctl --profile other stop",
    "packctl load t.a_1 && packctl lock && packctl unload --all",
    "packctl run t.a_1 -- sh -c 'echo ready; read -r go'",
    "packctl --profile other run t.a_1 -- sh -c 'echo ready; read -r go'"])
def test_prune_leaves_what_is_used(ws, script):
    install(ws, "t.a_1", "t.a_2", "t.a_3", "t.b")
    user = ws.start("sh", "-ec", f"{script} && echo ready")
    assert "ready\n" in iter(user.stdout.readline, ""), user.stderr.read()
    assert ws.rows("prune") == [["t.a", "2"]]
    user.communicate("\n", timeout=HUNG)


def test_prune_leaves_a_pack_for_what_is_nested_in_it(ws):
    ws.run("install", save(ws, "t.a_1.pack", zip_bytes({"old.pack/x": ""})))
    install(ws, "t.a_2")
    ws.run("load", "t.a.old")
    assert ws.rows("prune") == []


def test_prune_refuses_if_it_cannot_tell_what_is_used(ws):
    install(ws, "t.a_1", "t.a_2")
    write_files(ws.top, {"packs.lock": "lock-format: 99\n"})
    assert "cannot tell which packs" in refused(ws, "prune", status=None)
    (ws.top / "packs.lock").unlink()
    write_files(ws.home, {"profiles/other/state": "damaged"})
    assert "profiles/other/state" in refused(ws, "prune", status=4)


def test_after_an_upgrade(ws):
    site = Site(ws)
    site.publish({"t.a_1": ""})
    ws.configure(site.block(f"{Nginx(ws).url}/site"))
    ws.run("install", "--load", "t.a")
    site.publish({"t.a_2": ""})
    ws.run("upgrade")
    ws.pack("fetched/t.a_0.5", zipped=True)
    assert ws.rows("prune") == [["t.a", "1"]] and "in the trash" in refused(ws, "undo")
    ws.run("restore", "t.a")
    ws.run("undo")
    assert fetched(ws) == ["t.a_0.5.pack", "t.a_1.pack", "t.a_2.pack"] and loaded(ws) == ["t.a 1"]

    ws.run("remove", "t.a_2")
    ws.run("find", "--real", "x")
    cache, busy = ws.top / "user/.cache/packd/downloads/files", "a" * 64 + ".part"
    write_files(cache, {busy: "half", "b" * 64 + ".part": "abandoned", "notes.txt": "not ours"})
    with open(cache / busy) as download:
        fcntl.flock(download, fcntl.LOCK_EX)
        deleted = [str(ws.root / ".trash/t.a_2.pack"), str(cache), str(ws.home / "cache/extracted")]
        assert ws.lines("prune", "--trash", "--dry-run") == ws.lines("prune", "--trash") == deleted
    assert sorted(path.name for path in cache.iterdir()) == [busy, "notes.txt"]
    assert not (ws.root / ".trash").exists() and not list((ws.home / "cache/extracted").iterdir())
    ws.run("upgrade")
    assert loaded(ws) == ["t.a 2"]


def test_emptying_the_trash_follows_no_link(ws):
    write_files(ws.top, {"elsewhere/t.a.pack/x": "mine"})
    (ws.root / ".trash").symlink_to(ws.top / "elsewhere")
    assert "left alone" in ws.run("prune", "--trash").stderr
    (ws.root / ".trash").unlink()
    (ws.root / "t.a.pack").symlink_to(ws.top / "elsewhere/t.a.pack")
    ws.run("remove", "t.a")
    (ws.root / ".trash/2").symlink_to(ws.top / "elsewhere")
    ws.run("prune", "--trash")
    assert (ws.top / "elsewhere/t.a.pack/x").exists() and trash(ws) == []


@pytest.mark.sweep
@each_fault
@pytest.mark.parametrize("method, params",
                         [("prune", {}), ("restore", {"specs": ["t.b", "t.c"]}), ("prune", {"trash": True})],
                         ids=["prune", "restore", "empty"])
def test_faults_leave_every_pack_whole(ws, kinds, action, method, params):
    packd = FaultyPackd(ws)
    files = [str(save(ws, f"{name}.pack", zip_bytes({"x": name}))) for name in ("t.a_1", "t.a_2", "t.a_3", "t.b")]

    def lay_out():
        shutil.rmtree(ws.root)
        for name in ("t.b", "maps/t.c"):
            ws.pack(name, files={"x": name, "y": name})
        packd.start().call("install", files=files)
        packd.connection.call("remove", specs=["t.c"])
        return picture(ws.root)

    old = lay_out()
    packd.connection.call(method, **params)
    done = picture(ws.root)
    assert done != old
    for nth in packd.sweep():
        packd.stop()
        lay_out()
        packd.arm(kinds, nth, action)
        reply = packd.ask(method, **params)
        packd.disarm()
        packd.end()
        left = packd.start().call("restore")["packs"]
        made = reply and ("result" in reply or "the change was made" in str(reply))
        if "trash" in params and not made:
            assert all((ws.root / item["trash"] / name).exists() for item in left for name in "xy"), nth
            packd.connection.call(method, **params)
            made = True
        assert picture(ws.root) in ([done] if made else [old] if reply else [old, done]), (nth, reply)
