"""What goes wrong first on another system: large files, late dates, byte order, and the fallbacks of libpack/os."""
import os
import sys
import time
import zipfile

import pytest

from harness import SANITIZED, SOURCE, write_files

GIB = 1 << 30
YEAR_2100 = 4102444800


@pytest.mark.emulated
def test_a_file_past_4_gib_is_listed_with_its_size(ws):
    with open(ws.pack("t.big", "version: 1") / "big.bin", "wb") as big:
        big.truncate(5 * GIB + 3)
    ws.run("load", "t.big")
    assert [file["size"] for file in ws.json("which", "big.bin")["files"]] == [5 * GIB + 3]


@pytest.mark.emulated
def test_a_zip_is_read_past_4_gib(ws):
    with open(ws.root / "t.far.pack", "wb") as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Info", "version: 2")
        archive.start_dir = 5 * GIB  # leaves a hole, which takes no room on disk
        archive.writestr("far.txt", "far away")
    assert (ws.root / "t.far.pack").stat().st_size > 5 * GIB
    ws.run("load", "t.far_2")
    assert ws.run("cat", "far.txt").stdout == "far away"


@pytest.mark.emulated
@pytest.mark.parametrize("zipped", [False, True])
def test_files_dated_after_2038_are_read_cached_and_seen_to_change(ws, zipped):
    for text in "one", "two":
        pack = ws.pack("t.late", "version: 1", {"a.txt": text}, zipped=zipped)
        for path in ws.root, pack, *pack.glob("*"):
            os.utime(path, (YEAR_2100, YEAR_2100))
        assert pack.stat().st_mtime == YEAR_2100
        ws.run("load", "t.late")
        assert ws.run("cat", "a.txt").stdout == text
        ws.run("cache", "build")
        ws.run("stop")


@pytest.mark.emulated
def test_a_pack_is_built_installed_and_locked_to_the_same_hash_everywhere(ws):
    write_files(ws.top / "t.made.pack", {"Info": "version: 1.5\n", "gfx/Ünï.txt": "pixels " * 100})
    ws.run("build", "t.made.pack", "-o", "t.made_1.5.pack")
    ws.run("install", "t.made_1.5.pack")
    ws.run("load", "t.made")
    assert ws.run("cat", "GFX/ÜNÏ.TXT").stdout == "pixels " * 100
    assert ws.lines("lock", "-o", "-")[1].endswith(
        " sha256:0ebd1be4bedbbacf6049317b89c99ddaa8ed7bb324f83ace7b5dd20a4bc234f1")


@pytest.mark.parametrize("zipped", [False, True])
def test_writes_in_quick_succession_are_each_seen_by_the_next_request(ws, zipped):
    """They keep the size and the inode, and may fall within one tick of the clock that dates files."""
    connection = ws.connect()
    for number in range(10, 60):
        ws.pack("t.quick", f"title: {number}", zipped=zipped)
        assert [pack["title"] for pack in connection.call("list")["packs"]] == [str(number)]


def test_requests_change_nothing_while_the_disk_is_quiet(ws):
    connection = ws.connect()
    ws.pack("t.folder", "version: 1", {"sub/a.txt": "a"})
    ws.pack("t.zip", "version: 1", zipped=True)
    connection.call("load", specs=["t.folder", "t.zip"])
    first = connection.call("view")
    time.sleep(0.05)
    assert connection.call("view") == first
    assert not list((ws.top / "tmp").iterdir())


@pytest.mark.skipif(SANITIZED, reason="it runs nothing that is compiled")
@pytest.mark.parametrize("path, source, named", [
    ("daemon/a.c", "\nint fd = epoll_create1 (0);", "daemon/a.c:2: epoll_create1"),
    ("cli/mount/a.c", 'open("/proc/self/exe", 0);', "/proc"),
    ("libpack/view/a.h", "#include <linux/fs.h>", "<linux/fs.h>"),
    ("cli/a.c", "char c = '\"'; open(path, O_TMPFILE); char d = '\"';", "O_TMPFILE"),
    ("cli/a.c", "#ifdef __FreeBSD__", "__FreeBSD__"),
    ("libpack/os/a.c", 'syncfs(open("/proc", O_PATH));', None),
    ("daemon/a.c", '/* syncfs() on /proc */ say("gettid() a/proc"); list->splice(1); os_syncfs(1);', None),
])
def test_the_lint_keeps_system_calls_in_their_folder(ws, path, source, named):
    write_files(ws.top, {path: source})
    done = ws.execute(sys.executable, SOURCE / "tests/lint/portable.py", status=1 if named else 0)
    assert named in done.stderr if named else not done.stderr
