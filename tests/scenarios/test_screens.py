"""What a person with a long list of mods sees on a terminal of 80 by 24."""
import random
import re
import zipfile
import zlib

import pytest

from harness import write_files
from terminal import bash, cells, shown

LOW, HIGH = (f"com.hiriwa.dhmp.{quality}.monsters.spidermastermind" for quality in ("low", "top"))


@pytest.fixture
def models(ws):
    """Two packs whose ids have 45 characters, and differ only in the middle."""
    assert len(LOW) == len(HIGH) == 45
    ws.pack("com.hiriwa.dhmp", "title: The whole pack\n")
    for quality in "low", "top":
        ws.pack(f"com.hiriwa.dhmp.pack/{quality}.pack/monsters.pack/spidermastermind",
                f"title: {'A long title ' * 5}\nversion: 1.10.2\nrequires <com.hiriwa.dhmp>\n"
                'asset model.thing.spider { path = "models/spider.md5mesh" }\n',
                {"models/spider.md5mesh": quality, "textures/monsters/spider/diffuse.png": quality * 2})
    ws.run("load", LOW, HIGH)
    return ws


@pytest.mark.parametrize("line, rows", [
    ("order", 4), ("list", 8), ("tree", 8), ("assets", 2), ("overrides --files", 4), ("links", 5), ("history", 2),
    ("find *", 5), ("ls models", 2)])
def test_each_row_keeps_to_a_line(models, line, rows):
    lines = shown(models, *line.split(), notes=False)
    assert len(lines) == rows and all(cells(row) <= 80 for row in lines), lines


def test_the_columns_that_matter_stay(models):
    assert shown(models, "order")[3].split() == ["3", HIGH, "1.10.2", "wanted", "2", "0"]
    assert shown(models, "list")[-1].split()[:4] == [HIGH, "1.10.2", "loaded", "A"]
    assert shown(models, "assets")[1].split() == [
        "asset.model.thing.spider", "top...monsters.spidermastermind", "models/spider.md5mesh"]
    assert shown(models, "overrides")[0] == (
        "top...spidermastermind hides 2 files and 1 asset of low...spidermastermind")
    assert shown(models, "overrides", columns=120)[0] == f"{HIGH} hides 2 files and 1 asset of {LOW}"


def test_a_long_version_costs_list_its_titles_and_no_more(models):
    models.pack("t.dated", "version: 2026.12.25-nightly\ntitle: Dated\n")
    assert [row.split() for row in shown(models, "list")[-2:]] == [
        [HIGH, "1.10.2", "loaded"], ["t.dated", "2026.12.25-nightly", "available"]]


@pytest.mark.parametrize("seed", range(3))
def test_any_ids_fit_the_summary_and_can_be_told_apart(ws, seed):
    rng = random.Random(seed)
    ids = sorted({".".join(rng.choice(words) for words in (
        ["org.example", "com.somewhere.else"], ["日本語の地図", "low", "high"], ["environment.effects"],
        ["waterfall", "fire", "x" * 20])) for _ in range(12)})
    for name in ids:
        ws.pack(name, files={"a": name})
    ws.pack("t.last", files={"a": "last"})
    ws.run("load", *ids, "t.last")
    lines = shown(ws, "overrides", notes=False)
    assert len(set(lines)) == len(ids) and all(cells(row) <= 80 for row in lines)
    for name, row in zip(ids, lines):
        parts = row.removeprefix("t.last hides 1 file of ").split("...")
        assert re.search(".*".join(map(re.escape, parts)) + "$", name)


def test_tree_shows_what_a_nested_id_adds(ws):
    ws.pack("t.a.pack/b.pack/c.d")
    ws.pack("t.a.pack/e", "ID: t.own\n")
    assert [row.partition(" 0 ")[0].rstrip() for row in shown(ws, "tree")[1:]] == ["t.a", "  b", "    c.d", "  t.own"]
    assert [row.split()[0] for row in shown(ws, "tree", "t.a.b")[1:]] == ["t.a.b", "c.d"]


@pytest.fixture
def clashing(ws):
    """t.b differs from t.a in two files, one of them only at its very end."""
    large = "x" * 100_000
    ws.pack("t.a", "version: 1.0\nalias: feature.x\n", {
        "one": "a", "large": large + "a", "same": large, "empty": "", "ICON.png": "a", "docs/x/y": "a", "own": ""})
    ws.pack("t.b", "requires <t.a>\nalias: feature.x\n", {
        "one": "bb", "large": large + "b", "SAME": large, "empty": "", "icon.png": "b", "docs/x/y": "b"}, zipped=True)
    ws.pack("t.c", files={"other": ""})
    ws.configure('ignore <Icon.png, "DOC*">')
    ws.run("load", "t.b", "t.c")
    return ws


