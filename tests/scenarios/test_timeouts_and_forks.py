"""A client with a timeout, beside a packd that is suspended; and a host that forks."""
import contextlib
import json
import os
import signal
import socket

import pytest

from harness import is_running, kill, paused, wait_until
from hosts import Dialogue

TIMED_OUT = ["error 10"]
FRESH = 2


@pytest.fixture
def packs(ws):
    for name in "abc":
        ws.pack(f"t.{name}", "")
    ws.run("order")
    return ws


def patiently(host, command):
    """Any call may time out on a busy machine."""
    answers = []
    wait_until(lambda: answers.append(host(command)) or answers[-1] != TIMED_OUT, command)
    return answers[-1]


def connected(ws, *commands, timeout_ms=40, flags=0):
    host = Dialogue(ws, "frame_loop", timeout_ms, flags)
    for command in ["connect", *commands]:
        assert patiently(host, command) == []
    return host


def restart(ws):
    kill(ws.pid())
    ws.run("order")


def dispatch_until(host, event):
    seen = []
    wait_until(lambda: seen.extend(host("dispatch")) or event in seen, event)
    return seen


def test_every_call_ends_and_the_client_keeps_its_holds(packs):
    host = connected(packs, "hold t.a", "observe t.b")
    with paused(packs.pid()):
        for command in ["order", "load t.c", "hold t.c", "call status", "observe t.c"]:
            assert host(command) == TIMED_OUT
        assert host("dispatch", "count", "count", "threads") == ["0", "0", "10", "10", "10", "10"]
    assert packs.order() == ["t.a"] == patiently(host, "order")
    packs.run("load", "t.b")
    assert dispatch_until(host, "loaded t.b").count("loaded t.b") == 1
    wait_until(lambda: host("count") != ["0"], "the count to grow")
    host.end()


@pytest.mark.parametrize("first", ["call status", "order", "large"])
@pytest.mark.parametrize("between", ["dispatch", "count"])
def test_a_late_reply_is_not_taken_for_the_next(packs, first, between):
    packs.run("load", "t.a")
    host = connected(packs)
    with paused(packs.pid()):
        assert host(first) == TIMED_OUT
    packs.run("load", "t.b")
    host(between)
    assert json.loads(patiently(host, "call hello")[0])["pid"] == packs.pid()
    assert patiently(host, "order") == ["t.a", "t.b"]
    host.end()


@pytest.mark.parametrize("late, held", [("hold t.b", ["t.a", "t.b"]), ("release t.a", [])])
def test_a_late_hold_or_release_outlasts_a_restart(packs, late, held):
    host = connected(packs, "hold t.a")
    patiently(host, "order")
    with paused(packs.pid()):
        assert host(late) == TIMED_OUT
    assert patiently(host, "order") == held
    restart(packs)
    assert patiently(host, "order") == held
    host.end()


def test_reconnecting_goes_on_where_it_timed_out(packs):
    host = connected(packs, "hold t.a", "hold t.b", "observe t.c")
    restart(packs)
    with paused(packs.pid()):
        assert host("dispatch", "order", "dispatch") == TIMED_OUT * 3
    dispatch_until(host, "resync ")
    assert packs.order() == ["t.a", "t.b"]
    host.end()


def test_a_timeout_shorter_than_a_start_still_brings_packd_back(packs):
    host = connected(packs, "hold t.a", "hold t.b", "hold t.c", "observe t.c", timeout_ms=2)
    os.kill(packs.pid(), signal.SIGKILL)
    dispatch_until(host, "resync ")
    assert packs.order() == ["t.a", "t.b", "t.c"]
    host.end()


def test_connecting_and_closing_end(packs):
    host = connected(packs, "hold t.a")
    with paused(packs.pid()):
        assert host("close", "connect") == TIMED_OUT
    assert packs.order() == []
    host.end()


@pytest.mark.linux("other systems refuse a connection when the queue is full")
def test_connecting_ends_when_packd_has_a_full_queue(packs):
    host, path = Dialogue(packs, "frame_loop", 40, 0), packs.json("status")["socket"]
    with paused(packs.pid()):
        with pytest.raises(BlockingIOError):
            for _ in range(10_000):
                with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as caller:
                    caller.connect(path)
        assert host("connect") == TIMED_OUT
    assert patiently(host, "connect") == []
    host.end()


def test_waiting_for_another_thread_ends(packs):
    host = connected(packs, "outwait t.a")
    packs.run("load", "t.a")
    dispatch_until(host, "other thread 10")
    host.end()


@contextlib.contextmanager
def forked_child(host):
    pid = int(*host("fork stay"))
    try:
        yield
        assert is_running(pid)
    finally:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_a_forked_child_does_not_keep_the_holds(packs, ending):
    host = connected(packs, "hold t.a", timeout_ms=0)
    with forked_child(host):
        assert packs.order() == ["t.a"]
        if ending == "close":
            host("close")
        else:
            host.process.kill()
            host.process.wait()
        wait_until(lambda: packs.order() == [], "the hold to end")


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_a_forked_child_does_not_keep_a_transient_packd(ws, ending):
    host = connected(ws, "observe t.a", timeout_ms=0, flags=FRESH)
    pid = json.loads(*host("call hello"))["pid"]
    with forked_child(host):
        if ending == "close":
            host("close")
        else:
            host.process.kill()
            host.process.wait()
        wait_until(lambda: not is_running(pid), "packd to end")


@pytest.mark.parametrize("flags", [0, FRESH])
def test_a_child_leaves_its_parent_alone(packs, flags):
    host = connected(packs, "hold t.a", "observe t.b", timeout_ms=0, flags=flags)
    pid, count = json.loads(*host("call hello"))["pid"], host("count")
    assert host("load t.b", "fork use", "fork close", "fork exit") == ["2 0"]
    assert host("order") == ["t.a", "t.b"] and json.loads(*host("call hello"))["pid"] == pid
    assert "loaded t.b" in host("dispatch") and host("count") != count
    if not flags:
        assert host("fork connect") == ["t.a", "t.b"]
    host.end()
