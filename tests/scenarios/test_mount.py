"""mount, unmount and {tree}. Without FUSE, those that need it are skipped with packctl's reason."""
import errno
import mmap
import os
import random
import signal
from pathlib import Path

import pytest

from harness import BUILD, HUNG, is_running, kill, mounts_under, paused, wait_until, write_files
from trees import contents, fuse_works, helper_of, mount, packctl_alone


@pytest.fixture
def merged(ws):
    ws.pack("t.a", "", {"Gfx/Title.png": "a", "only-a": "a"})
    ws.pack("t.b", "", {"gfx/title.png": "b", "new/file": "b"}, zipped=True)
    ws.run("load", "t.a")
    return ws.top / "merged"


ONLY_A = {"Gfx/Title.png": "a", "only-a": "a"}
BOTH = {"Gfx/Title.png": "b", "only-a": "a", "new/file": "b"}


def test_a_mount_is_read_only_in_any_case_and_follows_the_order(ws, merged):
    helper = mount(ws, merged)
    assert contents(merged) == ONLY_A
    assert (merged / "GFX/title.PNG").read_text() == "a" and not (merged / "NEW").exists()
    with pytest.raises(OSError) as refusal:
        write_files(merged, {"only-a": ""})
    assert refusal.value.errno == errno.EROFS
    ws.run("load", "t.b")
    assert (merged / "GFX/title.PNG").read_text() == (merged / "NEW/FILE").read_text() == "b"
    assert contents(merged) == BOTH
    assert "mounted already" in ws.run("mount", merged, status=3).stderr
    ws.run("unmount", "--dry-run", merged)
    assert contents(merged) == BOTH
    with open(merged / "only-a"):
        assert ws.json("unmount", merged) == {"path": str(merged)}
    assert not mounts_under(ws.top) and not os.listdir(ws.top / "tmp")
    wait_until(lambda: not is_running(helper))
    assert "no mount on" in ws.run("unmount", merged, status=1).stderr


def test_an_edit_shows_without_any_command(ws, merged):
    write_files(ws.top, {"base/old": "base"})
    mount(ws, merged, "--base", "base")
    assert not (merged / "added").exists() and not (merged / "in-base").exists()
    write_files(ws.root / "t.a.pack", {"added": "a"})
    wait_until((merged / "added").exists)
    write_files(ws.top, {"base/in-base": "base"})
    wait_until((merged / "in-base").exists)


def test_saves_show_and_a_hidden_file_still_spells_its_name(ws, merged):
    top = ws.pack("t.top", "", {"sound/Été.wav": "0", "gfx/title.png": "top"})
    ws.run("load", "t.top")
    mount(ws, merged)
    shown = {**ONLY_A, "Gfx/Title.png": "top"}
    for text in ["1", "22", "333"]:
        (top / "sound/Été.wav").write_text(text)
        ws.run("order")
        assert contents(merged) == {**shown, "sound/Été.wav": text}
    write_files(ws.root / "t.a.pack", {"SOUND/été.WAV": "hidden"})
    ws.run("order")
    assert contents(merged) == {**shown, "SOUND/été.WAV": "333"}


def test_a_folder_that_is_renamed_to_another_letter_case_shows_so(ws, merged):
    mount(ws, merged)
    pack = ws.root / "t.a.pack"
    for old, new in [("Gfx", "GFX"), ("GFX", "GfX"), ("GfX", "gfx")]:
        (pack / old).rename(pack / new)
        ws.run("order")
        assert contents(merged) == {f"{new}/Title.png": "a", "only-a": "a"}


