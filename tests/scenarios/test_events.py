"""What observers are told, on the socket and through libpack."""
import fcntl
import os
import signal
import sys
import termios

import pytest

from faults import HOLD, UNLINK, FaultyPackd
from harness import HUNG, kill, process_state, wait_until, write_files
from hosts import Dialogue
from observing import Observer, Subscriber

MODEL = "asset model.box {\n path: box.obj\n}\nasset sound.bell {\n path: bell.wav\n}"


def unread_bytes(pipe):
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def wait_until_calling(host):
    """Once a host has read its command, it next sleeps when it has sent its call and awaits the reply."""
    wait_until(lambda: not unread_bytes(host.stdin), "the host to read its command")
    wait_until(lambda: process_state(host.pid) == "S", "the host to send its call")


def test_each_change_gives_its_events_before_its_reply(ws):
    subscriber = Subscriber(ws)
    ws.pack("t.a", "alias: feature.x")
    ws.pack("t.b", "alias: feature.x")
    assert subscriber.events() == [("added", "t.a", "t.a"), ("added", "t.b", "t.b")]
    ws.run("load", "t.a")
    assert subscriber.events() == [("loaded", "t.a", "t.a"), ("linked", "t.a", "t.a"), ("linked", "feature.x", "t.a")]
    ws.run("load", "t.b")
    assert set(subscriber.events()) == {
        ("loaded", "t.b", "t.b"), ("linked", "t.b", "t.b"), ("linked", "feature.x", "t.b")}
    ws.run("move", "t.a", "--last")
    moved, linked = subscriber.events()
    assert moved[0] == "moved" and linked == ("linked", "feature.x", "t.a")
    ws.run("unload", "t.b")
    assert subscriber.events() == [("unlinked", "t.b", "t.b"), ("unloaded", "t.b", "t.b")]
    ws.run("load", "t.a")
    ws.run("load", "t.b", "--dry-run")
    assert subscriber.events() == []
    os.rename(ws.root / "t.a.pack", ws.top / "away")
    assert subscriber.events() == [("removed", "t.a", "t.a"), ("unlinked", "t.a", "t.a"),
                                   ("unlinked", "feature.x", "t.a"), ("unloaded", "t.a", "t.a")]


def test_editing_a_model_tells_those_who_observe_its_asset(ws):
    ws.pack("t.a", MODEL, {"box.obj": "old"})
    ws.run("load", "t.a")
    host = Observer(ws)
    host.tell("replay ASSET.model.*")
    assert host.wait_for("0 linked asset.model.box t.a") == ["0 linked asset.model.box t.a"]
    write_files(ws.root, {"t.a.pack/box.obj": "new"})
    assert host.wait_for("0 changed asset.model.box t.a") == ["0 changed asset.model.box t.a"]
    assert host.ask("read /packs/asset.model.box/box.obj") == "ok new"


