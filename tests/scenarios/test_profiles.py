"""profile list, copy and remove, and a profile that does not exist."""
import os
import re

import pytest

from faults import FaultyPackd, each_fault
from harness import HUNG
from manual import example


@pytest.fixture(params=["PACK_HOME", "XDG"])
def game(ws, request):
    if request.param == "XDG":
        del ws.env["PACK_HOME"]
        ws.env["XDG_RUNTIME_DIR"] = ws.top / "tmp"
    for name in "abc":
        ws.pack(f"t.{name}", files={name: name})
    ws.run("load", "t.a")
    ws.run("load", "t.b")
    return ws


def test_a_copy_has_the_order_and_history_and_goes_its_own_way(game):
    assert game.lines("profile", "copy", "--dry-run", "editor") == ["editor"] and game.lines("profile", "list") == []
    game.run("profile", "copy", "editor")
    assert game.lines("--profile", "editor", "history") == game.lines("history")
    assert game.run("--profile", "editor", "undo").stderr == ""
    game.run("profile", "copy", "editor", "my test")
    assert game.rows("--profile", "editor", "profile", "list") == [["editor", "1", "current"], ["my test", "1", ""]]
    assert (game.lines("--profile", "my test", "order"), game.order()) == (["t.a"], ["t.a", "t.b"])
    assert game.lines("--complete", "--profile", "ed") == ["nothing", "editor"]


def test_the_main_order_can_take_that_of_a_profile(game):
    game.run("--profile", "trial", "load", "t.c", "t.a")
    line = re.search(r".*order --list.*", example("docs/long-lists.md", "profile copy"))[0]
    game.execute("sh", "-c", line)
    assert game.order() == ["t.c", "t.a"]


def test_a_copy_made_during_a_bisect_has_the_whole_order(game):
    game.run("bisect", "start")
    game.run("profile", "copy", "whole")
    assert game.lines("--profile", "whole", "order") == ["t.a", "t.b"]


@pytest.mark.parametrize("words, told, status", [
    ("copy editor editor", "to itself", 3), ("copy editor --profile editor", "to itself", 3),
    ("copy editor", "already", 3), ("copy edtor new", "did you mean editor?", 3), ("remove edtor", "no profile", 3),
    ("remove ..", "cannot name a profile", 2), ("copy a/b", "cannot name a profile", 2), ("remove", "takes NAME", 2),
    ("remove editor --profile editor", "this command itself", 3), ("list --fresh", "no profiles", 2)])
def test_refusals(game, words, told, status):
    game.run("profile", "copy", "editor")
    assert told in game.run("profile", *words.split(), status=status).stderr
    assert game.rows("profile", "list") == [["editor", "2", ""]]


def test_removing_one_ends_its_packd_unless_it_is_in_use(game):
    game.run("--profile", "editor", "load", "t.c")
    game.run("--profile", "editor", "path")
    user = game.start("packctl", "--profile", "editor", "run", "--", "sh", "-c", "echo ready; read -r go")
    assert user.stdout.readline() == "ready\n"
    assert "is using the profile" in game.run("profile", "remove", "editor", status=3).stderr
    user.communicate("\n", timeout=HUNG)
    game.run("profile", "remove", "editor")
    assert not list(game.top.rglob("*editor*")) and (game.root / "t.c.pack/c").exists()
    assert game.lines("--profile", "editor", "order") == []


@pytest.mark.parametrize("words, status", [("order", 0), ("cat a", 1), ("run t.a -- true", 0), ("load t.absent", 3)])
def test_a_mistyped_profile_is_mentioned_and_leaves_nothing(game, words, status):
    game.run("profile", "copy", "editor")
    done = game.run("--profile", "edtor", *words.split(), status=status)
    assert 'no profile "edtor"; did you mean editor?' in done.stderr
    assert not list(game.top.rglob("*edtor*")) and game.processes() == [game.pid()]


def test_commands_that_race_in_a_profile_that_does_not_exist_all_work(game):
    loop = "for turn in 1 2 3 4 5 6 7 8 9 10; do packctl --profile new order || exit; done"
    for each in [game.start("sh", "-c", loop) for _ in range(4)]:
        assert (each.communicate(timeout=HUNG)[1].count("there is no profile"), each.returncode) == (10, 0)


@pytest.mark.sweep
@each_fault
@pytest.mark.parametrize("method, back", [("profile_copy", "profile_remove"), ("profile_remove", "profile_copy")])
def test_a_profile_is_whole_or_absent(ws, kinds, action, method, back):
    packd, folder = FaultyPackd(ws), ws.home / "profiles/editor"
    ws.pack("t.a")
    packd.start().call("load", specs=["t.a"])
    packd.connection.call("unload", all=True)
    is_copy = method == "profile_copy"
    for nth in packd.sweep():
        if folder.exists() == is_copy:
            packd.connection.call(back, name="editor")
        packd.arm(kinds, nth, action)
        reply = packd.ask(method, name="editor")
        packd.disarm()
        if reply:
            assert (folder.exists() == is_copy) == ("result" in reply or "was made" in str(reply)), (nth, reply)
        if folder.exists():
            assert (folder / "state").read_bytes() == (ws.home / "state").read_bytes(), nth
            assert os.listdir(folder / "history") == ["1"], nth
        packd.end()
        packd.start().call("list")
