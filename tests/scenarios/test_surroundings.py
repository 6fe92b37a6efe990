"""Accidents around packd: who started it, moved projects, lost caches, and a packd.conf that comes or goes."""
import os
import resource
import shutil
import stat
from pathlib import Path

import pytest

from harness import BUILD, is_running, paused, wait_until

NOBODY = 65534
only_as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can write in another user's home")


@pytest.fixture(params=["PACK_HOME", "XDG"])
def project(request, ws):
    """Commands run in a project that has the folder packs, and no packd.conf yet."""
    del ws.env["PACK_PATH"]
    if request.param == "XDG":
        del ws.env["PACK_HOME"]
    ws.root = ws.top / "project/packs"
    ws.pack("t.a", "", {"x": "a"})
    ws.pack("t.z", "", {"x": "z"}, zipped=True)
    ws.folder, run = ws.root.parent, ws.run
    ws.run = lambda *args, **options: run(*args, cwd=ws.folder, **options)
    return ws


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_files_do_not_get_the_umask_of_whoever_started_packd(ws, umask):
    ws.run("order", umask=umask)
    ws.run("new", "t.a")
    ws.run("build", ws.root / "t.a.pack", "-o", ws.top / "a.pack")
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (ws.root / "t.a.pack", ws.root / "t.a.pack/Info",
                                                            ws.top / "a.pack")]
    assert modes == [0o755, 0o644, 0o644]


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("limit, value", [(resource.RLIMIT_FSIZE, 4096), (resource.RLIMIT_NOFILE, 40)])
def test_clients_do_not_get_the_limits_of_whoever_started_packd(ws, limit, value, hard):
    usual = resource.getrlimit(limit)[1]
    ws.run("order", preexec_fn=lambda: resource.setrlimit(limit, (value, value if hard else usual)))
    assert resource.prlimit(ws.pid(), limit) == (usual, usual)
    source = ws.top / "t.a.pack"
    source.mkdir()
    (source / "x").write_bytes(os.urandom(100_000))
    ws.run("install", source)


@only_as_root
@pytest.mark.parametrize("profile", [None, "other"])
def test_root_starts_no_packd_in_a_users_home(ws, profile):
    ws.home.mkdir()
    os.chown(ws.home, NOBODY, NOBODY)
    assert f"belongs to user {NOBODY}" in ws.run("order", status=2, env={"PACK_PROFILE": profile}).stderr
    assert os.listdir(ws.home) == []


@only_as_root
def test_root_makes_no_state_folder_in_a_users_home(ws):
    home = ws.top / "user"
    home.mkdir()
    os.chown(home, NOBODY, NOBODY)
    ws.pack("t.a", "")
    own = Path("~root").expanduser()
    if ws.execute("unshare", "--mount", "true", status=None).returncode or BUILD.is_relative_to(own):
        pytest.skip("root's own home cannot be covered here")
    script = f"mount -t tmpfs none {own} && packctl load t.a && packctl --json status && packctl stop"
    assert f"{own}/.local/state" in ws.execute("unshare", "--mount", "sh", "-c", script, env={"PACK_HOME": None}).stdout
    assert os.listdir(home) == []


@pytest.mark.parametrize("variable", ["XDG_DATA_HOME", "XDG_DATA_DIRS"])
def test_a_relative_xdg_folder_is_ignored(ws, variable):
    (ws.top / "user/.local/share/packs/t.own.pack").mkdir(parents=True)
    (ws.top / "relative/packs/t.wrong.pack").mkdir(parents=True)
    ids = [row[0] for row in ws.rows("list", env={"PACK_PATH": None, variable: "relative"})]
    assert "t.own" in ids and "t.wrong" not in ids


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("config", ["", "roots <packs>", "roots <more, packs>"])
def test_a_new_packd_conf_keeps_the_order_and_history_of_its_roots(project, config, running):
    project.run("load", "t.z")
    project.run("load", "t.a")
    if not running:
        project.run("stop")
    (project.folder / "more").mkdir()
    (project.folder / "packd.conf").write_text(config)
    assert project.order() == ["t.z", "t.a"]
    assert project.json("status")["config"] == str(project.folder / "packd.conf")
    project.run("undo")
    assert project.order() == ["t.z"]
    project.run("stop")
    wait_until(lambda: not project.processes(), "every packd to end")
    assert project.order() == ["t.z"]


@pytest.mark.parametrize("config", ["", "roots <elsewhere>", "}"])
def test_stop_works_after_a_packd_conf_is_added(project, config):
    pid = project.pid()
    (project.folder / "packd.conf").write_text(config)
    assert project.json("stop") == {"stopped": True}
    assert not is_running(pid)


def test_a_home_serves_a_packd_conf_and_its_roots_as_one(ws):
    ws.pack("t.a", "")
    ws.pack("t.init", "")
    ws.run("load", "t.a")
    (ws.top / "packd.conf").write_text("roots <root>\ninit <t.init>")
    assert ws.lines("order", env={"PACK_PATH": None}) == ws.order() == ["t.init", "t.a"]
    ws.run("stop")
    assert ws.order() == ["t.init", "t.a"]
    (ws.top / "packd.conf").unlink()
    assert ws.order() == ["t.a"]


def linked(project):
    return {path.name: (path / "x").read_text() for path in (project.folder / "run").iterdir()}


@pytest.mark.parametrize("accident", ["moved", "moved while running", "moved, with the state lost"])
def test_the_links_of_a_moved_project_are_mended(project, accident):
    (project.folder / "packd.conf").write_text("links: run")
    project.run("load", "t.a", "t.z")
    if accident != "moved while running":
        project.run("stop")
    if accident == "moved, with the state lost":
        project.execute("sh", "-c", "mkdir -p home user && chmod -R u+w home user && rm -r home user")
    project.folder = project.folder.rename(project.top / "elsewhere")
    project.run("load", "t.a", "t.z")
    assert linked(project) == {"t.a": "a", "t.z": "z"}
    project.run("unload", "t.a")
    assert linked(project) == {"t.z": "z"}
    assert project.json("status")["problems"] == []


def test_a_copied_project_gets_links_to_its_own_packs(project):
    (project.folder / "packd.conf").write_text("links: run")
    project.env.pop("PACK_HOME", None)
    project.run("load", "t.a", "t.z")
    first = project.folder
    project.folder = shutil.copytree(first, project.top / "copy", symlinks=True)
    (project.folder / "packs/t.a.pack/x").write_text("copied")
    project.run("load", "t.a")
    assert linked(project) == {"t.a": "copied"}
    project.folder = first
    assert linked(project) == {"t.a": "a", "t.z": "z"}


@pytest.mark.parametrize("lost", ["cache", "folder", "link"])
@pytest.mark.parametrize("by_itself", [False, True])
def test_links_are_mended_after_something_is_deleted(ws, lost, by_itself):
    ws.pack("t.z", "", {"x": "z"}, zipped=True)
    ws.run("load", "t.z")
    folder, = ws.lines("path")
    with paused(ws.pid()):  # or it might mend a folder before rm has removed it
        ws.execute("chmod", "-R", "u+w", ws.home / "cache")
        ws.execute("rm", "-r", {"cache": ws.home / "cache", "folder": folder, "link": f"{folder}/t.z"}[lost])
    if by_itself:
        wait_until(lambda: os.path.exists(f"{folder}/t.z/x"), "the links to be mended")
    else:
        ws.order()
    assert os.path.exists(f"{folder}/t.z/x")
