"""Versions, file names, separators and comments as people write them; and what 0.1.0 stored of such packs."""
import pytest

from harness import write_files, zip_bytes

BOTH = pytest.mark.parametrize("zipped", [False, True], ids=["folder", "zip"])


def versions(ws):
    return sorted(tuple(row[:2]) for row in ws.rows("list"))


@pytest.mark.parametrize("version", [
    "2.7b", "2.7+b", "2.7_rc1", "2.7~rc1", "2.7.beta", "2.7 beta", "2.7 (final)", "v2.7b", "Version 2.7", '"2.7"',
    "2.7;", "2.7 # new", "2.7.0.0.1", "2.7.x", "2.7."])
def test_the_leading_numbers_of_a_version_count(ws, version):
    for folder, text in [("a", "2.6"), ("b", version), ("c", "2.8")]:
        ws.pack(f"{folder}/t.a", f"version: {text}")
    assert ws.rows("load", "t.a<2.8") == [["+", "t.a", version]]


@BOTH
def test_a_suffix_is_a_version_only_if_the_info_agrees(ws, zipped):
    ws.pack("t.a_1.2b", "version: 1.2b", {"sub.pack/Info": "version: 1", "sub.pack/in.pack/x": ""}, zipped)
    ws.pack("t.b_1.3+b", "version: 1.3+b", zipped=zipped)
    ws.pack("t.tex_2k", "version: 1", zipped=zipped)
    ws.pack("t.tex_4k", files={"x": ""}, zipped=zipped)
    assert versions(ws) == [("t.a", "1.2b"), ("t.a.sub", "1"), ("t.a.sub.in", "0"), ("t.b", "1.3+b"),
                            ("t.tex_2k", "1"), ("t.tex_4k", "0")]
    assert "no pack is named t.tex_8k" in ws.run("load", "t.tex_8k", status=3).stderr


@pytest.mark.parametrize("restart", [False, True])
def test_nested_ids_follow_an_edit_of_the_version(ws, restart):
    outer = ws.pack("t.a_1.2b", "version: 1", {"zip.pack": zip_bytes({"in.pack/x": ""}), "sub.pack/x": ""})
    assert [name for name, _ in versions(ws)] == ["t.a_1.2b", "t.a_1.2b.sub", "t.a_1.2b.zip", "t.a_1.2b.zip.in"]
    if restart:
        ws.run("stop")
    write_files(outer, {"Info": "version: 1.2b"})
    assert [name for name, _ in versions(ws)] == ["t.a", "t.a.sub", "t.a.zip", "t.a.zip.in"]


@pytest.mark.parametrize("spec", ["t.a_1.2b", "t.a=1.2b", "t.a=1.2-b", "t.a>1.2a,<1.2c"])
def test_specs_lists_and_locks_name_a_labelled_version(ws, spec):
    for version in ("1.2a", "1.2b", "1.2c"):
        ws.pack(f"t.a_{version}", f"version: {version}")
    write_files(ws.top, {"list.txt": spec + "\n"})
    assert ws.rows("apply", "list.txt") == [["+", "t.a", "1.2b"]]
    ws.run("lock")
    ws.run("unload", "t.a")
    assert ws.rows("apply", "packs.lock") == [["+", "t.a", "1.2b"]]


def test_build_and_install_keep_a_labelled_version(ws):
    write_files(ws.top, {"t.a.pack/Info": "version: 2.7b", "t.a.pack/sub.pack/Info": "version: 1"})
    ws.pack("t.a_2.6", "version: 2.6")
    ws.run("build", ws.top / "t.a.pack")
    ws.run("install", ws.top / "t.a_2.7b.pack")
    assert ws.rows("load", "t.a", "t.a.sub") == [["+", "t.a", "2.7b"], ["+", "t.a.sub", "1"]]


def test_a_nested_pack_that_is_checked_by_path_has_its_id(ws):
    write_files(ws.top, {"t.a_1b.pack/Info": "version: 1b", "t.a_1b.pack/sub.pack/Info": "requires <t.a.sub>"})
    assert "cycle: t.a.sub requires" in ws.run("check", ws.top / "t.a_1b.pack/sub.pack", status=1).stdout


@BOTH
@pytest.mark.parametrize("name", ["Info.txt", "info.dei.txt", "INFO.INI", "Info (1)", "Info - Copy.dei", "Info.",
                                  "Info ", "Info.die", "Info.json", "__init__.ds"])
def test_a_misnamed_info_is_named(ws, name, zipped):
    ws.pack("t.a", files={name: "requires <t.b>", "x": ""}, zipped=zipped)
    assert f"t.a.pack/{name}: " in ws.run("load", "t.a").stderr
    assert f"t.a.pack/{name}: warning: " in ws.run("check").stdout


@BOTH
def test_other_files_are_not_taken_for_an_info(ws, zipped):
    ws.pack("t.a", files={"info.png": "", "information.txt": "", "docs/Info.txt": ""}, zipped=zipped)
    ws.pack("t.b", "title: b", {"info.txt": "read me"}, zipped=zipped)
    assert ws.run("load", "t.a", "t.b").stderr == ""


def test_the_warning_ends_when_the_file_is_renamed(ws):
    folder = ws.pack("t.a")
    ws.run("list")
    write_files(folder, {"Info.txt": "version: 2"})
    assert "Info.txt" in ws.run("check").stdout
    (folder / "Info.txt").rename(folder / "Info")
    assert "Info.txt" not in ws.run("check").stdout


