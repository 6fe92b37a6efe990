"""ZIPs, links and files as people make them, and as nobody should."""
import io
import json
import os
import struct
import zipfile

import pytest

from authoring import ids
from harness import write_files, zip_bytes
from viewing import DAMAGED, Host, deflate, entry, raw_zip, unicode_path


def put(ws, content, name="t.a"):
    (ws.root / f"{name}.pack").write_bytes(content)


def files_of(ws, name="t.a"):
    ws.run("load", name)
    return [path for _, path in ws.rows("find", f"/packs/{name}/**")]


def findings(ws, name="t.a"):
    done = ws.run("check", ws.root / f"{name}.pack", status=None)
    return done.stdout + done.stderr


def refusal(ws, name="t.a"):
    return ws.run("load", name, status=3).stderr


def test_a_zip_from_windows(ws):
    put(ws, raw_zip(entry("gfx\\"), entry("gfx\\x.png", "x"), entry("sub.pack\\Info", "title: Sub")))
    assert ws.rows("list") == [["t.a", "0", "available", ""], ["t.a.sub", "0", "available", "Sub"]]
    assert files_of(ws) == ["gfx/x.png"] and ws.run("cat", "gfx/x.png").stdout == "x"


@pytest.mark.parametrize("zipped", [False, True])
def test_litter_from_macos(ws, zipped):
    litter = dict.fromkeys(["__MACOSX/._Info", "__MACOSX/sub.pack/Info", "._Info", ".DS_Store", "gfx/.DS_Store",
                            "._sub.pack", ".git/x.pack/Info", "textures/__MACOSX/a.png"], b"\0\5\26\7")
    for name in "ab":
        ws.pack(f"t.{name}", "title: T\nversion: 1\nlicense: CC0\ntags: t", {**litter, f"gfx/{name}": ""},
                zipped=zipped)
    assert ids(ws) == ["t.a", "t.b"]
    assert files_of(ws) == ["gfx/a", "Info"] and files_of(ws, "t.b") == ["gfx/b", "Info"]
    assert ws.run("overrides", status=None).stdout == ""
    ws.run("check", "--strict")


@pytest.mark.parametrize("name, wrapper", [
    ("t.b", "a-main/"), ("t.b", "t.b.pack/"), ("t.b_2", "T.B.pack/"), ("t.b", "repo/t.b.pack/"),
    ("t.b", "./t.b_1.pack/main/")])
def test_one_extra_folder_is_unwrapped(ws, name, wrapper):
    put(ws, raw_zip(entry(wrapper.split("/")[0] + "/"), entry("__MACOSX/x"), entry(wrapper + "Info", "title: B"),
                    entry(wrapper + "gfx/x", "x"), entry(wrapper + "sub.pack/y", "y")), name)
    assert ids(ws) == ["t.b", "t.b.sub"]
    assert files_of(ws, "t.b") == ["gfx/x", "Info"] and files_of(ws, "t.b.sub") == ["y"]
    assert "inside the folder" in findings(ws, name)


@pytest.mark.parametrize("files, packs, own", [
    ({"gfx/x": ""}, ["t.a"], ["gfx/x"]),
    ({"sub.pack/Info": ""}, ["t.a", "t.a.sub"], []),
    ({"docs/Info": "", "x": ""}, ["t.a"], ["docs/Info", "x"]),
    ({"plain/u.pack/Info": "", "empty.pack/": ""}, ["t.a", "t.a.empty", "u"], []),
    ({}, ["t.a"], []),
])
def test_other_lone_folders_stay(ws, files, packs, own):
    put(ws, zip_bytes(files))
    ws.run("load", "t.a")
    assert ids(ws) == packs and [path for _, path in Host(ws).ask("find", "/packs/t.a")] == own


def test_names_in_any_encoding(ws):
    local = b"\x8f\xe0\xa8.txt"
    put(ws, raw_zip(entry("café.txt".encode("cp437"), "1"), entry("naïve.txt", "2"),
                    entry(b"\xff.txt", "3", flags=0x800),
                    entry(local, "4", extra=unicode_path(local, "При.txt"))))
    write_files(ws.pack("t.b"), {os.fsdecode(b"d\xe9j\xe0/vu"): "5", "gfx\\x.png": "6", "..\\up": "7"})
    assert files_of(ws) == ["café.txt", "naïve.txt", "\xa0.txt", "При.txt"]
    assert files_of(ws, "t.b") == ["déjà/vu", "gfx/x.png"]
    assert ws.run("cat", "CAFÉ.txt", "nai\u0308ve.txt", "при.txt", "déjà/vu", "gfx/x.png").stdout == "12456"
    assert "not UTF-8" in findings(ws, "t.b")


class Pipe(io.BytesIO):
    """Makes zipfile write data descriptors."""

    def seek(self, *_):
        raise OSError


