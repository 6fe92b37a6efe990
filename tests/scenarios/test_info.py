"""Infos, names and versions as people write them, and Infos past the limits."""
import codecs
import os

import pytest

from harness import SANITIZED, write_files

CLEAN = 'title: Café €\nnotes = "two\nlines"\nrequires <t.b, t.c>\nasset a.b {\n  path: x\n}\n'
SPELLINGS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no-last-line-end": lambda text: text.rstrip().encode(),
    "trailing-comma": lambda text: text.replace(">", ",>").encode(),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_an_info_reads_the_same_however_it_is_saved(ws, spell):
    ws.pack("t.clean", CLEAN)
    ws.pack("t.folder", spell(CLEAN))
    ws.pack("t.zip", spell(CLEAN), zipped=True)
    assert ["title", "Café €"] in ws.rows("meta", "t.clean")
    assert ws.rows("meta", "t.folder") == ws.rows("meta", "t.zip") == ws.rows("meta", "t.clean")


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_config_reads_the_same_however_it_is_saved(ws, spell):
    write_files(ws.top, {"packd.conf": spell('roots <root, "café">\nexclude <old*, deep/x.pack>\ninit: t.b\n'),
                         "café/t.b.pack/a": ""})
    for name in ("t.a", "Old/t.c", "deep/x", "deep/older"):
        ws.pack(name)
    rows = ws.rows("list", env={"PACK_PATH": None})
    assert [(row[0], row[2]) for row in rows] == [("t.a", "available"), ("t.b", "loaded")]


@pytest.mark.parametrize("line, folder", [
    ('links: "my links"', "my links"), ("links: run; # for the game", "run"), ('links <"run #2">', "run #2")])
def test_quotes_and_comments_are_no_part_of_the_link_folder_s_name(ws, line, folder):
    write_files(ws.top, {"packd.conf": f"roots <root>\n{line}\n"})
    ws.pack("t.a")
    ws.run("load", "t.a", env={"PACK_PATH": None})
    assert (ws.top / folder / "t.a").is_symlink()


@pytest.mark.parametrize("text, told", [
    ('init <"a.b>=x">', "2: init 'a.b>=x' cannot be read"),
    ("repository r {\n url: a\n url: b\n}", "4: 'url' is given more than once"),
    ("repository r {\n url: a\n packs <t.a>\n packs <t.b>\n}", "5: 'packs' is given more than once"),
    ("repository r { url = a }\nrepository r { packs <t.a> }", "3: two blocks are named r"),
    ("repository r {\n url $= home()\n}", "3: '$' expressions are never evaluated"),
])
def test_a_broken_config_names_its_line(ws, text, told):
    write_files(ws.top, {"packd.conf": f"roots <root>\n{text}\n"})
    assert f"packd.conf:{told}" in ws.run("list", env={"PACK_PATH": None}, status=2).stderr


def test_replacing_an_inherited_setting_is_no_repeat(ws):
    write_files(ws.top, {"packd.conf": "repository r { url = a }\nrepository s inherits r { url = b }\n"})
    rows = ws.rows("repo", "list", env={"PACK_PATH": None})
    assert [row[:2] for row in rows] == [["r", f"{ws.top}/a"], ["s", f"{ws.top}/b"]]


@pytest.mark.parametrize("line", ["requires: a.b, c.d", "requires: <a.b, c.d>", "requires <a.b.pack, c.d.PACK>"])
def test_loose_requirements_do_what_was_meant(ws, line):
    for name, info in (("t.x", line), ("a.b", ""), ("c.d", "")):
        ws.pack(name, info)
    ws.run("load", "t.x")
    assert ws.order() == ["a.b", "c.d", "t.x"]


@pytest.mark.parametrize("key", ["Requires", "require", "depends"])
def test_a_misspelt_rule_is_told_at_load(ws, key):
    ws.pack("t.x", f"title: X\n{key} <a.b>\n")
    assert f"Info:2: the key '{key}' has no effect; did you mean 'requires'?" in ws.run("load", "t.x").stderr


def test_what_is_listed_can_be_loaded(ws):
    for name in ("t.rocket_launcher", "solo", "My Mod", "t.a (1)", "t.é_2"):
        ws.pack(name)
    listed = [row[0] for row in ws.rows("list")]
    assert listed == ["solo", "t.rocket_launcher", "t.é"]
    ws.run("load", *listed)
    told = ws.run("check", status=1).stdout
    assert "the id 'My Mod' has white space" in told and "the id 't.a (1)' has white space" in told


@pytest.mark.parametrize("lower, higher", [("1.9", "1.10"), ("1.10", "v2.0"), ("20181026-999", "20181026-1825"),
                                           ("final", "0.1"), ("2.0-beta", "2")])
