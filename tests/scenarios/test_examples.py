"""The sample packs and the example hosts."""
import re
import shutil

import pytest

from harness import BUILD, zip_bytes
from hosts import copy_samples, sample_plugin

DRONE = "spawned monster_drone (org.example.drones): health 40, position 0"


@pytest.fixture
def samples(ws):
    copy_samples(ws)
    return ws


def arena(ws, *args, **options):
    done = ws.execute(BUILD / "examples/arena", *args, **options)
    return done.stdout.splitlines(), done.stderr.splitlines()


def startup(ws, **options):
    return ws.execute(BUILD / "examples/startup", **options)


def test_samples_pass_the_strict_check(samples):
    result = samples.json("check", "--strict")
    assert result["problems"] == [] and result["packs"] == len(list(samples.root.rglob("*.pack")))


@pytest.mark.parametrize("zipped", [False, True])
def test_arena_spawns_a_class_and_warns_once_of_a_missing_one(samples, zipped):
    path = samples.root / "org.example.drones.pack"
    if zipped:
        files = {str(file.relative_to(path)): file.read_bytes() for file in path.rglob("*") if file.is_file()}
        shutil.rmtree(path)
        path.write_bytes(zip_bytes(files))
    samples.run("load", "org.example.drones")
    assert arena(samples, "monster_drone", "no_such_class", "monster_turret", "no_such_class") == (
        [DRONE, "spawned monster_turret (org.example.drones): health 120, position 180"],
        ["arena: warning: no loaded pack provides the class no_such_class"])


def test_arena_opens_the_drones_only_for_one_of_their_classes(samples):
    samples.run("load", "org.example.drones")
    for name, opened in ("no_such_class", False), ("monster_drone", True):
        _, loader_log = arena(samples, name, env={"LD_DEBUG": "files"})
        assert any(re.search(r"calling init: .*(/fd/|/libpack-plugin-)", line) for line in loader_log) == opened


def test_later_pack_overrides_a_class_in_the_arena(samples):
    samples.pack("t.better", "plugin better {\n path: x.so\n classes <monster_turret>\n}\n",
                 {"x.so": sample_plugin("drones").read_bytes()})
    samples.run("load", "org.example.drones", "t.better")
    assert arena(samples, "monster_drone", "monster_turret") == (
        [DRONE, "spawned monster_turret (t.better): health 120, position 180"], [])


@pytest.mark.parametrize("name", ["drones", "armour"])
def test_sample_plugin_needs_only_libc_and_exports_only_its_entry_point(ws, name):
    binary = sample_plugin(name)
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", ws.execute("readelf", "-d", binary).stdout)
    symbols = [line.split()[-2:] for line in ws.execute("nm", "-D", binary).stdout.splitlines()]
    assert set(needed) <= {"libc.so.6"}
    assert all("@GLIBC_" in symbol for kind, symbol in symbols if kind == "U")
    assert [symbol for kind, symbol in symbols if kind not in "Uw"] == ["pack_plugin_main"]


def test_world_saved_without_a_plugin_is_whole_when_the_plugin_is_back(samples):
    restored = "restored monster_drone (org.example.drones): health 40, position "
    greeting = "org.example.armour enters the arena"
    samples.run("load", "org.example.drones", "org.example.armour")
    assert arena(samples, "--save", "world", "monster_drone") == ([greeting, DRONE + ", armour 25"], [])
    samples.run("unload", "org.example.armour")
    assert arena(samples, "--load", "world", "--save", "world", "monster_drone") == ([restored + "15", DRONE], [])
    samples.run("load", "org.example.armour")
    assert arena(samples, "--load", "world") == (
        [greeting, restored + "30, armour 24", restored + "15, armour 25"], [])


def test_world_keeps_its_bytes_through_an_arena_with_no_plugins(samples):
    samples.run("load", "org.example.drones", "org.example.armour")
    arena(samples, "monster_drone", "monster_drone", "--save", "with")
    samples.run("unload", "--all")
    assert arena(samples, "--load", "with", "--save", "without") == (
        ["restored monster_drone (dormant): health 40, position 15"] * 2,
        ["arena: warning: no loaded pack provides the class monster_drone"])
    assert (samples.top / "without").read_bytes() == (samples.top / "with").read_bytes()


def test_truncated_world_is_refused_and_not_saved_over(samples):
    samples.run("load", "org.example.drones", "org.example.armour")
    arena(samples, "monster_drone", "monster_drone", "--save", "world")
    world = (samples.top / "world").read_bytes()
    for size in 0, 16, world.rindex(b"PKOB"), len(world) - 1:
        (samples.top / "cut").write_bytes(world[:size])
        _, [message] = arena(samples, "--load", "cut", "--save", "world", status=1)
        assert re.fullmatch("arena: cut: (not a saved world|the saved object is cut short)", message)
    assert (samples.top / "world").read_bytes() == world


def test_arena_explains_bad_arguments(samples):
    assert arena(samples, "--help")[0][0].startswith("usage: arena")
    for arguments in [], ["--save"], ["--what"]:
        assert arena(samples, *arguments, status=2)[1][0].startswith("usage: arena")
    for flag in "--load", "--save":
        assert arena(samples, flag, "no/world", status=1)[1] == ["arena: no/world: No such file or directory"]


def resource_line(ws, what, pack, path):
    folder = pack.replace("client.", "client.pack/").replace("renderer.", "renderer.pack/") + ".pack"
    return f"{what}: {path} from {pack}, {(ws.root / folder / path).stat().st_size} bytes"


def test_startup_finds_its_resources_and_leaves_nothing_loaded(samples):
    lines = startup(samples).stdout.splitlines()
    packs = [line.removeprefix("pack: ") for line in lines if line.startswith("pack: ")]
    assert packs[:4] == ["net.dengine.stdlib", "net.dengine.stdlib.gui", "net.dengine.base", "org.example.player"]
    assert lines[len(packs):] == [
        resource_line(samples, "help strings", "net.dengine.base", "helpstrings.txt"),
        resource_line(samples, "shaders", "net.dengine.client.renderer", "shaders.dei"),
        resource_line(samples, "shaders", "net.dengine.client.renderer.lensflares", "shaders.dei"),
        resource_line(samples, "module gui", "net.dengine.stdlib.gui", "modules/gui.ds"),
        resource_line(samples, "player model", "org.example.player", "models/player.obj")]
    assert samples.order() == []


def test_startup_reads_the_users_shaders_last(samples):
    samples.run("load", "org.example.softflares")
    shaders = [line for line in startup(samples).stdout.splitlines() if line.startswith("shaders")]
    assert shaders[-1] == resource_line(samples, "shaders", "org.example.softflares", "shaders.dei")


def test_startup_names_an_init_pack_that_is_absent(samples):
    shutil.rmtree(samples.root / "net.dengine.base.pack")
    assert "net.dengine.base" in startup(samples, status=1).stderr
