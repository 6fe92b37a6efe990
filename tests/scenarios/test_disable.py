"""Disabled packs, through packctl. tests/unit/resolve_cases/disable.txt has their rules of order."""
import shutil

import pytest

from observing import Subscriber

ALL = ["t.first", "t.lib", "t.mod", "t.last"]
WITHOUT = ["t.first", "t.lib", "t.last"]


@pytest.fixture
def mods(ws):
    """t.mod overrides a file and an alias of t.first, and has just been disabled."""
    ws.pack("t.first", "alias: feature.look", {"x": "first"})
    ws.pack("t.lib")
    ws.pack("t.mod_1", "requires <t.lib>\nalias: feature.look", {"x": "mod", "own": ""})
    ws.pack("t.last")
    ws.configure("links: links\n")
    ws.run("load", "t.first", "t.mod", "t.last")
    assert ws.rows("disable", "t.mod") == [["-", "t.mod", "1"]]
    return ws


def states(ws, *options):
    return {(row[0], row[1]): row[2] for row in ws.rows("list", *options)}


def test_it_provides_nothing(mods):
    assert mods.order() == mods.lines("run", "--", "printf", "%s\\n", "{ids}") == WITHOUT
    assert mods.run("cat", "x").stdout == (mods.top / "links/feature.look/x").read_text() == "first"
    mods.run("which", "own", status=1)
    assert not (mods.top / "links/t.mod").exists()
    assert states(mods)["t.mod", "1"] == mods.json("info", "t.mod")["state"] == "disabled"
    assert ("t.mod", "1") not in states(mods, "--loaded")
    status = mods.json("status")
    assert (status["loaded"], status["disabled"], status["missing"], status["problems"]) == (3, 1, 0, [])
    assert "t.mod 1 is disabled" in mods.run("why", "t.mod").stdout
    assert "you asked for t.mod" in mods.run("why", "t.lib").stdout


def test_it_keeps_its_place_and_version_over_a_restart(mods):
    mods.pack("t.mod_2")
    mods.run("stop")
    assert (states(mods)["t.mod", "1"], states(mods)["t.mod", "2"]) == ("disabled", "available")
    assert "t.mod 1 is disabled" in mods.run("upgrade", "t.mod").stderr
    assert mods.rows("enable", "--dry-run", "t.mod") == [["+", "t.mod", "1"]] and mods.order() == WITHOUT
    assert mods.rows("enable", "t.m*") == [["+", "t.mod", "1"]]
    assert mods.order() == ALL and mods.run("cat", "x").stdout == "mod"


def test_undo_and_history(mods):
    assert mods.rows("disable", "t.mod") == []
    mods.run("enable", "t.mod")
    assert [entry["command"] for entry in mods.json("history")["history"][1:]] == ["disable t.mod", "enable t.mod"]
    done = mods.run("undo")
    assert done.stdout == "-\tt.mod\t1\n" and "missing" not in done.stderr
    assert mods.rows("undo") == [["+", "t.mod", "1"]] and mods.order() == ALL


def test_undo_says_what_its_steps_do_not_show(mods):
    mods.run("enable", "t.mod")
    mods.run("disable", "t.mod")
    assert "together, those changes had left the same packs" in mods.run("undo", "2").stderr
    mods.run("unload", "--all")
    assert "back in the order, but still disabled: t.mod\n" in mods.run("undo").stderr
    mods.run("enable", "t.mod")
    assert "still disabled" not in mods.run("undo").stderr


def test_its_id_is_not_taken_for_a_mistyped_one(ws):
    for id in "t.map1", "t.map2":
        ws.pack(id, "", {"x": id})
    ws.run("load", "t.map1", "t.map2")
    ws.run("disable", "t.map2")
    assert "try: packctl load t.map2" in ws.run("cat", "/packs/t.map2/x", status=1).stderr
    assert "did you mean t.map1?" in ws.run("cat", "/packs/t.map3/x", status=1).stderr


def test_observers_hear_it_come_and_go(mods):
    subscriber = Subscriber(mods)
    for command, event in (("enable", "loaded"), ("disable", "unloaded")):
        mods.run(command, "t.mod")
        events = subscriber.events()
        assert (event, "t.mod", "t.mod") in events and "t.last" not in str(events)


def test_locks_and_lists_leave_it_out_and_disabled(mods):
    mods.run("lock")
    lock = (mods.top / "packs.lock").read_text()
    assert "t.mod" not in lock
    assert mods.run("--fresh", "lock", "-f", "packs.lock", "-o", "-").stdout == lock
    (mods.top / "order.txt").write_text(mods.run("order").stdout)
    for file in ("packs.lock", "order.txt"):
        mods.run("apply", "--check", file)
        mods.run("apply", file)
        assert mods.lines("run", "-f", file, "--", "packctl", "order") == WITHOUT
    assert len(mods.json("history")["history"]) == 2
    mods.run("enable", "t.mod")
    mods.run("lock")
    mods.run("disable", "t.mod")
    assert mods.rows("apply", "--check", "packs.lock", status=1) == [["+", "t.mod", "1"]]
    mods.run("apply", "packs.lock")
    assert mods.order() == ALL


def test_a_hold_loads_it_for_a_while(mods):
    assert mods.lines("run", "t.mod", "--", "packctl", "order") == WITHOUT + ["t.mod"]
    assert states(mods)["t.mod", "1"] == "disabled"
    mods.run("enable", "t.mod")
    mods.connect().call("hold", specs=["t.mod"])
    assert "stays loaded while" in mods.run("disable", "t.mod").stderr and "t.mod" in mods.order()


def test_it_is_removed_only_once_it_is_unloaded(mods):
    assert "try: packctl unload t.mod\n" in mods.run("remove", "t.mod", status=3).stderr
    mods.run("unload", "t.mod")
    mods.run("remove", "t.mod")
    assert mods.order() == ["t.first", "t.last"]


def test_it_may_go_missing(mods):
    shutil.rmtree(mods.root / "t.mod_1.pack")
    assert states(mods)["t.mod", "1"] == "missing" and ("t.mod", "1") not in states(mods, "--loaded")
    mods.run("lock")
    assert "t.mod 1 is missing" in mods.run("enable", "t.mod", status=3).stderr


def test_the_order_method_has_it_only_when_asked(mods):
    connection = mods.connect()
    assert connection.call("order") == {"order": WITHOUT}
    members = connection.call("order", members=True)["members"]
    assert [(each["id"], each["state"], each["wanted"]) for each in members] == [
        (id, "disabled" if id == "t.mod" else "loaded", id != "t.lib") for id in ALL]


def test_the_release_reads_the_order_and_refuses_only_a_state_with_disabled_packs(mods, release):
    old = release.workspace(mods)
    assert old.order() == WITHOUT
    mods.run("stop")
    assert "newer packd" in old.run("order", status=4).stderr
    mods.run("enable", "t.mod")
    mods.run("stop")
    with release.used_in(mods) as old:
        assert old.order() == ALL
