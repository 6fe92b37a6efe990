"""What packctl prints: in pipes, as JSON and on a terminal."""
import base64
import json
import os
import random
import re

import pytest

from harness import HUNG, BUILD
from terminal import bash, cells, on_pty, without_colour

NASTY = "a\tb\x1b[31m\x7f\u009b\u202e\\z"
NASTY_PIPED = r"a\tb\x1b[31m\x7f\u009b\u202e\\z"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def overlay(ws):
    ws.pack("t.a", "title: First\nversion: 1.0\nalias: feature.x\nimportPath <mods>\ntags: one two\n"
                   "asset model.m {\npath: gfx/x.png\n}\nnotes <1, \"b c\">\n",
            {"gfx/x.png": "a", "mods/gui.ds": "m", "only.txt": "o"})
    ws.pack("t.hidden", files={"gfx/x.png": "h"})
    ws.pack("t.b", "title: Second\nalias: feature.x\n", {"gfx/x.png": b"\0\xff"}, zipped=True)
    ws.pack("t.a.pack/inner")
    ws.run("load", "t.a", "t.hidden", "t.b")
    return ws


@pytest.mark.parametrize("line, expected", [
    ("list", "t.a\t1.0\tloaded\tFirst|t.a.inner\t0\tavailable\t|t.b\t0\tloaded\tSecond|t.hidden\t0\tloaded\t"),
    ("tree t.a*", "t.a\t1.0\tloaded\tFirst|  t.a.inner\t0\tavailable\t"),
    ("meta t.b", "alias\tfeature.x|title\tSecond"),
    ("meta t.a notes", '["1","b c"]'),
    ("meta asset.model.m path", "gfx/x.png"),
    ("load t.a.inner", "+\tt.a.inner\t0"),
    ("unload t.b", "-\tt.b\t0"),
    ("move t.a --last", "~\tt.a\t1.0"),
    ("order", "t.a|t.hidden|t.b"),
    ("provides feature.x", "t.b"),
    ("links feature.*", "feature.x\tt.b"),
    ("ls", "gfx|mods|only.txt"),
    ("ls /packs/feature.x/GFX", "x.png"),
    ("ls ONLY.txt", "only.txt"),
    ("which gfx/x.png", "t.b"),
    ("which gfx/x.png --all", "t.a|t.hidden|t.b"),
    ("find *.png", "t.a\tgfx/x.png|t.hidden\tgfx/x.png|t.b\tgfx/x.png"),
    ("find *.png --winners", "t.b\tgfx/x.png"),
    ("module gui", "/packs/t.a/mods/gui.ds"),
    ("module", "gui\t/packs/t.a/mods/gui.ds"),
    ("overrides", "feature.x\tt.b\tt.a|gfx/x.png\tt.b\tt.a,t.hidden"),
    ("overrides T.Hidden", "gfx/x.png\tt.b\tt.a,t.hidden"),
])
def test_piped_output_is_bare_columns(overlay, line, expected):
    assert overlay.lines(*line.split()) == expected.split("|")


def test_overrides_notes_a_pack_that_is_wholly_hidden(overlay):
    assert re.findall(r"(\S+) is wholly hidden", overlay.run("overrides").stderr) == ["t.hidden"]
    assert "t.hidden" in overlay.json("overrides")["notices"][0]


@pytest.mark.parametrize("line, told", [
    ("cat only.txt gfx/y.png", "did you mean x.png?\n  try: packctl ls gfx"),
    ("cat gfx", "is a folder"),
    ("which gxf/x.png", "did you mean gfx?"),
    ("ls /packs/t.a.inner/gfx", "try: packctl load t.a.inner"),
    ("ls /packs/feature.y", "did you mean feature.x?"),
    ("module gyi", "did you mean gui?"),
    ("overrides t.a.inner", "is not loaded"),
])
def test_what_is_not_there_gets_a_hint_and_no_output(overlay, line, told):
    done = overlay.run(*line.split(), status=1)
    assert told in done.stderr and done.stdout == ""
    assert told in overlay.json(*line.split(), status=1)["error"]["message"]


