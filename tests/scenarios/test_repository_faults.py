"""Fills the disk, runs out of memory or dies at every step in turn of a sync, an upgrade and a publish."""
import shutil

import pytest

from authoring import lasting_picture, noise
from faults import CAUSE, DISK, KILL, OWN_ALLOCATE, FaultyPackd, each_fault
from servers import Nginx
from sharing import Site, fetched, loaded


def root_picture(ws):
    """A record of sources that has been superseded may stay; only the last one counts."""
    found = lasting_picture(ws.root)
    for name in sorted(name for name in found if ".sources-" in name)[:-1]:
        del found[name]
    return found


def sweep(ws, kinds, action, lay_out, command, check):
    """Every step on disk. Allocations are many more, and alike, so it takes a sample of those."""
    packd = FaultyPackd(ws)
    for nth in packd.sweep():
        lay_out()
        packd.start().call("order")
        packd.arm(kinds, nth * 7 if kinds == OWN_ALLOCATE else nth, action)
        done = ws.run(*command, status=None)
        packd.disarm()
        assert done.returncode == 0 or action == KILL or CAUSE.search(done.stderr), (nth, done.stderr)
        packd.end()
        check(done.returncode == 0, nth)
        ws.run("stop", status=None)
    assert nth > 5


@pytest.mark.sweep
@each_fault
@pytest.mark.parametrize("command", ["sync", "upgrade"])
def test_root_and_order_are_as_they_were_or_wholly_new(ws, command, kinds, action):
    site, big = Site(ws), {"big": noise(20_000)}
    ws.configure(site.block(f"{Nginx(ws).url}/site"))
    site.publish({"t.a_1": ("", big)})
    if command == "upgrade":
        ws.run("install", "t.a", "--load")
    old = root_picture(ws), loaded(ws)
    ws.run("stop")
    folders = [ws.root, ws.home, ws.top / "user"]
    for folder in folders:
        folder.mkdir(exist_ok=True)
        shutil.copytree(folder, ws.top / "saved" / folder.name, symlinks=True)
    site.publish({"t.a_2": ("requires <t.b>", big), "t.b_1": ""})
    ws.run(*(["upgrade"] if command == "upgrade" else ["install", "t.a", "--load"]))
    ws.run("lock")
    new = root_picture(ws), loaded(ws)
    ws.run("stop")

    def lay_out():
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(ws.top / "saved" / folder.name, folder, symlinks=True)

    def check(succeeded, nth):
        order = loaded(ws)
        assert (root_picture(ws), order) in ([new] if succeeded else [old, (new[0], old[1]), new]), nth
        ws.run(command)
        assert (root_picture(ws), loaded(ws)) == new, nth

    sweep(ws, kinds, action, lay_out, [command], check)


@pytest.mark.sweep
@each_fault
def test_a_repository_is_as_it_was_or_wholly_new(ws, kinds, action):
    site = Site(ws)
    before, files = site.copy("before"), [site.file("t.a_1", files={"big": noise(20_000)}), site.file("t.b_1")]
    ws.configure(site.block())
    command = ["publish", *files, "--to", "site", "--sign", "key"]
    ws.run("stop")

    def lay_out():
        site.restore(before)
        for folder in (ws.home / "repositories", ws.top / "user", ws.root / "fetched"):
            shutil.rmtree(folder, ignore_errors=True)

    def check(succeeded, nth):
        if (site.path / "head").read_bytes() == (before / "head").read_bytes():
            assert not succeeded, nth
            ws.run(*command)
        ws.run("install", "t.a", "t.b")

    sweep(ws, kinds, action, lay_out, command, check)


def test_an_edit_never_lets_others_read_a_private_packd_conf(ws):
    def lay_out():
        ws.configure("# secret\nrepository a { url <elsewhere> }\n")
        (ws.top / "packd.conf").chmod(0o600)

    def check(succeeded, nth):
        assert not succeeded or "elsewhere" not in (ws.top / "packd.conf").read_text()
        copies = [path for path in ws.top.iterdir() if path.is_file() and b"# secret" in path.read_bytes()]
        assert {path.stat().st_mode & 0o777 for path in copies} == {0o600}, nth

    sweep(ws, DISK, KILL, lay_out, ["repo", "remove", "a"], check)


def test_an_edit_that_was_made_succeeds_without_memory_for_its_answer(ws):
    packd = FaultyPackd(ws)
    for nth in packd.sweep():
        ws.configure(f"repository a {{ url <{'long/' * 100}> }}\n")
        packd.start().call("order")
        packd.arm(OWN_ALLOCATE, nth)
        reply = packd.ask("repo_remove", name="a")
        packd.disarm()
        packd.end()
        assert not reply or ("error" in reply) == ("repository" in (ws.top / "packd.conf").read_text()), (nth, reply)


def test_any_job_takes_back_what_another_left_half_done_in_a_shared_root(ws):
    site = Site(ws)
    site.publish({f"t.p{number}_1": "" for number in range(3)})
    ws.configure(site.block())
    other = {"PACK_HOME": ws.top / "other"}
    ws.run("search", env=other)
    ws.run("search")
    ws.run("stop")
    packd = FaultyPackd(ws)
    for nth in packd.sweep():
        packd.start().call("order")
        packd.arm(DISK, nth, KILL)
        ws.run("install", "t.*", status=None)
        packd.disarm()
        packd.end()
        if 0 < len(fetched(ws)) < 3:
            break
    assert len(fetched(ws)) == 1
    ws.run("install", "t.p0", env=other)
    ws.order()
    assert fetched(ws) == ["t.p0_1.pack"] and [path.name for path in ws.root.iterdir()] == ["fetched"]
