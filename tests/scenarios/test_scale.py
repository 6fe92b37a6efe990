"""Many clients, many changes and many packs. How fast is the benchmark's business."""
import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest

from faults import CREATE, HOLD, FaultyPackd
from harness import SANITIZED, descriptor_count


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() // 1024


@pytest.mark.threads
def test_500_clients_at_once_some_stalled_get_right_answers(ws):
    for number in range(500):
        ws.pack(f"t.p{number}", f"alias: feature.f{number}\ntitle: {'long ' * 100}")
    clients = [ws.connect() for _ in range(500)]
    for client in clients[0:50]:
        client.socket.sendall(b'{"jsonrpc":"2.0","id":1,"meth')
    for client in clients[50:100]:
        client.socket.sendall(b'{"jsonrpc":"2.0","id":1,"method":"list"}\n' * 100)
    for number, client in enumerate(clients[100:], 100):
        client.send("load", specs=[f"t.p{number}"])
        client.send("provides", name=f"feature.f{number}")
    for number, client in enumerate(clients[100:], 100):
        assert client.receive()["result"]["changes"][0]["id"] == f"t.p{number}"
        assert client.receive()["result"]["id"] == f"t.p{number}"
    # Their unread answers would come to 1.5 GB.
    assert SANITIZED or resident_kib(ws.pid()) < 100 * 1024
    clients[0].socket.sendall(b'od":"order"}\n')
    assert len(clients[0].receive()["result"]["order"]) == 400
    assert all(len(clients[50].receive()["result"]["packs"]) == 500 for _ in range(100))


@pytest.mark.threads
def test_a_change_that_takes_long_holds_up_no_query(ws):
    ws.pack("t.a", files={"x": "bytes"})
    ws.pack("t.b", files={"y": ""}, zipped=True)
    packd = FaultyPackd(ws)
    connection = packd.start()
    ws.run("load", "t.a")
    ws.run("path")
    packd.arm(CREATE, 1, HOLD)
    connection.send("load", specs=["t.b"])
    packd.wait_until_held()
    assert ws.order() == ["t.a"] and ws.run("cat", "x").stdout == "bytes"
    ws.pack("t.c")
    assert len(ws.rows("list")) == 3
    packd.disarm()
    assert "result" in connection.receive() and ws.order() == ["t.a", "t.b"] and len(ws.rows("list")) == 3


@pytest.mark.threads
def test_a_file_table_built_on_all_cores_has_every_owner_of_a_path(ws):
    ids = [f"t.p{number:02}" for number in range(40)]
    for id in ids:
        ws.pack(id, files={f"shared/{number}": id for number in range(1100)}, zipped=True)
    ws.run("load", *reversed(ids))
    assert ws.lines("which", "--all", "shared/7") == ids[::-1]
    assert ws.run("cat", *(f"/packs/{id}/shared/{n}" for id in ids for n in range(0, 1100, 50))).stdout == "".join(
        id * 22 for id in ids)
    assert [row[0] for row in ws.rows("find", "--winners", "*")] == [ids[0]] * 1100


@pytest.fixture
def in_memory(ws):
    """Moves the root and the home to where syncing and creating cost nothing, if there is such a place."""
    folder = Path(tempfile.mkdtemp(prefix="packd-test-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None))
    ws.root, ws.home = folder / "root", folder / "home"
    ws.root.mkdir()
    ws.env.update(PACK_PATH=str(ws.root), PACK_HOME=str(ws.home))
    yield ws
    ws.run("stop")
    shutil.rmtree(folder)


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="sanitizers keep freed memory; they find leaks in every other test")
def test_memory_and_descriptors_are_flat_over_100000_changes(in_memory):
    ws = in_memory
    ws.pack("t.a", "requires <t.b>\nalias: feature.x")
    ws.pack("t.b", zipped=True)
    connection, pid = ws.connect(), ws.pid()
    connection.call("watch")

    def churn(changes):
        for turn in range(changes // 5):
            connection.call("load", specs=["t.a"])
            ws.pack("t.a", files={"x": str(turn)})
            connection.call("unload", ids=["t.a"])
            os.mkdir(ws.root / "t.c.pack")
            connection.call("hold", specs=["t.c"])
            connection.call("release", specs=["t.c"])
            os.rmdir(ws.root / "t.c.pack")
            if turn % 10 == 0:
                connection.call("view")
                ws.connect().call("hold", specs=["t.b"])
                ws.connections.pop().close()
            connection.notifications.clear()
        watches = connection.call("status")["watches"]
        # Counted at rest: no write of the index cache is due, and `hello` follows the last call's clean-up.
        connection.call("cache", action="build")
        connection.call("hello")
        return resident_kib(pid), descriptor_count(pid), watches

    memory, *handles = churn(10_000)
    memory_after, *handles_after = churn(100_000)
    assert handles_after == handles and memory_after - memory < 1024


@pytest.mark.slow
@pytest.mark.skipif(SANITIZED, reason="the same code is run there on fewer packs")
def test_100000_packs_work(in_memory):
    ws = in_memory
    for top in range(1000):
        for nested in range(99):
            os.makedirs(f"{ws.root}/t.p{top:03}.pack/n{nested:02}.pack")
    assert len(ws.lines("list")) == len(ws.lines("load", "t.*")) == 100_000
    ws.run("stop")
    ws.pack("t.p500.pack/n50", "alias: feature.x", {"x": "bytes"})
    assert len(ws.order()) == 100_000
    assert ws.lines("provides", "feature.x") == ["t.p500.n50"] and ws.run("cat", "x").stdout == "bytes"
