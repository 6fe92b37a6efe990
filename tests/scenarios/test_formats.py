"""Mods as their games know them: pk3, wad and luanti, and packctl init."""
import os
import random
import shlex
import shutil
import time

import pytest

from authoring import picture, tar_bytes
from faults import DISK, FAIL_ONCE, KILL, FaultyPackd
from harness import write_files, zip_bytes


@pytest.fixture
def mods(ws):
    configure(ws)
    return ws


def configure(ws, more="", formats="formats <pk3, wad, luanti>"):
    ws.configure(f"{formats}\n{more}\n")


def listed(ws, *flags):
    return {pack["id"]: os.path.relpath(pack["path"], ws.root) for pack in ws.json(*flags, "list")["packs"]}


def rules(ws, name):
    info = ws.json("info", name)
    return info["requires"], info["loadAfter"]


def test_ids_come_from_file_names(mods):
    names = {"a.pk3": "a", "b.PKE": "b", "deep/er/c_1.2.zip": "c", "d.love": "d", "e.WAD": "e", "f.deh": "f",
             "g.bex": "g", "h.pak": "h", "My Map!.wad": "My-Map-", "[x] a..b.wad": "x]-a.-b",
             "asset.x.wad": "asset-x", "#.wad": "_", "av.wad": "av", "AV.deh": "AV.deh"}
    write_files(mods.root, {name: zip_bytes({"x": ""}) for name in [*names, "x.txt", ".hidden.wad", "dir.wad/x"]})
    assert listed(mods) == {name: path for path, name in names.items()}
    assert mods.json("info", "c")["version"] == "1.2"
    assert mods.run("check", "--strict").stdout == ""
    (mods.root / "av.wad").unlink()
    assert listed(mods)["AV"] == "AV.deh"


def test_inside_a_pack_they_are_plain_files(mods):
    inner = {"a.wad": "", "b.pk3": zip_bytes({"x": ""}), "lib/init.lua": ""}
    mods.pack("t.folder", files=inner)
    write_files(mods.root, {"z.pk3": zip_bytes({**inner, "in.pack/x": ""}), "mod/init.lua": ""})
    write_files(mods.root / "mod", inner)
    assert sorted(listed(mods)) == ["mod", "t.folder", "z", "z.in"]
    mods.run("load", "mod", "t.folder", "z")
    assert len(mods.lines("find", "*.wad")) == len(mods.lines("find", "lib/*")) == 3


def test_a_wad_holds_itself_for_every_reader(mods):
    write_files(mods.top, {"store/real-name": "first"})
    (mods.root / "Map.wad").symlink_to(mods.top / "store/real-name")
    mods.run("load", "map")
    assert mods.lines("ls", "/packs/map") == ["Map.wad"] and mods.run("cat", "map.wad").stdout == "first"
    assert mods.lines("run", "--", "printf", r"%s\n", "{paths}", "{files:*.wad}") == [str(mods.root / "Map.wad")] * 2
    assert mods.run("run", "--", "sh", "-c", 'cat "$0/Map/Map.wad"', "{links}").stdout == "first"
    mods.run("lock")
    mods.run("verify")
    write_files(mods.top, {"store/real-name": "other"})
    assert mods.run("cat", "map.wad").stdout == "other"
    assert open(mods.lines("path", "map/map.wad")[0]).read() == "other"
    assert "contents" in mods.run("verify", status=1).stdout


@pytest.mark.parametrize("files, name, expected", [
    ({"mod.conf": "name = sea\ndepends = a, b_2 ,\noptional_depends=c\n"}, "sea", (["a", "b_2"], ["c"])),
    ({"mod.conf": "\ufeffname = old\r\n# name = no\r\nname = sea\r\n"}, "sea", ([], [])),
    ({"mod.conf": 'description = """\nname = no\n"""\ndepends = """\na,\nb\n"""'}, "sea_2", (["a", "b"], [])),
    ({"mod.conf": "g = {\nname = no\nh = {\n}\n}\ndepends = a"}, "sea_2", (["a"], [])),
    ({"mod.conf": "description = Waves\nand more waves\ndepends = a"}, "sea_2", (["a"], [])),
    ({"init.lua": "", "depends.txt": "a\r\n\nb?\n c ?\n"}, "sea_2", (["a"], ["b", "c"])),
    ({"mod.conf": "name = sea", "depends.txt": "a"}, "sea", (["a"], [])),
    ({"mod.conf": "optional_depends =", "depends.txt": "a"}, "sea_2", ([], [])),
    ({"mod.conf": "name = sea\ndepends = a\noptional_depends = b", "Info": "ID: x\nrequires <c>"}, "x", (["c"], ["b"])),
])
def test_a_luanti_mod_is_read_as_luanti_reads_it(mods, files, name, expected):
    write_files(mods.root / "sea_2", files)
    assert list(listed(mods)) == [name] and rules(mods, name) == expected


