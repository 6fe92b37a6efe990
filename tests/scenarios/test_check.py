"""packctl check."""
import itertools
import random
import shutil
import zipfile

import pytest

from harness import write_files, zip_bytes

HEAD = "title: T\nversion: 1\nlicense: MIT\ntags: t\n"  # what follows it is on line 5


def problems(ws, *targets):
    """As a compiler prints them, less the root."""
    done = ws.run("check", *targets, status=None)
    found = [line.replace(f"{ws.root}/", "").replace("root/", "") for line in done.stdout.splitlines()]
    assert done.returncode == any(": error: " in line for line in found), done.stderr
    return found


def assert_told(found, *starts):
    assert len(found) == len(starts), found
    for line, start in zip(found, starts):
        assert line.startswith(start)


def write_packs(ws, **infos):
    for name, info in infos.items():
        ws.pack(f"t.{name}", HEAD + info)


def test_sound_packs_pass_strictly_and_nothing_is_loaded(ws):
    write_packs(ws, a='requires <"t.b>=1", feature.x>\nrecommends <t.c>\nloadAfter <absent.x>\nconflicts <gone.y>',
                b="alias: feature.x\nconflicts <feature.x>\nloadAfter <feature.x>", c="requires <t.a>")
    ws.pack("t.d", HEAD + "importPath <Mod, /home/mod>\n@include <defs/a.dei>",
            {"mod/x.ds": "", "defs/a.dei": "asset a { path = ../GFX/a.png } asset b { path = . }", "gfx/a.png": ""})
    assert ws.lines("check", "--strict") == []
    assert ws.order() == []


@pytest.mark.parametrize("info, told", [
    ("a <b", "Info:5: error: the list 'a' is never closed"),
    ("recomends <x.y>", "Info:5: warning: the key 'recomends' has no effect; did you mean 'recommends'?"),
    ("aset x {}", "Info:5: warning: a block of type 'aset' has no effect; did you mean 'asset'?"),
    ("asset x {\nPath: f\n}", "Info:6: warning: the key 'Path' has no effect"),
    ("alias: a b", "Info:5: warning: the alias 'a b' is left out"),
    ("requires <t.bse>", "Info:5: error: requires t.bse, but no pack has that name; did you mean t.base?"),
    ('requires <"t.base>1">', "Info:5: error: requires t.base>1, but no version fits; there is only 1"),
    ("requires <t.base.pack>", "Info:5: warning: 't.base.pack' is a file's name"),
    ("recommends <no.such>", "Info:5: warning: recommends no.such, but no pack"),
    ("requires <t.base>\nconflicts <t.base>", "Info:6: error: conflicts with t.base, which it also requires"),
    ("requires <t.x>", "Info:5: error: these rules form a cycle: t.x requires t.x"),
    ("asset a {\npath: no.png\n}", "Info:6: warning: the path 'no.png' of asset a does not exist"),
    ("asset a { path = ../f }", "Info:5: warning: the path '../f' of asset a leaves the pack"),
    ("importPath <f>", "Info:5: warning: importPath 'f' is a file, not a folder"),
    ("importPath <.,\nmodules>", "Info:6: warning: importPath 'modules' does not exist"),
    ("plugin p { path = bin/p.so }", "Info:5: warning: the path 'bin/p.so' of plugin p does not exist"),
    ("plugin p {}", "Info:5: warning: plugin p has no 'path'"),
    ("a <b,>", "Info:5: warning: Doomsday refuses a ','"),
    ("ID: solo", "Info:5: warning: Doomsday refuses the id 'solo'"),
])
def test_each_fault_has_its_file_and_line(ws, info, told):
    write_packs(ws, base="")
    ws.pack("t.x", HEAD + info, {"f": ""})
    assert_told(problems(ws), f"t.x.pack/{told}")
    ws.run("check", "--strict", status=1)


