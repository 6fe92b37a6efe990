"""'patch' and 'provided' in packd.conf."""
import re
import shutil
import time

import pytest

from manual import example
from sharing import Site
from viewing import Host

PATCH = 'patch "t.sky<=1.4" {\n    drop <t.base>\n    requires <"t.base>=2">\n}\n'
OFFER = re.compile(r'patch "[^"]*" \{.*\}')


def paste(ws, message):
    with open(ws.top / "packd.conf", "a") as file:
        print(OFFER.search(message)[0], file=file)


@pytest.fixture
def sky(ws):
    """t.sky is a ZIP that is too strict about t.base."""
    ws.pack("t.base_2")
    ws.pack("t.sky_1.3", 'requires <"t.base<2">', zipped=True)
    ws.configure()
    return ws


def test_a_patch_mends_a_rule_and_shows_where(sky):
    sky.configure(PATCH)
    sky.run("load", "t.sky")
    assert sky.order() == ["t.base", "t.sky"]
    conf = sky.top / "packd.conf"
    notes = [f"{conf}:3: a patch drops 'requires t.base<2'", f"{conf}:4: a patch adds 'requires t.base>=2'"]
    info = sky.json("info", "t.sky")
    assert (info["requires"], info["patches"]) == (["t.base>=2"], notes)
    for command in (["info", "t.sky"], ["why", "t.sky"], ["check", sky.root / "t.sky_1.3.pack"]):
        done = sky.run(*command)
        assert all(note in done.stdout + done.stderr for note in notes)
    assert f"requires t.base>=2 (by the patch at {conf}:4)" in sky.run("why", "t.base").stdout
    assert f"by the patch at {conf}:4" in sky.run("unload", "t.base", status=3).stderr
    assert f"{conf}:2: a patch acts on t.sky 1.3" in sky.run("check").stderr
    assert "t.base<2" in sky.run("meta", "t.sky", "requires").stdout


def test_an_edit_takes_effect_like_one_of_the_info(sky):
    sky.configure(PATCH)
    sky.run("load", "t.sky")
    observer = sky.connect()
    observer.call("watch")
    sky.configure(PATCH + 'patch "t.base" { alias <feature.ground> }\n')
    assert sky.rows("provides", "feature.ground")[0][0] == "t.base"
    sky.run("ls", "/packs/feature.ground")
    observer.call("order")
    assert "feature.ground" in str(observer.notifications) and "t.sky" not in str(observer.notifications)
    sky.configure()
    assert sky.order() == ["t.base", "t.sky"]
    assert "t.sky 1.3 requires t.base<2" in sky.json("status")["problems"][0]
    sky.configure(PATCH)
    sky.run("stop")
    assert sky.json("status")["problems"] == []
    (sky.root / "t.sky_1.3.pack").unlink()
    assert [row[2] for row in sky.rows("list", "t.sky")] == ["missing"]


def test_it_follows_its_pack_through_a_repository_while_its_spec_matches(sky):
    site = Site(sky)
    strict = 'requires <"t.base<2">'
    sky.configure(PATCH)
    site.run("publish", *sky.root.iterdir())
    shutil.rmtree(sky.root)
    sky.configure(site.block())
    paste(sky, sky.run("install", "t.sky", status=3).stderr)
    sky.run("install", "t.sky", "--load")
    sky.configure(PATCH + site.block())
    for version in ("1.4", "1.5"):
        path = sky.pack(f"t.sky_{version}", strict, zipped=True)
        site.run("publish", path)
        path.unlink()
    assert sky.rows("outdated") == [["t.sky", "1.3", "1.4", "1.5"]]
    sky.run("upgrade")
    assert sky.json("info", "t.sky")["version"] == "1.4" and sky.json("status")["problems"] == []


def test_a_view_has_the_alias_that_it_gives_a_zip_on_a_cold_start(sky):
    sky.configure(PATCH + 'patch "t.sky" { alias <feature.sky> }')
    sky.run("load", "t.sky")
    assert Host(sky).one("provider", "feature.sky") == ("t.sky",)


def test_it_changes_no_hash(sky):
    sky.run("load", "t.base")
    lock = sky.run("lock", "-o", "-").stdout
    sky.configure('patch "t.base" { conflicts <t.other> alias <feature.ground> }')
    assert sky.run("lock", "-o", "-").stdout == lock


@pytest.mark.parametrize("info, command, order", [
    ('requires <"t.base<2">', "load t.mod", "t.first t.base t.mod"),
    ('requires <t.base_1>\nloadAfter <t.base>', "load t.mod", "t.first t.base t.mod"),
    ("requires <t.absent>", "load t.mod", "t.first t.mod"),
    ('requires <"t.first<2">', "load t.mod", "t.first t.mod"),
    ("version: 1.0-beta\nconflicts <t.first>", "load t.mod", "t.first t.mod"),
    ('requires <t.base>\nconflicts <"t.base>1">', "load t.mod", "t.first t.base t.mod"),
    ("requires <t.first>\nloadBefore <t.first>", "load t.mod", "t.first t.mod"),
    ("conflicts <t.game>", "load t.mod", "t.first t.mod"),
    ("loadAfter <t.first>", "move t.mod --first", "t.mod t.first"),
])
def test_the_patch_that_a_refusal_offers_works(ws, info, command, order):
    for name in ("t.base_2", "t.first_1", "t.first_2"):
        ws.pack(name)
    ws.pack("t.mod", info)
    ws.configure("provided <t.game>\n")
    ws.run("load", "t.first", *["t.mod"] * command.startswith("move"))
    paste(ws, ws.run(*command.split(), status=3).stderr)
    ws.run(*command.split())
    assert ws.order() == order.split()