def test_the_summary_leaves_out_identical_and_ignored_files(clashing):
    assert shown(clashing, "overrides") == shown(clashing, "overrides", "t.a") == [
        "t.b hides 2 files and 1 alias of t.a",
        "left out: 2 identical files and 2 ignored by packd.conf; --files lists all"]
    assert shown(clashing, "overrides", "t.c") == ["nothing is overridden"]
    clashing.configure("ignore <feature.*, one>")
    assert shown(clashing, "overrides")[0] == "t.b hides 3 files of t.a"
    clashing.configure('ignore <"*">')
    assert shown(clashing, "overrides")[0] == "nothing that matters is overridden"


def test_files_gives_every_row_and_a_pipe_gets_them_unasked(clashing):
    rows = [row.split() for row in shown(clashing, "overrides", "--files")[1:]]
    assert {name: note for name, _, _, *note in rows} == {
        "feature.x": [], "one": [], "large": [], "SAME": ["same"], "empty": ["same"], "icon.png": ["ignored"],
        "docs/x/y": ["ignored"]}
    assert [row[:3] for row in rows] == clashing.rows("overrides") == clashing.rows("overrides", "--files")


def test_files_in_zips_are_identical_by_their_bytes_alone(ws):
    collision = "plumless", "buckeroo"
    assert zlib.crc32(collision[0].encode()) == zlib.crc32(collision[1].encode())
    for number, name in enumerate(("t.a", "t.b")):
        with zipfile.ZipFile(ws.root / f"{name}.pack", "w", zipfile.ZIP_DEFLATED * number) as archive:
            archive.writestr("same", "x" * 99)
            archive.writestr("other", name)
            archive.writestr("collision", collision[number])
            script = zipfile.ZipInfo("script")
            script.external_attr = (0o100644, 0o100755)[number] << 16
            archive.writestr(script, "x")
    ws.run("load", "t.a", "t.b")
    assert shown(ws, "overrides", notes=False) == [
        "t.b hides 2 files of t.a", "left out: 2 identical files; --files lists all"]


def test_a_file_that_cannot_be_read_is_not_called_identical(ws):
    ws.pack("t.a", files={"f": "needle"})
    with zipfile.ZipFile(path := ws.root / "t.b.pack", "w") as archive:
        archive.writestr("f", "noodle")
    path.write_bytes(path.read_bytes().replace(b"noodle", b"needle"))
    ws.run("load", "t.a", "t.b")
    assert shown(ws, "overrides")[0] == "t.b hides 1 file of t.a"


def test_the_setting_that_a_long_summary_offers_shortens_it(ws):
    for number in range(30):
        ws.pack(f"t.p{number:02}", files={"icon.png": str(number), "my notes.txt": str(number)})
    ws.configure()
    ws.run("load", "t.*")
    lines = shown(ws, "overrides")
    assert sum("wholly hidden:" in row for row in lines) == 2 and "29 packs in all" in lines[-1]
    ws.configure(next(row for row in lines if row.startswith("  ignore <")))
    assert shown(ws, "overrides") == [
        "nothing that matters is overridden",
        "left out: 58 ignored by packd.conf; --files lists all"]


def test_only_the_media_of_luanti_mods_clash(ws):
    for name in "a", "b":
        write_files(ws.root / name, {"init.lua": name, "mod.conf": f"name = {name}", "textures/stone.png": name})
    ws.configure("formats <luanti>")
    ws.run("load", "a", "b")
    assert shown(ws, "overrides") == [
        "b hides 1 file of a", "left out: 2 that the game reads from their own mods; --files lists all"]
    assert [row.split()[-2:] for row in shown(ws, "order")[1:]] == [["0", "1"], ["1", "0"]]
    assert len(ws.rows("overrides")) == 3


def test_order_is_the_mod_list(clashing):
    for name in "t.off", "t.gone", "t.init":
        clashing.pack(name, "version: 2\n")
    clashing.configure("ignore <icon.png, docs>\ninit <t.init>")
    clashing.run("load", "t.off", "t.gone")
    clashing.run("disable", "t.off")
    (clashing.root / "t.gone.pack").rename(clashing.top / "away")
    assert shown(clashing, "order", notes=False) == [
        "#  ID      VERSION  WHY         WINS  LOSES",
        "1  t.init  2        held           0      0",
        "2  t.a     1.0      dependency     0      4",
        "3  t.b     0        wanted         4      0",
        "4  t.c     0        wanted         0      0",
        "5  t.off   2        wanted      disabled",
        "6  t.gone  2        wanted      missing"]
    assert clashing.order() == ["t.init", "t.a", "t.b", "t.c"]
    assert shown(clashing, "order", "t.b", notes=False) == [
        "#  ID   VERSION  WHY", "1  t.a  1.0      dependency", "2  t.b  0        wanted"]


def test_the_mod_list_of_200_keeps_long_ids_whole(ws):
    ids = [f"{LOW[:-3]}{number:03}" for number in range(200)]
    for name in ids:
        ws.pack(name, f"version: 1.10.2\nrequires <{ids[0]}>\n" if name != ids[0] else "", {"a": ""}, zipped=True)
    ws.run("load", *ids[1:])
    ws.run("disable", ids[5])
    lines = shown(ws, "order")
    assert [row.split()[1] for row in lines[1:]] == ids and all(cells(row) <= 80 for row in lines)
    assert lines[1].split()[3:] == ["dependency", "0", "1"] and lines[6].split()[3:] == ["wanted", "disabled"]


