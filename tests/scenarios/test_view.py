"""What a host sees through a view."""
import os
import random
import resource
import shutil
import threading
import zipfile

import pytest

from harness import BUILD, UNPRIVILEGED, zip_bytes
from viewing import FORMS, IO, LITERAL, NOT_FOUND, STALE, USAGE, WINNERS, Host, ViewError, compressible, put


@pytest.fixture
def overlay(ws):
    ws.pack("t.a", "alias: feature.x\nasset model.m { path = \"gfx/x.png\" }",
            {"gfx/x.png": "a", "gfx/deep/only.png": "a", "a.txt": "a", "Straße/Café.txt": "a"})
    ws.pack("t.b", "alias: feature.x", {"GFX/X.png": "b", "b.txt": "b", "sub.pack/hidden.txt": "sub"}, zipped=True)
    ws.pack("t.unloaded", "", {"gfx/x.png": "never", "never.txt": "never"})
    ws.run("load", "t.a", "t.b")
    return Host(ws)


@pytest.mark.parametrize("path, found", [
    ("gfx/x.png", ("t.b", "GFX/X.png")),
    ("./gfx//deep/../X.PNG", ("t.b", "GFX/X.png")),
    ("gfx\\deep\\only.png", ("t.a", "gfx/deep/only.png")),
    ("/a.txt", ("t.a", "a.txt")),
    ("./GFX/x.png", ("t.b", "GFX/X.png")),
    ("gfx/deep//only.png", ("t.a", "gfx/deep/only.png")),
    ("STRASSE/CAFE\u0301.TXT", ("t.a", "Straße/Café.txt")),
    ("/packs/t.a/gfx/x.png", ("t.a", "gfx/x.png")),
    ("/Packs/FEATURE.X/gfx/x.png", ("t.b", "GFX/X.png")),
    ("/packs/asset.model.m/a.txt", ("t.a", "a.txt")),
    ("/packs/t.a/info", ("t.a", "Info")),
    ("x/" * 3000 + "../" * 3000 + "a.txt", ("t.a", "a.txt")),
    *[(path, None) for path in [
        "", "Info", "./info", "gfx", "never.txt", "/packs", "/packs/t.a", "/packs/t.a/b.txt", "hidden.txt",
        "sub.pack/hidden.txt", "/packs/t.unloaded/never.txt", "../a.txt", "gfx/../../a.txt",
        "/packs/t.a/../t.b/b.txt", "/packs/t.a/../t.a.pack/a.txt", "/packs/../a.txt"]],
], ids=lambda value: str(value)[:30])
def test_lookup(overlay, path, found):
    assert overlay.one("lookup", path) == found


def test_relative_lookup_stays_in_the_pack(overlay):
    start = "/packs/t.a/gfx/deep/only.png"
    assert overlay.one("relative", start, "../X.png") == ("t.a", "gfx/x.png")
    assert overlay.one("relative", start, "..\\..\\a.txt") == ("t.a", "a.txt")
    assert overlay.one("relative", start, "/packs/t.b/b.txt") == ("t.b", "b.txt")
    for path in ["../../b.txt", "../../../t.b.pack/b.txt", "/a.txt", "a.txt", ""]:
        assert overlay.one("relative", start, path) is None


def test_folders_are_merged(overlay):
    assert overlay.ask("list", "") == [("a.txt", "t.a", "a.txt"), ("b.txt", "t.b", "b.txt"), ("GFX",), ("Straße",)]
    assert overlay.ask("list", "Gfx/") == [("deep",), ("X.png", "t.b", "GFX/X.png")]
    assert overlay.column("list", "/packs/t.b") == ["b.txt", "GFX", "Info"]
    assert overlay.column("list", "/packs/") == ["asset.model.m", "feature.x", "t.a", "t.b"]
    for folder in ["gf", "a.txt", "..", "/packs/t.unloaded", "/packs/t.b/gfx/deep"]:
        assert overlay.refusal("list", folder).code == NOT_FOUND


