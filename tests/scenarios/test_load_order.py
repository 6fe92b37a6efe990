"""Loading, unloading and moving through packctl; why, graph, undo and profiles; missing packs."""
import os
import random
import shutil

import pytest

from harness import Workspace, zip_bytes


@pytest.fixture
def game(ws):
    ws.pack("lib_1.0")
    ws.pack("lib_2.0")
    ws.pack("game", "requires <lib>\nrecommends <game.music, feature.sky>\nextras <game.hd>\n")
    ws.pack("game.pack/music", "requires <game>\n")
    ws.pack("game.pack/hd")
    ws.pack("day", "alias: feature.sky\n")
    ws.pack("night", "alias: feature.sky\n")
    return ws


def write_order(ws):
    (ws.top / "order.txt").write_text(ws.run("order").stdout)
    return "order.txt"


def test_a_load_says_what_it_chose_and_what_it_left(game):
    done = game.run("load", "game")
    assert done.stdout == "+\tlib\t2.0\n+\tday\t0\n+\tgame\t0\n+\tgame.music\t0\n"
    assert "chose day for feature.sky; it is also provided by night" in done.stderr
    assert "game has nested packs that are not loaded: game.hd" in done.stderr
    assert game.lines("load", "game") == []
    assert game.rows("unload", "game") == [["-", "game.music", "0"], ["-", "game", "0"], ["-", "day", "0"],
                                           ["-", "lib", "2.0"]]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_load_mentions_nested_packs_whatever_their_ids(ws, zipped):
    ws.pack("game", zipped=zipped, files={"hd.pack/Info": "", "own.pack/Info": "ID: zoo", "own.pack/in.pack/Info": "",
                                          "mods/far.pack/Info": "", "mods/far.pack/deep.pack/Info": ""})
    ws.pack("game.beside", files={"mods/other.pack/Info": ""})
    told = "game has nested packs that are not loaded: "
    assert told + "far, far.deep, game.hd, game.own.in, zoo\n" in ws.run("load", "--dry-run", "game").stderr
    ws.pack("game.beside", files={"mods/more.pack/Info": ""})
    shutil.rmtree(ws.root / "game.beside.pack/mods/other.pack")
    done = ws.run("load", "game", "zoo", "far.*", "game.beside")
    assert told + "far, game.hd, game.own.in\n" in done.stderr
    assert "game.beside has nested packs that are not loaded: more\n" in done.stderr


def test_a_skipped_recommendation_and_a_misspelt_key_are_told_with_their_lines(ws):
    path = ws.pack("mod", "recommends <absent>\nrequire <lib>\n")
    notices = ws.json("load", "mod")["notices"]
    assert f"skipped absent, which mod recommends ({path}/Info:1): no pack is named absent" in notices
    assert any(notice.startswith(f"{path}/Info:2: ") and "requires" in notice for notice in notices)


def test_loading_an_overridden_provider_mentions_move(game):
    game.run("load", "day", "night")
    assert "packctl move day --last" in game.run("load", "day").stderr
    assert game.rows("move", "day", "--last") == [["~", "day", "0"]]
    assert game.lines("provides", "feature.sky") == ["day"]
    assert game.rows("move", "day", "--first") == [["~", "day", "0"]]


def test_replace_unloads_the_earlier_provider(game):
    game.run("load", "game")
    assert game.rows("load", "--replace", "night") == [["-", "day", "0"], ["+", "night", "0"]]


def test_dry_runs_and_order_change_nothing(game):
    game.run("load", "night", "day")
    assert game.lines("order", "game") == ["lib", "day", "game", "game.music"]
    for command in (["load", "game"], ["unload", "--all"], ["move", "day", "--first"]):
        assert game.lines(*command, "--dry-run")
    assert (game.order(), len(game.lines("history"))) == (["night", "day"], 1)


def test_one_more_pack_leaves_300_hand_picked_as_they_were(ws):
    ids = [f"mod{number}" for number in range(300)]
    random.Random(3).shuffle(ids)
    for place, name in enumerate(ids):
        ws.pack(name, f"requires <{ids[place // 2]}>\n" if place % 7 == 3 else None)
    ws.pack("patch", f"requires <{ids[250]}, {ids[10]}>\nloadBefore <{ids[280]}>\n")
    ws.run("load", *ids)
    assert ws.rows("load", "patch") == [["+", "patch", "0"]]
    assert ws.order() == ids[:280] + ["patch"] + ids[280:]
    assert ws.lines("apply", write_order(ws)) == []


def test_applying_the_present_order_changes_and_reports_nothing(game):
    game.pack("base")
    game.configure("init <base>\n")
    game.run("load", "lib_1.0", "night")
    game.run("load", "game", "--without", "game.music", "--with", "game.hd")
    game.run("move", "night", "--last")
    before = game.lines("history"), game.run("lock", "-o", "-").stdout
    assert game.order() == ["base", "lib", "game.hd", "game", "night"]
    for flags in ([], ["--check"]):
        done = game.run("apply", write_order(game), *flags)
        assert (done.stdout, done.stderr) == ("", "")
    assert (game.lines("history"), game.run("lock", "-o", "-").stdout) == before


