"""Real paths for programs: the placeholders of run, order --format and find --real."""
import os
import sys
from pathlib import Path

import pytest

from harness import BUILD, is_running, wait_until, write_files, zip_bytes

SHOW = ["printf", r"%s\n"]


@pytest.fixture
def packs(ws):
    ws.pack("t.folder", "version: 1.5\nalias: feature.f\n", {"a.wad": "folder", "Deep/b.WAD": "deep"})
    ws.pack("t.zip_2", "requires <t.folder>\n", {
        "a.wad": "zip", "big.bin": "unasked", "in.pack/Info": "version: 3\n", "in.pack/c.wad": "nested"}, zipped=True)
    return ws


def leftovers(ws):
    return list((ws.top / "tmp").glob("packctl-run-*"))


@pytest.mark.parametrize("flags", [[], ["--fresh"], ["--profile", "other"]])
def test_each_placeholder_shows_the_order_of_the_run(packs, flags):
    def run(*program):
        return packs.lines(*flags, "run", "t.zip", "t.zip.in", "--", *program)
    assert run(*SHOW, "<", "{ids}", "{specs}", ">") == [
        "<", "t.folder", "t.zip", "t.zip.in", "t.folder_1.5", "t.zip_2", "t.zip.in_3", ">"]
    folder, archive, nested, contents = run("sh", "-c", r'printf "%s\n" "$@"; cat "$3/c.wad"; echo', "sh", "{paths}")
    assert (folder, archive) == (str(packs.root / "t.folder.pack"), str(packs.root / "t.zip_2.pack"))
    assert (Path(nested).name, contents) == ("in.pack", "nested")
    assert run("paste", "{files:*.wad}") == ["folder\tdeep\tzip\tnested"]
    assert run("sh", "-c", 'cd "${1#--mods=}"; ls; cat t.zip/a.wad; echo', "sh", "--mods={links}") == [
        "feature.f", "t.folder", "t.zip", "t.zip.in", "zip"]
    assert leftovers(packs) == [] and packs.json("status")["links"] is None


def test_other_arguments_are_passed_as_they_are(packs):
    words = ["{}", "{id}", "x{ids}", "{ids}x", "{ids}}", "a={ids}", "x{links}", "={links}/a", "{files:", "{IDS}"]
    assert packs.lines("run", "t.folder", "--", *SHOW, *words, "{files:none}") == words
    assert "gives no program" in packs.run("run", "--", "{paths}", "true", status=1).stderr
    assert leftovers(packs) == []


def test_only_the_matches_are_taken_out(packs):
    assert packs.lines("run", "t.zip", "--", "sh", "-c", 'ls "${2%/*}"', "sh", "{files:a.wad}") == ["a.wad"]


def test_files_that_the_program_wrote_are_kept_and_named(packs):
    script = 'mkdir "$1/saves"; echo 1 > "$1/saves/slot"; chmod u+w "$1/t.zip/a.wad"; printf new > "$1/t.zip/a.wad"'
    done = packs.run("--fresh", "run", "t.zip", "--", "sh", "-c", script, "sh", "{links}")
    (folder,) = leftovers(packs)
    kept = sorted((path for path in folder.rglob("*") if not path.is_dir()), key=lambda path: path.name)
    assert [(path.name, path.read_text()) for path in kept] == [("a.wad", "new"), ("slot", "1\n")]
    assert all(str(path) in done.stderr for path in kept)
    assert packs.run("run", "--", "true", "{links}").stderr == "" and all(path.exists() for path in kept)


def test_the_next_run_clears_up_after_a_killed_one_once_its_program_has_ended(packs):
    child = packs.start(BUILD / "packctl", "run", "t.zip", "--", "sh", "-c", 'echo $$ "$1"; read line', "sh", "{links}")
    pid, links = child.stdout.readline().split()
    (folder,) = leftovers(packs)
    wait_until(lambda: int.from_bytes((folder / ".made").read_bytes()[:4], sys.byteorder), "the program to be noted")
    child.kill()
    child.wait()
    packs.run("run", "--", "true", "{links}")
    assert Path(links, "t.zip/a.wad").read_text() == "zip"
    child.stdin.close()
    wait_until(lambda: not is_running(int(pid)))
    packs.run("run", "--", "true", "{links}")
    # Where nothing reaps an orphan, its id stays taken.
    assert leftovers(packs) == [] or Path(f"/proc/{pid}").exists()