def test_a_dependency_that_looks_like_a_version_is_a_name(mods):
    write_files(mods.root, {"a/mod.conf": "depends = b_2", "b_2/init.lua": "", "b/init.lua": ""})
    mods.run("load", "a")
    assert mods.order() == ["b_2", "a"]


@pytest.mark.parametrize("file, text, line", [
    ("mod.conf", "name = bad\ndepends default\n", 2), ("mod.conf", "name = bad\ndescription = x\ndepends: a", 3),
    ("mod.conf", 'name = bad\n\ndescription = """\nopen\n', 3), ("mod.conf", "g = {\n", 1),
    ("mod.conf", "\nname =\n", 2),
    ("mod.conf", "depends = a>=1", 1), ("mod.conf", "name = bad\n\0", 2), ("depends.txt", "a\n# b c\n", 2)])
def test_a_broken_file_makes_that_one_mod_invalid(mods, file, text, line):
    write_files(mods.root / "all", {"modpack.txt": "", "good/init.lua": "", "bad/init.lua": "", f"bad/{file}": text})
    place = f"root/all/bad/{file}:{line}: "
    assert sorted(listed(mods)) == ["all", "good"]
    assert place in mods.run("load", "bad", status=3).stderr
    for target in ([], ["root/all/bad"], ["root/all/bad/init.lua"], ["root"]):
        assert place in mods.run("check", *target, status=1).stdout
    mods.run("load", "all")
    assert mods.order() == ["good", "all"]


def test_check_knows_a_mod_by_its_path_without_a_workspace(ws):
    write_files(ws.top, {"bad/mod.conf": "broken", "a.wad": "PWAD"})
    for target in ("./bad", "bad/mod.conf"):
        done = ws.run("check", target, env={"PACK_PATH": None}, status=1)
        assert "mod.conf:1: error: this line has no '='" in done.stdout
    ws.run("check", "--strict", "a.wad", env={"PACK_PATH": None})


def test_a_modpack_recommends_its_mods_and_only_those_get_links(mods):
    configure(mods, "links: worldmods")
    write_files(mods.root / "wires", {
        "modpack.conf": "", "README": "", "wires/init.lua": "", "wires/Info": "alias: feature.w", "notes/x": "",
        "one/mod.conf": "name = lamp\ndepends = wires", "more/modpack.txt": "", "more/deep/init.lua": ""})
    mods.run("load", "wires-modpack")
    assert sorted(mods.order()) == ["deep", "lamp", "more", "wires", "wires-modpack"]
    links = ["deep", "lamp", "wires"]
    assert sorted(os.listdir(mods.top / "worldmods")) == mods.lines("run", "--", "ls", "{links}") == links
    assert mods.lines("ls", "/packs/wires-modpack") == ["modpack.conf", "notes", "README"]
    assert "has no link" in mods.run("path", "wires-modpack", status=1).stderr
    assert len(mods.lines("tree", "wires-modpack")) == 5
    write_files(mods.root / "wires", {"one/mod.conf": "name = bulb", "notes/init.lua": ""})
    assert mods.json("info", "wires-modpack")["recommends"] == ["more", "notes", "bulb", "wires"]