def test_every_command_gives_one_json_value(overlay):
    lines = ["list", "tree", "info t.a", "meta t.a", "load t.a.inner", "unload t.a.inner", "move t.a --last", "undo",
             "order", "history", "provides feature.x", "links", "assets", "why t.a", "graph", "overrides", "ls",
             "cat only.txt", "which only.txt", "find *", "module", "path", "lock", "apply packs.lock", "verify",
             "diff packs.lock packs.lock", "new t.new", "check t.new", "build root/t.new.pack -o t.zip",
             "remove t.new", "install t.zip", "status", "rescan", "cache build", "stop", "help", "init --dry-run",
             "export --dry-run out", "outdated", "upgrade", "sync", "repo init site --sign key",
             "publish t.zip --to site --sign key", "yank t --to site --sign key", "repo list",
             "disable t.b", "enable t.b", "bisect start", "bisect reset", "freeze -o frozen.zip", "restore", "prune",
             "profile list", "info t.a --raw",
             "search --fresh --config other.conf"]
    (overlay.top / "other.conf").write_text("repository shelf { url <root> }")
    overlay.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
    for line in lines:
        assert isinstance(overlay.json(*line.split()), dict), line
    names = {command["name"] for command in overlay.json("help")["commands"]}
    assert names - {line.split()[0] for line in lines} == {"run", "watch", "mount", "unmount"}


def test_cat_gives_the_bytes_of_small_and_large_files(overlay):
    assert overlay.run("cat", "gfx/x.png", "/packs/t.a/gfx/x.png", text=False).stdout == b"\0\xffa"
    binary, text = overlay.json("cat", "gfx/x.png", "only.txt")["files"]
    assert (base64.b64decode(binary["base64"]), text["text"]) == (b"\0\xff", "o")
    large = random.Random(1).randbytes(1000) * 20_000
    overlay.pack("t.large", files={"large": large}, zipped=True)
    overlay.run("load", "t.large")
    assert overlay.run("cat", "large", text=False).stdout == large


@pytest.fixture
def nasty(ws):
    ws.pack("t.a", f'title = "{NASTY}"\n', {f"{NASTY[:-2]}\n.txt": "x"})
    ws.pack(f"bad{NASTY}\n")
    ws.run("load", "t.a")
    return ws


def test_control_characters_stay_text_in_columns(nasty):
    assert nasty.rows("list") == [["t.a", "0", "loaded", NASTY_PIPED]]
    assert nasty.rows("meta", "t.a") == [["title", NASTY_PIPED]]
    assert nasty.rows("find", "*.txt") == [["t.a", NASTY_PIPED[:-3] + r"\n.txt"]]
    assert nasty.json("list")["packs"][0]["title"] == NASTY


@pytest.mark.parametrize("args, status", [
    (["list"], 0), (["tree"], 0), (["info", "t.a"], 0), (["meta", "t.a"], 0), (["graph"], 0), (["why", "t.a"], 0),
    (["ls"], 0), (["check"], 1), (["status"], 0), (["cat", NASTY], 1), ([NASTY], 2), (["apply", NASTY], 4),
])
def test_control_characters_reach_no_output(nasty, args, status):
    piped, as_json = nasty.run(*args, status=status), nasty.run("--json", *args, status=status)
    terminal = on_pty(nasty, *args, status=status, env={"NO_COLOR": "1"})
    for text in [piped.stdout, piped.stderr, as_json.stdout, as_json.stderr, terminal.replace("\r\x1b[K", "")]:
        assert not CONTROLS.search(text), text
    json.loads(as_json.stdout)


def test_a_line_feed_in_a_name_starts_no_line_of_a_message(nasty):
    assert all(line.startswith(("root/", "  ")) for line in nasty.lines("check", status=1))
    assert nasty.run("a\nb", status=2).stderr.startswith("packctl: there is no command 'a\\nb'\n")


def test_graphviz_reads_a_graph_of_odd_titles(nasty):
    assert "t.a" in nasty.execute("dot", "-Tplain", input=nasty.run("graph").stdout).stdout


@pytest.mark.parametrize("line", ["list", "find *", "cat big", "--json list"])
def test_a_reader_that_leaves_ends_the_command_quietly(ws, line):
    ws.pack("t.a", f"title: {'x' * 200_000}\n", {"big": "x\n" * 200_000, **{f"{n:0200}": "" for n in range(999)}})
    ws.run("load", "t.a")
    done = ws.execute("bash", "-fc", f"set -o pipefail; packctl {line} | head -c 1")
    assert (len(done.stdout), done.stderr) == (1, "")


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("line", ["list", "--help", "cat x", "watch"])
def test_output_that_cannot_be_written_is_a_failure(ws, line, redirection):
    ws.pack("t.a", files={"x": "x"})
    ws.run("load", "t.a")
    assert "cannot write" in ws.execute("sh", "-c", f"packctl {line} {redirection}", status=4).stderr


