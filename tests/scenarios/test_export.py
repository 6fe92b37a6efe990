"""packctl export."""
import os
import shutil
import signal

import pytest

from faults import DISK, FAIL_ONCE, KILL, FaultyPackd
from harness import BUILD, SOURCE, write_files
from trees import contents


@pytest.fixture
def out(ws):
    ws.pack("t.a", "", {"Gfx/Title.png": "a", "only-a": "a", "deep/er/file": "a"})
    ws.pack("t.b", "", {"gfx/title.png": "b", "gfx/New.png": "b"}, zipped=True)
    ws.run("load", "t.a", "t.b")
    return ws.top / "out"


BOTH = {"Gfx/Title.png": "b", "Gfx/New.png": "b", "only-a": "a", "deep/er/file": "a"}
ONLY_B = {"gfx/title.png": "b", "gfx/New.png": "b"}


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_ctime_ns) for path in folder.rglob("*") if path.is_file()}


def test_the_winners_are_written_as_the_earliest_layer_spells_them(ws, out):
    assert ws.rows("export", "--dry-run", out) == [["+", path] for path in sorted(BOTH)]
    assert not out.exists()
    result = ws.json("export", out)
    assert (result["folder"], result["files"], len(result["changes"])) == (str(out), 4, 4)
    assert contents(out) == BOTH
    ws.run("unload", "t.a")
    planned = ws.rows("export", "-n", out)
    assert contents(out) == BOTH
    assert ws.rows("export", out) == planned
    assert contents(out) == ONLY_B
    assert sorted(os.listdir(out)) == [".packd-export", "gfx"]


def test_a_second_run_writes_only_what_changed(ws, out):
    ws.run("export", out)
    before = stamps(out)
    assert ws.rows("export", out) == [] and stamps(out) == before
    ws.pack("t.b", "", {"more": "m", "gfx/title.png": "B", "gfx/New.png": "b"}, zipped=True)
    write_files(ws.root / "t.a.pack", {"only-a": "a"})
    assert ws.rows("export", out) == [["~", "Gfx/Title.png"], ["+", "more"]]
    changed = {path.name for path, stamp in stamps(out).items() if before.get(path) != stamp}
    assert changed == {"Title.png", "more", "record"}


