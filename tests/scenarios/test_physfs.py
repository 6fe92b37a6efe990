"""<libpack/physfs.h>, and libpack-physfs.so in a game that knows nothing of packs."""
import os
import zipfile
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, write_files, zip_bytes
from trees import PRELOADING, Game, packctl_alone


@pytest.fixture
def packs(ws):
    ws.pack("t.a", "", {"gfx/title.png": "a", "config.xml": "a", "packs/own": "a"})
    ws.pack("t.b", "", {"fonts/sans": "b", "gfx/new.png": "b"}, zipped=True)
    write_files(ws.top, {"data/gfx/Title.png": "game", "data/gfx/own.png": "game", "data/config.xml": "game"})
    (ws.top / "saves").mkdir()
    ws.run("load", "t.a", "t.b")
    return ws


def preloaded(ws, *flags):
    return Game(ws, *PRELOADING, BUILD / "packctl", *flags, "--physfs", "--")


@pytest.fixture(params=["adapter", "preload"])
def game(request, packs):
    game = Game(packs) if request.param == "adapter" else preloaded(packs, "run")
    game.do("writedir", "saves/")
    game.do("prepend", "data")
    game.do("prepend", "saves")
    if request.param == "adapter":
        game.do("packs")
    yield game
    assert game.end() == "" and not os.listdir(packs.top / "tmp")


def test_the_packs_are_above_the_data_and_each_name_is_listed_once(game):
    assert game.contents() == {"gfx/Title.png": "a", "gfx/own.png": "game", "gfx/new.png": "b", "config.xml": "a",
                               "fonts/sans": "b", "packs/own": "a"}
    assert game.ask("cat", "/GFX/NEW.PNG") == "b" and game.ask("cat", "/packs/own") == "a"
    assert game.ask("cat", "/packs/t.a/config.xml") == "! not found"
    assert Path(game.ask("real", "gfx/new.png")).is_dir()


def test_the_write_folder_is_above_the_packs(game):
    game.do("save", "config.xml")
    assert game.ask("cat", "config.xml") == "saved"


def test_a_file_that_has_just_changed_is_never_the_games_own(packs, game):
    for number in range(20):
        write_files(packs.root / "t.a.pack", {"config.xml": f"edit {number}"})
        assert game.ask("cat", "config.xml") == f"edit {number}"


def test_a_damaged_file_is_an_error_and_not_the_games_own(packs, game):
    damaged = zip_bytes({"config.xml": "intact"}, zipfile.ZIP_STORED).replace(b"PK\3\4", b"????")
    write_files(packs.root, {"t.c.pack": damaged})
    packs.run("load", "t.c")
    assert game.ask("cat", "config.xml") == "! corrupted"


def test_the_order_is_followed_also_across_a_restart_of_packd(packs, game):
    game.do("open", "config.xml")
    packs.run("stop")
    assert game.ask("cat", "gfx/title.png") == "a"
    packs.run("unload", "t.a")
    assert game.ask("cat", "config.xml") == "game" and game.ask("rest", 0) == "a"


@pytest.mark.threads
def test_threads_and_an_archive_mounted_from_a_pack(packs, game):
    write_files(packs.root / "t.a.pack", {"level.zip": zip_bytes({"map": "0123456789" * 2000})})
    packs.order()
    game.do("nest", "level.zip")
    game.do("open", "nested/map")
    assert game.ask("rest", 19995) == "56789"
    assert game.ask("threads", "nested/map") == game.ask("threads", "fonts/sans") == "4"
    # PHYSFS_deinit() crashes on an archive that is mounted from a handle.
    game.do("close")
    game.do("unmount", "level.zip")


def test_the_adapter_takes_a_mount_point(packs):
    game = Game(packs)
    game.do("packs", "/mods/on")
    assert game.contents()["mods/on/fonts/sans"] == "b" and game.ask("cat", "fonts/sans") == "! not found"
    game.end()


def test_the_preloaded_packs_stay_first_whatever_the_game_mounts(packs):
    game = preloaded(packs, "--fresh", "run", "t.a")
    for _ in range(2):
        game.do("open", "config.xml")
        game.do("prepend", "data")
        game.do("append", "saves")
        assert game.ask("cat", "config.xml") == game.ask("rest", 0) == "a"
        assert game.contents()["gfx/Title.png"] == "a" and "fonts/sans" not in game.contents()
        game.do("restart")
    game.end()


def test_a_real_folder_has_the_packs_file(packs):
    game = preloaded(packs, "run")
    game.do("prepend", "data")
    for asked, path, text in [("gfx/Title.png", "gfx/Title.png", "a"), ("fonts", "fonts/sans", "b")]:
        assert Path(game.ask("real", asked), path).read_text() == text
    assert game.ask("real", "gfx") == game.ask("real", "gfx/own.png") == "data"
    assert game.ask("real", "absent") == "! none"
    write_files(game.ask("real", "fonts"), {"cache": "game"})
    assert "kept 1 file" in game.end()


def test_a_game_may_mount_a_packs_archives_while_it_lists_them(packs):
    archives = {f"mods/{name}.zip": zip_bytes({name: name, "config.xml": name}) for name in "xy"}
    write_files(packs.root / "t.a.pack", archives)
    game = preloaded(packs, "run")
    game.do("archives", "mods")
    assert [game.ask("cat", path) for path in ("x", "y", "config.xml")] == ["x", "y", "a"]
    assert game.end() == ""


def test_a_build_without_physfs_says_so(packs):
    assert "without PhysicsFS" in packs.execute(packctl_alone(packs), "run", "--physfs", "--", "true", status=4).stderr


@pytest.mark.parametrize("compiler", [["cc", "-std=c99", "-xc"], ["c++", "-xc++"]])
def test_the_header_compiles_alone(ws, compiler):
    ws.execute(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-I", SOURCE,
               "-", input="#include <libpack/physfs.h>\n")