def test_a_list_from_order_gives_that_order_on_another_machine(game):
    game.run("load", "night", "game", "--with", "game.hd")
    game.run("move", "night", "--last")
    assert game.lines("order", "-f", write_order(game)) == game.order()
    assert game.rows("--profile", "other", "apply", "--check", "order.txt", status=1)
    game.run("--profile", "other", "apply", "order.txt")
    assert game.lines("--profile", "other", "order") == game.order()


def test_a_lock_keeps_a_provider_a_dependency_beside_a_wanted_one(game):
    game.pack("mod", "requires <feature.sky>\n")
    game.run("load", "mod")
    game.run("load", "night", "--before", "day")
    game.run("lock")
    game.run("--profile", "other", "apply", "packs.lock")
    assert game.rows("--profile", "other", "unload", "mod") == [["-", "mod", "0"], ["-", "day", "0"]]


def test_a_dependency_listed_too_late_is_moved_up(game):
    done = game.run("apply", "-", input="game.music\nnight\ngame\n")
    assert "3: game has to come before game.music, and was moved up" in done.stderr
    assert game.order() == ["lib", "game", "game.music", "night"]


def test_directory_order_file_times_and_locale_change_no_answer(ws):
    packs = [(f"{folder}/{name}", f"version: 1\ntitle: {folder}\nalias: feature.sky\n")
             for folder in ("one", "Two") for name in ("Irmak", "ice", "Zulu", "ärm")]
    packs += [("top", "requires <feature.sky, IRMAK>\nrecommends <zulu, ÄRM>\n"), ("I_1.9", ""), ("i_1.10", "")]
    answers = []
    for seed, locale in enumerate(["C", "C.UTF-8", "tr_TR.UTF-8", "de_DE.UTF-8"]):
        dice = random.Random(seed)
        other = Workspace(ws.top / f"try{seed}")
        other.env = {**ws.env, "PACK_PATH": other.root, "PACK_HOME": other.home, "LC_ALL": locale}
        for name, info in dice.sample(packs, len(packs)):
            path = other.pack(name, info)
            os.utime(path / "Info", (dice.randrange(2**31),) * 2)
        answers.append((other.rows("load", "top", "i*"), other.rows("list"), other.rows("links")))
    assert answers[0][0] == [["+", "ice", "1"], ["+", "Irmak", "1"], ["+", "Zulu", "1"], ["+", "ärm", "1"],
                             ["+", "top", "0"], ["+", "i", "1.10"]]
    assert all(answer == answers[0] for answer in answers)


def test_a_chain_of_100000_requirements(ws):
    count = 100_000
    files = {f"p{number}.pack/Info": f"requires <c.p{number + 1}>" for number in range(count)}
    (ws.root / "c.pack").write_bytes(zip_bytes(files))
    refusal = ws.run("load", "c.p0", status=3).stderr
    assert f"no pack is named c.p{count}" in refusal and "more ..." in refusal and refusal.count("\n") < 30
    ws.pack(f"c.p{count}")
    assert len(ws.lines("load", "c.p0")) == count + 1
    assert ws.order() == [f"c.p{number}" for number in range(count, -1, -1)]
    [chain] = ws.json("why", f"c.p{count}")["chains"]
    assert sum(1 + link.get("omitted", 0) for link in chain) == count + 1
    assert (chain[0]["id"], chain[-1]["id"]) == ("c.p0", f"c.p{count}")
    assert len(ws.lines("unload", "c.p0")) == count + 1


def test_why_gives_a_chain_from_every_want(game):
    game.pack("mod", "requires <game>\n")
    game.run("load", "mod", "lib>=2")
    assert game.run("why", "LIB").stdout.replace(str(game.root), "ROOT").replace("root/", "ROOT/").split("\n") == [
        "lib 2.0 is loaded, because",
        "  you asked for lib>=2",
        "  you asked for mod",
        "    mod requires game (ROOT/mod.pack/Info:1)",
        "    game requires lib (ROOT/game.pack/Info:1)",
        "",
    ]
    assert [[link["id"] for link in chain] for chain in game.json("why", "game")["chains"]] == [["mod", "game"]]
    assert "not loaded" in game.run("why", "night", status=1).stderr


def test_graph_is_dot_in_which_text_stays_text(ws):
    ws.pack('q"uote', 'version = "1\\x\x1b"\n')
    ws.pack("late", "loadAfter <early>\n")
    ws.pack("early")
    ws.pack("top", "requires <late>\nrecommends <early>\n")
    graph = ws.json("graph", "top", "q*")
    assert [(node["id"], node["wanted"]) for node in graph["nodes"]] == [
        ("early", False), ("late", False), ("top", True), ('q"uote', True)]
    assert [(edge["from"], edge["kind"], edge["to"]) for edge in graph["edges"]] == [
        ("late", "loadAfter", "early"), ("top", "requires", "late"), ("top", "recommends", "early")]
    assert '\t"top" -> "late";\n' in graph["text"] and '\t"q\\"uote" [label="q\\"uote\\n1\\\\x' in graph["text"]
    assert "\x1b" not in graph["text"]
    assert ws.run("graph").stdout == "digraph packs {\n\tnode [shape=box];\n}\n"


