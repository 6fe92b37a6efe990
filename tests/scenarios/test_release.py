"""What release 0.1.0 stored opens in this build, and what was built with it works with this one."""
import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from harness import BUILD, HUNG, kill, wait_until, zip_bytes
from hosts import copy_samples
from released import VERSION
from terminal import shown

# An exit status, and a command. Together they use every command of the release that ends by itself.
SESSION = """
0 list
0 list --tag core 'net.*'
0 tree
0 info net.dengine.client
0 meta net.dengine.base title
0 order net.dengine.client
0 load --dry-run net.dengine.client
0 load net.dengine.client
0 load org.example.softflares org.example.player
0 load t.app --with t.map --without t.skin
0 load t.zip t.zip.in --before t.app
3 load t.rival
3 load t.absent
3 unload t.lib
0 move t.zip --last
0 order
0 list --loaded
0 provides feature.lensflares
0 provides --all feature.lensflares
1 provides feature.absent
0 links
0 assets
0 why t.lib
0 graph
0 overrides
0 ls
0 ls /packs/t.zip
0 cat who GFX/x.txt /packs/t.zip.in/who /packs/feature.lensflares/shaders.dei
1 cat absent
0 which --all who
0 find '**'
0 find --winners '*.dei'
0 module
0 module gui
0 path
0 path t.zip/who
0 path --off
0 run t.skin -- packctl order
0 run t.skin -- packctl cat who
7 run t.skin -- sh -c 'exit 7'
0 lock
0 run -- cat packs.lock
0 verify
0 apply --check packs.lock
0 unload --cascade t.lib
1 apply --check packs.lock
0 lock --output less.lock
0 diff less.lock packs.lock
0 undo
0 unload --all
0 apply packs.lock
0 load --replace t.rival
0 new t.made
0 check t.made
0 build root/t.made.pack --output built/t.made.pack
0 remove t.made
0 install built/t.made.pack
0 list 't.m*'
0 rescan
0 cache build
0 cache clear
0 --json order
0 --json order t.app
0 --json tree
0 --json assets
0 --json links
0 --json overrides
0 overrides feature.lensflares
0 --json why net.dengine.stdlib
0 --json cat who
0 --json ls
0 --json find '*.dei'
1 cat /packs/t.skin/who
1 overrides t.skin
3 load skin
0 unload softflares
1 info skin
1 why softflares
3 build t.absent
0 --json list
0 --json info t.app
0 --json unload t.rival
3 --json load t.absent
0 --json history
0 history
0 --json status
0 status
2 load --no-such-flag
0 stop
"""
# These tell of times, sizes and processes.
VARYING = ("history", "status", "rescan", "cache", "stop")


def lay_out(ws, release):
    for folder in ws.root, ws.home, ws.top / "built":
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(release.source / "packs", ws.root)
    ws.pack("t.app", 'requires <"t.lib<2">\nrecommends <t.skin>\nextras <t.map>', {"who": "app"})
    for name in ("t.lib_1", "t.lib_2", "t.skin", "t.map"):
        ws.pack(name, files={"who": name})
    ws.pack("t.rival", "conflicts <t.app>")
    ws.pack("t.zip", "alias: feature.x", {"who": "zip", "gfx/x.txt": "x" * 999, "in.pack": zip_bytes({"who": "in"})},
            zipped=True)


@pytest.fixture
def packs(ws, release):
    lay_out(ws, release)
    return ws


def start_packd(ws, version):
    ws.run("order")
    assert ws.json("status")["version"] == version


