"""Fails, or dies at, every step in turn of a start, a load and an unload."""
import os
import shutil
import signal

import pytest

from faults import ALLOCATE, CAUSE, DISK, FAIL_FROM, FAIL_ONCE, KILL, OWN_ALLOCATE, WATCH, FaultyPackd

pytestmark = pytest.mark.sweep

FAULTS = {
    "an allocation fails": (ALLOCATE, FAIL_ONCE),
    "memory runs out": (ALLOCATE, FAIL_FROM),
    "a disk call fails": (DISK, FAIL_ONCE),
    "the disk fails for good": (DISK, FAIL_FROM),
    "packd is killed": (DISK, KILL),
}
WITHOUT = ["t.first"]
WITH = ["t.first", "t.base", "t.mod.music", "t.mod"]
DISABLED = WITH[:-1]
SETTINGS = 'roots <root>\npatch "t.base" { loadAfter <t.first> }\n'


@pytest.fixture(params=["no links", "links"])
def packd(request, ws):
    """Running, with t.first loaded. t.mod is a ZIP that takes its alias over."""
    ws.pack("t.first", "alias: feature.look", {"name": "t.first"})
    ws.pack("t.base", "version: 2\n@include <more>", {"more": "title: Bäse", "name": "t.base"})
    ws.pack("t.mod", 'requires <"t.base>=2">\nrecommends <t.mod.music>\nalias: feature.look',
            {"name": "t.mod", "gfx/x": "x", "music.pack/name": "t.mod.music"}, zipped=True)
    (ws.top / "packd.conf").write_text(SETTINGS + "links: links\n" * (request.param == "links"))
    del ws.env["PACK_PATH"]
    packd = FaultyPackd(ws, cache=True)
    packd.links = ws.top / "links" if request.param == "links" else None
    packd.start().call("load", specs=WITHOUT)
    return packd


def check_links(packd, order):
    if packd.links:
        found = {name: (packd.links / name / "name").read_text() for name in os.listdir(packd.links) if name[0] != "."}
        assert found == {id: id for id in order} | {"feature.look": "t.mod" if "t.mod" in order else "t.first"}


def check_whole(packd):
    """Gives the order, having checked that all else agrees with it."""
    connection = packd.connect()
    order = connection.call("order")["order"]
    packs = [(pack["id"], pack["state"]) for pack in connection.call("list")["packs"]]
    absent = "disabled" if order == DISABLED else "available"
    assert packs == [(id, "loaded" if id in order else absent) for id in sorted(WITH)]
    assert connection.call("info", spec="t.base")["title"] == "Bäse"
    return order


def restart(packd):
    assert packd.start(), packd.log.read_text()
    order = check_whole(packd)
    check_links(packd, order)
    assert packd.connection.call("status")["problems"] == []
    return order


def load(ask):
    return ask("load", specs=["t.mod"])


def unload(ask):
    return ask("unload", ids=["t.mod"])


def disable(ask):
    return ask("disable", ids=["t.mod"])


def enable(ask):
    return ask("enable", ids=["t.mod"])


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("change, back, old, new", [
    (load, unload, WITHOUT, WITH), (unload, load, WITH, WITHOUT),
    (disable, enable, WITH, DISABLED), (enable, disable, DISABLED, WITH),
], ids=["load", "unload", "disable", "enable"])
def test_a_change_is_made_or_refused_as_a_whole(packd, fault, change, back, old, new):
    kinds, action = FAULTS[fault]
    load(packd.connection.call)
    back(packd.connection.call)
    outcomes = set()
    for nth in packd.sweep():
        packd.arm(kinds, nth, action)
        reply = change(packd.ask)
        packd.disarm()
        made = reply and ("result" in reply or "the change was made" in reply["error"]["message"])
        allowed = [old, new] if reply is None else [new] if made else [old]
        if reply and "error" in reply:
            assert CAUSE.search(reply["error"]["message"]), (nth, reply)
        if reply and not made:
            check_links(packd, old)
            assert "feature.look" not in str(reply["error"].get("data")), (nth, reply)
        elif reply and not CAUSE.search(str(reply)):
            check_links(packd, new)
        if reply:
            assert check_whole(packd) in allowed, (nth, reply)
        packd.end()
        order = restart(packd)
        assert order in allowed, (nth, reply)
        outcomes.add(order == new)
        if order == new:
            back(packd.connection.call)
    assert outcomes == {False, True}


