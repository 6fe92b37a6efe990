"""Entries whose names are in a code page, or whose attributes are odd. None vanishes in silence."""
import tarfile

import pytest

from authoring import INFO, ids, save, tar_bytes
from harness import write_files
from viewing import entry, raw_zip, unicode_path

# The code page, what packd calls it, and names. Many of the double-byte ones end in 0x5C.
SAMPLES = [
    ("cp932", "Shift-JIS", ["表.txt"]),
    ("cp932", "Shift-JIS", ["表"]),
    ("cp932", "Shift-JIS", ["ソース/能力.png", "予定表a.txt", "はじめに.txt"]),
    ("gbk", "GBK", ["图片/中文.png", "图片/a.png", "说明.txt", "乗.txt"]),
    ("cp950", "Big5", ["功能/許可.txt", "說明.txt"]),
    ("cp950", "Big5", ["功.txt"]),
    ("cp949", "CP949", ["설명서.txt", "소리/배경음.ogg"]),
    ("cp866", "CP866", ["Привет.txt", "звуки/дверь.wav"]),
    ("cp1251", "Windows-1251", ["Привет.txt", "звуки/дверь.wav"]),
    ("cp437", "CP437", ["Übung.txt", "Möbel/Größe.png", "menù/x.png"]),
    ("cp437", "CP437", ["Äpfel.txt"]),
    ("cp850", "CP850", ["ação/coração.txt", "søster.txt"]),
    ("cp1252", "Windows-1252", ["déjà/vu.txt", "Grüße.txt"]),
]


def encoded_zip(page, names, folder=""):
    return raw_zip(entry((folder + "Info").encode(page), INFO),
                   *(entry((folder + name).encode(page), name) for name in names))


def assert_readable(ws, names):
    assert sorted(path for _, path in ws.rows("find", "**")) == sorted(names)
    assert ws.run("cat", *names).stdout == "".join(names)


@pytest.mark.parametrize("page, called, names", SAMPLES)
def test_the_code_page_is_guessed_with_a_warning(ws, page, called, names):
    write_files(ws.root, {"t.a.pack": encoded_zip(page, names)})
    for told in (ws.run("load", "t.a").stderr, ws.run("check").stdout):
        assert told.count(f"read as {called} by a guess") == 1
    assert_readable(ws, names)


@pytest.mark.parametrize("kind", ["zip", "wrapped zip", "gnu tar", "pax tar"])
def test_install_guesses_likewise(ws, kind):
    page, called, names = SAMPLES[2]
    files = {name.encode(page).decode(errors="surrogateescape"): name for name in names} | {"Info": INFO}
    made = (encoded_zip(page, names, "表示/" * (kind == "wrapped zip")) if "zip" in kind else
            tar_bytes(files, format=tarfile.GNU_FORMAT if kind == "gnu tar" else tarfile.PAX_FORMAT))
    assert ws.run("install", save(ws, f"t.a.{kind[-3:]}", made)).stderr.count(f"read as {called} by a guess") == 1
    ws.run("load", "t.a")
    assert_readable(ws, names)


def test_a_backslash_still_separates_folders(ws):
    made = raw_zip(entry("表\\".encode("cp932")), entry("表\\ソ.txt".encode("cp932"), "表/ソ.txt"))
    write_files(ws.root, {"t.a.pack": made})
    ws.run("load", "t.a")
    assert_readable(ws, ["表/ソ.txt"])


def test_a_unicode_path_field_needs_no_guess_unless_it_is_stale(ws):
    name = "表".encode("cp932")
    for crc, guesses in ((None, False), (1, True)):
        made = raw_zip(entry("Info", INFO), entry(name, "表", extra=unicode_path(name, "表", crc)))
        assert ("guess" in ws.run("install", save(ws, "t.a.zip", made)).stderr) == guesses
        ws.run("load", "t.a")
        assert_readable(ws, ["表"])


@pytest.mark.parametrize("odd, says", [
    (entry("odd/", "data"), "has data, but the name of a folder"),
    (entry("odd\\", "data"), "has data, but the name of a folder"),
    (entry("odd", mode=0o040755), "attributes say that it is a folder"),
    (entry("odd", "data", mode=0o040755), "file"),
    (entry("odd", "data", mode=0o020644), "file"),
    (entry("odd\0name", "data"), "NUL"),
    (entry("", "data"), "no name"),
    (entry(".", "data"), "no name"),
], ids=range(8))
def test_an_odd_entry_is_named(ws, odd, says):
    write_files(ws.root, {"t.a.pack": raw_zip(entry("Info", INFO), odd)})
    assert says in ws.run("load", "t.a").stderr
    wrapped = {**odd, "name": b"a/" + odd["name"]} if odd["name"].startswith(b"odd") else odd
    assert says in ws.run("install", save(ws, "t.b.zip", raw_zip(entry("a/Info", INFO), wrapped)), status=None).stderr


def test_a_folder_without_its_slash_is_no_loss(ws):
    made = raw_zip(entry("Info", INFO), entry("gfx", mode=0o040755), entry("gfx.txt"), entry("gfx/x"))
    assert ws.run("install", save(ws, "t.a.zip", made)).stderr == ""


def test_what_the_release_stored_of_such_a_zip_still_holds(ws, release):
    names = ["表.txt", "素材/予定.txt", "素材/音.pack/曲.ogg", "ソa.txt"]
    write_files(ws.root, {"t.a.pack": encoded_zip("cp932", names)})
    wrapped = save(ws, "t.b.zip", encoded_zip("cp932", names[:2], "b/"))
    with release.used_in(ws) as old:
        old.run("install", wrapped)
        order = ids(old)
        old.run("load", *order)
        old.run("lock")
        old.run("path")
        old.run("cache", "build")
    assert len(order) == 3 and ws.order() == order and "guess" in ws.run("check", "t.a").stdout
    assert "表.txt" in ws.execute("ls", ws.lines("path", "t.a")[0], env={"LC_ALL": "C.UTF-8"}).stdout
    ws.run("verify")
    ws.run("unload", "--all")
    ws.run("install", wrapped)
    ws.run("apply", "packs.lock")
    assert ws.order() == order
    write_files(ws.root, {"t.a.pack": encoded_zip("cp932", names + ["追加.txt"])})
    ws.run("verify", status=1)