def test_a_damaged_archive_starts_nothing_and_leaves_nothing(packs):
    write_files(packs.root, {"t.bad.pack": zip_bytes({"a.wad": "sound"}, 0).replace(b"sound", b"wrong")})
    done = packs.run("run", "t.bad", "--", "echo", "{files:*.wad}", status=4)
    assert done.stdout == "" and "cannot unpack t.bad" in done.stderr and leftovers(packs) == []


def test_a_run_that_the_configured_folder_does_not_show_says_so(packs):
    packs.configure("links: mods\n")
    done = packs.run("run", "t.zip", "--", "ls", "mods")
    assert (done.stdout.split(), done.stderr) == (["feature.f", "t.folder", "t.zip"], "")
    for flags in (["--fresh"], ["--profile", "other"]):
        assert f"{packs.top}/mods, the `links`" in packs.run(*flags, "run", "t.zip", "--", "true").stderr
        done = packs.run(*flags, "run", "t.folder", "--", "ls", "{links}")
        assert (done.stdout.split(), done.stderr) == (["feature.f", "t.folder"], "")
    packs.run("path", "--off")
    assert "does not show" in packs.run("run", "t.zip", "--", "true").stderr


@pytest.mark.parametrize("flags", [[], ["--fresh"]])
@pytest.mark.parametrize("has_config", [False, True])
def test_names_that_are_not_utf8_reach_the_program_whole(ws, flags, has_config):
    odd = ws.top / os.fsdecode(b"caf\xe9")
    write_files(odd, {os.fsdecode(b"packs/t.a.pack/\xe9.wad"): "bytes", "tmp/.keep": ""})
    if has_config:
        (odd / "packd.conf").write_text("roots <packs>\n")
    options = {"cwd": odd, "text": False, "env": {"PACK_PATH": None, "PACK_HOME": odd / "home", "TMPDIR": odd / "tmp"}}
    script = 'cd /; packctl order; ls -d "$1"; cat "$2" "$3"/t.a/*'
    done = ws.run(*flags, "run", "t.a", "--", "sh", "-c", script, "sh", "{paths}", "{files:*.wad}", "{links}",
                  **options)
    path = os.fsencode(odd / "packs/t.a.pack")
    assert done.stdout == b"t.a\n" + path + b"\nbytesbytes"
    assert ws.run(*flags, "order", "t.a", "-0", "--format", "{path}", **options).stdout == path + b"\0"


def test_order_format(packs):
    packs.run("load", "t.zip.in", "t.folder")
    assert packs.lines("order", "--format", "{id}\t{version} {} {X}") == ["t.zip.in\t3 {} {X}", "t.folder\t1.5 {} {X}"]
    assert packs.run("order", "-0").stdout == "t.zip.in\0t.folder\0"
    assert packs.json("order", "t.zip", "--format", "{id}={version}") == {"order": ["t.folder=1.5", "t.zip=2"]}
    assert not list(packs.home.rglob("extracted"))
    nested, folder = packs.lines("order", "--format", "{path}")
    assert Path(nested, "c.wad").read_text() == "nested" and folder == str(packs.root / "t.folder.pack")
    assert "{title}" in packs.run("--fresh", "order", "--format", "{title}", status=2).stderr


def test_find_real_gives_paths_that_last_until_their_archive_changes(packs):
    packs.run("load", "t.zip")
    found = packs.lines("find", "--real", "*.wad")
    assert [Path(path).read_text() for path in found] == ["folder", "deep", "zip"]
    assert packs.run("find", "--real", "-0", "*.wad").stdout == "".join(path + "\0" for path in found)
    assert packs.run("find", "-0", "a.wad").stdout == "t.folder\ta.wad\0t.zip\ta.wad\0"
    assert packs.json("find", "--real", "--winners", "a.wad") == {
        "files": [{"id": "t.zip", "path": "a.wad", "size": 3, "real": found[2]}]}
    packs.pack("t.zip_2", "", {"a.wad": "edited"}, zipped=True)
    (edited,) = packs.lines("find", "--real", "--winners", "a.wad")
    assert Path(edited).read_text() == "edited" and not Path(found[2]).exists()