def test_what_someone_else_made_or_changed_stays(ws, out):
    write_files(out, {"only-a": "mine", "notes": "mine"})
    done = ws.run("export", out)
    assert "kept\tonly-a\n" in done.stdout and "\n  only-a\n" in done.stderr
    # Neither the size nor the time gives this edit away.
    times = (out / "Gfx/Title.png").stat()
    write_files(out, {"Gfx/Title.png": "X", "deep/save": "mine"})
    os.utime(out / "Gfx/Title.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    ws.run("move", "t.a", "--after", "t.b")
    ws.run("export", out)
    ws.run("unload", "t.a", "t.b")
    ws.run("export", out)
    assert contents(out) == {"only-a": "mine", "notes": "mine", "Gfx/Title.png": "X", "deep/save": "mine"}


def test_no_link_in_the_folder_is_followed(ws, out):
    ws.run("export", out)
    (out / "deep").rename(ws.top / "moved")
    (out / "deep").symlink_to(ws.top / "moved")
    write_files(ws.root / "t.a.pack", {"deep/er/file": "new", "deep/other": "new"})
    assert ws.rows("export", out) == [["kept", "deep/er/file"], ["kept", "deep/other"]]
    ws.run("unload", "t.a")
    ws.run("export", out)
    assert contents(ws.top / "moved") == {"er/file": "a"}


def test_a_file_and_a_folder_take_each_others_place(ws, out):
    ws.pack("t.c", "", {"deep": "c", "only-a/inside": "c"})
    ws.run("export", out)
    ws.run("load", "t.c")
    assert ws.rows("export", "-n", out) == ws.rows("export", out)
    assert contents(out) == {"Gfx/Title.png": "b", "Gfx/New.png": "b", "deep": "c", "only-a/inside": "c"}
    ws.run("undo")
    ws.run("export", out)
    assert contents(out) == BOTH


def test_the_base_goes_under_the_packs_with_its_links_followed(ws, out):
    base = ws.top / "base"
    write_files(ws.top, {"base/GFX/TITLE.PNG": "base", "base/start": "base", "fonts/sans": "font"})
    (base / "start").chmod(0o755)
    links = {"font": "../fonts/sans", "all": ws.top / "fonts", "GFX/up": "..", "lost": "absent", "self": "self"}
    for name, target in links.items():
        (base / name).symlink_to(target)
    os.mkfifo(base / "pipe")
    expected = {"GFX/TITLE.PNG": "b", "GFX/New.png": "b", "only-a": "a", "deep/er/file": "a", "start": "base",
                "font": "font", "all/sans": "font"}
    for folder in out, base / "merged", base / "merged":
        ws.run("export", folder, "--base", base)
        assert contents(folder) == expected
    assert os.access(out / "start", os.X_OK) and not (out / "font").is_symlink()
    assert "it has the base" in ws.run("export", base, "--base", base, status=3).stderr
    assert "cannot use absent as the base" in ws.run("export", out, "--base", "absent", status=2).stderr


@pytest.mark.parametrize("command", ["export", "mount"])
def test_a_folder_that_packd_reads_is_refused(ws, out, command):
    write_files(ws.top, {"elsewhere/t.c.pack/file": ""})
    (ws.root / "t.c.pack").symlink_to(ws.top / "elsewhere/t.c.pack")
    (ws.top / "alias").symlink_to(ws.root)
    for folder in ws.root, ws.top, ws.root / "new", "alias", ws.home, "elsewhere":
        assert "try:" in ws.run(command, folder, status=3).stderr
    ws.run(command, ws.root / ".hidden", "--dry-run")
    assert sorted(os.listdir(ws.root)) == ["t.a.pack", "t.b.pack", "t.c.pack"]


@pytest.mark.parametrize("command", ["export", "mount"])
@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_file_in_place_of_the_folder_is_refused(ws, out, command, flags):
    write_files(ws.top, {"file": "mine"})
    for folder in "file", "file/below":
        assert "a file is in the way\n  try: " in ws.run(command, folder, *flags, status=3).stderr


def test_a_name_that_cannot_be_written_is_left_out(ws, out):
    ws.pack("t.c", "", {"x" * 300: "c", "fine": "c"}, zipped=True)
    ws.run("load", "t.c")
    assert "limit of 255 bytes" in ws.run("export", out).stderr
    assert contents(out) == {**BOTH, "fine": "c"}


def test_a_record_in_format_1_is_understood_wherever_it_was_made(ws, out):
    write_files(out, {**BOTH, "only-a": "X"})
    write_files(out, {".packd-export/record": (SOURCE / "tests/fixtures/export-1.record").read_bytes()})
    ws.run("unload", "t.a")
    ws.run("export", out)
    assert contents(out) == {**ONLY_B, "only-a": "X"}


@pytest.mark.parametrize("record, reason", [
    (b"packd export 2\n", "later format"), (b"", "not the record"),
    (b"packd export 1\nf 0 1 0 0 0 0 ../empty\0", "damaged at byte 15")])
def test_a_bad_record_changes_nothing(ws, out, record, reason):
    write_files(ws.top, {"out/.packd-export/record": record, "empty": ""})
    assert reason in ws.run("export", out, status=4).stderr
    assert contents(out) == {} and (ws.top / "empty").exists()


@pytest.mark.parametrize("action", [KILL, FAIL_ONCE])
def test_an_export_that_is_cut_short_at_any_step_is_completed_by_the_next(ws, out, action):
    write_files(out, {"notes": "mine"})
    ws.run("export", out)
    out.rename(ws.top / "before")
    ws.pack("t.a", "", {"Gfx/New.png/folder": "a", "only-a": "changed"})
    shutil.rmtree(ws.root / "t.a.pack/deep")
    ws.run("move", "t.a", "--after", "t.b")
    faults = FaultyPackd(ws)
    for nth in faults.sweep():
        shutil.copytree(ws.top / "before", out)
        faults.arm(DISK, nth, action)
        done = ws.execute(BUILD / "tests/faults/packctl", "export", out, env={"PACK_FAULTS": faults.file}, status=None)
        assert done.returncode in ((0, -signal.SIGKILL) if action == KILL else (0, 4)), done.stderr
        assert "kept" not in ws.run("export", out).stdout
        assert contents(out) == {"gfx/title.png": "a", "gfx/New.png/folder": "a", "only-a": "changed", "notes": "mine"}
        assert sorted(os.listdir(out)) == [".packd-export", "gfx", "notes", "only-a"]
        assert os.listdir(out / ".packd-export") == ["record"]
        shutil.rmtree(out)


@pytest.mark.parametrize("installed", [False, True])
def test_a_program_stays_executable_in_the_merged_tree(ws, installed):
    folder, out = (ws.top if installed else ws.root) / "t.a.pack", ws.top / "out"
    write_files(folder, {"start": "#!/bin/sh\necho started\n", "data": ""})
    for mode in (0o644, 0o755):
        (folder / "start").chmod(mode)
        ws.run(*(["install", "--load", folder] if installed else ["load", "t.a"]))
        ws.run("export", out)
        assert (os.access(out / "start", os.X_OK), os.access(out / "data", os.X_OK)) == (mode == 0o755, False)
    assert ws.lines("run", "--", "sh", "-c", '"$0/start"', "{tree}") == ["started"]