@pytest.mark.parametrize("fault", [*FAULTS, "watches run out"])
@pytest.mark.parametrize("cached", [False, True], ids=["cold", "cached"])
def test_a_start_works_or_says_why_not(ws, packd, fault, cached):
    kinds, action = FAULTS.get(fault, (WATCH, FAIL_FROM))
    load(packd.connection.call)
    for nth in packd.sweep():
        packd.connection.call("cache", action="build" if cached else "clear")
        packd.stop(signal.SIGKILL)
        if packd.links and not cached:
            shutil.rmtree(packd.links)
        packd.arm(kinds, nth, action)
        packd.start()
        reply = packd.ask("order")
        packd.disarm()
        if reply and "result" in reply:
            assert reply["result"]["order"] == WITH, nth
        elif reply:
            assert CAUSE.search(reply["error"]["message"]), (nth, reply)
        if packd.has_ended() and action != KILL:
            assert packd.process.returncode > 0 and CAUSE.search(packd.log.read_text()), nth
        else:
            assert action == KILL or check_whole(packd) == WITH, nth
            packd.end()
        assert restart(packd) == WITH, nth


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("before, action, old, new", [
    ([], "start", WITH, WITH[:2]), (["start"], "bad", WITH[:2], WITHOUT), (["start"], "reset", WITH[:2], WITH)],
    ids=["start", "bad", "reset"])
def test_a_step_of_a_bisect_is_taken_or_refused_as_a_whole(ws, packd, fault, before, action, old, new):
    kinds, how = FAULTS[fault]
    load(packd.connection.call)
    saved, outcomes = (ws.home / "state").read_bytes(), set()
    for nth in packd.sweep():
        for each in before:
            packd.connection.call("bisect", action=each)
        packd.arm(kinds, nth, how)
        reply = packd.ask("bisect", action=action)
        packd.disarm()
        allowed = [old, new] if reply is None else [new] if "result" in reply else [old]
        if reply:
            assert "result" in reply or CAUSE.search(reply["error"]["message"]), (nth, reply)
            assert check_whole(packd) in allowed, (nth, reply)
        packd.end()
        assert packd.start(), packd.log.read_text()
        order = check_whole(packd)
        assert order in allowed and ("bisect" in packd.connection.call("status")) == (order != WITH), (nth, reply)
        check_links(packd, order)
        outcomes.add(order == new)
        packd.connection.call("bisect", action="reset")
        assert check_whole(packd) == WITH and (ws.home / "state").read_bytes() == saved, nth
    assert outcomes == {False, True}


def test_a_long_answer_of_a_bisect_is_whole_or_left_out(ws):
    """The culprit's id makes the reply's buffer grow after the step has been taken."""
    culprit = "t." + "x" * 180
    ws.pack(culprit)
    packd = FaultyPackd(ws, cache=True)
    call = packd.start().call
    call("load", specs=[culprit])

    def verdict():
        return "bad" if call("order")["order"] else "good"

    verdicts, step = [], call("bisect", action="start")
    while step["outcome"] == "testing":
        verdicts.append(verdict())
        step = call("bisect", action=verdicts[-1])
    assert step["culprits"] == [culprit]
    for nth in packd.sweep():
        packd.ask("bisect", action="reset")
        for action in "start", *verdicts[:-1]:
            call("bisect", action=action)
        packd.arm(OWN_ALLOCATE, nth)
        reply = packd.ask("bisect", action=verdicts[-1])
        packd.disarm()
        assert not reply.get("result") or reply["result"]["culprits"] == [culprit], nth
    packd.end()