def test_live_and_cached_catalogs_agree_with_a_new_scan_through_random_edits(mods):
    chance = random.Random(7)
    folders = ["a", "a/b", "a/b/c", "a/d", "e", "e/f.pack"]
    files = ["init.lua", "mod.conf", "modpack.txt", "depends.txt", "x.wad", "x.deh", "y.pk3"]

    def catalog(*flags):
        packs = mods.json(*flags, "list")["packs"]
        values = [mods.json(*flags, "meta", pack["id"]) for pack in packs[:3]]
        return packs, values, mods.json(*flags, "check", status=None)
    for turn in range(24):
        for _ in range(4):
            path = mods.root / chance.choice(folders) / chance.choice(files)
            if chance.random() < 0.05:
                shutil.rmtree(path.parent, ignore_errors=True)
            elif path.exists() and chance.random() < 0.7:
                path.unlink()
            else:
                text = f"name = m{turn}" if path.name == "mod.conf" else f"m{turn}?"
                write_files(path.parent, {path.name: zip_bytes({"x": ""}) if path.suffix == ".pk3" else text})
        if turn % 8 == 5:
            configure(mods, formats=f"formats <{chance.choice(['wad', 'luanti, pk3', 'pk3, wad, luanti'])}>")
        live = catalog()
        assert live == catalog("--fresh"), turn
        if turn % 4 == 3:
            time.sleep(0.03)  # only settled files are cached
            mods.run("rescan")
            mods.run("stop")
            assert live == catalog() and mods.json("status")["cache"] == "loaded", turn


def test_a_cache_from_other_formats_is_not_believed(mods):
    write_files(mods.root, {"a.wad": "", "b/init.lua": ""})
    for formats, expected in (("wad", ["a"]), ("luanti", ["b"]), ("", [])):
        configure(mods, formats=f"formats <{formats}>")
        time.sleep(0.03)
        assert list(listed(mods)) == expected
        mods.run("stop")


def test_the_hint_leads_to_a_workspace_that_has_the_mods(ws):
    ws.env.update(PACK_PATH=None, PACK_HOME=None)
    write_files(ws.top / "my mods", {"a.wad": "", "deep/b/init.lua": "", "t.c.pack/x.pk3": ""})
    ws.run("--root", "my mods", "load", "t.c")
    assert "wad, luanti" in ws.run("--root", "my mods", "load", "a", status=3).stderr
    ws.run("--root", "my mods", "check", "t.c")
    ws.execute(*shlex.split(ws.run("--root", "my mods", "list").stderr.partition("try: ")[2]))
    done = ws.run("list")
    assert (len(done.stdout.splitlines()), done.stderr, ws.order()) == (3, "", ["t.c"])
    (ws.top / "packd.conf").write_text('roots <"my mods">\nexclude <deep>')
    assert "formats <wad>" in ws.run("list").stderr
    (ws.top / "packd.conf").write_text('roots <"my mods">\nformats <>')
    assert ws.run("list").stderr == ""


def test_doomsdays_warnings_are_for_packs_and_can_be_turned_off(mods):
    write_files(mods.root, {"t.a.pack/x": "", "b.pk3": zip_bytes({"info.txt": "about"})})
    assert {row["file"].rpartition("root/")[2] for row in mods.json("check")["problems"]} == {"t.a.pack"}
    configure(mods, "doomsday: False")
    write_files(mods.top, {"t.c.pack/x": ""})
    assert mods.run("install", "t.c.pack").stderr == mods.run("check", "--strict").stdout == ""
    for line in ("doomsday: maybe", "formats <wads>"):
        configure(mods, formats=line)
        assert "packd.conf:2: " in mods.run("--fresh", "list", status=None).stderr


def test_init(ws):
    ws.env.update(PACK_PATH=None, PACK_HOME=None)
    write_files(ws.top / "packs", {"t.a.pack/x": "", "b.wad": ""})
    ws.run("load", "t.a")
    assert "pk3,wad,luanti" in ws.run("init", "--formats", "wads", status=2).stderr
    text = ws.json("init", "--formats", "wad,pk3", "--dry-run")["text"]
    assert not (ws.top / "packd.conf").exists()
    assert ws.lines("init", "--formats", "wad,pk3") == [str(ws.top / "packd.conf")]
    assert (ws.order(), len(ws.lines("list")), ws.json("status")["problems"]) == (["t.a"], 2, [])
    ws.run("init", status=3)
    assert (ws.top / "packd.conf").read_text() == text
    # Each setting that it shows in a comment is right, too.
    lines = [line[2:] if line[:2] == "# " and line[2].islower() else line for line in text.splitlines()]
    (ws.top / "packd.conf").write_text("\n".join(lines))
    assert ws.run("check", "--strict", "./packd.conf").stdout == ""


