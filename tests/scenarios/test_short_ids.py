"""The last parts of an id stand for it."""
import shlex

import pytest

from terminal import shown

IMP, LOW, HIGH = "org.sea.monsters.imp", "org.sea.low.demon", "org.sea.high.demon"


@pytest.fixture
def sea(ws):
    for name in f"{IMP}_1", f"{IMP}_2", LOW, HIGH, "org.sea.shrimp", "org.sea.tex_2":
        ws.pack(name, "title: T\n", {"who": name})
    return ws


@pytest.mark.parametrize("spec, loaded", [
    ("imp", f"{IMP} 2"), ("Monsters.IMP", f"{IMP} 2"), ("imp_1", f"{IMP} 1"), ("imp>=1,<2", f"{IMP} 1"),
    ("imp < 2", f"{IMP} 1"), ("absent | imp>5 | low.demon", f"{LOW} 0"), ("tex_2", "org.sea.tex 2")])
def test_load_says_what_it_took(sea, spec, loaded):
    lines = shown(sea, "load", spec)
    assert f"stands for {loaded.split()[0]}" in "\n".join(lines) and f"+ {loaded}".split() in map(str.split, lines)
    assert loaded.split()[0] in sea.rows("history")[0][2]


@pytest.mark.parametrize("line, status", [("load demon", 3), ("info demon", 1), ("run demon -- true", 3)])
def test_an_ambiguous_end_lists_the_candidates(sea, line, status):
    assert shown(sea, *line.split(), status=status) == [
        "packctl: demon could mean any of 2 packs", f"  {HIGH}", f"  {LOW}",
        "  try: more of the id, as in high.demon"]
    sea.run(*line.split(), status=status)
    assert sea.order() == []


def test_only_whole_last_parts_count(sea):
    for word in "mp", "monsters", "sea.monsters":
        assert "no pack is named" in shown(sea, "load", word, status=3)[0]


@pytest.mark.parametrize("name, info", [("imp", ""), ("t.other", "alias: imp\n")])
def test_an_exact_name_wins(sea, name, info):
    sea.pack(name, info)
    sea.run("load", IMP)
    assert "stands for" not in "".join(shown(sea, "unload", "imp") + shown(sea, "load", "imp"))
    assert sea.order() == [IMP, name]


def test_an_asset_or_a_missing_pack_is_exact_too(sea):
    sea.pack("t.asset.sky", "title: Wrong\n")
    sea.pack("t.b", "asset sky { title: Right\n }\n")
    sea.pack("imp")
    sea.run("load", "t.b", "imp", IMP)
    (sea.root / "imp.pack").rmdir()
    assert shown(sea, "meta", "asset.sky", "title") == ["Right"]
    shown(sea, "unload", "imp")
    assert sea.order() == ["t.b", IMP]


def test_a_loaded_pack_needs_to_be_unique_only_among_the_loaded(sea):
    shown(sea, "load", "low.demon")
    shown(sea, "load", "imp", "--before", "demon")
    assert sea.order() == [IMP, LOW]
    shown(sea, "move", "imp", "--after=demon")
    assert sea.order() == [LOW, IMP]
    assert shown(sea, "cat", "/packs/demon/who")[-1] == LOW
    assert shown(sea, "path", "demon/who")[-1].endswith(f"/{LOW}/who")
    assert "org.sea.shrimp is not loaded" in shown(sea, "why", "shrimp", status=1)[1]
    shown(sea, "unload", "demon")
    assert sea.order() == [IMP]


def test_a_fresh_run_has_one_packd(sea):
    assert shown(sea, "--fresh", "run", "imp", "--", "packctl", "cat", "who")[-1] == f"{IMP}_2"
    assert not sea.processes()


@pytest.mark.parametrize("line, status", [
    ("load imp", 3), ("--json load imp", 3), ("unload demon", 0), ("why demon", 1), ("info imp", 1),
    ("cat /packs/demon/who", 1), ("build shrimp", 3)])
def test_scripts_keep_their_meaning(sea, line, status):
    sea.run("load", LOW)
    assert "stands for" not in sea.run(*shlex.split(line), status=status).stderr
    assert sea.order() == [LOW]


def test_remove_takes_only_whole_ids(sea):
    shown(sea, "remove", "shrimp", status=3)
    assert (sea.root / "org.sea.shrimp.pack").exists()


def test_new_commands_take_them_in_scripts_too(sea):
    sea.run("load", LOW, f"{IMP}_1")
    assert f"demon stands for {LOW}" in sea.run("disable", "demon").stderr and sea.order() == [IMP]
    sea.run("load", HIGH)
    assert sea.json("enable", "demon")["changes"][0]["id"] == LOW
    assert "any of 2 packs" in sea.run("disable", "demon", status=3).stderr
    assert f"imp stands for {IMP}" in sea.run("upgrade", "imp").stderr


def test_restore_looks_in_the_trash(sea):
    sea.run("remove", LOW, f"{IMP}_1", f"{IMP}_2")
    assert sea.lines("--complete", "restore", "de")[1:] == [LOW]
    assert f"demon stands for {LOW}" in sea.run("restore", "demon", "imp_1").stderr
    assert [row[:2] for row in sea.rows("restore")] == [[IMP, "2"]]


def test_a_name_that_the_game_provides_is_exact(sea):
    (sea.top / "packd.conf").write_text("roots <root>\nprovided <imp>\n")
    assert "stands for" not in "".join(shown(sea, "load", "imp", env={"PACK_PATH": None}, status=3))


def test_completion_offers_the_whole_id_or_the_ends(sea):
    def offered(*words):
        return [line.split("\t")[0] for line in sea.lines("--complete", *words)[1:]]
    assert offered("load", "im") == offered("remove", "monsters.i") == [IMP]
    assert offered("load", "de") == ["demon", "demon"] and offered("remove", "de") == []
    sea.run("load", LOW)
    assert offered("unload", "de") == [LOW] and offered("enable", "de") == []
    sea.run("disable", LOW)
    assert offered("enable", "de") == [LOW]
