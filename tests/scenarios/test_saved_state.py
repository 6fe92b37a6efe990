"""The saved state and its history across restarts, damage and other versions."""
import resource
import shutil

import pytest

from harness import SANITIZED, SOURCE


@pytest.fixture
def saved(ws):
    for name in "abc":
        ws.pack(f"t.{name}")
        ws.run("load", f"t.{name}")
    ws.run("stop")
    return ws


@pytest.mark.parametrize("damage", [
    lambda text: b"", lambda text: text[:-30], lambda text: text.replace(b"t.b", b"t.x"), lambda text: b"\0" * 99,
], ids=["empty", "cut", "edited", "zeroed"])
def test_a_damaged_state_is_kept_and_reported(saved, damage):
    bytes = damage((saved.home / "state").read_bytes())
    (saved.home / "state").write_bytes(bytes)
    done = saved.run("order")
    [kept] = saved.home.glob("state.damaged-*")
    assert done.stdout == "t.a\nt.b\n" and "damaged" in done.stderr and kept.name in done.stderr
    saved.run("load", "t.c")
    saved.run("stop")
    assert saved.order() == ["t.a", "t.b", "t.c"] and kept.read_bytes() == bytes
    assert kept.name in saved.json("status")["problems"][0]


def test_a_state_in_a_newer_format_is_never_overwritten(saved):
    newer = (saved.home / "state").read_bytes().replace(b'"format":1', b'"format":3')
    (saved.home / "state").write_bytes(newer)
    assert "newer packd" in saved.run("unload", "--all", status=4).stderr
    assert (saved.home / "state").read_bytes() == newer


def test_format_1_opens_whole(ws):
    shutil.copytree(SOURCE / "tests/fixtures/home-1", ws.home)
    ws.pack("t.app", "requires <t.lib>\nrecommends <t.skin>\nextras <t.map>")
    for name in ("t.lib_1", "t.lib_2", "t.skin", "t.map"):
        ws.pack(name)
    done = ws.run("order")
    assert (done.stdout.split(), done.stderr) == (["t.lib", "t.map", "t.app"], "")
    assert [row[:3] for row in ws.rows("list", "--loaded")] == [
        ["t.app", "0", "loaded"], ["t.gone", "3", "missing"], ["t.lib", "1", "loaded"], ["t.map", "0", "loaded"]]
    assert [entry["number"] for entry in ws.json("history")["history"]] == [1, 2, 3]
    ws.run("undo")
    assert ws.rows("unload", "t.app") == [["-", "t.app", "0"], ["-", "t.map", "0"]]


def test_format_2_opens_whole(ws):
    shutil.copytree(SOURCE / "tests/fixtures/home-2", ws.home)
    ws.pack("t.app", "requires <t.lib>\nrecommends <t.skin, t.map>")
    for name in ("t.lib", "t.skin", "t.map", "t.last"):
        ws.pack(name)
    assert ws.order() == ["t.lib", "t.last"]
    assert [row[0] for row in ws.rows("list") if row[2] == "disabled"] == ["t.app", "t.skin"]
    ws.run("enable", "t.app", "t.skin")
    assert ws.order() == ["t.lib", "t.skin", "t.app", "t.last"]
    assert "--without t.map" in ws.run("why", "t.skin").stdout


def test_history_keeps_the_last_hundred_changes(ws):
    ws.pack("t.a")
    connection = ws.connect()
    for _ in range(55):
        connection.call("load", specs=["t.a"])
        connection.call("unload", ids=["t.a"])
    ws.run("stop")
    connection = ws.connect()
    assert [entry["number"] for entry in connection.call("history")["history"]] == list(range(11, 111))
    for left in reversed(range(100)):
        connection.call("undo")
        assert connection.call("order")["order"] == ["t.a"] * (left % 2)
        assert len(connection.call("history")["history"]) == left
    assert "last 100" in connection.ask("undo")["error"]["message"]


@pytest.mark.skipif(SANITIZED, reason="the limit would also hit the sanitizers' own files")
def test_a_full_disk_is_reported_and_the_old_state_stays(saved):
    resource.prlimit(saved.pid(), resource.RLIMIT_FSIZE, (100, -1))
    assert "nothing was changed" in saved.run("unload", "t.b", status=4).stderr
    assert saved.order() == ["t.a", "t.b", "t.c"]
    saved.run("stop")
    assert saved.order() == ["t.a", "t.b", "t.c"]
