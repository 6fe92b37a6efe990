"""Whoever names a pack in a way that cannot work is told what the pack's trouble or its id is."""
import shutil

import pytest


@pytest.mark.parametrize("name", ["My Mod", "t.a (1)", "t.a,b", "t.mod[1]", "t.wow!"])
@pytest.mark.parametrize("command, status", [("load", 3), ("order", 3), ("info", 1), ("meta", 1)])
def test_asking_for_a_misnamed_pack_tells_the_rule_that_it_breaks(ws, name, command, status):
    ws.pack("t.a")
    ws.pack(name)
    assert f"{name}.pack: the id '{name}' has " in ws.run(command, name, status=status).stderr
    assert ws.order() == []


def test_a_misnamed_dependency_or_list_line_tells_the_rule_too(ws):
    ws.pack("My Mod")
    ws.pack("t.user", 'requires <"My Mod">')
    for done in (ws.run("load", "t.user", status=3), ws.run("apply", "-", input="My Mod\n", status=3),
                 ws.run("run", "My Mod", "--", "true", status=3), ws.run("check", "t.user", status=1)):
        assert "My Mod is invalid" in done.stdout + done.stderr
        assert "has white space" in done.stdout + done.stderr


@pytest.mark.parametrize("word", ["My Mod", "root/My Mod.pack", "./root/My Mod.pack/"])
def test_a_misnamed_pack_can_be_removed(ws, word):
    ws.pack("My Mod")
    assert ws.lines("remove", word) == [str(ws.root / ".trash/My Mod.pack")]


def test_a_path_for_a_spec_is_answered_with_the_id(ws):
    ws.pack("t.a_1.0")
    assert "try: its id, t.a\n" in ws.run("load", "root/t.a_1.0.pack/", status=2).stderr
    assert "packctl install" in ws.run("load", "downloads/x.zip", status=2).stderr


def test_the_name_of_a_pack_with_another_id_leads_to_that_id(ws):
    ws.pack("t.outer.pack/inner_2", "ID: org.example.other")
    assert "did you mean org.example.other?" in ws.run("load", "t.outer.inner", status=3).stderr


@pytest.mark.parametrize("command, status", [("meta", 1), ("remove", 3), ("check", 1)])
def test_a_missing_pack_is_not_called_unknown(ws, command, status):
    path = ws.pack("t.a")
    ws.run("load", "t.a")
    shutil.rmtree(path)
    assert "t.a is missing: it was at " in ws.run(command, "t.a", status=status).stderr
