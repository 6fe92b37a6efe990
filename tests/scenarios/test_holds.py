"""Held packs and init packs, as an engine uses them through tests/drivers/holder.c."""
import os
import select

import pytest

from faults import HOLD, SYNC, FaultyPackd
from harness import BUILD, is_running, wait_until
from hosts import Dialogue, copy_samples

DEFAULT_FLARES = "net.dengine.client.renderer.lensflares"


@pytest.fixture
def packs(ws):
    ws.pack("t.base", "")
    ws.pack("t.sound", "requires <t.base>")
    ws.pack("t.video", "requires <t.base>")
    ws.pack("t.mod", "")
    ws.pack("t.rival", "conflicts <t.video>")
    return ws


def engine(ws, *init):
    return Dialogue(ws, "holder", *init)


def test_users_flares_keep_their_alias_when_an_engine_holds_the_default(ws):
    copy_samples(ws)
    ws.run("load", "org.example.softflares")
    client = engine(ws)
    order = client(f"hold {DEFAULT_FLARES}", "order")
    assert DEFAULT_FLARES in order and order[-1] == "org.example.softflares"
    assert client("provider feature.lensflares") == ["org.example.softflares"]
    ws.run("unload", "org.example.softflares")
    assert client("provider feature.lensflares") == [DEFAULT_FLARES]
    client.end()


def test_holder_killed_with_sigkill_releases_its_packs(packs):
    packs.run("load", "t.mod")
    client = engine(packs, "t.sound")
    assert client("hold t.video", "order") == packs.order() == ["t.base", "t.sound", "t.video", "t.mod"]
    client.process.kill()
    wait_until(lambda: packs.order() == ["t.mod"], "the holds to be released")


def test_pack_stays_until_its_last_holder_lets_go(packs):
    first, second = engine(packs), engine(packs)
    assert first("hold t.video") + second("hold t.video", "hold t.sound") == []
    assert first("release t.video", "order") == ["t.base", "t.video", "t.sound"]
    assert second("release t.video", "order") == ["t.base", "t.sound"]
    second.end()
    assert first("order") == []
    first.end()


def test_holds_stay_out_of_the_saved_state(packs):
    packs.run("load", "t.mod")
    history = packs.json("history")
    client = engine(packs, "t.sound")
    client("hold t.video")
    assert packs.json("history") == history
    packs.run("apply", "--check", "-", input="t.mod\n")
    packs.run("lock", "-o", "held.lock")
    client.end()
    packs.run("lock", "-o", "free.lock")
    assert (packs.top / "held.lock").read_text() == (packs.top / "free.lock").read_text()


def test_holding_a_pack_that_the_user_has_loaded_neither_moves_nor_unloads_it(packs):
    packs.run("load", "t.mod", "t.sound")
    client = engine(packs)
    assert client("hold t.sound", "order") == client("release t.sound", "order") == ["t.mod", "t.base", "t.sound"]
    client.end()


def test_change_that_would_break_a_hold_is_refused(packs):
    client = engine(packs, "t.video")
    before = client("order")
    assert "t.video" in packs.run("load", "t.rival", status=3).stderr
    assert client("hold t.rival")[0] == "error 3"
    assert packs.order() == before
    client.end()
    packs.run("load", "t.rival")


def test_init_packs_go_first_in_the_order_asked(packs):
    packs.run("load", "t.mod")
    client = engine(packs, "t.video", "t.sound")
    assert client("order") == ["t.base", "t.video", "t.sound", "t.mod"]
    client.end()
    assert packs.order() == ["t.mod"]


def test_connecting_fails_whole_if_an_init_pack_cannot_be_loaded(packs):
    assert "t.vidoe" in packs.execute(BUILD / "tests/holder", "t.sound", "t.vidoe", status=3).stderr
    assert packs.order() == []


def test_client_holds_its_packs_again_after_a_restart_of_packd(packs):
    client = engine(packs, "t.sound")
    client("hold t.video", "hold t.mod", "release t.mod")
    packs.run("stop")
    assert client("order") == packs.order() == ["t.base", "t.sound", "t.video"]
    client.end()


def test_packd_holds_the_init_packs_of_packd_conf(packs):
    config = packs.top / "packd.conf"
    config.write_text("roots <root>\ninit <t.video>\n")
    del packs.env["PACK_PATH"]
    packs.run("load", "t.mod")
    client = engine(packs, "t.sound")
    assert client("order") == ["t.base", "t.video", "t.sound", "t.mod"]
    client.end()
    packs.run("unload", "--all")
    packs.run("stop")
    assert packs.order() == ["t.base", "t.video"]
    config.write_text("roots <root>\ninit <t.sound>\n")
    assert packs.order() == ["t.base", "t.sound"]


@pytest.mark.threads
def test_bye_is_answered_once_the_holds_and_their_links_have_gone(packs):
    packd = FaultyPackd(packs)
    folder = packd.start().call("path")["path"]
    holder = packs.connect()
    holder.call("hold", specs=["t.sound"])
    packd.arm(SYNC, 1, HOLD)
    packd.connection.send("load", specs=["t.mod"])
    packd.wait_until_held()
    holder.send("bye")
    assert packs.order() == ["t.base", "t.sound"]
    assert not select.select([holder.socket], [], [], 0)[0]
    packd.disarm()
    assert holder.receive()["result"] == {"ending": False}
    assert os.listdir(folder) == ["t.mod"]


@pytest.mark.parametrize("killed", [False, True])
def test_a_packd_that_ends_with_its_client_leaves_no_links_of_its_holds(packs, killed):
    packs.env["PACK_NO_DAEMON"] = "1"
    packs.run("load", "t.mod")
    folder, = packs.lines("path")
    client = engine(packs, "t.sound")
    assert client("order") == ["t.base", "t.sound", "t.mod"] and len(os.listdir(folder)) == 3
    if killed:
        pid = packs.pid()
        client.process.kill()
        wait_until(lambda: not is_running(pid), "packd to end")
    else:
        client.end()
    assert os.listdir(folder) == ["t.mod"]


def test_the_links_of_a_holder_that_still_runs_outlast_a_stop(packs):
    folder, = packs.lines("path")
    client = engine(packs, "t.mod")
    client("order")
    packs.run("stop")
    assert os.listdir(folder) == ["t.mod"]
    client.end()