def test_undo_takes_back_each_change_across_a_restart(game):
    orders = []
    for command in (["load", "game", "--without", "game.music"], ["load", "--replace", "lib_1.0"],
                    ["move", "day", "--last"], ["unload", "game", "--keep-deps"]):
        orders.append(game.rows("list", "--loaded") + [game.order()])
        game.run(*command)
    assert [entry["command"] for entry in game.json("history")["history"]] == [
        "load game --without game.music", "load lib_1.0 --replace", "move day --last", "unload game --keep-deps"]
    game.run("stop")
    while orders:
        game.run("undo")
        assert game.rows("list", "--loaded") + [game.order()] == orders.pop()


def test_profiles_have_orders_of_their_own(game):
    game.run("load", "day")
    game.run("--profile", "editor", "load", "night")
    assert (game.order(), game.lines("order", env={"PACK_PROFILE": "editor"})) == (["day"], ["night"])


def test_a_missing_pack_keeps_its_place_and_its_dependencies(game):
    game.run("load", "game", "--no-recommends")
    (game.root / "game.pack").rename(game.top / "away")
    game.run("stop")
    game.run("load", "night")
    assert game.order() == ["lib", "night"]
    assert ["game", "0", "missing"] in [row[:3] for row in game.rows("list")]
    assert any("game is missing" in problem for problem in game.json("status")["problems"])
    assert "game is missing" in game.run("load", "game", status=3).stderr
    (game.top / "away").rename(game.root / "game.pack")
    assert game.order() == ["lib", "game", "night"]


def test_another_copy_stands_in_until_the_first_is_back(game):
    game.run("load", "game")
    shutil.rmtree(game.root / "lib_2.0.pack")
    assert game.json("info", "lib")["version"] == "1.0" and game.order()[0] == "lib"
    game.pack("lib_2.0")
    assert game.json("info", "lib")["version"] == "2.0"


def test_a_rule_that_an_edit_broke_is_shown_and_blocks_nothing_else(game):
    game.run("load", "day")
    path = game.pack("day", "requires <lib>\n")
    game.run("load", "night")
    assert f"{path}/Info:1: day requires lib, but no loaded pack satisfies that; try: packctl load day" in \
        game.json("status")["problems"]
    game.run("load", "day")
    assert (game.order(), game.json("status")["problems"]) == (["lib", "day", "night"], [])


def test_loading_a_pack_again_mentions_a_newer_version_that_it_leaves(ws):
    ws.pack("t.a_1.0")
    ws.run("load", "t.a")
    ws.pack("t.a_2.0")
    done = ws.run("load", "t.a")
    assert done.stdout == "" and "try: packctl load --replace t.a=2.0" in done.stderr.replace("'", "")
    assert ws.run("load", "t.a<2").stderr == ""
    assert ws.rows("load", "--replace", "t.a=2.0") == [["-", "t.a", "1.0"], ["+", "t.a", "2.0"]]
    assert ws.run("load", "t.a").stderr == ""


def test_an_undo_that_leaves_the_order_says_why(ws):
    ws.pack("t.lib")
    ws.pack("t.a", "requires <t.lib>")
    ws.run("load", "t.a")
    ws.run("load", "t.lib")
    done = ws.run("undo")
    assert done.stdout == "" and "only altered what is wanted" in done.stderr
    assert ws.run("undo").stderr == "" and ws.order() == []


def test_undo_takes_back_several_changes_at_once(ws):
    for id in "abcd":
        ws.pack(f"t.{id}")
        ws.run("load", f"t.{id}")
    assert "try: packctl undo 4" in ws.run("undo", "5", status=3).stderr
    for count in ("0", "two", "1.5", "9" * 30):
        ws.run("undo", count, status=2)
    assert ws.rows("undo", "3", "--dry-run") == ws.rows("undo", "3") == [["-", f"t.{id}", "0"] for id in "dcb"]
    assert len(ws.lines("history")) == 1 and [path.name for path in (ws.home / "history").iterdir()] == ["1"]
    ws.run("load", "t.d")
    ws.run("undo", "2")
    assert ws.order() == ws.lines("history") == []


def test_diff_compares_one_file_with_the_saved_order(ws):
    pack = ws.pack("t.a_1", files={"x": "1"})
    ws.pack("t.b")
    ws.run("load", "t.a")
    ws.run("lock")
    ws.pack("t.a_2")
    (ws.top / "list").write_text("t.a\n")
    assert ws.rows("diff", "list") == ws.rows("diff", "packs.lock") == []
    ws.run("load", "t.b")
    assert ws.rows("diff", "list") == ws.rows("diff", "packs.lock") == [["added", "t.b", "", "0"]]
    ws.run("disable", "t.b")
    assert ws.rows("diff", "list") == ws.rows("diff", "packs.lock") == []
    ws.run("undo")
    (pack / "x").write_text("2")
    assert [row[:2] for row in ws.rows("diff", "packs.lock")] == [["switched", "t.a"], ["added", "t.b"]]
