"""packctl new and packctl build."""
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from authoring import INFO, ids, noise, picture
from harness import write_files, zip_bytes

FILES = {
    "Info": INFO,
    "gfx/b.png": noise(3000),
    "gfx/A.txt": "a" * 300_000,
    "empty": "",
    "Grüße/日本.txt": "wide",
    "sub.pack/Info": INFO,
    "sub.pack/deep.pack/x": "x",
    "plain/other.pack/Info": INFO,
    "zipped.pack": zip_bytes({"Info": INFO, "inner.pack/Info": INFO, "z": "z"}),
}


def build(ws, *args, **options):
    return Path(ws.lines("build", *args, **options)[0])


def lock_alone(ws, pack, name):
    """Every id, version and content hash that `pack` gives in a root of its own."""
    root = ws.top / name
    root.mkdir()
    (shutil.copytree if pack.is_dir() else shutil.copy)(pack, root / pack.name)
    options = ("--fresh", "--root", root)
    ws.run(*options, "lock", "-f", "-", "-o", root / "lock", input="\n".join(ids(ws, *options)))
    return (root / "lock").read_text()


def test_a_new_pack_passes_a_strict_check_and_loads(ws):
    assert ws.lines("new", "org.example.mod") == [str(ws.root / "org.example.mod.pack")]
    ws.run("check", "--strict", "org.example.mod")
    assert ws.rows("load", "org.example.mod") == [["+", "org.example.mod", "0.1"]]


@pytest.mark.parametrize("given, id", [("level_2", "level_2"), ("a.b.pack", "a.b"), ("t.café", "t.café"),
                                       ('t.o"dd$', 't.o"dd$')])
def test_a_new_pack_has_the_id_asked_for(ws, given, id):
    ws.run("new", given)
    assert ids(ws) == [id]


@pytest.mark.parametrize("id, rule", [("my mod", "white space"), ("../up", "characters"), ("feature.x", "aliases"),
                                      ("a..b", "empty segment"), ("x" * 253, "too long")])
def test_new_names_the_rule_that_an_id_breaks(ws, id, rule):
    assert rule in ws.run("new", id, status=2).stderr
    assert not picture(ws.root)


def test_new_leaves_an_existing_pack_alone(ws):
    ws.pack("maps/T.a_2", INFO, zipped=True)
    before = picture(ws.root)
    assert "T.a_2.pack" in ws.run("new", "t.a", status=3).stderr
    assert ws.lines("new", "t.b", "--dry-run") == [str(ws.root / "t.b.pack")]
    assert picture(ws.root) == before


def test_new_takes_the_first_root_that_can_be_written_or_made(ws):
    (ws.top / "file").write_text("")
    (ws.top / "packd.conf").write_text("roots <file/packs, absent/packs, root>\n")
    assert ws.lines("new", "t.a", env={"PACK_PATH": None}) == [str(ws.top / "absent/packs/t.a.pack")]


def test_the_same_folder_builds_to_the_same_bytes(ws):
    results = set()
    for turn, (zone, language, umask) in enumerate([("UTC", "C", 0o022), ("XXX+11", "C.UTF-8", 0o077),
                                                    ("YYY-13:45", "tr_TR.UTF-8", 0o002)]):
        folder = ws.top / str(turn) / "t.a.pack"
        write_files(folder, dict(sorted(FILES.items(), reverse=turn == 1)) if turn else FILES)
        write_files(folder, {f".git/{turn}": "litter"})
        for path in folder.rglob("*"):
            path.chmod(0o777 & ~umask if turn or path.is_dir() else 0o644)
            os.utime(path, (turn * 999_999_999, turn * 999_999_999))
            if os.geteuid() == 0:
                os.chown(path, turn, turn)
        output = build(ws, "--fresh", folder, cwd=folder.parent, env={"TZ": zone, "LC_ALL": language}, umask=umask)
        assert output == folder.parent / "t.a_1.2.pack"
        results.add(output.read_bytes())
    assert len(results) == 1
    with zipfile.ZipFile(output) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        # Whoever builds, the extra field for the owner holds 0 and 0. libarchive 3.8 leaves it out.
        nobody = b"ux\x0b\0\x01\x04\0\0\0\0\x04\0\0\0\0"
        assert all(nobody in entry.extra or b"ux" not in entry.extra for entry in archive.infolist())