@pytest.mark.parametrize("command", ["why t.sky", "info t.sky", "check"])
def test_so_does_that_of_other_commands(sky, command):
    done = sky.run(*command.split(), status=None)
    paste(sky, done.stdout + done.stderr)
    sky.run("load", "t.sky")
    assert sky.order() == ["t.base", "t.sky"]


def test_two_patches_for_one_pack_both_count(ws):
    ws.pack("t.mod", "requires <t.one, t.two>")
    ws.configure()
    for _ in range(2):
        paste(ws, ws.run("load", "t.mod", status=3).stderr)
    ws.run("load", "t.mod")


def test_what_the_game_provides_is_met_and_loads_nothing(ws):
    ws.pack("net.dengine.base_2")
    ws.pack("t.mod", 'requires <Freedoom.Phase2, "net.dengine.base>=2">\nrecommends <"t.x | freedoom.phase2">')
    ws.pack("t.new", 'requires <"net.dengine.base>=3">')
    ws.pack("t.foe", "conflicts <freedoom.phase2>")
    ws.configure(example("docs/load-order.md", "provided <"))
    done = ws.run("load", "t.mod")
    assert (ws.order(), done.stderr) == (["t.mod"], "")
    assert "packd.conf:2: the game meets 'requires net.dengine.base>=2'" in ws.run("info", "t.mod").stdout
    ws.run("lock")
    ws.run("--fresh", "apply", "packs.lock")
    assert "the game provides net.dengine.base_2.3.1 (" in ws.run("load", "t.new", status=3).stderr
    assert "and the game provides freedoom.phase2 (" in ws.run("load", "t.foe", status=3).stderr
    for command, status in ("why", 1), ("info", 1), ("provides", 1), ("disable", 3):
        assert ws.run(command, "freedoom.phase2", status=status).stderr.count("the game provides freedoom.phase2") == 1
    errors = [each["file"] for each in ws.json("check", status=1)["problems"] if each["severity"] == "error"]
    assert errors == [str(ws.root / f"{id}.pack/Info") for id in ("t.foe", "t.new")]


def test_an_upgrade_of_one_pack_says_that_a_rule_holds_it_back(ws, sky):
    ws.pack("t.base_1")
    ws.pack("t.other_1")
    ws.run("load", "t.sky", "t.other")
    ws.pack("t.other_2")
    assert "do not fit the rules, or the spec that was loaded: t.base\n" in ws.run("upgrade", "t.base").stderr


@pytest.mark.parametrize("text, told", [
    ('patch "t.sky<1" { drop <t.base> }', "2: warning: the patch for t.sky<1 matches nothing: there is only t.sky 1.3"),
    ('patch "t.ski" { drop <t.base> }', "did you mean t.sky?"),
    ('patch "t.sky" {\n drop <t.base,\n t.bass> }', "4: warning: no rule of t.sky 1.3 names t.bass"),
    ('patch "t.sky" { }', "2: warning: this patch is empty"),
])
def test_check_warns_of_a_patch_that_does_nothing(sky, text, told):
    sky.configure(text)
    assert told in sky.run("check", "--strict", status=1).stdout


@pytest.mark.parametrize("text, told", [
    ('patch "t.sky<<1" { drop <a> }', "2: patch 't.sky<<1' cannot be read: '<<' is no operator"),
    ("patch { drop <a> }", "2: a patch is a block that names its pack"),
    ('group g {\n patch "t.sky" { drop <a> } }', "3: a patch has no effect inside a block"),
    ("patch: t.sky", "2: a patch is a block"),
    ('patch "t.sky" {\n require <a> }', "3: a patch has no key 'require'; did you mean 'requires'?"),
    ('patch "t.sky" {\n version: 2\n}', "3: a patch has no key 'version'; its keys are drop,"),
    ('patch "t.sky" {\n drop <"a<2"> }', "3: drop 'a<2' cannot be read: it has a version; write just a"),
    ('patch "t.sky" {\n drop <a>\n drop <b> }', "4: 'drop' is given more than once; merge them"),
    ('provided <"a>=2">', "2: provided 'a>=2' cannot be read: it is a range; give the game's own version"),
])
def test_a_bad_patch_is_told_with_its_line_and_changes_nothing(sky, text, told):
    sky.configure(PATCH)
    sky.run("load", "t.sky")
    sky.configure(text)
    [problem] = sky.json("status")["problems"]
    assert f"packd.conf:{told}" in problem


def test_a_packd_conf_that_is_being_saved_in_place_is_not_taken_for_an_empty_one(sky):
    sky.configure(PATCH)
    sky.run("load", "t.sky")
    connection = sky.connect()
    with open(sky.top / "packd.conf", "w") as file:
        connection.send("status")
        time.sleep(0.1)
        file.write("roots <root>\npatch: t.sky")
    [problem] = connection.receive()["result"]["problems"]
    assert "keeps its earlier settings" in problem


def test_a_packd_conf_that_stays_empty_is_taken_up(sky):
    sky.configure(PATCH)
    assert len(sky.lines("list")) == 2
    (sky.top / "packs").mkdir()
    (sky.top / "packd.conf").write_text("")
    assert sky.lines("list") == []