def test_what_doomsday_would_refuse_is_a_warning(ws):
    ws.pack("t.bare")
    ws.pack("t.few", "title: T\ntags: loaded\n")
    assert_told(problems(ws), "t.bare.pack: warning: Doomsday refuses a pack without an Info",
                "t.few.pack/Info:1: warning: Doomsday refuses a pack without version, license",
                "t.few.pack/Info:2: warning: Doomsday refuses the tag 'loaded'")


def test_only_copies_of_one_version_are_duplicates(ws):
    ws.pack("a/t.x", HEAD)
    ws.pack("b/T.X", HEAD, zipped=True)
    ws.pack("c/t.x", HEAD.replace("1", "2"))
    assert_told(problems(ws), "b/T.X.pack/Info: warning: duplicate id: T.X 1 is also at a/t.x.pack")


def test_a_cycle_is_told_once_and_an_avoidable_one_never(ws):
    write_packs(ws, a="requires <t.b>", b="loadAfter <t.c>", c="", d="loadBefore <t.c>\nloadAfter <t.a>",
                e='requires <"t.f | t.c">', f="requires <t.e>")
    assert_told(problems(ws), "t.a.pack/Info:5: error: these rules form a cycle: t.a requires t.b, "
                "t.b loadAfter t.c (t.b.pack/Info:5), t.d loadBefore t.c")


def test_dependencies_that_rule_each_other_out_are_found(ws):
    write_packs(ws, a="requires <t.b, t.c>", b="conflicts <t.c>", c="")
    found = problems(ws)
    assert_told(found, "t.a.pack/Info:5: error: ")
    assert "t.b.pack/Info:5" in found[0]


def test_dependencies_that_need_two_versions_are_found(ws):
    write_packs(ws, a="requires <t.b, t.c>", b="requires <t.lib_1>", c="requires <feature.new>", lib="")
    ws.pack("t.lib_2", HEAD.replace("1", "2") + "alias: feature.new")
    assert_told(problems(ws), "t.a.pack/Info:5: error: ")


def test_a_spec_is_told_of_trouble_further_down(ws):
    write_packs(ws, a="requires <t.b>", b="requires <t.c>", c="a <", other="a <")
    found = problems(ws, "t.a")
    assert_told(found, "t.a.pack/Info:5: error: ")
    assert "t.c.pack/Info:5" in found[0]
    assert len(problems(ws, "t.[bc]")) == 2
    assert "did you mean t.other" in ws.run("check", "t.othre", status=1).stderr


def test_check_fails_exactly_when_some_pack_cannot_be_loaded(ws):
    rng, connection = random.Random(1), ws.connect()
    for _ in range(150):
        names = "abcde"
        write_packs(ws, **{name: "".join(
            f"{key} <\"{' | '.join(f't.{other}' for other in rng.sample(names.replace(name, ''), count))}\">\n"
            for key, count, odds in (("requires", rng.choice((1, 1, 2)), 0.6), ("conflicts", 1, 0.2))
            if rng.random() < odds) for name in names})
        refusals = [reply["error"]["message"] for name in names
                    if "error" in (reply := connection.ask("order", specs=[f"t.{name}"]))]
        assert connection.call("check")["ok"] == (not refusals)


@pytest.mark.parametrize("where", [0, 1400, 2799])
def test_one_pack_that_cannot_be_loaded_is_found_among_thousands_that_share_a_long_chain(ws, where):
    infos = {f"c{n}": f"requires <t.c{n + 1}>" for n in range(1400)} | {"c1400": "conflicts <t.rival>", "rival": ""}
    infos |= {f"u{n}": "requires <t.c0, t.rival>" if n == where else "requires <t.c0>" for n in range(2800)}
    ws.pack("t", zipped=True, files={f"{name}.pack/Info": HEAD + info for name, info in infos.items()})
    assert_told([line for line in problems(ws) if ": error: " in line], f"t.pack/u{where}.pack/Info:5: error: ")


def test_a_cycle_that_only_a_conflict_forces_is_found(ws):
    write_packs(ws, a='requires <"t.b | t.c">', b="loadAfter <t.a>", c="conflicts <t.a>")
    assert_told(problems(ws), "t.a.pack/Info:5: error: cannot load t.a: the rules form a cycle")