@pytest.mark.parametrize("shape", ["wide", "deep"])
def test_why_fits_a_screen(ws, shape):
    ids = [f"{LOW[:-3]}{number:03}" for number in range(121)]
    for number, name in enumerate(ids):
        ws.pack(name, f"requires <{ids[0 if shape == 'wide' else number - 1]}>\n" if number else "")
    ws.run("load", *ids[1 if shape == "wide" else -1:])
    with bash(ws) as terminal:
        screen = terminal.run(f"packctl why {ids[0]}")
    assert screen[0].endswith(ids[0]) and screen[1] == f"{ids[0]} is loaded, because"
    text = "\n".join(screen)
    if shape == "wide":
        assert text.count("you asked for") + int(re.search(r"and (\d+) more chains\n +through com", text)[1]) == 120
    else:
        assert text.count(" requires") + int(re.search(r"\.\.\. (\d+) more", text)[1]) == 120


def test_why_tells_of_patches_however_long_it_is(ws):
    ws.pack("t.base", "requires <t.absent>\n")
    for number in range(30):
        ws.pack(f"t.p{number}", "requires <t.base>\n")
    ws.configure("patch t.base { drop <t.absent> }")
    ws.run("load", "t.p0")
    assert "  packd.conf changes its rules" in shown(ws, "why", "t.base")
    ws.run("load", "t.p*")
    assert "  packd.conf makes 1 change to its rules" in shown(ws, "why", "t.base")


def test_a_short_why_is_whole(clashing):
    assert shown(clashing, "why", "t.a", columns=999) == [
        row.replace(f"{clashing.top}/", "") for row in clashing.lines("why", "t.a")]


def test_history_has_room_for_a_long_id_and_tells_local_time(models):
    models.run("unload", HIGH)
    time = models.rows("history")[1][1]
    row = shown(models, "history", env={"TZ": "AHEAD-0:30"})[2].split()
    assert row[4:] == ["-1", "unload", HIGH] and int(row[3][-2:]) == (int(time[14:16]) + 30) % 60


@pytest.mark.parametrize("zipped", [False, True])
def test_the_info_of_a_pack_that_is_not_loaded_can_be_read(ws, zipped):
    info, included = "title: A\r\nalias: feature.a\n@include <defs/more.dei>\n", "notes: \x1b[2J"
    ws.pack("t.a", files={"Info.dei": info, "defs/more.dei": included, "data": "x"}, zipped=zipped)
    assert ws.run("cat", "/packs/T.A/info.dei", "/packs/t.a/defs/more.dei", text=False).stdout == (
        info + included).encode()
    assert "notes: \\x1b[2J" in shown(ws, "info", "--raw", "t.a")
    assert [file["text"] for file in ws.json("info", "--raw", "t.a")["files"]] == [info, included]
    assert "try: packctl cat /packs/t.a/Info.dei" in ws.run("cat", "/packs/t.a/Info", status=1).stderr
    for path in "/packs/t.a/data", "/packs/feature.a/Info.dei":
        assert "try: packctl load t.a" in ws.run("cat", path, status=1).stderr
    unloaded = ws.json("cat", "/packs/t.a/Info.dei")
    assert ws.order() == []
    ws.run("load", "t.a")
    assert ws.json("cat", "/packs/t.a/Info.dei") == unloaded


def test_raw_gives_the_bytes_of_any_info(ws):
    wide = "title: A\n".encode("utf-16")
    ws.pack("t.wide", files={"Info": wide})
    ws.pack("t.broken", "title: A\n}\n")
    ws.pack("t.bare")
    write_files(ws.root / "mod", {"init.lua": "", "mod.conf": "name = mod\n"})
    ws.configure("formats <luanti>")
    assert ws.run("info", "--raw", "t.wide", text=False).stdout == wide
    assert ws.lines("info", "--raw", "t.broken") == ws.lines("cat", "/packs/t.broken/Info") == ["title: A", "}"]
    assert ws.lines("info", "--raw", "mod") == ws.lines("cat", "/packs/mod/mod.conf") == ["name = mod"]
    assert "has no Info" in ws.run("info", "--raw", "t.bare", status=1).stderr


def test_notices_that_are_alike_leave_the_changes_on_the_screen(ws):
    for name in "t.old", "t.new":
        ws.pack(name, "".join(f"asset model.m{number} {{ x = 1 }}\n" for number in range(8)))
    ws.run("load", "t.old")
    assert ws.run("load", "t.new", "--dry-run").stderr.count("takes over") == 8
    lines = shown(ws, "load", "t.new")
    assert lines[0].startswith("+") and "".join(lines).count("takes over") == 2
    assert lines[-1] == "note: and 6 more like these"
