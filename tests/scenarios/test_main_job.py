"""The job that the README opens with, on the sample packs, and the questions that people ask next."""
import shutil

import pytest

from harness import SOURCE

CLIENT = [f"net.dengine.{name}" for name in (
    "stdlib", "stdlib.gui", "base", "client", "client.defaultstyle", "client.renderer", "client.renderer.lensflares")]


@pytest.fixture
def checkout(ws):
    """A copy of the checkout's workspace, found and kept as for a user who has set nothing up."""
    shutil.copytree(SOURCE / "packs", ws.top / "packs")
    shutil.copy(SOURCE / "packd.conf", ws.top)
    del ws.env["PACK_PATH"], ws.env["PACK_HOME"]
    return ws


def test_the_client_loads_with_no_set_up(checkout):
    assert [row[:2] for row in checkout.rows("load", "net.dengine.client")] == [["+", name] for name in CLIENT]
    assert checkout.order() == CLIENT
    assert checkout.lines("provides", "feature.lensflares") == [CLIENT[-1]]
    checkout.run("stop")
    assert checkout.processes() == []
    assert checkout.order() == CLIENT


def test_a_later_provider_takes_an_alias_over_and_gives_it_back(checkout):
    checkout.run("load", "net.dengine.client")
    taken = checkout.run("load", "org.example.softflares").stderr
    assert f"org.example.softflares takes over feature.lensflares from {CLIENT[-1]}" in taken
    assert checkout.lines("provides", "FEATURE.LensFlares") == ["org.example.softflares"]
    assert [(row[0], row[2]) for row in checkout.rows("provides", "--all", "feature.lensflares")] == [
        (CLIENT[-1], "overridden"), ("org.example.softflares", "active")]
    assert f"feature.lensflares goes back to {CLIENT[-1]}" in checkout.run("unload", "org.example.softflares").stderr
    assert checkout.lines("provides", "feature.lensflares") == [CLIENT[-1]]


def test_a_name_that_nothing_provides_names_its_candidates(checkout):
    done = checkout.run("provides", "feature.lensflares", status=1)
    assert done.stdout == "" and CLIENT[-1] in done.stderr and "org.example.softflares" in done.stderr
    assert "did you mean feature.lensflares?" in checkout.run("provides", "feature.lensflare", status=1).stderr


def test_bare_nested_folders_list_under_their_prefixed_ids(ws):
    (ws.root / "net.dengine.client.pack/renderer.pack/lensflares.pack").mkdir(parents=True)
    (ws.root / "net.dengine.client.pack/plain/other.pack").mkdir(parents=True)
    assert [row[:3] for row in ws.rows("list")] == [[name, "0", "available"] for name in (
        "net.dengine.client", "net.dengine.client.renderer", "net.dengine.client.renderer.lensflares", "other")]
    assert [(pack["id"], pack["depth"]) for pack in ws.json("tree")["packs"]] == [
        ("net.dengine.client", 0), ("net.dengine.client.renderer", 1), ("net.dengine.client.renderer.lensflares", 2),
        ("other", 1)]


@pytest.mark.parametrize("spec, words", [
    ("t.godo", ["no pack is named t.godo", "did you mean t.good?"]),
    ("t.broken", ["t.broken.pack/Info:2"]),
    ("t.needy", ["t.absent", "t.needy.pack/Info:1"]),
    ("t.hen", ["cycle", "t.egg"]),
    ("t.gone", ["t.gone.pack", "leads nowhere"]),
])
def test_a_load_that_cannot_be_made_says_why_and_changes_nothing(ws, spec, words):
    for name, info in {"t.good": "", "t.first": "", "t.broken": "title: x\nrequires <a b", "t.hen": "requires <t.egg>",
                       "t.needy": "requires <t.good, t.absent>", "t.egg": "requires <t.hen>"}.items():
        ws.pack(name, info)
    (ws.root / "t.gone.pack").symlink_to("nowhere")
    ws.run("load", "t.first")
    saved = (ws.home / "state").read_bytes()
    done = ws.run("load", "t.good", spec, status=3)
    assert all(word in done.stderr for word in words), done.stderr
    assert ws.order() == ["t.first"] and (ws.home / "state").read_bytes() == saved


def test_list_filters_and_counts_what_is_invalid(ws):
    ws.pack("t.a", "title: Rocket Launcher\ntags: Weapon fx")
    ws.pack("t.b_2", "tags <ui>")
    ws.pack("t.b_1")
    ws.pack("u.broken", "}")
    ws.run("load", "t.b")
    done = ws.run("list")
    assert done.stdout == "t.a\t0\tavailable\tRocket Launcher\nt.b\t2\tloaded\t\nt.b\t1\tavailable\t\n"
    assert "1 invalid pack" in done.stderr and "u.broken.pack/Info:1" in done.stderr
    for arguments, ids in ((["*.A"], ["t.a"]), (["--loaded"], ["t.b"]), (["--tag", "weapon"], ["t.a"]),
                           (["rocket"], ["t.a"]), (["t.c"], [])):
        assert [row[0] for row in ws.rows("list", *arguments)] == ids


def test_meta_and_assets_answer_for_packs_aliases_and_assets(ws):
    ws.pack("t.a", "title: A\nalias: feature.x\nasset Model.Box {\n path: box.obj\n up <0, 1>\n}")
    assert ws.lines("meta", "feature.x", "title") == ["A"]
    assert ws.lines("meta", "asset.model.box", "up") == ['["0","1"]']
    assert "did you mean title?" in ws.run("meta", "t.a", "titel", status=1).stderr
    assert ws.rows("assets") == []
    ws.run("load", "t.a")
    assert ws.rows("assets", "model.*") == [["asset.Model.Box", "t.a", "box.obj"]]
    assert ws.rows("links") == [["asset.Model.Box", "t.a"], ["feature.x", "t.a"], ["t.a", "t.a"]]


def test_tree_has_siblings_in_the_order_of_list_wherever_they_lie(ws):
    for name in ("a/t.z", "b/T.m_1", "c/t.m_2", "t.b.pack/y", "t.b.pack/z/x", "t.b.pack/y.pack/k", "t.b-c"):
        ws.pack(name)

    def tree(*glob):
        return [(pack["depth"], pack["id"], pack["version"]) for pack in ws.json("tree", *glob)["packs"]]

    assert tree() == [(0, "t.b", "0"), (1, "t.b.y", "0"), (2, "t.b.y.k", "0"), (1, "x", "0"), (0, "t.b-c", "0"),
                      (0, "t.m", "2"), (0, "T.m", "1"), (0, "t.z", "0")]
    assert tree("*.y") == [(0, "t.b.y", "0"), (1, "t.b.y.k", "0")]


@pytest.mark.parametrize("command", ["info", "meta", "why", "provides", "path", "remove", "load", "list --config"])
def test_a_name_that_is_like_no_other_still_gets_one_thing_to_try(ws, command):
    done = ws.run(*command.split(), "nope", status=None)
    assert done.returncode and done.stderr.count("\n  try: ") == 1