def test_other_readers_get_the_same_files(ws):
    folder = ws.pack("t.a", files=FILES)
    output = build(ws, folder)
    ws.execute("unzip", "-q", output, "-d", "out", env={"LC_ALL": "C.UTF-8"})
    assert picture(ws.top / "out") == picture(folder)
    with zipfile.ZipFile(output) as archive:
        assert archive.read("Grüße/日本.txt") == b"wide"
        assert archive.getinfo("zipped.pack").compress_type == zipfile.ZIP_STORED
        assert archive.getinfo("gfx/A.txt").compress_size < 1000


@pytest.mark.parametrize("name, files, built", [
    ("t.a", FILES, "t.a_1.2.pack"),
    ("t.a_3", {"x": "no Info"}, "t.a_3.pack"),
    ("t.a", {"Info": INFO, "a\\b": "x", os.fsdecode(b"caf\xe9"): "x"}, "t.a_1.2.pack"),
    ("t.a", {"only.pack/Info": INFO}, "t.a_0.pack"),
    ("t.a", {"Info": "version: final"}, "t.a.pack"),
    ("t.a", {"Info": "version: 1.0-rc_2"}, "t.a.pack"),
    ("short", {"Info": INFO + "ID: org.long.name"}, "org.long.name_1.2.pack"),
    ("short", {"Info": INFO + "ID: org.long.name", "sub.pack/Info": INFO}, "short_1.2.pack"),
])
def test_a_zip_has_the_ids_versions_and_hashes_of_its_folder(ws, name, files, built):
    folder = ws.pack(name, files=files)
    if "sub.pack/Info" in files:
        (folder / "bare.pack").mkdir()
    output = build(ws, folder)
    assert output.name == built
    assert lock_alone(ws, output, "zip") == lock_alone(ws, folder, "folder")


def test_a_nested_pack_built_alone_keeps_its_full_id(ws):
    folder = ws.pack("t.a_2", INFO + "ID: other", FILES | {"Info": INFO + "ID: other"}) / "sub.pack"
    output = build(ws, "sub.pack/", "-C", folder.parent)
    assert output == ws.root / "t.a.sub_1.2.pack"
    shutil.rmtree(folder.parent)
    assert ids(ws) == ["t.a.sub", "t.a.sub.deep"]


def test_a_build_never_lands_in_its_own_source(ws):
    folder = ws.pack("t.a", INFO, {"gfx/x": "x"})
    before = picture(folder)
    assert build(ws, "..", cwd=folder / "gfx") == ws.root / "t.a_1.2.pack"
    assert "part of the pack" in ws.run("build", ".", "-o", "dist/t.a.pack", cwd=folder, status=3).stderr
    assert picture(folder) == before


def test_an_output_that_changes_the_id_is_pointed_out(ws):
    folder = ws.pack("t.a", INFO)
    assert "this pack is mod, not t.a" in ws.run("build", folder, "-o", "dist/mod.pack").stderr
    assert ws.run("build", folder, "-o", "dist/t.a.zip").stderr == ""
    assert build(ws, folder, "-o", "dist") == ws.top / "dist/t.a_1.2.pack"


def test_building_again_replaces_the_file_and_leaves_nothing_else(ws):
    folder = ws.pack("t.a", INFO)
    build(ws, folder, "-o", "dist/t.a.pack")
    write_files(folder, {"x": "new"})
    assert zipfile.ZipFile(build(ws, folder, "-o", "dist/t.a.pack")).read("x") == b"new"
    assert os.listdir(ws.top / "dist") == ["t.a.pack"]