def test_a_path_may_be_a_pack_a_folder_of_packs_or_a_file(ws):
    write_packs(ws, base="")
    broken = HEAD + "requires <t.base, t.out.in>\nRecommends <a.b>"
    write_files(ws.top, {"out/t.out.pack/Info": broken, "out/t.out.pack/in.pack/Info": HEAD,
                         "t.zip.pack": zip_bytes({"Info": HEAD + "a <"}), "defs.dei": "a {\n",
                         "other/packd.conf": "root <a>\n", "order.txt": "a.b\nc.d>=x\n"})
    for target in ("./out", "out/t.out.pack/"):
        assert_told(problems(ws, target), "out/t.out.pack/Info:6: warning: the key 'Recommends'")
    assert "Info:6: warning" in problems(ws, "out/t.out.pack/Info")[-1]
    assert_told(problems(ws, "./t.zip.pack"), "t.zip.pack/Info:5: error")
    assert_told(problems(ws, "./defs.dei"), "defs.dei:1: error: this block is never closed")
    assert_told(problems(ws, "other/packd.conf"), "other/packd.conf:1: warning: the key 'root'")
    assert_told(problems(ws, "order.txt"), "order.txt:2: error: 'x' is no version")
    assert problems(ws, ws.root / "t.base.pack", "t.base") == []
    assert "no such file" in ws.run("check", ws.top / "absent", status=1).stderr


def test_entries_that_cannot_be_read_are_named(ws):
    path = ws.root / "t.z.pack"
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("Info", "crc", "deflate64", "encrypted", "sound"):
            archive.writestr(name, HEAD if name == "Info" else f"<{name}>")
        archive.getinfo("deflate64").compress_type = 9
        archive.getinfo("encrypted").flag_bits |= 1
    path.write_bytes(path.read_bytes().replace(b"<crc>", b"<CRC>"))
    found = problems(ws)
    assert_told(found, "t.z.pack/crc: error", "t.z.pack/deflate64: error", "t.z.pack/encrypted: error")
    for line, cause in zip(found, ("CRC", "Deflate64", "encrypted")):
        assert cause in line.partition("error")[2]


def test_the_loaded_order_is_audited(ws):
    write_packs(ws, a="", b="", c="")
    ws.run("load", "t.a", "t.b", "t.c")
    shutil.rmtree(ws.root / "t.c.pack")
    write_packs(ws, a="conflicts <t.b>")
    found = problems(ws)
    assert any("t.c" in line and "missing" in line for line in found)
    assert any(line.startswith("t.a.pack/Info:5: error") for line in found)


@pytest.mark.parametrize("last, errors", [("conflicts <t>", 0), ("requires <t.p0>", 1), ("requires <no.x>", 1)])
def test_a_long_chain_needs_no_stack_and_no_solving_for_each_link(ws, last, errors):
    count = 20_000
    infos = itertools.chain((f"requires <t.p{n + 1}>" for n in range(count - 1)), [last])
    ws.pack("t", zipped=True, files={f"p{n}.pack/Info": HEAD + info for n, info in enumerate(infos)})
    result = ws.json("check", status=errors)
    assert (result["packs"], result["errors"], result.get("notices", [])) == (count + 1, errors, [])


def test_many_copies_of_one_id_are_all_found_and_all_tried(ws):
    counts = {"t.a": 1, "t.b": 2, "t.c": 7, "t.d": 8, "t.many": 1600}
    for name, count in counts.items():
        for version in range(count):
            ws.pack(f"{name}_{version}", "requires <t.b_1>" if name == "t.many" else None)
    assert {name: len(ws.json("info", name)["copies"]) for name in counts} == counts
    ws.pack("t.many_7", "requires <t.b_1, t.b_0>")
    assert [line.split(":")[0] for line in problems(ws) if ": error: " in line] == ["t.many_7.pack/Info"]
    assert ws.run("check", "t.many=8").stderr == ""
