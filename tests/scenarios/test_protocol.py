"""JSON-RPC on the socket, from clients that we did not write and from careless ones."""
import json
import os
import socket
import sys

import jsonrpclib
import pytest

from harness import paused, wait_until


@pytest.fixture
def served(ws):
    ws.pack("t.a", "alias: feature.x")
    ws.pack("t.b")
    ws.run("load", "t.a")
    return ws


class LineTransport:
    """What jsonrpclib needs to speak a line at a time. It checks what that library lets pass."""

    def __init__(self, connection):
        self.connection = connection

    def push_headers(self, headers):
        pass

    def request(self, host, handler, body, verbose=0):
        self.connection.socket.sendall(body.encode() + b"\n")
        sent = json.loads(body)
        ids = [request["id"] for request in (sent if isinstance(sent, list) else [sent]) if "id" in request]
        if not ids:
            return ""
        got = self.connection.receive()
        replies = got if isinstance(sent, list) else [got]
        assert [(reply["jsonrpc"], reply["id"]) for reply in replies] == [("2.0", id) for id in ids]
        return json.dumps(got)


def test_jsonrpclib_drives_packd(served):
    packd = jsonrpclib.ServerProxy("http://unused", transport=LineTransport(served.connect()))
    assert packd.load("t.b")["changes"] == [{"change": "+", "id": "t.b", "version": "0"}]
    assert packd.provides(name="feature.x")["id"] == packd.provides("feature.x")["id"] == "t.a"
    packd._notify.unload(ids=["t.a"])
    assert packd.order() == {"order": ["t.b"]}
    batch = jsonrpclib.MultiCall(packd)
    batch.load("t.a")
    batch._notify.unload("t.b")
    batch.order()
    assert list(batch())[-1] == {"order": ["t.a"]}
    with pytest.raises(jsonrpclib.ProtocolError, match="-32601.*did you mean load"):
        packd.laod("t.a")
    with pytest.raises(jsonrpclib.ProtocolError, match="no pack is named t.c"):
        packd.load("t.c")


@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
def test_a_plain_line_through_socat_gets_its_answer(served, ending):
    done = served.execute("socat", "-t", "100", "-", f"UNIX-CONNECT:{served.home}/socket",
                          input='{"jsonrpc":"2.0","id":1,"method":"order"}' + ending)
    assert done.stdout == '{"jsonrpc":"2.0","id":1,"result":{"order":["t.a"]}}\n'


def request(method="load", params='["t.b"]', id="7"):
    return f'{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}'.encode()


@pytest.mark.parametrize("line, code, id", [
    (b"GET / HTTP/1.1", -32700, None),
    (b"\x00\xff\xfe", -32700, None),
    (request() + b"{}", -32700, None),
    (request(params='["t.b\\u0000x"]'), -32700, None),
    (request(params='["t.b\\uZZZZ"]'), -32700, None),
    (request(id="01"), -32700, None),
    (b"[" * 100_000, -32700, None),
    (b"[" + b"0," * 2_000_000 + b"0]", -32700, None),
    (b"[]", -32600, None),
    (b"12", -32600, None),
    (request(id="{}"), -32600, None),
    (request(id="18446744073709551615"), -32600, None),
    (b'{"id":7,"method":"load","params":["t.b"]}', -32600, 7),
    (request(params='"t.b"'), -32600, 7),
    (request("Load"), -32601, 7),
    (request(params="{}"), -32602, 7),
    (request(params="[1]"), -32602, 7),
    (request(params='{"specs":["t.b"],"dryrun":true}'), -32602, 7),
    (request(params='{"specs":["t.b"],"dry_run":false,"dry_run":true}'), -32602, 7),
    (request("apply", '{"list":{"base64":"!"}}'), -32602, 7),
], ids=lambda value: repr(value)[:50])
def test_junk_gets_an_error_and_changes_nothing(served, line, code, id):
    connection = served.connect()
    connection.socket.sendall(line + b"\n")
    reply = connection.receive()
    assert (reply["jsonrpc"], reply["id"], reply["error"]["code"]) == ("2.0", id, code) and reply["error"]["message"]
    assert connection.call("order") == {"order": ["t.a"]}