@pytest.mark.parametrize("files, says", [
    ({"Info": INFO + "requires <a.b\n"}, r"t\.a\.pack/Info:\d+: error"),
    ({"Info": INFO, "sub.pack/Info": "}"}, r"sub\.pack/Info:1: error"),
    ({"lone/Info": INFO}, "would not be found in a ZIP"),
])
def test_a_pack_that_would_not_work_is_not_built(ws, files, says):
    assert re.search(says, ws.run("build", ws.pack("t.a", files=files), "-o", "dist/t.a.pack", status=3).stderr)
    assert not (ws.top / "dist").exists()


def test_warnings_and_absent_requirements_stop_no_build(ws):
    folder = ws.pack("t.a", INFO + "requires <t.elsewhere>\ntitel: x\n")
    (folder / "secret").symlink_to(ws.top)
    done = ws.run("build", folder)
    assert all(word in done.stderr for word in ("t.elsewhere", "titel", "secret"))
    assert zipfile.ZipFile(done.stdout.strip()).namelist() == ["Info"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read and write anything")
def test_permissions_refuse_rather_than_leave_files_out(ws):
    folder = ws.pack("t.a", INFO, {"secret/x": "x"})
    (folder / "secret").chmod(0)
    assert "Permission denied" in ws.run("build", folder, status=3).stderr
    ws.root.chmod(0o555)
    assert "no root of this workspace can be written" in ws.run("new", "t.b", status=3).stderr
    assert "cannot be moved" in ws.run("remove", "t.a", status=3).stderr


def test_build_refuses_what_is_no_folder_and_replaces_only_plain_files(ws):
    assert "try:" in ws.run("build", "absent", status=3).stderr
    assert "try:" in ws.run("build", ws.pack("t.z", INFO, zipped=True), status=3).stderr
    os.mkfifo(ws.top / "fifo")
    ws.run("build", ws.pack("t.a", INFO), "-o", "fifo", status=3)
    assert (ws.top / "fifo").is_fifo()


def test_a_dry_build_writes_nothing(ws):
    output = build(ws, ws.pack("t.a", INFO), "--dry-run")
    assert output == ws.top / "t.a_1.2.pack" and not output.exists()


def test_build_needs_no_workspace(ws):
    write_files(ws.top / "mymod", {"Info": INFO})
    assert build(ws, "mymod", env={"PACK_PATH": None, "PACK_HOME": None, "XDG_DATA_DIRS": ws.top}).exists()


def test_build_takes_an_id_and_tells_of_other_bytes_in_one_version(ws):
    ws.run("new", "t.moon")
    for _ in range(2):
        done = ws.run("build", "t.moon")
        assert done.stdout == f"{ws.top}/t.moon_0.1.pack\n" and "overwrite" not in done.stderr
    built = (ws.top / "t.moon_0.1.pack").read_bytes()
    ws.pack("t.moon", files={"more": "x"})
    assert "would overwrite" in ws.run("build", "t.moon", "--dry-run").stderr
    assert (ws.top / "t.moon_0.1.pack").read_bytes() == built
    assert "other bytes of the same version, 0.1" in ws.run("build", "t.moon").stderr
    ws.pack("t.moon", "version: 0.2\n")
    assert "overwrite" not in ws.run("build", "t.moon", "-o", "t.moon_0.1.pack").stderr


def test_build_by_id_takes_the_one_folder_that_has_it(ws):
    ws.pack("t.a_9", zipped=True)
    assert "is no folder" in ws.run("build", "t.a", status=3).stderr
    ws.pack("t.a_1")
    assert ws.lines("build", "t.a") == [f"{ws.top}/t.a_1.pack"]
    ws.pack("t.a_2")
    assert "2 folders have it" in ws.run("build", "t.a", status=3).stderr
    assert ws.lines("build", "t.a_2") == [f"{ws.top}/t.a_2.pack"]
