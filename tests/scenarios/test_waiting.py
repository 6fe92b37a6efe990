"""What a request waits for, and what it does not."""
import select

import pytest

from faults import HOLD, WATCH, WRITE, FaultyPackd
from harness import zip_bytes
from observing import Subscriber

pytestmark = pytest.mark.threads


def slow_archive(id):
    inner = zip_bytes({"Info": f"ID: {id}", "x": "inside", "padding": bytes(8 << 20)}, compression=0)
    return zip_bytes({"Info": "", "inner.pack": inner})


def is_answered(connection):
    return bool(select.select([connection.socket], [], [], 0)[0])


def test_hello_and_stop_are_answered_during_a_scan_and_others_after_it(ws):
    packd = FaultyPackd(ws)
    packd.start().call("order")
    packd.arm(WATCH, 1, HOLD)
    ws.pack("t.a", "")
    packd.connection.send("list")
    packd.wait_until_held()
    assert ws.connect().call("hello")["pid"] == packd.process.pid
    assert not is_answered(packd.connection)
    packd.disarm()
    assert [pack["id"] for pack in packd.connection.receive()["result"]["packs"]] == ["t.a"]

    packd.arm(WATCH, 1, HOLD)
    ws.pack("t.b", "")
    packd.connection.send("load", specs=["t.b"])
    packd.wait_until_held()
    assert ws.connect().call("stop") == {}
    packd.disarm()
    assert "nothing was changed" in packd.connection.receive()["error"]["message"]
    assert packd.process.wait() == 0


def test_requests_are_answered_while_the_index_cache_is_written(ws):
    packd = FaultyPackd(ws, cache=True)
    packd.start().call("order")
    packd.arm(WRITE, 1, HOLD)
    packd.connection.send("cache", action="build")
    packd.wait_until_held()
    ws.pack("t.a", "")
    assert ws.connect().call("status")["packs"] == 1
    packd.disarm()


def test_status_and_order_do_not_wait_for_an_archive_without_a_loaded_pack(ws):
    ws.pack("t.a", "")
    connection = ws.connect()
    connection.call("load", specs=["t.a"])
    # The request itself starts the scan, and is answered before the inflating starts.
    (ws.root / "t.big.pack").write_bytes(slow_archive("t.inner"))
    status = connection.call("status")
    assert status["packs"] == 1 and "still reading" in status["notices"][0] and status["problems"] == []
    assert connection.call("order")["order"] == ["t.a"]
    assert [pack["id"] for pack in connection.call("list")["packs"]] == ["t.a", "t.big", "t.inner"]
    assert "notices" not in connection.call("status")


def test_the_mod_list_is_told_when_a_view_would_wait(ws):
    ws.pack("t.a", "")
    connection = ws.connect()
    connection.call("load", specs=["t.a"])
    (ws.root / "t.big.pack").write_bytes(slow_archive("t.inner"))
    assert connection.call("order", members=True)["reading"]
    connection.call("list")
    assert not connection.call("order", members=True)["reading"]


@pytest.mark.parametrize("running", [True, False])
def test_the_order_waits_for_an_archive_that_brings_a_missing_pack(ws, running):
    (ws.root / "t.big.pack").write_bytes(slow_archive("t.inner"))
    ws.run("load", "t.inner")
    (ws.root / "t.big.pack").unlink()
    assert ws.order() == []
    if not running:
        ws.run("stop")
    (ws.root / "t.other.pack").write_bytes(slow_archive("t.inner"))
    assert ws.order() == ["t.inner"]


def test_a_loaded_pack_whose_archive_is_renamed_is_never_seen_missing(ws):
    (ws.root / "t.big.pack").write_bytes(slow_archive("t.inner"))
    ws.run("load", "t.inner")
    subscriber = Subscriber(ws, glob="t.inner")
    (ws.root / "t.big.pack").rename(ws.root / "t.moved.pack")
    assert "unlinked" not in [kind for kind, _, _ in subscriber.events()]
    assert ws.run("cat", "x").stdout == "inside"