@pytest.mark.parametrize("id", [0, -5, 2**53 - 1, 10**15, 0.1, "", 'a"\n\u00e5', None])
def test_an_id_comes_back_as_it_was_sent(served, id):
    connection = served.connect()
    connection.socket.sendall(request("order", "[]", json.dumps(id)) + b"\n")
    got = connection.receive()["id"]
    assert got == id and type(got) is type(id)


def test_a_line_past_the_limit_is_refused_and_the_next_is_served(served):
    connection = served.connect()
    connection.socket.sendall(b" " * (17 << 20))
    assert "16 MiB" in connection.receive()["error"]["message"]
    connection.socket.sendall(request() + b"\n")
    assert connection.call("order") == {"order": ["t.a"]}


@pytest.mark.threads
def test_requests_sent_at_once_are_answered_in_order(served):
    connection = served.connect()
    methods = [("load", '["t.b"]'), ("order", "[]"), ("unload", '["t.b"]'), ("order", "[]")] * 10
    connection.socket.sendall(b"".join(request(*method, id) + b"\n" for id, method in enumerate(methods)))
    replies = [connection.receive() for _ in methods]
    assert [reply["id"] for reply in replies] == list(range(len(methods)))
    assert [reply["result"]["order"] for reply in replies[1::2]] == [["t.a", "t.b"], ["t.a"]] * 10


def test_a_request_is_carried_out_though_its_sender_has_gone(served):
    connection = served.connect()
    connection.socket.sendall(b'{"jsonrpc":"2.0","method":"load","params":["t.b"]}\n')
    connection.close()
    wait_until(lambda: served.order() == ["t.a", "t.b"])


def test_another_protocol_is_refused_but_may_stop_packd(served):
    connection = served.connect()
    assert "packctl stop" in connection.ask("hello", protocol=2)["error"]["message"]
    connection.call("stop")
    wait_until(lambda: not served.processes())


def test_packctl_names_stop_for_a_packd_of_another_version_and_can_stop_it(ws):
    ws.home.mkdir()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(ws.home / "socket"))
        listener.listen()
        for command, status, methods in (("order", 4, ["hello"]), ("stop", 0, ["hello", "stop"])):
            client, asked = ws.start("packctl", command), []
            with listener.accept()[0] as peer, peer.makefile("rw") as lines:
                while "stop" not in asked and (line := lines.readline()):
                    call = json.loads(line)
                    asked.append(call["method"])
                    reply = {"jsonrpc": "2.0", "id": call["id"], "result": {"protocol": 2}}
                    print(json.dumps(reply, separators=(",", ":")), file=lines, flush=True)
            assert (client.wait(), asked) == (status, methods)
            assert ("packctl stop" in client.stderr.read()) == bool(status)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_another_user_is_refused_even_where_permissions_let_them_in(served):
    for path in (served.top, served.home, served.home / "socket"):
        path.chmod(0o777)
    script = ("import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
              "print(s.makefile().read(), end='')")
    done = served.execute(sys.executable, "-c", script, served.home / "socket", user=65534, group=65534)
    assert json.loads(done.stdout)["error"]["message"] == "this packd serves only its own user and root"


def test_a_client_that_asks_to_observe_as_it_hangs_up_leaves_nothing_behind(served):
    connection, pid = served.connect(), served.pid()
    connection.call("hold", specs=["t.b"])
    with paused(pid):
        connection.send("watch")
        connection.close()
    assert served.order() == ["t.a"]
    wait_until(lambda: served.json("status")["clients"] == 1, "the connection to be dropped")


def test_a_batch_that_packd_s_end_cuts_short_is_still_answered(served):
    connection = served.connect()
    calls = [("load", ["t.b"]), ("stop", []), ("unload", ["t.a"])]
    batch = [{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
             for id, (method, params) in enumerate(calls)]
    connection.socket.sendall(json.dumps(batch).encode() + b"\n")
    loaded, stopped, unloaded = connection.receive()
    assert loaded["result"]["changes"][0]["id"] == "t.b" and stopped["result"] == {}
    assert unloaded["error"]["message"] == "packd is stopping; nothing was changed"
    assert connection.receive()["method"] == "stopping"
    assert served.order() == ["t.a", "t.b"]