def test_zip64_descriptors_and_comments(ws):
    out = Pipe()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"PK\5\6" + b"made by hand " * 100
        with archive.open("wide", "w", force_zip64=True) as file:
            file.write(b"wide")
        for number in range(66_000):
            archive.writestr(f"many/{number}", str(number), zipfile.ZIP_STORED)
    put(ws, out.getvalue())
    assert len(files_of(ws)) == 66_001
    assert ws.run("cat", "wide", "many/65999").stdout == "wide65999"


def test_a_count_that_wrapped_around(ws):
    put(ws, raw_zip(*(entry(str(number), method=0) for number in range(65_540))))
    assert len(files_of(ws)) == 65_540


def test_data_past_4_gib(ws):
    with open(ws.root / "t.a.pack", "wb") as file:
        file.seek(5 << 30)
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("far", "away")
    assert files_of(ws) == ["far"] and ws.run("cat", "far").stdout == "away"


@pytest.mark.parametrize("changes, cause", [
    ({"flags": 1}, "encrypted"),
    ({"method": 9}, "Deflate64"),
    ({"crc": 1}, "CRC"),
    ({"crc": 1, "method": 0}, "CRC"),
    ({"size": 10}, "declared size"),
    ({"size": 0, "crc": 0}, "declared size"),
    ({"size": 5000}, "declared size"),
    ({"size": 0xfffffffe}, "declared size"),
    ({"size": 10, "method": 0}, "declared size"),
    ({"packed": deflate(b"content " * 100) + bytes(2 << 20)}, "declared size"),
    ({"packed": b"\7 not deflate"}, "cannot be decoded"),
])
def test_an_unreadable_entry_is_named_and_the_rest_work(ws, changes, cause):
    put(ws, raw_zip(entry("bad.bin", "content " * 100, **changes), entry("good", "fine")))
    ws.run("load", "t.a")
    assert ws.run("cat", "good").stdout == "fine"
    host = Host(ws)
    assert host.refusal("read", "bad.bin").code == DAMAGED
    for message in [host.refusal("read", "bad.bin").message, ws.run("cat", "bad.bin", status=4).stderr, findings(ws)]:
        assert "t.a" in message and "bad.bin" in message and cause in message


def test_entries_that_would_leave_the_pack(ws):
    names = ["../up", "/absolute", "a/../../up", "..\\..\\up", "C:/drive/letter", "nul\0name"]
    put(ws, raw_zip(*(entry(name, "x") for name in names), entry("link", "/etc/passwd", mode=0o120777),
                    entry("linked.pack", "..", mode=0o120777), entry(".//kept", "x")))
    assert ws.run("load", "t.a").stderr.count("left out") > 0
    assert ids(ws) == ["t.a"] and files_of(ws) == ["kept"]
    assert findings(ws).count("left out") == len(names) + 2
    assert os.listdir(ws.lines("path", "t.a")[0]) == ["kept"]
    assert not list(ws.top.rglob("up"))


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_names_that_differ_only_in_case(ws, zipped, step):
    files = [("Gfx/x.png", "x"), ("gfx/y.png", "y"), ("readme", "lower"), ("README", "upper"), ("ReadMe", "mixed")]
    ws.pack("t.a", files=dict(files[::step]), zipped=zipped)
    assert files_of(ws) == ["Gfx/x.png", "gfx/y.png", "README"]
    assert ws.lines("ls", "GFX") == ["x.png", "y.png"] and ws.run("cat", "readme").stdout == "upper"
    assert findings(ws).count("differs from README only in letter case") == 2


def test_repeated_entries_and_packs(ws):
    put(ws, raw_zip(entry("x", "old"), entry("x", "new"), entry("Sub.pack/a"), entry("sub.pack/b"), entry("sub.pack")))
    assert ids(ws) == ["t.a", "t.a.Sub"] and files_of(ws, "t.a.sub") == ["a", "b"]
    assert files_of(ws) == ["x"] and ws.run("cat", "x").stdout == "new"


def test_links_and_fifos_in_a_folder(ws):
    write_files(ws.top, {"elsewhere/x": "linked", "secret": "s"})
    pack = ws.pack("t.a", files={"kept": ""})
    for name, target in {"sub.pack": ws.top / "elsewhere", "out": ws.top / "secret", "loop": ".", "gone": "no"}.items():
        (pack / name).symlink_to(target)
    os.mkfifo(pack / "Info")
    assert files_of(ws) == ["kept"] and files_of(ws, "t.a.sub") == ["x"]
    assert ws.run("cat", "x").stdout == "linked"
    report = findings(ws)
    assert all(f"t.a.pack/{name}: warning" in report for name in ["out", "loop", "gone", "Info"])


@pytest.mark.parametrize("zipped", [False, True])
def test_odd_characters_in_a_file_name_stay_text(ws, zipped):
    name = 'a\tb\nc"\x1b[31m[1]*'
    ws.pack("t.a", files={name: "odd"}, zipped=zipped)
    ws.run("load", "t.a")
    assert len(ws.rows("find", "*")[0]) == 2 and len(ws.lines("ls")) == 1 and "\x1b" not in ws.run("ls").stdout
    assert json.dumps(name) in json.dumps(ws.json("ls"))
    assert ws.run("cat", name).stdout == "odd" and ws.lines("which", "--all", name) == ["t.a"]


