"""Fails, or dies at, every step in turn of an install, a remove, a new and a build."""
import fcntl
import os
import re
import resource
import shutil
import signal
import tarfile
import zipfile

import pytest

from authoring import INFO, ids, lasting_picture as picture, noise, save, tar_bytes
from faults import DISK, FAIL_FROM, FAIL_ONCE, HOLD, KILL, OWN_ALLOCATE, UNLINK, WRITE, FaultyPackd
from harness import SOURCE, wait_until, write_files, zip_bytes

DISK_CAUSE = re.compile("No space left|Input/output error")


@pytest.fixture
def packd(ws):
    return FaultyPackd(ws)


def lay_out(ws):
    shutil.rmtree(ws.root)
    ws.pack("t.a", INFO, {"x": "an old folder"})
    ws.pack("maps/t.b", INFO, {"x": "an old folder, under another name"})
    return picture(ws.root)


def install_one(ws):
    return "install", {"files": [str(save(ws, "t.c.tgz", tar_bytes({"Info": INFO, "x": noise(20_000)}, "gz")))]}


def install_several(ws):
    write_files(ws.top / "in/t.b_1.2.pack", {"Info": INFO})
    bundle = save(ws, "both.zip", zip_bytes({"t.a.pack/x": "new", "t.c.pack": zip_bytes({"x": "new"})}))
    return "install", {"files": [str(bundle), str(ws.top / "in/t.b_1.2.pack")]}


def remove_two(ws):
    return "remove", {"specs": ["t.a", "t.b"]}


def new(ws):
    return "new", {"id": "t.c"}


@pytest.mark.parametrize("action", [FAIL_ONCE, FAIL_FROM, KILL], ids=["once", "for good", "killed"])
@pytest.mark.parametrize("command", [install_one, install_several, remove_two, new])
def test_the_root_changes_wholly_or_not_at_all(ws, packd, command, action):
    method, params = command(ws)
    old = lay_out(ws)
    packd.start().call(method, **params)
    done = picture(ws.root)
    for nth in packd.sweep():
        lay_out(ws)
        packd.connection.call("order")
        packd.arm(DISK, nth, action)
        reply = packd.ask(method, **params)
        packd.disarm()
        made = reply and ("result" in reply or (action == FAIL_FROM and "the change was made" in str(reply)))
        allowed = [old, done] if reply is None else [done] if made else [old]
        if reply and "error" in reply:
            assert DISK_CAUSE.search(reply["error"]["message"]), (nth, reply)
        # Only steps that were cut short, or could not be taken back, have to wait for a start.
        if not list(ws.home.rglob("moves-*")):
            assert picture(ws.root) in allowed, (nth, reply)
        assert action != FAIL_ONCE or picture(ws.root) in allowed, (nth, reply)
        packd.end()
        packd.start().call("order")
        assert picture(ws.root) in allowed, (nth, reply)
        assert not list(ws.home.rglob("moves-*"))
    assert nth > 3


def install_tar(ws):
    files = {"Info": INFO, os.fsdecode(b"\x95\\.txt"): "x", "y": "y", "z": (tarfile.LNKTYPE, "y")}
    return "install", {"files": [str(save(ws, "t.a (1).tgz", tar_bytes(files, "gz")))]}


@pytest.mark.parametrize("command, action", [(install_several, FAIL_ONCE), (install_several, FAIL_FROM),
                                             (install_tar, FAIL_ONCE)], ids=["once", "for good", "tar"])
def test_an_install_without_memory_changes_nothing(ws, packd, command, action):
    """Only packd's own allocations fail: libarchive 3.6 exits or crashes when some of its own do, which
    for the root is the same as a kill."""
    method, params = command(ws)
    old = lay_out(ws)
    packd.start().call(method, **params)
    done = picture(ws.root)
    lay_out(ws)
    for nth in packd.sweep():
        packd.connect().call("order")
        packd.arm(OWN_ALLOCATE, nth, action)
        reply = packd.ask(method, **params)
        packd.disarm()
        assert not packd.has_ended(), (nth, packd.log.read_text())
        assert picture(ws.root) in ([old, done] if reply is None else [done] if "result" in reply else [old]), nth
        assert not reply or "result" in reply or "memory" in reply["error"]["message"], (nth, reply)
        if picture(ws.root) != old:
            lay_out(ws)
    packd.end()