def test_searches_are_in_load_order(overlay):
    only, first, second = ("t.a", "gfx/deep/only.png"), ("t.a", "gfx/x.png"), ("t.b", "GFX/X.png")
    assert overlay.ask("find", "*.PNG") == overlay.ask("find", "gfx/**") == [only, first, second]
    assert overlay.ask("find", "*.png", WINNERS) == [only, second]
    assert overlay.ask("find", "gfx/*") == overlay.ask("find", "gfx/x.png", LITERAL) == [first, second]
    assert overlay.ask("find", "/packs/*/gfx/x.png") == [first, second]
    assert overlay.ask("find", "/packs/feature.x") == [("t.b", "b.txt"), second, ("t.b", "Info")]
    for nothing in [("info",), ("../*",), ("x.png", LITERAL), ("gfx/*", LITERAL), ("/packs/t.unloaded/*",)]:
        assert overlay.ask("find", *nothing) == []


def test_names_and_overrides(overlay):
    assert overlay.column("loaded") == ["t.a", "t.b"]
    assert overlay.ask("names", "*.X") == [("feature.x", "t.b")]
    assert [overlay.one("provider", name) for name in ["T.A", "asset.model.m", "t.unloaded"]] == [
        ("t.a",), ("t.a",), None]
    assert overlay.ask("overrides") == [("/packs/feature.x", "t.a", "t.b"), ("GFX/X.png", "t.a", "t.b")]
    overlay.finish()


def test_an_alias_never_hides_an_id(ws):
    ws.pack("t.a", files={"x": "a"})
    ws.pack("t.b", "alias: t.a", {"y": "b"})
    ws.run("load", "t.a", "t.b")
    host = Host(ws)
    assert host.one("read", "/packs/t.a/x") == b"a"
    assert host.ask("overrides") == [("/packs/t.a", "t.b", "t.a")]


@pytest.mark.parametrize("zipped", [False, True])
def test_metadata_of_packs_and_assets(ws, zipped):
    ws.pack("t.a", "title: A\ntags: x\nlist <one, two>\nspeed $= 1 + 2\n@include <Defs/More.dei>\n"
            "asset model.m { path = \"top.md5\" }\nasset model.mm { path = \"../out\" }\n",
            {"defs/more.dei": "asset sound.s {\n path: ../Sounds/s.wav\n volume: 3\n}",
             "sounds/s.wav": "", "top.md5": ""}, zipped=zipped)
    ws.run("load", "t.a")
    host = Host(ws)
    assert host.column("meta", "t.a", "title") == ["A"]
    assert host.column("meta", "T.A", "list") == ["one", "two"]
    assert host.column("meta", "t.a", "absent") == host.column("meta", "t.none", "title") == []
    assert host.column("meta", "asset.sound.s") == ["__type__", "path", "volume"]
    assert host.column("meta", "asset.model.m") == ["__type__", "path"]
    assert host.column("meta", "asset.sound.s", "volume") == ["3"]
    assert host.one("meta_file", "asset.sound.s", "path") == ("t.a", "sounds/s.wav")
    assert host.one("meta_file", "asset.model.m", "path") == ("t.a", "top.md5")
    assert host.one("meta_file", "asset.model.mm", "path") is None
    assert host.one("is_script", "t.a", "speed") and not host.one("is_script", "t.a", "title")


def test_modules_follow_the_load_order(ws):
    ws.pack("t.a", "importPath <modules, extra>", dict.fromkeys(
        ["modules/gui.ds", "modules/Log.de", "modules/both.de", "modules/both/__init__.ds", "extra/log.ds",
         "modules/__init__.ds", "modules/deep/no.ds", "other/far.ds", "modules/x.lua", "stray.ds"], ""))
    ws.pack("t.b", "importPath <., /packs/t.a/other, /usr/share, ../t.a.pack>", {"gui/__init__.de": ""}, zipped=True)
    ws.run("load", "t.a", "t.b")
    host = Host(ws)
    expected = [("both", "t.a", "modules/both.de"), ("far", "t.a", "other/far.ds"), ("gui", "t.b", "gui/__init__.de"),
                ("Log", "t.a", "modules/Log.de")]
    assert host.ask("modules") == expected
    assert [(name, *host.one("module", name.upper())) for name, _, _ in expected] == expected
    assert [host.one("module", name) for name in ["stray", "deep/no", "../stray", "x", ""]] == [None] * 5
    assert host.ask("modules", ".lua") == [("x", *host.one("module", "x", ".py", ".lua"))]
    ws.run("move", "t.a", "--last")
    assert ws.lines("module", "gui") == ["/packs/t.a/modules/gui.ds"]