def test_a_zip_cut_short_never_passes_for_the_one_inside_it(ws):
    inner = zip_bytes({"Info": "title: Inner"})
    whole = zip_bytes({"inner.pack": inner, "Info": "title: Outer"}, zipfile.ZIP_STORED)
    for broken in [whole[:whole.index(inner) + len(inner)], whole[:-1], whole + inner, b"", b"#!/bin/sh\n" + whole]:
        put(ws, broken)
        assert "ZIP" in refusal(ws)


def test_a_broken_pack_hides_no_other(ws):
    ws.pack("t.a", "title: A\n}", {"good.pack": zip_bytes({"x": "x"}), "bad.pack": "no zip"}, zipped=True)
    assert "t.a.pack/Info:2" in refusal(ws) and "t.a.pack/bad.pack" in refusal(ws, "t.a.bad")
    assert files_of(ws, "t.a.good") == ["x"]


@pytest.fixture
def capped(ws):
    """packd runs with little memory and CPU time, beside a pack that has to go on working."""
    ws.pack("t.bystander", files={"x": "fine"})
    pid = ws.start_capped(512)
    ws.run("load", "t.bystander")
    yield ws
    assert ws.run("cat", "/packs/t.bystander/x").stdout == "fine" and ws.pid() == pid


def repeated(content, count, name="p{}.pack", **changes):
    """A ZIP whose entries all point at the same data."""
    first = entry(name.format(0), content, **changes)
    return raw_zip(first, *({**first, "name": name.format(n).encode(), "same_as": 0} for n in range(1, count)))


def test_too_many_entries(capped):
    end64 = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, 2_000_001, 2_000_001, 0, 0)
    put(capped, end64 + struct.pack("<4sIQI", b"PK\6\7", 0, 0, 1) + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2))
    assert "2,000,000" in refusal(capped)


def test_a_nested_zip_too_large_to_inflate(capped):
    put(capped, raw_zip(entry("big.pack", packed=bytes(2 << 20), size=(1 << 30) + 1), entry("own", "x")))
    assert "1 GiB" in refusal(capped, "t.a.big") and files_of(capped) == ["own"]


def test_a_nested_zip_that_claims_more_than_there_is_memory(capped):
    put(capped, raw_zip(entry("big.pack", packed=bytes(2 << 20), size=1 << 30)))
    assert "cannot be decoded" in refusal(capped, "t.a.big")


def test_an_info_too_large(capped):
    put(capped, raw_zip(entry("Info", packed=deflate(bytes(1 << 20)) * 1000, size=1 << 30)))
    assert "8 MiB" in refusal(capped)


@pytest.mark.parametrize("method", [0, 8])
def test_zips_that_multiply(capped, method):
    content = raw_zip()
    for _ in range(14):
        content = repeated(content, 16, method=method)
    put(capped, content)
    assert "limit" in refusal(capped) and ids(capped) == ["t.bystander"]


def test_zips_that_inflate_to_terabytes(capped):
    put(capped, repeated(repeated(raw_zip(entry("x", bytes(30 << 20), method=0)), 200), 200))
    assert "1 GiB" in refusal(capped)


def test_one_large_info_many_times(capped):
    put(capped, repeated("notes: " + "x" * (4 << 20), 5000, "p{}.pack/Info"))
    assert "limit" in refusal(capped)


@pytest.mark.parametrize("as_zips", [False, True])
def test_packs_nested_too_deep(capped, as_zips):
    content = zip_bytes({"p.pack/" * 40 + "x": "40", "p.pack/" * 15 + "x": "15"})
    for depth in range(40, -1, -1) if as_zips else []:
        content = zip_bytes({"p.pack": content, "x": str(depth)})
    put(capped, content)
    assert "limit of 16" in refusal(capped, "t.a" + ".p" * 16)
    assert files_of(capped, "t.a" + ".p" * 15) == ["x"] and capped.run("cat", "x").stdout == "15"


def test_folders_nested_too_deep(capped):
    put(capped, zip_bytes({"d/" * 129 + "x": ""}))
    put(capped, zip_bytes({"d/" * 128 + "x": ""}), "t.b")
    capped.pack("t.c", files={"d/" * 140 + "x": "", "near": ""})
    assert "limit of 128" in refusal(capped) and "limit of 128" in findings(capped, "t.c")
    assert files_of(capped, "t.b") == ["d/" * 128 + "x"] and files_of(capped, "t.c") == ["near"]


def test_thousands_of_packs_in_one_zip(capped):
    inner = zip_bytes({f"p{n}.pack/{name}": str(n) for n in range(8000) for name in "abc"}, zipfile.ZIP_STORED)
    put(capped, zip_bytes({"all.pack": inner}))
    capped.run("load", "t.a.all.p7*")
    assert capped.run("cat", "/packs/t.a.all.p7999/b").stdout == "7999"
