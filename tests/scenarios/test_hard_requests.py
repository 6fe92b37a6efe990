"""A request that would take hours to solve can be stopped, and is refused in the end."""
import os
import resource
import signal
from pathlib import Path

import pytest

from faults import ALLOCATE, FaultyPackd
from harness import SANITIZED, is_running, paused, process_state, wait_until


def put_pigeons(ws, count):
    """`count` ids of one version fewer each, where version N takes slot N for itself; and t.all, which needs all."""
    files = {f"d/h{n}_{slot}.pack/Info": f"alias: feature.slot{slot}\nconflicts <feature.slot{slot}>"
             for n in range(count) for slot in range(1, count)}
    ws.pack("t", zipped=True, files=files)
    ws.pack("t.all", f"requires <{', '.join(f'h{n}' for n in range(count))}>")
    ws.pack("t.easy")


def begin(ws, method, **params):
    """A connection whose request is being solved."""
    connection = ws.connect()
    connection.call("hello", progress=True)
    connection.send(method, **params)
    while connection.receive()["params"]["task"] != "solving":
        pass
    return connection


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) // os.sysconf("SC_CLK_TCK")


def is_idle(pid):
    """Also true once it has ended."""
    try:
        return all(process_state(thread) in "SZ" for thread in os.listdir(f"/proc/{pid}/task"))
    except OSError:
        return not is_running(pid)


@pytest.mark.parametrize("method, params", [
    ("load", {"specs": ["h*"]}), ("hold", {"specs": ["t.all"]}), ("order", {"specs": ["h*"]}),
    ("apply", {"list": {"name": "list", "text": "t.all"}}), ("check", {"targets": ["t.all"]})])
def test_a_search_ends_when_its_client_goes(ws, method, params):
    put_pigeons(ws, 14)
    pid, connection = ws.pid(), begin(ws, method, **params)
    # A search that went on would stop by itself in the end, so the kernel is told to end packd before that.
    usual = resource.prlimit(pid, resource.RLIMIT_CPU)
    with paused(pid):
        resource.prlimit(pid, resource.RLIMIT_CPU, (cpu_seconds(pid) + 3, usual[1]))
        connection.close()
    wait_until(lambda: is_idle(pid), "the search to end")
    assert ws.pid() == pid
    resource.prlimit(pid, resource.RLIMIT_CPU, usual)
    ws.run("load", "t.easy")
    ws.run("stop")
    wait_until(lambda: not is_running(pid), "packd to end")
    assert ws.order() == ["t.easy"]


@pytest.mark.parametrize("by_signal", [False, True])
def test_a_search_ends_when_packd_stops(ws, by_signal):
    put_pigeons(ws, 14)
    pid, connection = ws.pid(), begin(ws, "load", specs=["h*"])
    if by_signal:
        os.kill(pid, signal.SIGTERM)
    else:
        ws.run("stop")
    replies = [reply for reply in iter(connection.receive, None) if "id" in reply]
    assert not any("result" in reply or "ran out of steps" in reply["error"]["message"] for reply in replies)
    wait_until(lambda: not is_running(pid), "packd to end")


@pytest.mark.skipif(SANITIZED, reason="it spends a whole budget")
def test_past_the_budget_it_names_the_packs_and_check_does_not_pass(ws):
    put_pigeons(ws, 14)
    problem, = (each for each in ws.json("check", "--strict", "t.all", status=1)["problems"]
                if "ran out of steps" in each["message"])
    assert problem["severity"] == "warning" and problem["message"].startswith("cannot load t.all: ")
    assert "the rules among t.all, h0, h1, h2" in problem["message"] and "t.easy" not in problem["message"]


def test_running_out_of_memory_in_a_search_fails_only_that_request(ws):
    put_pigeons(ws, 8)
    packd = FaultyPackd(ws)
    right = packd.start().ask("order", specs=["t.all | t.easy"])["result"]
    for nth in packd.sweep():
        packd.arm(ALLOCATE, nth)
        reply = packd.ask("order", specs=["t.all | t.easy"])
        packd.disarm()
        assert reply is None or reply.get("result") == right or "memory" in reply["error"]["message"], nth
        if reply is None:
            packd.connect()
    assert reply["result"] == right and right["order"] == ["t.easy"]
    packd.end()