def test_an_answer_of_no_outlives_its_reader(ws):
    ws.pack("t.a", "}\n")
    reader, writer = os.pipe()
    os.close(reader)
    child = ws.start(BUILD / "packctl", "check", stdout=writer)
    os.close(writer)
    assert child.wait(HUNG) == 1


def test_colour_is_for_terminals_that_want_it(overlay):
    coloured = on_pty(overlay, "list")
    assert "\x1b[32mloaded" in coloured
    assert on_pty(overlay, "list", env={"NO_COLOR": ""}) == coloured
    for env in [{"NO_COLOR": "1"}, {"TERM": "dumb"}]:
        assert on_pty(overlay, "list", env=env) == without_colour(coloured)


@pytest.mark.parametrize("line, told", [
    ("list", "no packs"), ("order", "nothing is loaded"), ("history", "no changes")])
def test_only_a_person_is_told_of_an_empty_answer(ws, line, told):
    assert told in on_pty(ws, line)
    done = ws.run(line)
    assert done.stdout == done.stderr == ""


@pytest.mark.parametrize("columns", [80, 50, 20, 1])
def test_a_narrow_terminal_loses_no_id(overlay, columns):
    long_id = "org.example." + "long." * 9 + "name"
    overlay.pack(long_id, f"title: {'word ' * 40}\nalias: feature.x\n")
    overlay.run("load", long_id)
    assert re.search(r"long\.name hides 1 alias of t\.a", without_colour(on_pty(overlay, "overrides", columns=columns)))
    for line in ["list", "links", f"info {long_id}", "find *"]:
        shown = without_colour(on_pty(overlay, *line.split(), columns=columns))
        assert (long_id in shown) == (line != "find *")
        assert columns < 80 or all(cells(row) <= columns for row in shown.split("\n") if "root/" not in row)


def test_columns_line_up_with_wide_characters(ws):
    for name, title in [("t.ascii", "plain " * 30), ("t.日本語", "地図" * 50), ("t.cafe\u0301", "e\u0301" * 99)]:
        ws.pack(name, f"title: {title}\nversion: 7.7\n")
    ws.run("order")
    with bash(ws) as terminal:
        _, heading, *rows = terminal.run("packctl list")
    assert len(rows) == 3
    for row in rows:
        assert cells(row[:row.index("7.7")]) == heading.index("VERSION")
        assert cells(row[:row.index("available")]) == heading.index("STATE")
        assert row.endswith("...") and cells(row) in (79, 80)


def test_packctl_alone_fits_one_screen(ws):
    with bash(ws) as terminal:
        screen = terminal.run("packctl")
    assert screen[0].endswith("packctl") and screen[1:] == ws.lines()


def test_overrides_tells_names_from_files_in_json(overlay):
    assert [(row["name"], row["kind"]) for row in overlay.json("overrides")["overrides"]] == [
        ("feature.x", "name"), ("gfx/x.png", "file")]


@pytest.mark.parametrize("zipped", [False, True])
def test_the_path_of_an_asset_from_an_included_file_can_be_read(ws, zipped):
    ws.pack("t.a", "@include <defs/models.dei>",
            {"defs/models.dei": 'asset model.a { path = "a.obj" }\nasset model.b { path = "../b.obj" }',
             "defs/a.obj": "a", "b.obj": "b"}, zipped)
    ws.run("load", "t.a")
    assert [ws.run("cat", f"/packs/{name}/{path}").stdout for name, _, path in ws.rows("assets")] == ["a", "b"]
    assert ws.lines("meta", "asset.model.a", "path") == ["a.obj"]


def test_tree_sorts_as_list_does(ws):
    for name in ("t.B", "t.a.z", "t.a", "t.a.pack/Y", "t.a.pack/x", "t.c"):
        ws.pack(name)
    assert [row[0] for row in ws.rows("tree")] == ["t.a", "  t.a.x", "  t.a.Y", "t.a.z", "t.B", "t.c"]
