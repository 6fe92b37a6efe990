"""Archives under the names and in the layouts that they are downloaded with."""
import os

import pytest

from authoring import INFO, follow_advice, ids, picture, save, tar_bytes, under, unzipped
from faults import HOLD, WRITE, FaultyPackd
from harness import write_files, zip_bytes

NESTING = {"Info": INFO, "sub.pack/Info": INFO}
SURE = ["t.a-54-1-0-1550212641.zip", "t.a-54-2-1b-1550212641 (1).zip", "t.a (1).zip", "t.a(2).pack", "t.a[1].pk3",
        "t.a - Copy (2).zip", "t.a copy 2.zip", "t.a.tar (1).gz", "t.a.pack (1).zip", "t.a_1.2 (3).zip"]
LIKELY = ["t.a-main.zip", "t.a-2.zip", "t.a-v1.2.0.zip", "t.a-54-1-0.zip", "t.a-3f9c2d1.zip", "t.a.1.zip", "master.zip",
          "download.zip", "v1.2.zip"]


def archive(ws, name, files):
    return save(ws, name, tar_bytes(files, "gz") if name.endswith("gz") else zip_bytes(files))


def with_id(id, more=""):
    return {"Info": f"{INFO}ID: {id}\n{more}", "sub.pack/Info": INFO}


@pytest.mark.parametrize("name", SURE + LIKELY + ["t.a-2.pack", "My Mod.zip", "t.a.zip.1", "t.a.zip?dl=1"])
def test_with_an_id_in_the_info_the_name_of_a_download_does_not_count(ws, name):
    ws.run("install", archive(ws, name, with_id("t.a")))
    assert ids(ws) == ["t.a", "t.a.sub"]


@pytest.mark.parametrize("name", SURE)
def test_what_a_download_has_surely_added_is_taken_off(ws, name):
    assert "comes from downloading" in ws.run("install", archive(ws, name, NESTING)).stderr
    assert ids(ws) == ["t.a", "t.a.sub"]


@pytest.mark.parametrize("name", LIKELY)
def test_what_it_may_have_added_stays_with_a_warning(ws, name):
    told = ws.run("install", archive(ws, name, NESTING)).stderr
    assert ids(ws)[0] == name[:-len(".zip")]
    assert ("--id t.a\n" if name.startswith("t.a") else "--id org.") in told


def test_a_pack_file_is_doubted_only_beside_its_original(ws):
    for name, doubted in (("t.a-2.pack", False), ("t.a.pack", False), ("t.a-3.pack", True), ("t.hd-maps.zip", False)):
        assert ("--id" in ws.run("install", archive(ws, name, NESTING)).stderr) == doubted


def test_a_download_put_into_a_root_by_hand_is_remarked(ws):
    ws.pack("t.a-54-1-0-1550212641", files=with_id("t.a"), zipped=True)
    ws.pack("t.b(1)", INFO, zipped=True)
    for told in (ws.run("load", "t.a", "t.b(1)").stderr, ws.run("check").stdout):
        assert "rename it to t.a.pack" in told and "rename it to t.b.pack" in told


@pytest.mark.parametrize("name, more", [("short.pack", ""), ("short.zip", "recommends <short.sub>")])
def test_a_name_that_nested_packs_depend_on_stays(ws, name, more):
    ws.run("install", archive(ws, name, with_id("t.long", more)))
    assert ids(ws) == ["short.sub", "t.long"]


def test_an_update_keeps_the_ids_that_the_release_gave(ws, release):
    with release.used_in(ws) as old:
        old.run("install", archive(ws, "master.zip", with_id("t.one")))
        old.run("load", "t.one", "master.sub")
    ws.run("install", archive(ws, "master.zip", with_id("t.one") | {"x": "new"}))
    ws.run("install", archive(ws, "master.zip", with_id("t.two")))
    assert ws.order() == ["t.one", "master.sub"] and ws.run("cat", "x").stdout == "new"
    assert ids(ws) == ["master.sub", "t.one", "t.two", "t.two.sub"]


def test_a_generic_name_gives_way_to_that_of_the_folder(ws):
    for id in ("t.one", "t.two"):
        ws.run("install", archive(ws, "master.zip", under(f"{id}-master", {"Info": INFO})))
    assert ids(ws) == ["t.one", "t.two"]


@pytest.mark.parametrize("name", ["master.zip", "mod.pack"])
@pytest.mark.parametrize("together", [False, True])
def test_only_a_copy_of_the_same_id_is_replaced(ws, name, together):
    for turn in ("first", "second"):
        files = [archive(ws, f"{id}/{name}", {"Info": f"ID: {id}\ntitle: {turn}"}) for id in ("t.one", "t.two")]
        for some in [files] if together else [[file] for file in files]:
            ws.run("install", *some)
        assert [(row[0], row[3]) for row in ws.rows("list")] == [("t.one", turn), ("t.two", turn)]
        assert len(list(ws.root.glob(".trash/**/*.pack"))) == (turn == "second") * 2


def test_a_pack_named_by_its_file_leaves_another_id_of_that_name_alone(ws):
    ws.pack("t.a", "ID: t.other", {"x": "kept"})
    assert "is another pack" in ws.run("install", archive(ws, "t.a.zip", NESTING)).stderr
    assert ids(ws) == ["t.a", "t.a.sub", "t.other"] and not (ws.root / ".trash").exists()


