"""A saved file reaches hosts as a change over the table that they have."""
import threading

import pytest

from faults import ALLOCATE, CREATE, FAIL_ONCE, WRITE, FaultyPackd
from harness import BUILD, UNPRIVILEGED, write_files
from viewing import Host, ViewError


@pytest.fixture
def pack(ws):
    ws.pack("t.base", files={"gfx/x.png": "base"}, zipped=True)
    return ws.pack("t.a", "alias: first", {"gfx/x.png": "x", "gfx/y.png": "y", "old/z": "z"})


def edit(pack, text):
    (pack / "gfx/y.png").write_text(text)
    (pack / "gfx/x.png").unlink(missing_ok=True)
    (pack / text).mkdir()
    (pack / "saving").write_text(text)
    (pack / "saving").rename(pack / text / "new")
    (pack / "Info").write_text(f"alias: {text}")


def assert_shows_edit(host, text):
    host.ask("acquire")
    assert [host.one("read", path) for path in ["gfx/x.png", "gfx/y.png", f"/packs/{text}/{text}/new"]] \
        == [b"base", text.encode(), text.encode()]


def test_only_a_client_that_takes_no_changes_gets_a_new_table(ws, pack):
    ws.run("load", "t.base", "t.a")
    connection = ws.connect()
    first = connection.call("view", changes=0)
    (pack / "gfx/x.png").write_text("saved")
    second = connection.call("view", **first)
    assert first["changes"] == 0 != second["changes"] and second["table"] == first["table"]
    assert connection.call("view", **second) == second
    plain = connection.call("view", table=second["table"], order=second["order"])
    assert plain.keys() == {"table", "order"} and plain["table"] != first["table"]


SEALED = pytest.mark.linux("the release has only sealed memory files")


@SEALED
def test_a_host_linked_with_the_release_shares_packd_with_a_new_one(ws, pack, release):
    program = ws.top / "view_shell"
    libraries = ws.execute("pkg-config", "--libs", "libcjson", "libdeflate", "zlib", "libutf8proc").stdout.split()
    ws.execute("cc", "-D_GNU_SOURCE", "-I", release.source, "-o", program,
               release.source / "tests/drivers/view_shell.c", release.build / "libpack.a", *libraries, "-pthread")
    ws.run("load", "t.base", "t.a")
    old, new = Host(ws, program), Host(ws)
    for text, hosts in [("one", [new, old, new]), ("two", [old, new]), ("three", [new, old])]:
        edit(pack, text)
        for host in hosts:
            assert_shows_edit(host, text)


@SEALED
def test_a_new_host_sees_edits_through_the_packd_of_the_release(ws, pack, release):
    with release.used_in(ws) as old:
        old.run("load", "t.base", "t.a")
        host = Host(ws)
        edit(pack, "one")
        assert_shows_edit(host, "one")
        host.finish()


def test_a_folder_that_is_shut_later_is_reported_until_it_opens(ws, pack):
    ws.execute(*UNPRIVILEGED, BUILD / "packctl", "load", "t.base", "t.a")
    host = Host(ws)
    (pack / "old").chmod(0)
    host.ask("acquire")
    for words in [("check",), ("read", "/packs/t.a/old/z")]:
        assert f"{pack}/old: Permission denied" in host.refusal(*words).message
    edit(pack, "one")
    assert_shows_edit(host, "one")
    (pack / "old").chmod(0o755)
    host.ask("acquire")
    host.ask("check")
    assert host.one("read", "old/z") == b"z"


def test_a_folder_that_becomes_a_link_is_not_followed(ws, pack):
    ws.run("load", "t.a")
    host = Host(ws)
    (pack / "old/z").write_text("saved")
    (pack / "old").rename(ws.top / "outside")
    (pack / "old").symlink_to(ws.top / "outside")
    host.ask("acquire")
    assert host.column("list", "") == ["gfx"]


def test_a_folder_that_is_swapped_for_another_shows_its_files(ws, pack):
    write_files(ws.top / "new", {"z": "swapped"})
    ws.run("load", "t.a")
    host = Host(ws)
    (pack / "old").rename(ws.top / "outside")
    (ws.top / "new").rename(pack / "old")
    host.ask("acquire")
    assert host.one("read", "old/z") == b"swapped"


@pytest.mark.threads
def test_each_of_several_writers_reads_what_it_has_saved(ws, pack):
    ws.run("load", "t.a")
    watcher, wrong = ws.connect(), []
    watcher.call("watch")

    def save(host, name):
        for number in range(60):
            (pack / f"{name}{number % 7}").write_text("x" * number)
            host.ask("acquire")
            if host.one("read", f"{name}{number % 7}") != b"x" * number:
                wrong.append((name, number))
        finished.append(name)

    finished = []
    writers = [threading.Thread(target=save, args=(Host(ws), name)) for name in ["a", "gfx/b", "old/c"]]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert not wrong and len(finished) == 3


@pytest.mark.sweep
@pytest.mark.parametrize("kinds", [ALLOCATE, WRITE | CREATE])
def test_no_edit_is_lost_to_a_failure(ws, pack, kinds):
    packd = FaultyPackd(ws)
    packd.start().call("load", specs=["t.base", "t.a"])
    host = Host(ws)
    for nth in packd.sweep():
        packd.arm(kinds, nth, FAIL_ONCE)
        edit(pack, f"n{nth}")
        try:
            host.ask("acquire")
        except ViewError:
            assert packd.orders.fired
        packd.disarm()
        assert_shows_edit(host, f"n{nth}")
        (pack / f"n{nth}/new").unlink()
        (pack / f"n{nth}").rmdir()
        host.ask("acquire")
        assert host.column("find", "new") == []
    packd.end()