def test_versions_compare_as_numbers(ws, lower, higher):
    ws.pack("a/t.x", f"version: {lower}")
    ws.pack("b/t.x", f"version: {higher}")
    assert ws.rows("load", "t.x") == [["+", "t.x", higher]]


@pytest.mark.parametrize("version", ["1.0 beta", "final"])
def test_an_unreadable_version_warns_and_loads(ws, version):
    ws.pack("t.x", f"version: {version}")
    assert f"Info:1: the version '{version}' cannot be read" in ws.run("load", "t.x").stderr
    assert ws.rows("list", "--loaded")[0][:2] == ["t.x", version]


def test_a_fifo_named_info_never_blocks(ws):
    os.mkfifo(ws.pack("t.x") / "Info")
    assert "t.x.pack/Info" in ws.run("check", status=None).stdout


@pytest.mark.parametrize("zipped", [False, True])
def test_an_include_stays_in_its_pack(ws, zipped):
    write_files(ws.root, {"outside.dei": "title: Outside\n"})
    ws.pack("t.out", "@include <../outside.dei>", zipped=zipped)
    ws.pack("t.in", "@include <DEFS/a.dei>", {"Defs/A.dei": "@include <../b.dei>", "b.dei": "title: Inside"}, zipped)
    assert ws.rows("list") == [["t.in", "0", "available", "Inside"]]
    assert "Info:1: cannot include '../outside.dei'" in ws.run("load", "t.out", status=3).stderr


def doubling(first):
    return f"l b0 {{ {first} }}\n" + "".join(
        f"l b{n + 1} {{ l x inherits b{n} {{}} l y inherits b{n} {{}} }}\n" for n in range(60))


def lines(pattern, count):
    return "".join(pattern.format(n) for n in range(count))


PAST_LIMITS = {
    "size": ("8 MiB", lambda: {"Info": "#" * (9 << 20)}),
    "blocks": ("64 levels", lambda: {"Info": "a {" * 1_000_000}),
    "items": ("1,000,000", lambda: {"Info": "a <" + "b," * 3_000_000 + ">"}),
    "inherits": ("1,000,000", lambda: {"Info": doubling("a=1")}),
    "inherited-text": ("128 MiB", lambda: {"Info": doubling(f"a={'x' * 1_000_000}")}),
    "inherited-parts": ("3,000,000", lambda: {"Info": doubling(f"{'a.' * 1000}a=1")}),
    "inherited-nothing": ("3,000,000", lambda: {"Info": f"l a {{}} group {{ inherits <{'a,' * 200_000}>"
                                                        f"{lines('l b{} {{}}', 200_000)} }}"}),
    "long-name": ("128 MiB", lambda: {"Info": f"l {'n' * 4_000_000} {{ {lines('k{}=1 ', 100_000)} }}"}),
    "include-depth": ("16 levels", lambda: {"Info": "@include <0>", **{f"{n}": f"@include <{n + 1}>"
                                                                       for n in range(40)}}),
    "include-breadth": ("8 MiB", lambda: {"Info": "@include <0>", "15": "",
                                          **{f"{n}": f"@include <{f'{n + 1},' * 10}>" for n in range(15)}}),
}


@pytest.mark.parametrize("zipped", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize("limit, files", PAST_LIMITS.values(), ids=PAST_LIMITS)
def test_an_info_past_a_limit_is_refused_and_harms_no_other(ws, limit, files, zipped):
    ws.pack("t.good")
    ws.pack("t.huge", files=files(), zipped=zipped)
    pid = ws.start_capped(300)
    assert f"limit of {limit}" in ws.run("load", "t.huge", status=3).stderr
    ws.run("load", "t.good")
    assert ws.pid() == pid


@pytest.mark.skipif(SANITIZED, reason="sanitizers do not run under a cap on memory")
@pytest.mark.parametrize("zipped", [False, True], ids=["folder", "zip"])
def test_an_info_that_runs_out_of_memory_before_its_limit_harms_no_other(ws, zipped):
    ws.pack("t.good")
    ws.pack("t.huge", doubling("a=1"), zipped=zipped)
    for number in range(500):
        ws.pack(f"t.other{number}", "title: Scanned beside it")
    ws.start_capped(64)
    assert "ran out of memory" in ws.run("load", "t.huge", status=3).stderr
    ws.run("load", "t.good")


def test_a_large_info_costs_no_more_than_its_size(ws):
    ws.pack("t.big", f"conflicts <{lines('t.p{},', 100_000)}>\n" + lines("asset a.n{} {{ path = f }}\n", 100_000),
            {"f": ""})
    pid = ws.start_capped(300)
    ws.run("load", "t.big")
    assert len(ws.rows("assets")) == 100_000
    assert ws.json("check")["errors"] == 0
    assert ws.pid() == pid