@pytest.mark.parametrize("form", FORMS)
def test_reads_and_streams_give_the_same_bytes(ws, form):
    files = {"empty": b"", "small": compressible(100), "edge": compressible(16384), "large": compressible(900_000)}
    put(ws, form, files)
    ws.run("load", "t.a")
    host, rng = Host(ws), random.Random(form)
    for name, content in files.items():
        assert host.one("read", name) == content
        assert host.one("size", name) == (str(len(content)),)
        host.ask("open", name)
        for _ in range(30):
            at, size = rng.randint(0, len(content)), rng.choice([0, 1, 500, 40_000, 400_000])
            host.ask("seek", at)
            assert host.one("take", size) + host.one("take", 7) == content[at:at + size + 7]
        assert host.refusal("seek", len(content) + 1).code == USAGE
    host.ask("close", "views too")
    host.ask("seek", 0)
    assert host.one("take", 1 << 20) == files["large"]
    host.finish()


@pytest.mark.parametrize("form", FORMS)
def test_a_changed_file_is_stale_until_the_next_view(ws, form):
    put(ws, form, {"x": "old bytes"})
    ws.run("load", "t.a")
    host = Host(ws)
    revision = host.one("revision", "t.a")
    path = ws.root / "t.a.pack/x" if form == "folder" else next(ws.root.iterdir())
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        put(ws, form, {"x": "new bytes"})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for command in ["read", "open"]:
        refusal = host.refusal(command, "x")
        assert refusal.code == STALE and "x in t.a" in refusal.message
    host.ask("acquire")
    assert host.one("read", "x") == b"new bytes"
    assert host.one("revision", "t.a") != revision


@pytest.mark.parametrize("form", ["folder", "zip", "stored"])
def test_a_stream_never_mixes_two_files(ws, form):
    put(ws, form, {"x": compressible(200_000)})
    ws.run("load", "t.a")
    host = Host(ws)
    host.ask("open", "x")
    assert host.one("take", 50_000) == compressible(200_000)[:50_000]
    put(ws, form, {"x": compressible(200_001, seed=2)})
    assert host.refusal("take", 150_000).code == STALE


def test_a_link_or_fifo_put_in_place_of_a_file_is_not_read(ws):
    pack = ws.pack("t.a", files={"link": "1", "fifo": "2", "folder/x": "3"})
    ws.pack("t.b", files={"zipped": "4"}, zipped=True)
    (ws.top / "x").write_text("s")
    ws.run("load", "t.a", "t.b")
    host = Host(ws)
    shutil.rmtree(pack)
    pack.mkdir()
    (pack / "link").symlink_to(ws.top / "x")
    (pack / "folder").symlink_to(ws.top)
    (ws.root / "t.b.pack").unlink()
    for fifo in [pack / "fifo", ws.root / "t.b.pack"]:
        os.mkfifo(fifo)
    assert [host.refusal("read", path).code for path in ["link", "fifo", "folder/x", "zipped"]] == [STALE] * 4


def test_a_zip_overwritten_during_reads(ws):
    contents = [compressible(300_000, seed) for seed in range(3)]
    versions = [zip_bytes({"x": content}, zipfile.ZIP_STORED) for content in contents]
    path = ws.root / "t.a.pack"
    path.write_bytes(versions[0])
    ws.run("load", "t.a")
    host = Host(ws)

    def overwrite():
        turn = 0
        while turn < 200 or not enough_reads.is_set():
            with open(path, "r+b" if turn % 2 else "wb") as file:
                file.write(versions[turn % 2])
            turn += 1
        path.write_bytes(versions[2])

    def read():
        try:
            assert host.one("read", "/packs/t.a/x") in contents
        except ViewError as error:
            assert error.message
            host.ask("acquire")

    writer, enough_reads = threading.Thread(target=overwrite), threading.Event()
    writer.start()
    try:
        for _ in range(20):
            read()
    finally:
        enough_reads.set()
    while writer.is_alive():
        read()
    host.ask("acquire")
    assert host.one("read", "x") == contents[2]
    host.finish()


