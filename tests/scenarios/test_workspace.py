"""Which workspace a command finds, where its state goes, and how packd starts and ends."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, is_running, kill, paused, wait_until, write_files

NO_PATH = {"PACK_PATH": None, "PACK_HOME": None}


def test_the_first_workspace_found_is_used(ws):
    places = ["flag", "path", "conf", "a/b/packs", "user/.local/share/packs"]
    write_files(ws.top, {f"{place}/t.p{number}.pack/Info": "" for number, place in enumerate(places)})
    write_files(ws.top, {"a/packd.conf": "roots <../conf>"})
    env = {**NO_PATH, "PACK_PATH": f":{ws.top}/path", "XDG_DATA_DIRS": ws.top}

    def found(*flags):
        return [row[0] for row in ws.rows("list", *flags, env=env, cwd=ws.top / "a/b")]

    assert found("--root", "../../flag") == ["t.p0"]
    assert found("--config", "../packd.conf") == ["t.p2"]
    assert found() == ["t.p1"]
    env["PACK_PATH"] = None
    assert found() == ["t.p2"]
    (ws.top / "a/packd.conf").unlink()
    assert found() == ["t.p3"]
    shutil.rmtree(ws.top / places[3])
    assert found() == ["t.p4"]
    shutil.rmtree(ws.top / places[4])
    assert "mkdir packs" in ws.run("list", env=env, cwd=ws.top / "a/b", status=2).stderr


def test_a_root_that_never_existed_is_an_error(ws):
    assert f"{ws.top}/rot does not exist" in ws.run("list", "--root", "rot", status=2).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_packd_conf_of_another_user_is_not_picked_up(ws):
    write_files(ws.top, {"packd.conf": "roots <root>"})
    os.chown(ws.top / "packd.conf", 65534, 65534)
    assert "owned by another user" in ws.run("list", env=NO_PATH, status=2).stderr
    ws.run("list", "--config", "packd.conf", env=NO_PATH)


def test_state_cache_and_socket_go_to_the_xdg_folders_under_a_lasting_key(ws):
    (ws.top / "run").mkdir()
    ws.pack("t.a")
    env = {"PACK_HOME": None, "XDG_RUNTIME_DIR": ws.top / "run", "XDG_CACHE_HOME": ws.top / "cache"}
    ws.run("load", "t.a", env=env)
    key = 0xcbf29ce484222325
    for byte in bytes(ws.root):
        key = (key ^ byte) * 0x100000001b3 % 2**64
    status = ws.json("status", env=env)
    assert status["socket"] == f"{ws.top}/run/packd/{key:016x}/socket"
    assert Path(f"{ws.top}/user/.local/state/packd/{key:016x}/state").is_file()
    # From cron, with no runtime folder, and by another path to the same root.
    (ws.top / "alias").symlink_to("root")
    assert ws.json("status", env={"PACK_HOME": None, "PACK_PATH": "alias/"})["pid"] == status["pid"]
    ws.run("stop", env=env)
    assert Path(f"{ws.top}/cache/packd/{key:016x}/index").is_file()


@pytest.mark.parametrize("running", [True, False])
def test_one_home_cannot_serve_two_workspaces(ws, running):
    (ws.top / "other").mkdir()
    ws.order()
    if not running:
        ws.run("stop")
    message = ws.run("order", "--root", "other", status=2).stderr
    assert str(ws.root) in message and str(ws.top / "other") in message


def test_a_socket_left_by_a_crash_and_twenty_clients_at_once_give_one_packd(ws):
    names = [f"t.p{number:02}" for number in range(20)]
    for name in names:
        ws.pack(name)
    kill(ws.pid())
    assert (ws.home / "socket").exists()
    clients = [ws.start("packctl", "load", name) for name in names]
    assert [client.wait() for client in clients] == [0] * 20
    assert sorted(ws.order()) == names
    wait_until(lambda: ws.processes() == [ws.pid()], "the packds that lost the race to end")


def test_clients_that_each_want_no_daemon_can_overlap(ws):
    names = [f"t.p{number:02}" for number in range(12)]
    for name in names:
        ws.pack(name)
    clients = [ws.start("packctl", "--no-daemon", "load", name) for name in names]
    assert [(client.wait(), client.stderr.read()) for client in clients] == [(0, "")] * 12
    wait_until(lambda: not ws.processes())
    assert sorted(ws.order()) == names


@pytest.mark.parametrize("flag", ["--no-daemon", "--fresh"])
def test_a_packd_that_ends_with_its_command_leaves_not_even_a_zombie(ws, flag):
    assert not Path(f"/proc/{ws.json(flag, 'status')['pid']}").exists()


def test_a_home_too_long_for_a_socket_address_works(ws):
    ws.pack("t.a")
    ws.home = ws.top / ("h" * 150)
    ws.env["PACK_HOME"] = str(ws.home)
    ws.run("load", "t.a")
    assert ws.connect().call("order") == {"order": ["t.a"]}


def test_packd_keeps_none_of_its_starter_s_descriptors(ws):
    with open(ws.top / "inherited", "w") as file:
        ws.run("order", pass_fds=[file.fileno()], stdin=file)
    pid = ws.pid()
    with paused(pid):
        assert ws.top / "inherited" not in [fd.resolve() for fd in Path(f"/proc/{pid}/fd").iterdir()]
    assert os.readlink(f"/proc/{pid}/cwd") == "/"


def start_in_foreground(ws, *flags, **options):
    packd = ws.start(BUILD / "packd", *flags, **options)
    wait_until((ws.home / "socket").exists)
    return packd


def test_sigterm_ends_it_cleanly_and_the_log_is_plain_lines(ws):
    ws.pack("t.a")
    packd = start_in_foreground(ws)
    ws.run("load", "t.a")
    assert "packctl stop" in ws.execute(BUILD / "packd", status=4).stderr
    packd.terminate()
    assert packd.wait() == 0 and not (ws.home / "socket").exists()
    lines = packd.stderr.read().splitlines()
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z [ -~]+", line) for line in lines)
    assert "load t.a: 1 added" in lines[1] and lines[-1].endswith("stopped")


def test_journald_gets_priorities_and_no_times(ws):
    with open(ws.top / "journal", "w") as journal:
        status = os.fstat(journal.fileno())
        packd = start_in_foreground(ws, stderr=journal, env={"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}"})
    ws.run("order")
    ws.run("stop")
    assert packd.wait() == 0
    assert (ws.top / "journal").read_text().startswith("<6>packd ")


def test_it_ends_when_idle(ws):
    assert ws.execute(BUILD / "packd", "--idle", "1").stderr.splitlines()[-2].endswith("stopping: idle")


def test_packd_logs_into_none_of_its_files_if_its_standard_streams_are_closed(ws):
    ws.execute("sh", "-c", 'exec "$0" --idle 1 <&- >&- 2>&-', BUILD / "packd")
    assert (ws.home / "lock").read_text() == ""


def test_it_ends_when_its_home_is_removed(ws):
    ws.run("path")
    pid = ws.pid()
    os.rename(ws.home, ws.top / "removed")
    wait_until(lambda: not is_running(pid))
    assert not ws.home.exists()


def test_a_socket_that_is_removed_comes_back(ws):
    pid = ws.pid()
    (ws.home / "socket").unlink()
    assert ws.pid() == pid


def test_packd_conf_is_read_again_and_a_broken_edit_keeps_the_old_settings(ws):
    write_files(ws.top, {"more/t.b.pack/Info": "", "more/old/t.c.pack/Info": "", "packd.conf": "roots <root>"})
    ws.pack("t.a")
    del ws.env["PACK_PATH"]

    def after(text):
        write_files(ws.top, {"packd.conf": text})
        return [(row[0], row[2]) for row in ws.rows("list")]

    pid = ws.pid()
    assert after("roots <root, more>\ninit <t.b>") == [("t.a", "available"), ("t.b", "loaded"), ("t.c", "available")]
    assert after("roots <root, more>\nexclude <old>") == [("t.a", "available"), ("t.b", "available")]
    assert after("\nroots <root") == [("t.a", "available"), ("t.b", "available")]
    assert "packd.conf:2" in ws.run("order").stderr and "packd.conf:2" in ws.json("status")["problems"][0]
    assert after("roots <more>\ninit <t.d>") == [("t.b", "available"), ("t.c", "available")]
    assert "t.d is not held" in ws.run("order").stderr
    write_files(ws.top, {"more/t.d.pack/Info": ""})
    assert ws.order() == ["t.d"] and ws.json("status")["problems"] == [] and ws.pid() == pid
    ws.run("stop")
    write_files(ws.top, {"packd.conf": "roots <"})
    assert "packd.conf:1" in ws.run("order", status=2).stderr


def test_packd_s_own_folders_and_a_root_within_a_root_give_no_second_copies(ws):
    ws.pack("extra/t.a.pack/b")
    env = {"PACK_HOME": ws.root / "home", "PACK_PATH": f"{ws.root}:{ws.root}/extra"}
    ws.run("load", "t.a", env=env)
    ws.run("path", env=env)
    assert [row[0] for row in ws.rows("list", env=env)] == ["t.a", "t.a.b"]