@pytest.mark.parametrize("files, root", [({}, "packs"), ({"m/init.lua": ""}, "."), ({"mods/m/init.lua": ""}, "mods")])
def test_init_finds_where_the_mods_are(ws, files, root):
    ws.env["PACK_PATH"] = None
    write_files(ws.root, files)
    ws.run("-C", "root", "init", "--formats", "luanti")
    status = ws.json("-C", "root", "status")
    assert (status["roots"], status["packs"], status["problems"]) == ([str(ws.root / root)], len(files), [])


PK3 = zip_bytes({"x.cfg": "", "lua/init.lua": ""})


@pytest.mark.parametrize("name, contents, expected", [
    ("My Map (1).wad", b"PWAD", {"My Map.wad": b"PWAD"}),
    ("a.pk3", PK3, {"a.pk3": PK3}),
    ("a.zip", zip_bytes({"x.cfg": ""}), {"a.zip": None}),
    ("av.zip", zip_bytes({"AV.WAD": "w", "AV.DEH": "d", "av.txt": "", "in/b.pk3": PK3}),
     {"AV.WAD": b"w", "AV.DEH": b"d", "b.pk3": PK3}),
    ("x.zip", zip_bytes({"sea-1a2b/mod.conf": "name = sea", "sea-1a2b/t/x": "x", "sea-1a2b/.git/y": ""}),
     {"sea/mod.conf": b"name = sea", "sea/t/x": b"x"}),
    ("sea-master.tar.gz", tar_bytes({"init.lua": "i"}, "gz"), {"sea/init.lua": b"i"}),
    ("all", {"modpack.txt": "", "m/init.lua": "i"}, {"all/modpack.txt": b"", "all/m/init.lua": b"i"}),
    ("both.zip", zip_bytes({"t.a.pack/init.lua": ""}), {"t.a.pack": None}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_install_keeps_a_mod_in_the_form_that_its_game_reads(mods, name, contents, expected):
    write_files(*((mods.top / name, contents) if isinstance(contents, dict) else (mods.top, {name: contents})))
    paths = mods.lines("install", "--dry-run", name)
    assert not list(mods.root.iterdir())
    assert mods.lines("install", name) == paths
    assert {str(mods.root / path) for path in listed(mods).values()} >= set(paths)
    assert "installed already" in mods.run("install", name).stderr
    found = {str(path.relative_to(mods.root)): path.read_bytes() for path in mods.root.rglob("*") if path.is_file()}
    assert found.keys() == expected.keys() and all(expected[path] in (None, found[path]) for path in found)


def test_install_replaces_only_another_copy_of_the_same_mod(mods):
    write_files(mods.root, {"av.deh": "", "sea/mod.conf": "name = lake", "sky/x.wad": "", "sun/init.lua": "old"})
    write_files(mods.top / "in", {"av.wad": "", **{f"{name}/init.lua": "new" for name in ("sea", "sky", "sun")}})
    mods.run("install", *(mods.top / "in").iterdir())
    assert listed(mods) == {"av": "av.wad", "av.deh": "av.deh", "lake": "sea", "sea": "sea-2/sea", "sky": "sky/sky",
                            "sun": "sun", "x": "sky/x.wad"}
    assert os.listdir(mods.root / ".trash") == ["sun"] and (mods.root / "sun/init.lua").read_text() == "new"
    assert mods.lines("install", "in/av.wad", "--id", "other") == [str(mods.root / "other.wad")]


def test_a_broken_mod_is_not_installed(mods):
    write_files(mods.top, {"a.zip": zip_bytes({"a/mod.conf": "name = a\nbroken"}), "b.pk3": "no ZIP"})
    assert "a.zip/a/mod.conf:2: " in mods.run("install", "a.zip", status=3).stderr
    mods.run("install", "b.pk3", status=3)
    assert not list(mods.root.iterdir())


@pytest.mark.parametrize("file", ["m.wad", "m/init.lua"])
def test_undo_knows_a_mod_in_the_trash(mods, file):
    write_files(mods.root, {file: ""})
    for command in ("load", "unload", "remove"):
        mods.run(command, "m")
    mods.execute("sh", "-c", mods.run("undo", status=3).stderr.partition("try: ")[2])
    assert mods.order() == ["m"]


@pytest.mark.parametrize("action", [FAIL_ONCE, KILL], ids=["once", "killed"])
def test_installing_folders_changes_the_root_wholly_or_not_at_all(mods, action):
    def lay_out():
        shutil.rmtree(mods.root)
        write_files(mods.root, {"a/init.lua": "old"})
        return picture(mods.root)
    write_files(mods.top, {"in.zip": zip_bytes({"a/init.lua": "new", "b/init.lua": "", "b/t/x": "x"})})
    packd, params, old = FaultyPackd(mods), {"files": [str(mods.top / "in.zip")]}, lay_out()
    packd.start().call("install", **params)
    done = picture(mods.root)
    for nth in packd.sweep():
        lay_out()
        packd.connection.call("order")
        packd.arm(DISK, nth, action)
        reply = packd.ask("install", **params)
        packd.disarm()
        packd.end()
        packd.start().call("order")
        assert picture(mods.root) in ([old, done] if reply is None else [done] if "result" in reply else [old]), nth
        assert not list(mods.root.glob(".packd-*")), nth


def test_a_luanti_mod_is_never_wholly_hidden(mods):
    write_files(mods.root, {"a/init.lua": "a", "b/init.lua": "b", "c.pk3": zip_bytes({"x": "c"}),
                            "d.pk3": zip_bytes({"x": "d"})})
    mods.run("load", "a", "b", "c", "d")
    assert [notice.split()[0] for notice in mods.json("overrides")["notices"]] == ["c"]


@pytest.mark.parametrize("files", [
    {"mod.conf": "name = sea\ndepends = base", "init.lua": ""},
    {"modpack.conf": "name = ocean", "the sea/mod.conf": "name = sea\ndepends = base", "the sea/init.lua": ""}])
def test_a_built_luanti_mod_installs_as_the_same_mod(mods, files):
    write_files(mods.root, {"base/init.lua": ""})
    write_files(mods.top / "my mod", files)
    done = mods.run("build", "my mod")
    name = "sea" if "mod.conf" in files else "ocean"
    assert (done.stdout, done.stderr) == (f"{mods.top}/{name}.zip\n", "")
    mods.run("install", f"{name}.zip", "--load")
    assert mods.order()[:2] == ["base", "sea"] and picture(mods.root / name) == picture(mods.top / "my mod")


def test_build_and_install_name_the_format_that_is_not_set(ws):
    write_files(ws.top, {"sea/init.lua": "", "a.wad": "PWAD"})
    assert "formats <luanti>" in ws.run("build", "sea").stderr
    assert "formats <wad>" in ws.run("install", "a.wad", status=3).stderr


def test_install_and_remove_say_what_happens_to_files_of_one_stem(mods):
    write_files(mods.top, {"av.deh": "patch", "av.wad": "PWAD"})
    mods.run("install", "av.deh", "--load")
    told = mods.run("install", "av.wad").stderr
    assert "av.deh is av.deh now, not av" in told and "stays loaded" not in told
    mods.execute(*shlex.split(told.partition("try: ")[2].splitlines()[0]))
    assert mods.order() == ["av", "av.deh"]
    assert mods.json("install", "av.deh")["notices"] == [f"{mods.root}/av.deh is installed already"]
    mods.run("unload", "av")
    told = mods.run("remove", "av").stderr
    assert "av.deh is av now, not av.deh" in told and "av.deh is in the load order, and is missing now" in told
    mods.execute(*shlex.split(told.partition("try: ")[2].splitlines()[0]))
    assert mods.order() == ["av"]


def test_a_mod_built_in_its_own_folder_stays_out_of_its_modpack(mods):
    write_files(mods.top, {"ocean/modpack.conf": "", "ocean/sea/init.lua": ""})
    assert mods.lines("-C", "ocean/sea", "build", ".") == [str(mods.top / "sea.zip")]