def test_a_second_info_is_named(ws):
    ws.pack("t.a", "requires <t.b>", {"Info.dei": "title: a"})
    assert "t.a.pack/Info: warning: this file is not read" in ws.run("check").stdout


@pytest.mark.parametrize("rule", ["t.b; t.c", "t.b;t.c;", "t.b and t.c", "t.b & t.c", "t.b，t.c", "“t.b”, “t.c”"])
def test_no_part_of_a_rule_is_dropped(ws, rule):
    for name in ("t.b", "t.c"):
        ws.pack(name)
    ws.pack("t.a", f"requires: {rule}")
    ws.run("load", "t.a")
    assert ws.order() == ["t.b", "t.c", "t.a"]


@pytest.mark.parametrize("line, habit", [
    ("// a comment", "'//' does not start a comment here; start each line of a comment with '#'"),
    ("//comment", "'//'"), ("/* a\n comment */", "'/*'"), ("-- a comment", "'--'"), ("; a comment", "';'"),
    ("<!-- a comment -->", "'<!--'"), ("REM a comment", "'REM'"), ("% a comment", "'%'"),
    ("a = b // why", "'//'"), ("a <b, // why\n c>", "'//'"), ("a <b // why\n>", "'//'"),
    ("[package]", "INI"), ("---", "YAML"), ("- t.b", "key <a, b>"), ("• t.b", "bullets"), ('{"a": 1}', "JSON"),
    ('"a": 1', "JSON"), ("a = [b, c]", "square brackets"), ("a = “two words”", "curly quotes"),
    ("a = 'two words'", "single quotes"), ('a = "say \\"hi\\" now"', "backslash"), ("a：b", "full-width"),
    ("a = 1,", "does not separate statements"), ("a = two words", "in quotes"), ("{\\rtf1 x}", "plain text")])
def test_an_error_names_the_habit(ws, line, habit):
    ws.pack("t.a", f"title: a\n{line}\nversion: 1\n")
    told = ws.run("load", "t.a", status=3).stderr
    assert "Info:2: " in told and habit in told


@pytest.mark.parametrize("comment", ["// base, first", "; t.a", "/* base */", "t.a // base"])
def test_a_list_names_the_habit_too(ws, comment):
    ws.pack("t.a")
    write_files(ws.top, {"list.txt": f"{comment}\n"})
    assert "with '#'" in ws.run("apply", "list.txt", status=3).stderr


def test_what_the_release_stored_holds_under_new_ids_and_versions(ws, release):
    ws.pack("t.a_1.2b", "version: 1.2b", {"sub.pack/Info": "version: 1", "sub.pack/x": "nested"})
    ws.pack("t.z_3+b", "version: 3+b", {"y": "zipped"}, zipped=True)
    ws.pack("t.v_1", "version: 2.7b")
    ws.pack("t.v_2", "version: 2")
    ws.pack("t.user", "requires <t.a_1.2b.sub, t.z_3+b>")
    ws.pack("t.last")
    with release.used_in(ws) as old:
        old.run("load", "t.a_1.2b", "t.v=1", "t.user")
        old.run("lock")
        old.run("load", "t.last")
        assert old.order() == ["t.a_1.2b", "t.v", "t.a_1.2b.sub", "t.z_3+b", "t.user", "t.last"]
    order = ["t.a", "t.v", "t.a.sub", "t.z", "t.user"]
    assert ws.order() == order + ["t.last"]
    assert ws.run("cat", "x").stdout == "nested"
    ws.run("undo")
    assert ws.order() == order
    ws.run("verify")
    assert ws.lines("diff", "packs.lock", "packs.lock") == []
    ws.run("apply", "--check", "packs.lock")
    ws.run("load", "t.last")
    assert ["t.v", "2.7b"] in [row[:2] for row in ws.rows("list", "--loaded")]
    ws.run("unload", "*")
    ws.run("apply", "packs.lock")
    assert ws.order() == order
    assert ["t.v", "2.7b"] in [row[:2] for row in ws.rows("list", "--loaded")]


def test_a_lock_holds_that_the_release_made_by_a_misread_rule(ws, release):
    ws.pack("t.j", "requires: t.c; t.d")
    ws.pack("t.c")
    ws.pack("t.d")
    with release.used_in(ws) as old:
        old.run("load", "t.j")
        old.run("lock")
    ws.run("apply", "--check", "packs.lock")
    ws.run("unload", "--all")
    assert "lacks t.c" in ws.run("apply", "packs.lock").stderr and ws.order() == ["t.d", "t.j"]
    assert ws.lines("--fresh", "run", "-f", "packs.lock", "--", "packctl", "order") == ["t.d", "t.c", "t.j"]


def test_the_cache_of_the_release_serves_no_old_reading(ws, release):
    ws.pack("t.a", "thing a { x = 1 }\ngroup b inherits a {}", zipped=True)
    ws.pack("t.b", files={"Info.txt": ""}, zipped=True)
    with release.used_in(ws) as old:
        assert ["b.x", "1"] not in old.rows("meta", "t.a")
    assert ["b.x", "1"] in ws.rows("meta", "t.a")
    assert "Info.txt" in ws.run("load", "t.b").stderr


def test_two_ids_on_a_line_of_a_list_are_remarked_on(ws):
    ws.pack("t.a")
    ws.pack("t.b")
    assert "'t.a t.b' is a choice" in ws.run("apply", "-", input="t.a t.b\n").stderr
    assert "choice" not in ws.run("apply", "-", input="t.a | t.b\n").stderr
