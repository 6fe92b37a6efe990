"""The recipes of docs/games.md and the README, as written, on Debian's unmodified games.

Only the last line, which starts the game, is added to: flags that keep it off the screen and off the network.
"""
import contextlib
import json
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import DOOMSDAY, HUNG, SANITIZED, write_files, zip_bytes
from manual import example

pytestmark = [pytest.mark.slow, pytest.mark.games]
with_and_without = pytest.mark.parametrize("loaded", [True, False], ids=["with", "without"])

LUANTI = Path("/usr/share/games/minetest")
GAME_MODS = LUANTI / "games/minetest_game/mods"
FREEDOOM = Path("/usr/share/games/doom")


@pytest.fixture
def player(ws):
    """An empty folder, a home with Downloads, and none of packd's variables."""
    for name in ("PACK_PATH", "PACK_HOME"):
        del ws.env[name]
    ws.env.update(PATH=ws.env["PATH"] + ":/usr/games", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    ws.folder, ws.downloads = ws.top / "play", ws.top / "user/Downloads"
    ws.folder.mkdir()
    ws.downloads.mkdir(parents=True)
    return ws


def recipe(words, page="docs/games.md"):
    return example(page, words).replace("\\\n", "").splitlines()


def prepare(ws, lines, loaded=True):
    """Runs all but the last line, which it returns. Unless `loaded`, the last `load` is left out."""
    last_load = [line for line in lines if line.startswith("packctl load ")][-1]
    ws.execute("sh", "-ec", "\n".join(line for line in lines[:-1] if loaded or line != last_load), cwd=ws.folder)
    return lines[-1]


def play(ws, line, flags, *until, wrapper=()):
    """What the game prints until some line has matched each pattern of `until`."""
    game = ws.start(*wrapper, "sh", "-c", f"exec {line} {shlex.join(map(str, flags))}", cwd=ws.folder,
                    stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, errors="replace")
    output = ""
    for said in game.stdout:
        output += said
        until = [pattern for pattern in until if not re.search(pattern, said)]
        if not until:
            break
    else:
        pytest.fail(f"the game ended early:\n{output[-3000:]}")
    # Not SIGTERM, on which Luanti may hang. A packctl in between is left to clear up.
    for pid in ws.processes():
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            if Path(os.readlink(f"/proc/{pid}/exe")).parent != ws.build.resolve():
                os.kill(pid, signal.SIGKILL)
    game.communicate(timeout=HUNG)
    assert not list((ws.top / "tmp").glob("packctl-run-*"))
    return output


def loopback_settings():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return (f"bind_address = 127.0.0.1\nport = {port}\nipv6_server = false\nserver_announce = false\n"
            "default_game = minetest\n")


def luanti_mods_started(ws, line):
    write_files(ws.folder, {
        "test.conf": loopback_settings(),
        "world/worldmods/probe/init.lua":
            'minetest.after(0, function() minetest.log("action", "MODS " .. table.concat(minetest.get_modnames(), " "))'
            " end)"})
    output = play(ws, line, ["--config", "test.conf"], "MODS ", "listening on 127.0.0.1:")
    assert "ERROR[" not in output, output
    return set(re.search("MODS (.*)", output)[1].split()) - {"probe"}


@with_and_without
def test_luanti(player, loaded):
    started = luanti_mods_started(player, prepare(player, recipe("minetestserver"), loaded))
    assert "default" in started and ("pipeworks" in started) == ("basic_materials" in started) == loaded
    if loaded:
        order = player.lines("order", cwd=player.folder)
        assert (sorted(order[:3]), order[3:]) == (["basic_materials", "default", "screwdriver"], ["pipeworks"])


def test_the_readme_mods_a_game_in_three_commands(player):
    lines = recipe("minetestserver", "README.md")
    assert len(lines) == 3 and "pipeworks" in luanti_mods_started(player, prepare(player, lines))


def debian_mods():
    """{name: (required, optional)}, read more simply than packd does."""
    mods = {}
    for script in [*LUANTI.glob("mods/*/init.lua"), *LUANTI.glob("mods/*/*/init.lua"), *GAME_MODS.glob("*/init.lua")]:
        folder = script.parent
        if folder.parent not in (LUANTI / "mods", GAME_MODS) and not list(folder.parent.glob("modpack.*")):
            continue
        conf, old = (path.read_text() if path.exists() else ""
                     for path in (folder / "mod.conf", folder / "depends.txt"))
        keys = dict(re.findall(r"^(\w+) *= *(.*)", conf, re.MULTILINE))
        if "depends" in keys or "optional_depends" in keys:
            rules = [re.findall(r"[^,\s]+", keys.get(key, "")) for key in ("depends", "optional_depends")]
        else:
            rules = [[word.rstrip("?") for word in old.split() if word.endswith("?") == mark] for mark in (False, True)]
        mods[keys.get("name", folder.name).strip()] = tuple(rules)
    return mods


def load_debians_mods(player):
    left_out = ("pycraft", "skyblock")  # one opens a socket, and the other takes away recipes that others change
    ids = {Path(pack["path"]): pack["id"] for pack in player.json("list", cwd=player.folder)["packs"]}
    wanted = [ids[path] for path in (LUANTI / "mods").iterdir() if path.name not in left_out]
    player.run("load", *wanted, cwd=player.folder)


def test_all_of_debians_luanti_mods_list_and_over_a_hundred_start(player):
    line = prepare(player, recipe("minetestserver"), loaded=False)
    mods = debian_mods()
    assert len(mods) > 120 and player.json("status", cwd=player.folder)["invalid"] == 0
    for name, rules in mods.items():
        info = player.json("info", name, cwd=player.folder)
        assert (info["requires"], info["loadAfter"]) == rules, name
    load_debians_mods(player)
    linked = set(os.listdir(player.folder / "world/worldmods"))
    assert len(linked & set(mods)) > 100 and linked <= luanti_mods_started(player, line)


def test_bisect_finds_the_mod_that_crashes_luanti(player):
    """The server is told to stop once it runs, so that no verdict depends on how fast it starts."""
    prepare(player, recipe("minetestserver"), loaded=False)
    write_files(player.folder, {
        "test.conf": loopback_settings(),
        "mods/crasher/mod.conf": "name = crasher\ndepends = pipeworks\n",
        "mods/crasher/init.lua": "minetest.register_node(pipeworks.no_such_table.name, {})",
        "world/worldmods/probe/init.lua": "minetest.after(0, minetest.request_shutdown)"})
    player.run("load", "crasher", cwd=player.folder)
    load_debians_mods(player)
    order, world = player.lines("order", cwd=player.folder), sorted((player.folder / "world").iterdir())
    script = "\n".join(recipe("minetestserver", "docs/long-lists.md"))
    script = script.replace("--timeout 10", f"--json --timeout {HUNG}").replace("--world", "--config test.conf --world")
    done = player.execute("sh", "-ec", script, cwd=player.folder, timeout=4 * HUNG, errors="replace")
    result = json.loads(done.stdout)
    assert (result["culprits"], result["other_cause"]) == (["crasher"], False), done.stderr[-3000:]
    assert len(order) > 100 and result["runs"] <= 13 and "listening on 127.0.0.1:" in done.stderr
    assert (order, world) == (player.lines("order", cwd=player.folder), sorted((player.folder / "world").iterdir()))


@with_and_without
def test_chocolate_doom(player, loaded):
    demo = bytes([109, 2, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0]) + bytes(4 * 7) + b"\x80"  # a header, and seven tics
    wad = b"PWAD" + struct.pack("<ii", 1, 12 + len(demo)) + demo + struct.pack("<ii8s", 12, len(demo), b"DEMO1")
    write_files(player.downloads, {"sprint.wad": wad})
    line = prepare(player, recipe("chocolate-doom"), loaded)
    output = play(player, line, ["-nosound", "-nogui", "-nodraw", "-timedemo", "demo1"], r"timed \d+ gametics")
    assert ("timed 7 gametics" in output) == loaded


def test_real_wads_and_pk3_files_list_and_install_as_they_are(player):
    files = [*sorted(FREEDOOM.glob("freedoom?.wad")), *sorted(DOOMSDAY.glob("lib*.pk3"))]
    player.run("init", "--formats", "wad,pk3", "--root", "packs", "--root", FREEDOOM, "--root", DOOMSDAY,
               cwd=player.folder)
    for folder in (None, player.folder / "packs"):
        listed = {pack["id"]: pack["path"] for pack in reversed(player.json("list", cwd=player.folder)["packs"])}
        assert len(files) == 6 and all(listed[file.stem] == str((folder or file.parent) / file.name) for file in files)
        player.run("install", *files, cwd=player.folder)
    assert all((player.folder / "packs" / file.name).read_bytes() == file.read_bytes() for file in files)


@with_and_without
def test_doomsday_gets_the_loaded_version_though_a_newer_one_is_there(player, loaded):
    def hello(version):
        return {f"org.example.hello_{version}.pack": zip_bytes({
            "Info": f"title: Hello\nversion: {version}\nlicense: MIT\ntags: test\n",
            "__init__.ds": f"def onLoad()\n    print 'HELLO {version}'\nend\n"})}
    # It listens on every address, and cannot be told not to.
    no_network = ["unshare", "--net", *(["--map-current-user"] if os.geteuid() else [])]
    if player.execute(*no_network, "true", status=None).returncode:
        pytest.skip("no network namespace can be made here")
    write_files(player.downloads, hello("1.0"))
    line = prepare(player, recipe("doomsday-server"), loaded)
    write_files(player.folder / "packs", hello("2.0"))
    output = play(player, line, ["-stdout"], "Server listening", wrapper=no_network)
    assert set(re.findall(r"HELLO (\S+)", output)) == ({"1.0"} if loaded else set())


@with_and_without
def test_ioquake3(player, loaded):
    write_files(player.downloads, {"instagib.pk3": zip_bytes({"server.cfg": "echo FROM_PACK\n"})})
    write_files(player.top / "user/.q3a/base", {"default.cfg": "// stands for a game\n", "server.cfg": "echo OWN\n"})
    line = prepare(player, recipe("ioq3ded"), loaded)
    flags = "+set net_enabled 0 +set dedicated 1 +set com_standalone 1 +set com_basegame base +set com_homepath .q3a"
    output = play(player, line, flags.split(), "^(FROM_PACK|OWN)")
    assert ("FROM_PACK" in output) == loaded


@with_and_without
def test_love(player, loaded):
    write_files(player.downloads, {"harder.zip": zip_bytes({"Data/Lives.txt": "1"}), "game.love": zip_bytes({
        "conf.lua": "function love.conf(t) for _, name in ipairs{'window', 'graphics', 'audio', 'sound', 'joystick'}"
                    " do t.modules[name] = false end end",
        "main.lua": "print('lives: ' .. love.filesystem.read('data/lives.txt')) love.event.quit()",
        "data/lives.txt": "3"})})
    output = play(player, prepare(player, recipe("love {tree}"), loaded), [], "lives: ")
    assert f"lives: {1 if loaded else 3}" in output


@pytest.mark.skipif(SANITIZED, reason="a sanitized library cannot be preloaded into a game that is not")
@with_and_without
def test_a_physicsfs_game(player, loaded):
    write_files(player.downloads, {"bricks.zip": zip_bytes({"mod_list.txt": "FROM_PACK,1\n"})})
    line = prepare(player, recipe("blockattack"), loaded)
    output = play(player, line, ["--nosound"], "Mod list:", wrapper=["stdbuf", "-oL"])
    assert ("Mod list: FROM_PACK" in output) == loaded
