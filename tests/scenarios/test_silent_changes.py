"""Files that change with no event in their folder: by backups, hard links, mounts and other machines."""
import os
import random
import shutil
import subprocess
import zipfile

import pytest

from faults import FaultyPackd
from harness import BUILD, wait_until, zip_bytes
from observing import Subscriber
from viewing import STALE, Host


def put(ws, form, content):
    """Writes the pack t.a. Returns the file that has the bytes of x, and a name for it outside the root."""
    if form == "folder":
        path = ws.pack("t.a", files={"x": content}) / "x"
    else:
        path = ws.root / "t.a.pack"
        path.write_bytes(zip_bytes({"x": content}, zipfile.ZIP_STORED if form == "stored" else zipfile.ZIP_DEFLATED))
    if not (ws.top / "outside").exists():
        os.link(path, ws.top / "outside")
    return ws.top / "outside"


def with_new_ctime(path, change):
    before = path.stat().st_ctime_ns
    probe = path.with_name("probe")
    wait_until(lambda: probe.touch() or probe.stat().st_ctime_ns > before, "the clock of files to tick")
    change(path)


HARMLESS = {
    "link": lambda path: os.link(path, path.with_name("backup")),
    "unlink": os.unlink,
    "chmod": lambda path: path.chmod(0o600),
    "touch": os.utime,
    "rename": lambda path: path.rename(path.with_name("renamed")),
    "same bytes": lambda path: path.write_bytes(path.read_bytes()),
}


@pytest.mark.parametrize("zipped", [False, True])
def test_files_are_read_after_a_hard_link_backup(ws, zipped):
    for id in ("t.a", "t.b"):
        ws.pack(id, "", {id: id}, zipped=zipped)
    ws.run("load", "t.a", "t.b")
    ws.run("cat", "t.a")
    with_new_ctime(ws.root, lambda root: shutil.copytree(root, ws.top / "backup", copy_function=os.link))
    assert ws.run("cat", "t.a", "t.b").stdout == "t.at.b"


@pytest.mark.parametrize("change", HARMLESS)
@pytest.mark.parametrize("form", ["folder", "zip"])
def test_the_view_after_a_stale_read_is_right(ws, form, change):
    outside = put(ws, form, b"bytes")
    ws.run("load", "t.a")
    host = Host(ws)
    with_new_ctime(outside, HARMLESS[change])
    assert host.refusal("read", "x").code == STALE
    host.ask("acquire")
    assert host.one("read", "x") == b"bytes"


def test_an_edit_that_packd_has_seen_costs_no_rescan(ws):
    pack = ws.pack("t.a", files={"x": "old"})
    ws.run("load", "t.a")
    host, subscriber = Host(ws), Subscriber(ws)
    (pack / "x").write_text("newer")
    assert host.refusal("read", "x").code == STALE
    host.ask("acquire")
    assert {kind for kind, _, _ in subscriber.events()} == {"changed"}


@pytest.mark.parametrize("form, size, change", [
    *((form, 200_000, change) for form in ("folder", "zip", "stored") for change in HARMLESS),
    *(("folder", 3_000_000, change) for change in ("link", "unlink", "chmod"))])
def test_a_stream_whose_bytes_are_intact_reads_on(ws, form, size, change):
    content = random.Random(1).randbytes(size)
    outside = put(ws, form, content)
    ws.run("load", "t.a")
    host = Host(ws)
    host.ask("open", "x")
    first = host.one("take", 50_000)
    with_new_ctime(outside, HARMLESS[change])
    assert first + host.one("take", size) == content
    host.ask("acquire")
    assert host.one("read", "x") == content
    host.finish()


@pytest.mark.parametrize("form, size", [("folder", 200_000), ("folder", 3_000_000), ("stored", 200_000)])
def test_a_stream_is_stale_after_an_edit_that_keeps_size_and_time(ws, form, size):
    outside = put(ws, form, bytes(size))
    ws.run("load", "t.a")
    host = Host(ws)
    host.ask("open", "x")
    host.ask("take", 50_000)
    before = outside.stat()

    def edit(path):
        with open(path, "r+b") as file:
            file.seek(150_000)
            file.write(b"!")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with_new_ctime(outside, edit)
    for _ in range(2):
        assert host.refusal("take", size).code == STALE


def test_rescan_finds_edits_whose_times_lag_the_clock(ws):
    pack = ws.pack("t.a", "title: old\n@include <more>", {"more": "tags: old"})
    ws.pack("t.same", "")
    for name in ("Info", "more"):
        os.link(pack / name, ws.top / name)
    packd = FaultyPackd(ws)
    packd.orders.clock_lead = 60
    packd.start().call("load", specs=["t.a", "t.same"])
    subscriber = Subscriber(ws)
    for name, text, key, value in [("Info", "title: new\n@include <more>", "title", "new"),
                                   ("more", "tags: new", "tags", ["new"])]:
        (ws.top / name).write_text(text)
        ws.run("rescan")
        assert ws.json("info", "t.a")[key] == value
    assert ("changed", "t.same", "t.same") not in subscriber.events()


def test_a_mount_below_a_root_is_seen(ws):
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot have a mount namespace")
    ws.pack("sub/t.under", "")
    (ws.top / "disk/t.over.pack").mkdir(parents=True)
    script = f"""set -e; packs() {{ {BUILD}/packctl list | cut -f1 | paste -s; }}
        packs; mount --bind disk root/sub; packs; mkdir root/sub/t.new.pack; packs; umount root/sub; packs
        {BUILD}/packctl stop"""
    assert ws.execute(*private, "sh", "-c", script).stdout == "t.under\nt.over\nt.new\tt.over\nt.under\n"