def test_observers_come_and_go_even_within_a_callback(ws):
    ws.pack("t.a", MODEL)
    host = Observer(ws)
    host.tell("once asset.*", "observe asset.*", "observe asset.*", "forget 1", "load t.a")
    ws.run("unload", "t.a")
    tags = [line[0] for line in host.wait_for("2 unlinked asset.sound.bell t.a")]
    assert sorted(tags) == ["0", "2", "2", "2", "2"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_client_carries_on_across_a_restart(ws, how):
    ws.pack("t.a", MODEL, {"box.obj": "old"})
    ws.pack("t.b")
    host = Observer(ws)
    host.tell("observe t.*", "hold t.a")
    host.wait_for("0 linked t.a t.a")
    assert host.ask("read box.obj") == "ok old"
    os.kill(ws.pid(), how)
    host.wait_for("0 resync")
    assert host.wait_for("0 linked t.a t.a") == ["0 loaded t.a t.a", "0 linked t.a t.a"]
    write_files(ws.root, {"t.a.pack/box.obj": "new"})
    host.wait_for("0 changed t.a t.a")
    assert host.ask("read box.obj") == "ok new" and ws.order() == ["t.a"]


@pytest.mark.parametrize("observing", [True, False])
def test_a_client_is_told_of_a_hold_that_it_cannot_take_again(ws, observing):
    for name in "abc":
        ws.pack(f"t.{name}")
    host = Observer(ws)
    host.tell("hold t.a", "hold t.b", *["observe other.*"] * observing)
    os.rename(ws.root / "t.a.pack", ws.top / "away")
    kill(ws.pid())
    if observing:
        host.wait_for("0 lost t.a")
    else:
        assert host.ask("load t.c").startswith("error 3 packd has restarted, and t.a could not be held again")
    host.tell("load t.c")
    assert ws.order() == ["t.b", "t.c"]


@pytest.mark.threads
def test_one_client_serves_many_threads(ws):
    ws.pack("t.a", MODEL)
    host = Observer(ws)
    host.tell("storm 30")
    assert ws.order() == []


def test_an_observer_that_stops_reading_holds_nobody_up_and_gets_one_resync(ws):
    ws.pack("t.a", "".join(f"asset {'long' * 50}{number} {{}}\n" for number in range(500)))
    ws.pack("t.b")
    stalled, busy = Subscriber(ws), ws.connect()
    for _ in range(60):  # about 18 MB of events
        busy.call("load", specs=["t.a"])
        busy.call("unload", ids=["t.a"])
    busy.call("load", specs=["t.b"])
    before = stalled.wait_for("resync", "", "")
    assert len(before) * 280 < 6 << 20
    assert stalled.events() == [("loaded", "t.b", "t.b"), ("linked", "t.b", "t.b")]
    busy.call("unload", ids=["t.b"])
    assert stalled.events() == [("unlinked", "t.b", "t.b"), ("unloaded", "t.b", "t.b")]


def test_the_replays_of_many_observers_on_one_connection_do_not_pile_up(ws):
    name, observers, packs = "t." + "long" * 50, 200, 50
    for number in range(packs):
        ws.pack(f"{name}{number}")
    ws.run("load", "t.*")
    # The first rescan has only file times to go by, and takes packs this new for changed.
    ws.run("rescan")
    connection = ws.connect()
    for _ in range(observers):
        connection.call("watch")
    ws.run("rescan")
    ws.run("unload", f"{name}0")
    # All the replays come to 10 MB. Those that had to wait are made later, so they lack that pack.
    replays = {}
    while len(replays) < observers:
        event = connection.receive()["params"]
        replays.setdefault(event["watch"], []).append(event["id"])
    assert f"{name}0" in replays[observers] and event["event"] == "resync"
    assert f"{name}0" not in [connection.receive()["params"]["id"] for _ in range(2 * (packs - 1))]


def test_a_call_that_a_killed_packd_never_read_goes_to_the_next(ws):
    ws.pack("t.a")
    host = Observer(ws)
    host.tell("hold t.a")
    pid = ws.pid()
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process_state(pid) == "T")
    print("load t.a", file=host.process.stdin, flush=True)
    wait_until_calling(host.process)
    os.kill(pid, signal.SIGKILL)
    assert host.answers.get(timeout=HUNG) == "ok"


def test_a_call_that_an_ending_packd_never_began_goes_to_the_next(ws):
    ws.pack("t.a")
    packd = FaultyPackd(ws)
    packd.start()
    host = Dialogue(ws, "holder")
    assert host("order") == []
    packd.arm(UNLINK, 1, HOLD)  # of its socket, as it ends
    packd.process.terminate()
    packd.wait_until_held()
    host.send("hold t.a")
    wait_until_calling(host.process)
    assert not unread_bytes(host.process.stdout) and set(ws.processes()) == {host.process.pid, packd.process.pid}
    packd.disarm()
    assert host.answer() == [] and ws.order() == ["t.a"]
    host.end()