def test_a_file_system_without_nameless_files_or_exchange_gets_the_same_result(ws, packd):
    method, params = install_several(ws)
    old = lay_out(ws)
    packd.start().call(method, **params)
    done = picture(ws.root)
    packd.orders.plain_file_system = True
    for nth in packd.sweep():
        lay_out(ws)
        packd.arm(DISK & ~UNLINK, nth)
        reply = packd.ask(method, **params)
        packd.disarm()
        packd.connection.call("order")
        assert picture(ws.root) == (done if "result" in reply else old), nth
    assert "result" in reply


def test_a_hidden_file_left_by_a_kill_goes_with_the_next_install_and_one_in_use_stays(ws, packd):
    method, params = install_one(ws)
    packd.start().call("order")
    packd.orders.plain_file_system = True
    packd.arm(WRITE, 1, KILL)
    assert packd.ask(method, **params) is None
    packd.disarm()
    packd.end()
    assert len(list(ws.root.glob(".packd-*"))) == 1
    write_files(ws.root, {".packd-notes": "the user's own", ".packd-1-2": "another packd's"})
    with open(ws.root / ".packd-1-2") as in_use:
        fcntl.flock(in_use, fcntl.LOCK_EX)
        packd.start().call(method, **params)
        assert packd.stop() == 0
    assert sorted(os.listdir(ws.root)) == [".packd-1-2", ".packd-notes", "t.c.pack"]


def test_a_failed_build_keeps_the_earlier_file(ws, packd):
    folder, output = ws.pack("t.a", INFO, {"x": noise(30_000)}), ws.top / "dist/t.a.pack"
    packd.start().call("order")
    for nth in packd.sweep():
        write_files(output.parent, {output.name: zip_bytes({"x": "earlier"})})
        packd.arm(DISK, nth)
        reply = packd.ask("build", folder=str(folder), output=str(output))
        packd.disarm()
        assert zipfile.ZipFile(output).read("x") in [noise(30_000)] + [b"earlier"] * ("error" in reply)
        assert os.listdir(output.parent) == [output.name]
    assert nth > 3


def test_a_write_that_the_kernel_refuses_is_reported(ws):
    source = save(ws, "t.a.pack", zip_bytes({"x": noise(300_000)}))
    resource.prlimit(ws.pid(), resource.RLIMIT_FSIZE, (100_000, 100_000))
    refusal = ws.run("install", source, status=4).stderr
    assert "File too large" in refusal and "make room" in refusal
    assert picture(ws.root) == {}


def test_a_long_install_stalls_nobody_and_ends_with_its_client(ws, packd):
    ws.pack("t.b")
    source = save(ws, "t.a.tar", tar_bytes({"x": bytes(200 << 20)}))
    packd.start().call("order")
    packd.arm(WRITE, 3, HOLD)
    client = ws.start("packctl", "install", source)
    packd.wait_until_held()
    assert ids(ws) == ["t.b"] and list(picture(ws.root)) == ["t.b.pack"]
    client.send_signal(signal.SIGINT)
    client.wait()
    ws.run("order")
    packd.disarm()
    descriptors = f"/proc/{packd.process.pid}/fd"
    wait_until(lambda: str(source) not in ws.execute("ls", "-l", descriptors, status=None).stdout, "the job to end")
    packd.end()
    assert os.listdir(ws.root) == ["t.b.pack"]


def test_a_journal_in_the_first_format_is_still_taken_back(ws):
    state = ws.connect().call("status")["state"]
    ws.run("stop")
    moved = ws.pack(".trash/t.a", INFO, zipped=True).stat()
    text = (SOURCE / "tests/fixtures/moves-1").read_text()
    text = text.replace("/ROOT", str(ws.root)).replace("1 2 3", f"{moved.st_ino} {moved.st_size} {moved.st_mtime_ns}")
    write_files(state, {"moves-7": text, "moves-8": text.replace("moves 1", "moves 2")})
    assert ids(ws) == ["t.a"] and os.listdir(ws.root) == ["t.a.pack"]
    assert [path.name for path in ws.home.rglob("moves-*")] == ["moves-8"]