def test_an_old_view_stays_whole(ws, overlay):
    def picture():
        return [overlay.ask(*words) for words in [("loaded",), ("find", "*"), ("names",), ("read", "gfx/x.png")]]
    before = picture()
    ws.run("unload", "t.b")
    overlay.ask("acquire", 1)
    assert overlay.one("read", "gfx/x.png") == b"a"
    ws.pack("s.new", files={"gfx/x.png": "new"})
    ws.run("load", "s.new")
    overlay.ask("acquire", 2)
    assert overlay.one("read", "gfx/x.png") == b"new"
    assert overlay.one("lookup", "/packs/t.a/a.txt") == ("t.a", "a.txt")
    overlay.ask("close")
    ws.run("stop")
    overlay.ask("use", 0)
    assert picture() == before
    overlay.finish()


def test_a_revision_changes_only_with_the_pack(ws, overlay):
    before = overlay.one("revision", "t.a")
    assert overlay.one("revision", "feature.x") == overlay.one("revision", "t.b") != before
    assert overlay.one("revision", "t.unloaded") == ("0",)
    ws.pack("t.unloaded", "title: edited")
    ws.run("stop")
    overlay.ask("acquire")
    assert overlay.one("revision", "t.a") == before


def test_a_pack_that_cannot_be_listed_says_so(ws):
    pack = ws.pack("t.a", files={"open.txt": "1", "shut/x": "2"})
    ws.pack("t.b", files={"b.txt": "3"})
    (pack / "shut").chmod(0)
    ws.execute(*UNPRIVILEGED, BUILD / "packctl", "load", "t.a", "t.b")
    host = Host(ws)
    assert [host.one("read", path) for path in ["open.txt", "b.txt"]] == [b"1", b"3"]
    assert host.column("list", "/packs/t.b") == ["b.txt"]
    for words in [("check",), ("read", "/packs/t.a/shut/x"), ("list", "/packs/t.a"), ("find", "*")]:
        refusal = host.refusal(*words)
        assert refusal.code == IO and f"{pack}/shut: Permission denied" in refusal.message
    assert host.rows == [("t.a", "open.txt"), ("t.b", "b.txt")]
    (pack / "shut").chmod(0o755)
    host.ask("acquire")
    host.ask("check")
    assert host.one("read", "shut/x") == b"2"


@pytest.mark.threads
def test_many_threads_share_a_view(ws):
    def files(name):
        return {path: f"{name}:{path}" * 40 for path in [f"own/{name}", *(f"shared/{n}" for n in range(10))]}
    for number in range(6):
        ws.pack(f"t.p{number}", files=files(f"t.p{number}"), zipped=number % 2)
    ws.pack("t.outer", files={f"{name}.pack": zip_bytes(files(f"t.outer.{name}")) for name in "ab"}, zipped=True)
    ws.pack("t.extra", files=files("t.extra"))
    ws.run("load", "t.p*", "t.outer.*")
    assert ws.execute(BUILD / "tests/view_threads", "t.extra").stdout.split() == ["18"] * 8


def test_5000_zips_need_few_descriptors(ws):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    names = [f"t.z{number:04}" for number in range(5000)]
    for name in names:
        ws.pack(name, files={f"own/{name}": name, "shared.txt": name}, zipped=True)
    ws.run("load", "t.z*", preexec_fn=few_descriptors)
    host = Host(ws, preexec_fn=few_descriptors)
    for name in names:
        assert host.one("read", f"own/{name}") == host.one("read", f"/packs/{name}/shared.txt") == name.encode()
    assert host.one("read", "shared.txt") == names[-1].encode()
    assert host.column("find", "shared.txt", LITERAL) == names