def has_all_of(new, old):
    """JSON may gain members."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and has_all_of(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


def session(ws):
    """What each command of SESSION printed."""
    printed = []
    for line in SESSION.strip().splitlines():
        status, *words = shlex.split(line)
        done = ws.run(*words, status=int(status))
        if words[0] == "--json":
            result = json.loads(done.stdout)
            if "error" in result:
                result = {"code": result["error"]["code"]}
            printed.append((line, dict.fromkeys(result, True) if words[1] in VARYING else result))
        else:
            assert int(status) < 2 or words[0] == "run" or done.stderr, line
            printed.append((line, bool(done.stdout) if words[0] in VARYING else done.stdout))
    wait_until(lambda: not ws.processes(), "packd to end")
    return printed


@pytest.mark.parametrize("packctl, packd", [("old", "new"), ("new", "old"), ("new", "new")])
def test_any_packctl_and_packd_give_the_answers_of_the_release(packs, release, packctl, packd):
    sides = {"old": release.workspace(packs), "new": packs}
    start_packd(sides["old"], VERSION)
    expected = session(sides["old"])
    lay_out(packs, release)
    start_packd(sides[packd], VERSION if packd == "old" else packs.json("--version")["version"])
    for (line, answer), (_, old_answer) in zip(session(sides[packctl]), expected, strict=True):
        assert answer == old_answer if isinstance(answer, str) else has_all_of(answer, old_answer), (
            line, answer, old_answer)


def test_a_terminal_gets_answers_from_the_packd_of_the_release(packs, release):
    release.workspace(packs).run("load", "t.app")
    assert shown(packs, "order") == packs.order() == ["t.lib", "t.skin", "t.app"]
    assert shown(packs, "overrides")[0] == "t.app hides 1 file of t.lib"
    assert shown(packs, "unload", "t.app")[0].split() == ["-", "t.app", "0"]
    assert packs.json("status")["version"] == VERSION


def test_the_session_leaves_out_no_command_of_the_release(ws, release):
    commands = {command["name"] for command in release.workspace(ws).json("help")["commands"]}
    assert commands - set(re.findall(r"^\d (\w+)", SESSION, re.MULTILINE)) == {"help", "watch"}


@pytest.mark.parametrize("packctl", ["old", "new"])
def test_watch_and_holds_work_with_the_other_packd_and_outlive_it(packs, release, packctl):
    old = release.workspace(packs)
    client, server = (old, packs) if packctl == "old" else (packs, old)
    server.run("load", "t.lib_1")
    watch = client.start("packctl", "watch", "--initial", "feature.*")
    assert watch.stdout.readline() == "ready\n"
    game = client.start("packctl", "run", "t.zip", "--", "sh", "-c", "echo up; read -r line; packctl cat who")
    assert game.stdout.readline() == "up\n" and server.order() == ["t.lib", "t.zip"]
    assert watch.stdout.readline() == "linked\tfeature.x\tt.zip\n"
    watch.terminate()
    assert watch.wait(HUNG) == 0

    # The client starts a packd of its own version.
    kill(server.pid(), signal.SIGTERM)
    wait_until(lambda: client.order() == ["t.lib", "t.zip"], "the hold to come back")
    assert game.communicate("\n", timeout=HUNG)[0] == "zip" and game.returncode == 0
    assert client.order() == ["t.lib"]


def test_state_and_history_open_whole(packs, release):
    questions = [("order",), ("list", "--loaded"), ("why", "t.lib"), ("history",), ("--profile", "other", "order")]
    with release.used_in(packs) as old:
        orders = []
        for line in ("load net.dengine.client", "load t.app --with t.map --without t.skin", "load t.zip t.zip.in",
                     "move t.zip --first", "unload net.dengine.client --keep-deps"):
            orders.append(old.order())
            old.run(*line.split())
        old.run("--profile", "other", "load", "t.lib")
        (packs.root / "t.zip.pack").rename(packs.top / "away")
        answers = [old.run(*question).stdout for question in questions]
        old.run("--profile", "other", "stop")
        old.run("cache", "build")
    assert [packs.run(*question).stdout for question in questions] == answers
    assert not list(packs.home.rglob("*damaged*"))
    (packs.top / "away").rename(packs.root / "t.zip.pack")
    assert packs.order()[0] == "t.zip" and packs.json("status")["problems"] == []
    packs.run("load", "t.app")
    assert "t.map" in packs.order() and "t.skin" not in packs.order()
    for order in reversed(orders):
        packs.run("undo")
        assert packs.order() == order


def test_a_lock_verifies_applies_and_is_written_alike(packs, release):
    with release.used_in(packs) as old:
        old.run("load", "net.dengine.client", "t.app", "t.zip", "t.zip.in")
        old.run("lock")
        order = old.order()
        old.run("unload", "--all")
    packs.run("verify")
    packs.run("apply", "packs.lock")
    packs.run("lock", "--output", "new.lock")
    assert packs.order() == order and (packs.top / "new.lock").read_bytes() == (packs.top / "packs.lock").read_bytes()
    packs.pack("t.app", files={"who": "edited"})
    assert "t.app" in packs.run("verify", status=1).stdout


@pytest.mark.parametrize("setting", ["", "links: mods"])
def test_the_link_folder_is_taken_over(packs, release, setting):
    packs.configure(f"{setting}\n")
    with release.used_in(packs) as old:
        old.run("load", "t.lib_1", "t.zip")
        folder = Path(*old.lines("path"))
    (folder / "mine").symlink_to("elsewhere")
    packs.run("load", "t.skin")
    assert {name: (folder / name / "who").read_text() for name in ("t.lib", "t.zip", "feature.x", "t.skin")} == {
        "t.lib": "t.lib_1", "t.zip": "zip", "feature.x": "zip", "t.skin": "t.skin"}
    packs.run("unload", "--all")
    assert [name for name in os.listdir(folder) if name[0] != "."] == ["mine"]


def test_a_saved_world_is_restored_and_saved_alike(packs, release):
    with release.used_in(packs) as old:
        old.run("load", "org.example.drones", "org.example.armour")
        old.execute(release.build / "examples/arena", "--save", "world", "monster_drone", "monster_turret")
        expected = old.execute(release.build / "examples/arena", "--load", "world", "--save", "old").stdout
    assert "armour 24" in expected
    for plugins in "old", "new":
        if plugins == "new":
            copy_samples(packs)
        done = packs.execute(BUILD / "examples/arena", "--load", "world", "--save", "new")
        assert (done.stdout, done.stderr) == (expected, ""), plugins
        assert (packs.top / "new").read_bytes() == (packs.top / "old").read_bytes(), plugins


@pytest.mark.parametrize("example, told", [
    ("startup", "helpstrings.txt from net.dengine.base"),
    ("arena monster_drone no_such_class monster_turret --save world", "position 0, armour 25"),
])
def test_the_examples_and_their_plugins_run_on_the_new_library(packs, release, example, told):
    name, *args = example.split()
    with release.used_in(packs) as old:
        old.run("load", "org.example.drones", "org.example.armour")
        expected = old.execute(release.build / "examples" / name, *args)
    # A copy, so that neither the release's library nor its packd is beside it.
    program = shutil.copy(release.build / "examples" / name, packs.top / "tmp")
    env = {"LD_LIBRARY_PATH": BUILD, "LD_BIND_NOW": 1}
    assert f"{BUILD}/libpack.so.1" in packs.execute("ldd", program, env=env).stdout
    done = packs.execute(program, *args, env=env)
    assert told in done.stdout and (done.stdout, done.stderr) == (expected.stdout, expected.stderr)
    assert packs.json("status")["version"] != VERSION