def test_an_open_file_reads_its_own_bytes_or_fails_as_stale(ws, merged):
    size = 1 << 20
    old = random.Random(1).randbytes(size)
    ws.pack("t.zip", "", {"big": old, "same": old}, zipped=True)
    ws.pack("t.folder", "", {"big": b"f" * size, "edited": b"f" * size})
    ws.run("load", "t.zip")
    mount(ws, merged)
    with open(merged / "big", "rb", 0) as hidden, open(merged / "same", "rb", 0) as same:
        assert hidden.read(10) == old[:10] == same.read(10)
        ws.run("load", "t.folder")
        assert (merged / "big").read_bytes() == b"f" * size
        assert os.pread(hidden.fileno(), 10, size - 10) == old[-10:]
        with mmap.mmap(hidden.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            assert mapped[:] == old
        # By a rename: a ZIP that packd sees half written has no files, and those that are open go stale.
        ws.pack(".new", "", {"first": "moves the rest", "same": old}, zipped=True).rename(ws.root / "t.zip.pack")
        ws.order()
        assert same.readall() == old[10:]
    with open(merged / "edited", "rb", 0) as edited:
        write_files(ws.root / "t.folder.pack", {"edited": b"g" * size})
        ws.order()
        assert (merged / "edited").read_bytes() == b"g" * size
        with pytest.raises(OSError) as stale:
            os.pread(edited.fileno(), 10, size - 10)
        assert stale.value.errno == errno.ESTALE


@pytest.mark.parametrize("name", ["only-a", "new/file"])
def test_a_backup_by_hard_links_leaves_the_files_readable(ws, merged, name):
    ws.run("load", "t.b")
    mount(ws, merged)
    ws.execute("cp", "-al", ws.root, ws.top / "backup")
    # The first read waits only half a second for packd, which a busy machine may not give.
    wait_until(lambda: ws.execute("cat", merged / name, status=None).stdout == BOTH[name])
    assert contents(merged) == BOTH


def test_a_zip_whose_status_alone_has_changed_stays_readable(ws, merged):
    ws.run("load", "t.b")
    mount(ws, merged)
    (ws.root / "t.b.pack").chmod(0o600)
    ws.order()
    assert contents(merged) == BOTH


def test_a_large_folder_is_listed_whole(ws, merged):
    files = {f"many/{number:0100}": "" for number in range(1500)}
    ws.pack("t.c", "", files, zipped=True)
    ws.run("load", "t.c")
    mount(ws, merged)
    assert sorted(f"many/{name}" for name in os.listdir(merged / "many")) == sorted(files)


def test_the_base_may_be_the_folder_that_is_mounted_over(ws, merged):
    own = {"gfx/TITLE.png": "base", "gfx/own": "own", "start": "#!/bin/sh\necho started"}
    write_files(merged, own)
    (merged / "start").chmod(0o755)
    (merged / "absolute").symlink_to(merged / "gfx/TITLE.png")
    (merged / "around").symlink_to("../merged/gfx")
    assert "hides the folder's own files" in ws.run("mount", merged, "--dry-run").stderr
    mount(ws, merged, "--base", merged)
    ws.run("load", "t.b")
    assert contents(merged) == {**own, "gfx/TITLE.png": "b", "only-a": "a", "new/file": "b", "absolute": "base",
                                "around/TITLE.png": "base", "around/own": "own"}
    assert ws.execute(merged / "start").stdout == "started\n"
    ws.run("unmount", merged)
    assert contents(merged) == {**own, "absolute": "base"}


def test_the_next_command_of_any_workspace_clears_the_mount_of_a_killed_helper(ws, merged):
    kill(mount(ws, merged))
    assert mounts_under(ws.top)
    assert f"{merged} is no longer mounted" in ws.run("--fresh", "list").stderr
    assert not mounts_under(ws.top) and not os.listdir(ws.top / "tmp")
    kill(mount(ws, merged))
    ws.run("unmount", merged)
    assert not mounts_under(ws.top)


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_mount_outlasts_packd_and_the_next_one_waits_for_it(ws, merged, ending):
    helper = mount(ws, merged)
    assert contents(merged) == ONLY_A
    with paused(helper):
        kill(ws.pid()) if ending == "kill" else ws.run("stop")
        load = ws.start(BUILD / "packctl", "load", "t.b")
        wait_until(lambda: "t.b" in (ws.home / "state").read_text())
    assert load.wait(HUNG) == 0
    if "has not caught up" in load.stderr.read():
        wait_until(lambda: (merged / "new").exists())
    assert contents(merged) == BOTH


def test_a_mount_restarts_a_killed_packd(ws, merged):
    mount(ws, merged)
    kill(ws.pid())
    write_files(ws.root / "t.a.pack", {"added": "a"})
    wait_until((merged / "added").exists)


def test_a_stopped_helper_can_be_unmounted(ws, merged):
    os.kill(mount(ws, merged), signal.SIGSTOP)
    ws.run("unmount", merged)
    assert not mounts_under(ws.top)


def test_replies_wait_for_a_follower_but_not_for_ever(ws, merged):
    follower, client, other = ws.connect(), ws.connect(), ws.connect()
    follower.call("follow")
    follower.send("follow")
    client.send("load", specs=["t.b"])
    assert "result" in follower.receive()
    other.call("hello")
    follower.call("order")
    client.socket.setblocking(False)
    with pytest.raises(BlockingIOError):
        client.socket.recv(1)
    client.socket.settimeout(HUNG)
    follower.send("follow")
    assert "notices" not in client.receive()["result"]
    # Now it stops answering.
    assert "has not caught up" in client.call("unload", ids=["t.b"])["notices"][0]
    assert "notices" not in client.call("load", specs=["t.b"])
    other.call("stop")


def test_where_fuse_is_not_allowed_mount_says_so_and_run_exports(ws, merged):
    denied = ["setpriv", "--bounding-set=-sys_admin"] if fuse_works(ws) else []
    if not denied and os.access("/dev/fuse", os.W_OK):
        pytest.skip("only root can take FUSE away")
    refusal = ws.execute(*denied, BUILD / "packctl", "mount", merged, status=4).stderr
    assert "FUSE is absent or not allowed" in refusal and "try: packctl export" in refusal
    assert ws.execute(*denied, BUILD / "packctl", "run", "--", "ls", "{tree}").stdout == "Gfx\nonly-a\n"
    assert not merged.exists() and not os.listdir(ws.top / "tmp")


# ---- {tree} ----

WAITING = ["sh", "-c", 'echo $$ "${1#*=}"; read -r line', "-"]


def start_game(ws, packctl, *args):
    run = ws.start(packctl, *args, "--", *WAITING, "--data={tree}")
    line = run.stdout.readline()
    assert line, run.stderr.read()
    return run, int(line.split()[0]), Path(line.split()[1])


@pytest.mark.parametrize("has_helper", [True, False])
def test_tree_shows_the_order_of_the_run_and_ends_with_it(ws, merged, has_helper):
    write_files(ws.top, {"base/GFX/own": "base"})
    packctl = BUILD / "packctl" if has_helper else packctl_alone(ws)
    run, _, tree = start_game(ws, packctl, "--fresh", "run", "t.b", "--base", "base")
    assert contents(tree) == {"GFX/own": "base", "GFX/title.png": "b", "new/file": "b"}
    assert not (tree / "new/file").stat().st_mode & 0o222
    assert mounts_under(ws.top) == [tree] or not (has_helper and fuse_works(ws))
    assert run.communicate("\n", HUNG) == ("", "") and run.returncode == 0
    assert not mounts_under(ws.top) and not os.listdir(ws.top / "tmp")


def test_what_the_game_writes_in_an_exported_tree_is_kept_and_named(ws, merged):
    run, _, tree = start_game(ws, packctl_alone(ws), "run")
    write_files(tree, {"Gfx/screenshot": "game"})
    assert str(tree / "Gfx/screenshot") in run.communicate("\n", HUNG)[1]
    assert contents(tree) == {"Gfx/screenshot": "game"}


def test_a_base_without_tree_is_refused(ws, merged):
    assert "{tree}" in ws.run("run", "--base", ".", "--", "true", status=2).stderr


@pytest.mark.parametrize("victims", ["game", "run", "helper game", "helper run", "packd game"])
def test_no_kill_during_a_run_leaves_a_mount(ws, merged, victims):
    run, game, _ = start_game(ws, BUILD / "packctl", "run", "t.b")
    if not mounts_under(ws.top) and not fuse_works(ws):
        pytest.skip("FUSE is absent or not allowed")
    pids = {"game": game, "run": run.pid, "helper": helper_of(ws), "packd": ws.pid()}
    for victim in victims.split():
        kill(pids[victim])
    run.wait(HUNG)
    wait_until(lambda: not is_running(pids["helper"]))
    assert ws.order() == ["t.a"]
    assert not mounts_under(ws.top)
