"""What install, remove and undo say of the load order and of other packs' rules."""
import pytest

from authoring import INFO, follow_advice, save
from harness import zip_bytes


def install(ws, name, info, files=None):
    return ws.run("install", save(ws, f"{name}.pack", zip_bytes({"Info": INFO + info, **(files or {})}))).stderr


def loaded(ws):
    return [tuple(row[:2]) for row in ws.rows("list", "--loaded")]


@pytest.mark.parametrize("load", ["t.a", "t.b"])
@pytest.mark.parametrize("old, new, rule", [
    ("", "version: 2.0", 'requires <"t.a<2">'),
    ("alias: feature.x", "", "requires <feature.x>"),
    ("", "version: 2.0", 'recommends <"t.a<2">'),
])
def test_an_install_that_takes_away_what_a_pack_needs_names_it(ws, load, old, new, rule):
    ws.pack("t.a", INFO + old)
    ws.pack("t.b", INFO + rule)
    ws.pack("t.c", INFO + "requires <t.a, t.never>")
    ws.run("load", load)
    told = install(ws, "t.a", new)
    assert told.count("t.b 1.2") == 1 and "no longer installed" in told and "t.c" not in told


@pytest.mark.parametrize("own, other, says", [
    ("", 'conflicts <"t.a>=2">', "t.b 1.2 is loaded and conflicts with t.a>=2"),
    ("alias: feature.x", "loadBefore <feature.x>", "t.b 1.2 is loaded and loads before feature.x"),
    ("requires <t.c>", "", "t.a 2 is loaded and requires t.c"),
])
def test_an_install_that_breaks_the_load_order_names_the_pack(ws, own, other, says):
    for name, info in (("t.a", ""), ("t.b", other), ("t.c", "")):
        ws.pack(name, INFO + info)
    ws.run("load", "t.a", "t.b")
    told = install(ws, "t.a", f"version: 2\n{own}")
    assert says in told and "t.a 2 is loaded now, in place of 1.2" in told
    assert "breaks" not in install(ws, "t.a", f"version: 3\n{own}")


def test_an_update_without_a_loaded_nested_pack_says_so(ws):
    ws.pack("t.a", INFO, {"sub.pack/Info": INFO})
    ws.run("load", "t.a.sub")
    assert "t.a.sub 1.2 is in the load order, and is missing now" in install(ws, "t.a", "")
    assert "t.a.sub 1.2 was missing, and is loaded again" in install(ws, "t.a", "", {"sub.pack/Info": INFO})


def test_remove_names_the_packs_that_need_the_last_copy(ws):
    for name in ("t.a_1", "t.a_2"):
        ws.pack(name, files={"sub.pack/x": ""})
    for name in "bc":
        ws.pack(f"t.{name}", "requires <t.a.sub>")
    assert ws.run("remove", "t.a_1").stderr == ""
    for options in (["--dry-run"], []):
        assert "each of t.b, t.c requires t.a.sub" in ws.run("remove", "t.a_2", *options).stderr


def test_install_says_when_the_order_goes_back_to_its_copy(ws):
    first = ws.pack("t.a_0.1", zipped=True)
    ws.run("load", "t.a")
    ws.pack("t.a_0.2")
    first.rename(ws.top / first.name)
    assert loaded(ws) == [("t.a", "0.2")]
    told = ws.run("install", first.name).stderr
    assert loaded(ws) == [("t.a", "0.1")] and "t.a 0.1 is loaded now" in told and "stays" not in told


@pytest.mark.parametrize("spec", ["t.a=0.1", "t.a"])
@pytest.mark.parametrize("name", ["t.a_0.1", "maps/t.a_0.1", "t_0.1.pack/a_0.1"])
def test_undo_says_where_a_removed_copy_is(ws, spec, name):
    outer = ws.root / "t_0.1.pack" if ".pack" in name else ws.root / f"{name}.pack"
    ws.pack(f".trash/{outer.stem}", "version: 9\nID: t.other")
    ws.pack(name)
    ws.run("load", spec)
    ws.pack("t.a_0.2")
    ws.run("load", "--replace", "t.a=0.2")
    trashed = ws.lines("remove", outer)[0]
    refusal = ws.run("undo", status=3).stderr
    assert trashed.replace(f"{ws.top}/", "") in refusal and loaded(ws) == [("t.a", "0.2")]
    follow_advice(ws, refusal)
    assert loaded(ws) == [("t.a", "0.1")]


def test_undo_says_when_the_copy_is_gone_for_good(ws):
    first = ws.pack("t.a_0.1", zipped=True)
    ws.pack("t.a_0.2")
    ws.run("load", "t.a=0.1")
    ws.run("load", "--replace", "t.a=0.2")
    first.unlink()
    assert "t.a has its place again, but is missing" in ws.run("undo").stderr


def test_a_warning_that_repeats_is_given_once_with_a_count(ws):
    files = {f"t.p{n}.pack/Info": f"title: x\nrequires <t.base>\nasset a{n} {{ path = no{n}.png }}" for n in range(40)}
    told = ws.run("install", save(ws, "all.zip", zip_bytes(files))).stderr
    assert told.count("40 in all") == 3 and len(told.splitlines()) == 4, told
    ws.pack("t.base", INFO)
    printed = ws.run("check").stdout
    assert printed.count("40 in all") == len(printed.splitlines()) == 2
    result = ws.json("check")
    assert len(result["problems"]) == result["warnings"] == 80


def test_many_absent_requirements_are_counted(ws):
    told = install(ws, "t.a", f"requires <{', '.join(f't.n{n}' for n in range(30))}>")
    assert told.count("not installed") == 4 and "27 in all" in told


def test_check_works_against_a_packd_of_the_release(ws, release):
    ws.pack("t.a")
    with release.used_in(ws):
        assert "without an Info" in ws.run("check").stdout


def test_errors_are_never_folded(ws):
    for n in range(6):
        ws.pack(f"t.p{n}", INFO + "requires <t.absent>")
    assert len(ws.lines("check", status=1)) == 6
