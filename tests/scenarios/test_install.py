"""packctl install and packctl remove."""
import gzip
import os
import stat
import struct
import tarfile
import zipfile

import pytest

from authoring import INFO, flipped, ids, noise, picture, save, tar_bytes, under
from harness import write_files, zip_bytes

FILES = {"Info": INFO, "gfx/é.png": noise(400_000), "empty": "", "sub.pack/Info": INFO}


def assert_installed(ws, id="t.a"):
    assert ids(ws) == [id, f"{id}.sub"]
    ws.run("load", id)
    assert ws.run("cat", "gfx/é.png", text=False).stdout == FILES["gfx/é.png"]
    assert ws.lines("ls") == ["empty", "gfx"]


ARCHIVES = {
    "t.a.pack": lambda: zip_bytes(FILES),
    "t.a.PK3": lambda: zip_bytes(FILES),
    "t.a.zip": lambda: zip_bytes(under("a-main", FILES) | {"__MACOSX/._Info": "litter"}),
    "t.a.pack.zip": lambda: zip_bytes(under("t.a.pack", FILES)),
    "t.a.tar": lambda: tar_bytes(under(".", FILES)),
    "t.a.tar.gz": lambda: tar_bytes(under("home/me/a", FILES), "gz"),
    "t.a.tbz2": lambda: tar_bytes(FILES, "bz2"),
    "t.a.tar.xz": lambda: tar_bytes(FILES, "xz"),
    "download (1).zip": lambda: zip_bytes({"t.a.pack": zip_bytes(FILES), "README.txt": "hello"}),
    "release.tgz": lambda: tar_bytes(under("mod-1.0/packs/t.a.pack", FILES) | {"mod-1.0/LICENSE": "MIT"}, "gz"),
    "ends-in-a-zip.tar": lambda: tar_bytes({"t.a.pack": zip_bytes(FILES)}),
    "windows.zip": lambda: zip_bytes({name.replace("/", "\\"): data
                                      for name, data in under("t.a.pack", FILES).items()}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_each_kind_of_archive_becomes_a_pack(ws, name):
    assert ws.lines("install", save(ws, name, ARCHIVES[name]())) == [str(ws.root / "t.a.pack")]
    assert os.listdir(ws.root) == ["t.a.pack"]
    assert_installed(ws)


@pytest.mark.parametrize("folder, given", [("t.a.pack", "t.a.pack/"), ("t.a", "t.a"), ("My Mods/t.a.pack", "My Mods"),
                                           ("t.pack/a.pack", "t.pack/a.pack")])
def test_a_folder_is_installed_and_left_as_it_was(ws, folder, given):
    write_files(ws.top / "in" / folder, FILES)
    before = picture(ws.top / "in")
    ws.run("install", f"in/{given}")
    assert_installed(ws)
    assert picture(ws.top / "in") == before


def test_a_7z_is_installed_unless_it_is_encrypted(ws):
    write_files(ws.top / "in", FILES)
    ws.execute("7z", "a", "-psecret", "../locked.7z", ".", cwd=ws.top / "in", env={"LC_ALL": "C.UTF-8"})
    assert "encrypted" in ws.run("install", "locked.7z", status=3).stderr
    ws.execute("7z", "a", "../t.a.7z", ".", cwd=ws.top / "in", env={"LC_ALL": "C.UTF-8"})
    ws.run("install", "t.a.7z")
    assert_installed(ws)


def test_a_zip_is_installed_byte_for_byte(ws):
    source = save(ws, "t.a_2.pk3", zip_bytes({"maps/e1m1": "map", "sub.pack/x": "x"}))
    ws.run("install", source)
    assert picture(ws.root) == {"t.a_2.pack": source.read_bytes()}


def test_an_archive_may_wrap_several_packs(ws):
    files = {"t.b_2.pack": zip_bytes({"x": "x"}), "t.a.pack/x": "x", "t.a.pack.md": "", "t.a.pack/y/z": "z"}
    done = ws.run("install", save(ws, "bundle.tar", tar_bytes(files)))
    assert done.stdout.split() == [str(ws.root / "t.a.pack"), str(ws.root / "t.b_2.pack")]
    assert "left out" in done.stderr and "t.a.pack.md" in done.stderr
    assert zipfile.ZipFile(ws.root / "t.a.pack").namelist() == ["x", "y/z"]
    assert "--id" in ws.run("install", "in/bundle.tar", "--id", "t.c", status=2).stderr


def test_a_name_that_is_no_id_asks_for_one(ws):
    source = save(ws, "My Mod.zip", zip_bytes(FILES))
    refusal = ws.run("install", source, status=3).stderr
    assert "white space" in refusal and "--id" in refusal
    ws.run("install", source, "--id", "org.mod")
    assert_installed(ws, "org.mod")
    named = save(ws, "x.zip", zip_bytes({"Info": "ID: t.own"}))
    assert "t.own" in ws.run("install", named, "--id", "t.other", status=3).stderr


def test_install_says_which_requirements_are_still_absent(ws):
    ws.pack("t.here", "version: 1\nalias: feature.here")
    needs = 'requires <t.here, feature.here, t.beside, t.a.sub, "t.gone | t.here", "t.here>=2", t.absent>'
    first = save(ws, "t.a.pack", zip_bytes({"Info": INFO + needs, "sub.pack/Info": INFO + "requires <t.far>"}))
    notices = ws.json("install", first, save(ws, "t.beside.pack", zip_bytes({"Info": INFO})))["notices"]
    assert [notice.split(", which")[0] for notice in notices] == [
        "t.a requires t.here>=2", "t.a requires t.absent", "t.a.sub requires t.far"]


def test_a_replaced_copy_goes_to_the_trash_and_keeps_its_place(ws):
    ws.pack("t.a", "version: 1", {"x": "first"})
    ws.pack("t.b")
    ws.run("load", "t.a", "t.b")
    for version in ("2", "3", "3"):
        done = ws.run("install", save(ws, "t.a.zip", zip_bytes({"Info": f"version: {version}", "x": version})))
        assert ws.order() == ["t.a", "t.b"] and ws.run("cat", "x").stdout == version
    assert "installed already" in done.stderr
    assert (ws.root / ".trash/t.a.pack/x").read_text() == "first"
    assert zipfile.ZipFile(ws.root / ".trash/2/t.a.pack").read("x") == b"2"
    assert sorted(os.listdir(ws.root / ".trash")) == ["2", "t.a.pack"]


def test_the_same_version_under_another_name_is_replaced_and_other_versions_stay(ws):
    ws.pack("maps/t.a", INFO, {"x": "old"})
    ws.pack("t.a_1")
    ws.run("load", "t.a_1")
    done = ws.run("install", save(ws, "t.a_1.2.pack", zip_bytes({"Info": INFO, "x": "new"})))
    assert sorted(row[1] for row in ws.rows("list")) == ["1", "1.2"]
    assert (ws.root / ".trash/t.a.pack/x").read_text() == "old"
    ws.run(*done.stderr.split("try: packctl ")[-1].split())
    assert ws.run("cat", "x").stdout == "new"


def test_installing_a_pack_onto_itself_changes_nothing(ws):
    folder = ws.pack("t.a", INFO)
    before = picture(ws.root)
    assert "installed already" in ws.run("install", folder).stderr
    assert picture(ws.root) == before


def zip_with_mode(mode):
    entry = zipfile.ZipInfo("odd")
    entry.create_system, entry.external_attr = 3, (mode | 0o777) << 16
    return zip_bytes({"Info": INFO, entry: "../../outside"})


def zip_declaring(size, content=b"a" * 500_000, entries=1):
    data = bytearray(zip_bytes({f"x{number}": content for number in range(entries)}))
    at = -1
    while (at := data.find(b"PK\1\2", at + 1)) >= 0:
        struct.pack_into("<I", data, at + 24, size)
    return bytes(data)


def tar_declaring(size):
    entry = tarfile.TarInfo("huge")
    entry.size = size
    return entry.tobuf() + bytes(2048)


def nested_zips(depth):
    return zip_bytes({"Info": INFO, "n.pack": nested_zips(depth - 1)} if depth else {"x": "x"})


BAD = {
    "up.zip": (lambda: zip_bytes({"Info": INFO, "a/../../outside": "x"}), "climbs out"),
    "up.pack": (lambda: zip_bytes({"Info": INFO, "..\\outside": "x"}), "climbs out"),
    "up.tar": (lambda: tar_bytes({"Info": INFO, "../outside": "x"}), "climbs out"),
    "up-inside.pack": (lambda: zip_bytes({"Info": INFO, "n.pack": zip_bytes({"../outside": "x"})}), "climbs out"),
    "absolute.zip": (lambda: zip_bytes({"/outside": "x"}), "absolute"),
    "drive.zip": (lambda: zip_bytes({"C:\\outside": "x"}), "absolute"),
    "absolute.tar": (lambda: tar_bytes({"/outside": "x"}), "absolute"),
    "link.zip": (lambda: zip_with_mode(stat.S_IFLNK), "is a link"),
    "link.tar": (lambda: tar_bytes({"l": (tarfile.SYMTYPE, ".."), "l/outside": "x"}), "is a link"),
    "hard.tar": (lambda: tar_bytes({"l": (tarfile.LNKTYPE, "../outside")}), "is a link"),
    "fifo.tar": (lambda: tar_bytes({"Info": (tarfile.FIFOTYPE, "")}), "neither a file nor a folder"),
    "understated.zip": (lambda: zip_declaring(10), '"x0" cannot be read'),
    "understated-large.zip": (lambda: zip_declaring(400_000), '"x0" cannot be read'),
    "understated-empty.zip": (lambda: zip_declaring(0), '"x0" cannot be read'),
    "overstated.zip": (lambda: zip_declaring(500_001), '"x0" cannot be read'),
    "overstated.tar": (lambda: tar_declaring(1 << 20), '"huge" cannot be read'),
    "bomb.zip": (lambda: zip_declaring(0xFFFF0000, entries=9), "unpacks to more than"),
    "bomb.tar": (lambda: tar_declaring(33 << 30), "unpacks to more than"),
    "crc.zip": (lambda: flipped(zip_bytes({"x": noise(999)}, zipfile.ZIP_STORED), 500), '"x" cannot be read'),
    "crc.tgz": (lambda: flipped(gzip.compress(tar_bytes({"x": noise(999_999)}), 0), 5000), "damaged"),
    "bzip2.zip": (lambda: zip_bytes({"x": "x" * 99}, zipfile.ZIP_BZIP2), '"x" cannot be read'),
    "half.zip": (lambda: zip_bytes(FILES)[:-30], "cannot be read"),
    "half.tgz": (lambda: tar_bytes(FILES, "gz")[:-4], "cut short"),
    "half.txz": (lambda: tar_bytes(FILES, "xz")[:9999], "cannot be read"),
    "half.tar": (lambda: tar_bytes({"Info": INFO, "x": "x"})[:1024], "cut short"),
    "deep.tar": (lambda: tar_bytes({"d/" * 200 + "x": "x"}), "limit of 128"),
    "deep.zip": (lambda: nested_zips(20), "limit of 16"),
    "page.zip": (lambda: b"<html>Not found</html>" * 50, "not a ZIP, tar or 7z"),
    "nothing.zip": (lambda: b"", "not a ZIP, tar or 7z"),
    "empty.zip": (lambda: zip_bytes({}), "is empty"),
    "broken.zip": (lambda: zip_bytes({"Info": "title: x\n}"}), "broken.zip/Info:2: error"),
    "t.good.tar": (lambda: tar_bytes({"Info": INFO}), "would both be installed"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_archive_is_refused_with_all_that_came_with_it(ws, name):
    make, cause = BAD[name]
    ws.pack("t.good", INFO)
    before = picture(ws.root)
    good = save(ws, "t.good.pack", zip_bytes(FILES))
    refusal = ws.run("install", good, save(ws, name, make()), status=3).stderr
    assert all(part in refusal for part in (name, cause, "try:")) and "/proc/" not in refusal, refusal
    assert picture(ws.root) == before
    assert not list(ws.top.rglob("outside"))


def test_what_is_no_file_is_refused_at_once(ws):
    os.mkfifo(ws.top / "fifo.zip")
    assert "neither a file nor a folder" in ws.run("install", "fifo.zip", status=3).stderr
    assert "No such file" in ws.run("install", "absent.zip", status=3).stderr


def test_a_link_in_a_folder_is_left_out_with_a_warning(ws):
    write_files(ws.top / "t.a", FILES)
    (ws.top / "t.a/secret").symlink_to(save(ws, "secret", b"secret"))
    assert "t.a/secret" in ws.run("install", "t.a").stderr
    assert_installed(ws)


def test_dry_runs_change_nothing(ws):
    ws.pack("t.a")
    before = picture(ws.root)
    assert ws.lines("install", "--dry-run", save(ws, "t.a.zip", zip_bytes(FILES))) == [str(ws.root / "t.a.pack")]
    assert ws.lines("remove", "--dry-run", "t.a") == [str(ws.root / ".trash/t.a.pack")]
    assert picture(ws.root) == before


@pytest.mark.threads
def test_installs_at_once_lose_no_copy(ws):
    ws.run("order")
    copies = {zip_bytes({"x": noise(50_000, turn)}) for turn in range(6)}
    installs = [ws.start("packctl", "install", save(ws, f"{turn}/t.a.pack", data),
                         *(["--fresh"] if turn % 2 else [])) for turn, data in enumerate(copies)]
    assert [install.wait() for install in installs] == [0] * 6
    assert sorted(path.read_bytes() for path in ws.root.rglob("t.a.pack")) == sorted(copies)


def test_removed_packs_pile_up_in_the_trash(ws):
    for place in (".trash", ".trash/2"):
        ws.pack("maps/t.a", INFO, {"x": place})
        ws.pack("t.b", INFO, zipped=True)
        assert ws.lines("remove", "t.a", "T.B", "t.a") == [str(ws.root / place / f"t.{x}.pack") for x in "ab"]
        assert (ws.root / place / "t.a.pack/x").read_text() == place
        assert ids(ws) == []


@pytest.mark.parametrize("spec, says", [
    ("t.loaded", "try: packctl unload t.loaded"),
    ("t.outer", "t.outer.in is loaded"),
    ("t.outer.idle", "nested"),
    ("t.twice", "ambiguous"),
    ("t.twice>5", "no pack matches"),
    ("t.fre", "t.free"),
])
def test_remove_refuses_and_then_removes_nothing(ws, spec, says):
    for name in ("t.free", "t.loaded", "t.outer.pack/in", "t.outer.pack/idle", "t.twice_1", "t.twice_2"):
        ws.pack(name)
    ws.run("load", "t.loaded", "t.outer.in")
    before = picture(ws.root)
    assert says in ws.run("remove", "t.free", spec, status=3).stderr
    assert picture(ws.root) == before


def test_a_version_or_a_path_picks_one_copy_and_invalid_packs_can_go(ws):
    for name in ("t.a_1", "t.a_2", "more/t.a_2"):
        ws.pack(name)
    ws.pack("t.broken", "}")
    ws.run("remove", "t.a_1", ws.root / "more/t.a_2.pack", "t.broken", ws.pack("My Mod"))
    assert sorted(os.listdir(ws.root)) == [".trash", "more", "t.a_2.pack"]


def test_removing_a_linked_pack_moves_only_the_link(ws):
    write_files(ws.top / "elsewhere", {"Info": INFO})
    (ws.root / "t.a.pack").symlink_to(ws.top / "elsewhere")
    ws.run("remove", "t.a")
    assert (ws.root / ".trash/t.a.pack").is_symlink() and (ws.top / "elsewhere/Info").exists()
