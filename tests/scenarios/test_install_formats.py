"""Every sound tar is installed, and no damaged archive is."""
import os
import tarfile
import zipfile

import pytest

from authoring import INFO, flipped, ids, noise, picture, save, tar_bytes, unzipped
from harness import write_files, zip_bytes

FILES = {"Info": INFO.encode(), "data": noise(3000), "text": b"plain words " * 200}
COMPRESSORS = {"gz": ["gzip"], "bz2": ["bzip2"], "xz": ["xz"], "lz": ["lzip"], "zst": ["zstd"], "lz4": ["lz4"]}


def compress(ws, suffix, data):
    return ws.execute(*COMPRESSORS[suffix], "-c", input=data, text=False).stdout


def archive_of(ws, suffix):
    if suffix == "zip":
        return zip_bytes(FILES)
    if suffix == "7z":
        write_files(ws.top / "files", FILES)
        ws.execute("7z", "a", "-mx0", "../made.7z", ".", cwd=ws.top / "files")
        return (ws.top / "made.7z").read_bytes()
    # The padding puts the checksum far past the tar's end mark.
    return compress(ws, suffix[len("tar."):], tar_bytes(FILES) + bytes(300_000))


@pytest.mark.parametrize("suffix", [f"tar.{name}" for name in COMPRESSORS] + ["7z", "zip"])
def test_damage_is_refused_or_changes_no_byte(ws, suffix):
    sound, packd = archive_of(ws, suffix), ws.connect()
    packd.call("install", files=[str(save(ws, f"t.a.{suffix}", sound))])
    assert unzipped(ws.root / "t.a.pack") == FILES
    places = [*range(0, len(sound), len(sound) // 30), *range(len(sound) - 12, len(sound))]
    places += [sound.rindex(b"data")] if suffix == "zip" else []
    refused = 0
    for damaged in [flipped(sound, at) for at in places] + [sound[:-cut] for cut in (1, 4, 9, 2000)]:
        reply = packd.ask("install", files=[str(save(ws, f"t.a.{suffix}", damaged))])
        refused += "error" in reply
        assert "error" not in reply or reply["error"]["code"] == 3, reply
        assert unzipped(ws.root / "t.a.pack") == FILES
    assert refused > 30


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_tar_compressed_in_several_parts(ws, suffix):
    tar = tar_bytes(FILES)
    parts = compress(ws, suffix, tar[:2000]) + compress(ws, suffix, tar[2000:])
    ws.run("install", save(ws, f"t.a.tar.{suffix}", parts))
    assert unzipped(ws.root / "t.a.pack") == FILES


def with_pax_header(records):
    header = tarfile.TarInfo("header")
    header.type, header.size = tarfile.XHDTYPE, len(records)
    return header.tobuf(tarfile.USTAR_FORMAT) + records.ljust(512, b"\0") + tar_bytes(FILES)


@pytest.mark.parametrize("make, cause", [
    (lambda: flipped(tar_bytes(FILES), 1024), "amaged"),
    (lambda: with_pax_header(b"x9 path=the/real/name\n"), "pax"),
    (lambda: tar_bytes(FILES) + tar_bytes({"more": "x"}), "entries follow its end"),
    (lambda: tar_bytes(FILES)[:1024] + bytes(512) + tar_bytes(FILES)[1536:], "entries follow its end"),
], ids=["header", "pax header", "two tars", "zeroed header"])
def test_a_tar_that_would_lose_entries_is_refused(ws, make, cause):
    assert cause in ws.run("install", save(ws, "t.a.tar", make()), status=3).stderr
    assert picture(ws.root) == {}


@pytest.mark.parametrize("options", [["--format=gnu", "-S"], ["--format=oldgnu", "-S"], ["--format=pax", "-S"],
                                     ["--format=pax", "--sparse-version=0.0"], ["--format=ustar"], ["--format=v7"]],
                         ids=" ".join)
def test_links_holes_and_long_names_in_a_tar(ws, options):
    folder = ws.top / "in"
    long_name = "n" * (60 if options[0] in ("--format=ustar", "--format=v7") else 200)
    write_files(folder, FILES | {f"PK/{long_name}": "long", "empty": "", "é/日本": "wide"})
    for name, target in {"again": "data", "PK/again": "data", "void": "empty", "short": f"PK/{long_name}"}.items():
        os.link(folder / target, folder / name)
    for name, offsets in {"hole": [], "ends in a hole": [0], "holes": [100_000, 299_999]}.items():
        with open(folder / name, "wb") as file:
            file.truncate(300_000)
            for offset in offsets:
                os.pwrite(file.fileno(), b"x", offset)
    ws.execute("tar", *options, "-cf", "t.a.tar", "-C", folder, ".", env={"LC_ALL": "C.UTF-8"})
    assert ws.run("install", "t.a.tar").stderr == ""
    assert unzipped(ws.root / "t.a.pack") == {name: data for name, data in picture(folder).items() if data is not None}


def test_a_link_has_the_bytes_that_its_file_had_then(ws):
    entries = tar_bytes({"Info": INFO, "./x": "old", "link": (tarfile.LNKTYPE, "x")})[:2560]
    done = ws.run("install", save(ws, "t.a.tar", entries + tar_bytes({"x": "new"})))
    assert unzipped(ws.root / "t.a.pack") == {"Info": INFO.encode(), "link": b"old", "x": b"new"}
    assert "a later entry has the same name" in done.stderr


def test_a_link_may_lead_into_another_pack_of_the_tar(ws):
    files = {"t.a.pack/x": "shared", "t.b.pack/y": (tarfile.LNKTYPE, "t.a.pack/x")}
    ws.run("install", save(ws, "both.tar", tar_bytes(files)))
    assert unzipped(ws.root / "t.b.pack") == {"y": b"shared"}


@pytest.mark.parametrize("trailer", [b"PK\5\5\0\0", b"\n", bytes(10240), bytes(200_000), noise(500)],
                         ids=lambda trailer: str(len(trailer)))
def test_bytes_may_follow_a_zip(ws, trailer):
    inner = zip_bytes({"y": "inner"}) + trailer
    ws.run("install", save(ws, "t.a.zip", zip_bytes({"Info": INFO, "x": "outer", "in.pack": inner}) + trailer))
    ws.run("load", "t.a", "t.a.in")
    assert ws.run("cat", "x", "y").stdout == "outerinner"


def test_bytes_in_front_of_a_zip_are_named(ws):
    inner = zip_bytes({"Info": INFO})
    outer = zip_bytes({"inner.pack": inner, "x": noise(99)}, zipfile.ZIP_STORED)
    for broken in (b"#!/bin/sh\n" + inner, outer[:outer.index(inner) + len(inner) + 20], inner + inner):
        assert "bytes in front" in ws.run("install", save(ws, "t.a.zip", broken), status=3).stderr
        write_files(ws.root, {"t.a.pack": broken})
        assert "bytes in front" in ws.run("load", "t.a", status=3).stderr and ids(ws) == []


def packed_with_modes(ws, folder, route):
    if route == "build":
        return ws.lines("build", folder)[0]
    if route == "folder":
        return folder
    name = ws.top / f"t.a.{route}"
    ws.execute(*{"tar": ["tar", "-cf"], "zip": ["zip", "-qr"], "7z": ["7z", "a"]}[route], name, folder.name,
               cwd=folder.parent)
    return name


@pytest.mark.parametrize("route", ["build", "folder", "tar", "zip", "7z"])
def test_a_program_stays_executable_and_the_hash_ignores_it(ws, route):
    folder = ws.top / "in/t.a.pack"
    write_files(folder, {"Info": INFO, "bin/run": "#!/bin/sh\necho ran", "tool": "echo too"})
    lock = ws.run("--fresh", "--root", folder.parent, "lock", "-f", "-", "-o", "-", input="t.a").stdout
    for name in ("bin/run", "tool"):
        (folder / name).chmod(0o755)
    ws.run("install", packed_with_modes(ws, folder, route))
    ws.run("load", "t.a")
    unpacked = ws.lines("path", "t.a")[0]
    modes = [os.stat(f"{unpacked}/{name}").st_mode & 0o777 for name in ("Info", "bin/run", "tool")]
    assert modes == [0o444, 0o555, 0o555] and ws.execute(f"{unpacked}/bin/run").stdout == "ran\n"
    assert ws.run("lock", "-o", "-").stdout == lock


def test_where_every_file_is_executable_the_contents_decide(ws):
    folder = ws.pack("t.a", INFO, {"run": "#!/bin/sh", "binary": b"\x7fELF", "picture": "x"})
    for path in folder.iterdir():
        path.chmod(0o777)
    archive = zipfile.ZipFile(ws.lines("build", folder)[0])
    assert [entry.filename for entry in archive.infolist() if entry.external_attr >> 16 & 0o111] == ["binary", "run"]