def test_a_link_to_the_only_copy_is_not_left_dangling(ws):
    real = ws.pack("maps/t.a_1.2", INFO, zipped=True)
    (ws.root / "t.a.pack").symlink_to(real)
    ws.run("install", save(ws, "t.a.pack", real.read_bytes()))
    assert (ws.root / "t.a.pack").exists()


@pytest.mark.parametrize("there", [False, True])
def test_an_install_sees_one_that_overtook_it(ws, there):
    if there:
        ws.pack("t.x_1", "version: 0.9", zipped=True)
    slow, quick = (archive(ws, name, {"Info": "version: 1", "x": name}) for name in ("t.x.pack", "t.x_1.pack"))
    packd = FaultyPackd(ws)
    packd.start().call("order")
    packd.arm(WRITE, 1, HOLD)
    waiting = ws.start("packctl", "install", slow)
    packd.wait_until_held()
    ws.run("install", quick)
    packd.disarm()
    assert waiting.wait() == 0 and "t.x_1.pack goes to" in waiting.stderr.read()
    assert sorted(os.listdir(ws.root)) == [".trash", "t.x.pack"]


TWO = under("t.a.pack", {"Info": INFO}) | under("t.b.pack", {"Info": INFO})


@pytest.mark.parametrize("files, packs, left_out", [
    (TWO | {"screenshot.png": ""}, ["t.a", "t.b"], "screenshot.png"),
    (under("repo-main", TWO | {"src/main.c": "", "Makefile": ""}), ["t.a", "t.b"], "src/main.c"),
    ({"t.a.pack": zip_bytes({"Info": INFO}), "banner.jpg": ""}, ["t.a"], "banner.jpg"),
    ({"t.a/Info": INFO, "optional/t.b/Info": INFO, "title.png": ""}, ["t.a", "t.b"], "title.png"),
    ({"one/Info": "ID: t.a", "two/Info": "ID: t.b", "docs/guide.html": ""}, ["t.a", "t.b"], "guide.html"),
    ({"t.a/Info": INFO, "t.b.pack/Info": INFO, "Thumbs.db": ""}, ["t.a", "t.b"], "Thumbs.db"),
    (under("mod", NESTING) | {"README.txt": ""}, ["both", "both.sub"], "README.txt"),
    (TWO | {"Info": INFO}, ["both", "both.t.a", "both.t.b"], None),
    ({"music.pack/Info": INFO, "maps/e1m1": ""}, ["both", "both.music"], None),
])
@pytest.mark.parametrize("form", ["both.zip", "both.tgz", "both"])
def test_packs_are_found_where_their_infos_are(ws, form, files, packs, left_out):
    if form == "both":
        write_files(ws.top / "in/both", files)
    told = ws.run("install", "in/both" if form == "both" else archive(ws, form, files)).stderr
    assert ids(ws) == packs
    assert left_out in told if left_out else "left out" not in told


@pytest.mark.parametrize("name", ["t.a.zip", "t.a.pack"])
def test_an_info_that_is_not_taken_is_named(ws, name):
    files = {"repo/data/Info": INFO, "repo/src/main.c": ""}
    assert "the folder repo/data has an Info" in ws.run("install", archive(ws, name, files)).stderr
    assert list(unzipped(ws.root / "t.a.pack")) == list(files)


def test_an_archive_of_archives_is_pointed_out(ws):
    files = {"t.a.zip": zip_bytes(NESTING), "t.b.pk3": zip_bytes(NESTING), "README": ""}
    assert "only other archives" in ws.run("install", archive(ws, "t.all.zip", files)).stderr


CLUTTER = ["Thumbs.db", "gfx/THUMBS.DB", "desktop.ini", "Info~", "#Info#", "x.png.bak", "x.png:Zone.Identifier"]


def test_build_leaves_clutter_out_and_says_so(ws):
    kept = {"Info": INFO.encode(), "thumbs.png": b"", "a~b": b"", "sub.pack/Info": INFO.encode()}
    folder = ws.pack("t.a", files=kept | dict.fromkeys(CLUTTER + ["sub.pack/$RECYCLE.BIN/x"], ""))
    done = ws.run("build", folder)
    assert unzipped(done.stdout.strip()) == kept
    assert all(done.stderr.count(name) == 1 for name in CLUTTER + ["$RECYCLE.BIN/x"])


@pytest.mark.parametrize("output", ["dist/", "gfx", ".", "dist/t.a.pack"])
def test_an_output_inside_the_pack_is_refused_with_one_that_works(ws, output):
    folder = ws.pack("t.a", INFO, {"gfx/x": "x"})
    before = picture(ws.root)
    refusal = ws.run("build", ".", "-o", output, cwd=folder, status=3).stderr
    assert "part of the pack" in refusal and picture(ws.root) == before
    for _ in range(2):
        follow_advice(ws, refusal, cwd=folder)
        assert list(unzipped(folder / ".dist/t.a_1.2.pack")) == ["gfx/x", "Info"]


def test_a_build_that_goes_above_the_current_folder_says_so(ws):
    assert "would become part of a pack" in ws.run("build", ".", cwd=ws.pack("t.a", INFO)).stderr
