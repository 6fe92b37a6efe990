"""The catalog follows the disk: at once for requests, and by itself for observers."""
import contextlib
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from faults import FAIL_FROM, HOLD, WATCH, FaultyPackd
from harness import SANITIZED, paused, wait_until, write_files, zip_bytes
from observing import Subscriber


def states(ws):
    return {row[0]: row[2] for row in ws.rows("list")}


def test_half_a_zip_is_never_offered_and_the_whole_appears_once(ws):
    inner = zip_bytes({"Info": "title: Inner"})
    whole = zip_bytes({"Info": "title: Whole", "inner.bin": inner, "tail": "x" * 500}, 0)
    subscriber = Subscriber(ws)
    with open(ws.root / "t.a.pack", "wb", buffering=0) as file:
        # One cut falls right after the end record of the ZIP that is stored inside.
        for cut in (10, whole.index(inner) + len(inner), len(whole) - 1):
            file.write(whole[file.tell():cut])
            assert ws.rows("list") == [] and subscriber.events() == []
        file.write(whole[-1:])
    assert subscriber.wait_for("added", "t.a", "t.a") == [("added", "t.a", "t.a")]
    assert ws.rows("list") == [["t.a", "0", "available", "Whole"]] and subscriber.events() == []


@pytest.mark.parametrize("remade", ["Info", "pack", "root", "root by renaming"])
def test_what_is_deleted_and_made_again_keeps_its_place(ws, remade):
    def make(root, title):
        write_files(root, {f"t.{name}.pack/Info": f"title: {title}" for name in "abc"})

    make(ws.root, "old")
    ws.run("load", "t.c", "t.b", "t.a")
    subscriber = Subscriber(ws, glob="t.b")
    for title in ("new", "newer"):
        if remade == "Info":
            write_files(ws.root, {"t.b.pack/.Info.tmp": f"title: {title}"})
            os.rename(ws.root / "t.b.pack/.Info.tmp", ws.root / "t.b.pack/Info")
        elif remade == "root by renaming":
            make(ws.top / "next", title)
            os.rename(ws.root, ws.top / title)
            os.rename(ws.top / "next", ws.root)
        else:
            shutil.rmtree(ws.root if remade == "root" else ws.root / "t.b.pack")
            subscriber.wait_for("unlinked", "t.b", "t.b")
            make(ws.root, title)
            subscriber.wait_for("linked", "t.b", "t.b")
        assert ws.lines("meta", "t.b", "title") == [title] and ws.order() == ["t.c", "t.b", "t.a"]
        assert remade in ("pack", "root") or subscriber.events()
        subscriber.events()


def test_a_pack_that_is_away_across_a_restart_and_other_loads_comes_back_to_its_place(ws):
    for name in "abcd":
        ws.pack(f"t.{name}")
    ws.run("load", "t.a", "t.b", "t.c")
    os.rename(ws.root / "t.b.pack", ws.top / "away")
    ws.run("stop")
    ws.run("load", "t.d")
    assert states(ws)["t.b"] == "missing" and ws.order() == ["t.a", "t.c", "t.d"]
    assert any("t.b" in problem for problem in ws.json("status")["problems"])
    os.rename(ws.top / "away", ws.root / "t.b.pack")
    assert ws.order() == ["t.a", "t.b", "t.c", "t.d"]


def test_an_edit_rereads_only_its_own_pack(ws):
    ws.pack("t.a", "@include <Sub/more.inc>", {"sub/More.inc": "title: old"})
    ws.pack("t.a.pack/b", files={"x": ""})
    ws.pack("t.c")
    ws.run("load", "t.*")
    subscriber = Subscriber(ws)
    write_files(ws.root, {"t.a.pack/sub/More.inc": "title: new"})
    assert set(subscriber.events()) == {("changed", "t.a", "t.a")} and ws.lines("meta", "t.a", "title") == ["new"]
    write_files(ws.root, {"t.a.pack/b.pack/x": "x", "t.c.pack/.swap": "", "notes.txt": ""})
    assert set(subscriber.events()) == {("changed", "t.a.b", "t.a.b")}


@pytest.mark.parametrize("zipped", [False, True])
def test_a_linked_pack_is_followed_where_it_is_kept(ws, zipped):
    def keep(title):
        target = ws.top / "kept/v/t.x.pack"
        write_files(target.parent, {target.name: zip_bytes({"Info": f"title: {title}"})} if zipped else
                    {f"{target.name}/Info": f"title: {title}"})

    (ws.root / "t.a.pack").symlink_to("../kept/v/t.x.pack")
    assert "leads nowhere" in ws.run("list").stderr
    for title in ("made", "edited", "replaced from above"):
        if title.startswith("replaced"):
            os.rename(ws.top / "kept", ws.top / "old")
        keep(title)
        assert ws.lines("meta", "t.a", "title") == [title]


def test_links_that_loop_fifos_and_depth_end_the_scan_with_warnings(ws):
    ws.pack("t.a")
    (ws.root / "t.a.pack/self.pack").symlink_to(".")
    (ws.root / "up").symlink_to("..")
    os.mkfifo(ws.root / "t.fifo.pack")
    (ws.root / ("d/" * 130 + "t.deep.pack")).mkdir(parents=True)
    (ws.root / ("n.pack/" * 18)).mkdir(parents=True)
    assert list(states(ws)) == [".".join("n" * depth) for depth in range(1, 17)] + ["t.a"]
    problems = "\n".join(ws.json("status")["problems"])
    for words in ("self.pack: skipped", "up: skipped", "t.fifo.pack: it is neither", "limit of 128", "limit of 16"):
        assert words in problems


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read anything")
def test_a_pack_that_may_not_be_read_is_invalid_until_it_may(ws):
    ws.pack("t.a.pack/b").parent.chmod(0)
    assert "Permission denied" in ws.run("load", "t.a", status=3).stderr
    (ws.root / "t.a.pack").chmod(0o755)
    assert list(states(ws)) == ["t.a", "t.a.b"]


def overflow_inotify(folder):
    """Touches the files 0 and 1 in turn, since the kernel merges an event with an equal one before it."""
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 100):
        os.utime(folder / str(number % 2))


@pytest.mark.threads
@pytest.mark.linux("elsewhere a report only wakes packd, so that none can be missed")
def test_more_events_than_the_queue_holds_lose_nothing_and_give_a_resync(ws):
    ws.pack("t.a", files={"data/x": "old", "0": "", "1": ""})
    ws.pack("t.b")
    ws.run("load", "t.a")
    assert ws.run("cat", "data/x").stdout == "old"
    subscriber = Subscriber(ws)
    with paused(ws.pid()):
        overflow_inotify(ws.root / "t.a.pack")
        shutil.rmtree(ws.root / "t.b.pack")
        ws.pack("t.b", "title: remade")
        ws.pack("t.c")
        write_files(ws.root, {"t.a.pack/data/x": "new"})
    assert ("added", "t.c", "t.c") in subscriber.wait_for("resync", "", "")
    assert ws.run("cat", "data/x").stdout == "new" and ws.lines("meta", "t.b", "title") == ["remade"]
    ws.pack("t.b", "title: still watched")
    assert ws.lines("meta", "t.b", "title") == ["still watched"]


def test_a_folder_that_is_swapped_for_an_older_one_while_events_are_lost_is_read_anew(ws):
    write_files(ws.top, {"other/t.a.pack/Info": "title: other", "root/0": "", "root/1": ""})
    ws.pack("mods/t.a", "title: first")
    time.sleep(0.05)  # so that no file is as new as what packd reads
    with paused(ws.pid()):
        overflow_inotify(ws.root)
        os.rename(ws.root / "mods", ws.top / "first")
        os.rename(ws.top / "other", ws.root / "mods")
    assert ws.lines("meta", "t.a", "title") == ["other"]


def test_an_include_that_arrives_before_its_folder_is_watched_is_read(ws):
    packd = FaultyPackd(ws)
    client = packd.start()
    client.call("order")
    write_files(ws.top, {"t.a.pack/Info": "@include <parts/more.dei>", "t.a.pack/parts/other": ""})
    packd.arm(WATCH, 2, HOLD)  # the pack's, then that of parts
    os.rename(ws.top / "t.a.pack", ws.root / "t.a.pack")
    client.send("order")
    packd.wait_until_held()
    write_files(ws.root, {"t.a.pack/parts/more.dei": "title: whole"})
    packd.disarm()
    assert ws.rows("list") == [["t.a", "0", "available", "whole"]]


@pytest.mark.parametrize("count", [3, 100])
def test_with_no_watches_left_it_polls_and_says_so(ws, count):
    for number in range(count):
        ws.pack(f"t.p{number}", files={"data/x": "old"})
    packd = FaultyPackd(ws)
    packd.arm(WATCH, 3, FAIL_FROM)
    packd.start()
    status = ws.json("status")
    assert status["watching"] == "polling" and "fs.inotify.max_user_watches" in status["problems"][0]
    ws.run("load", "t.p1")
    subscriber = Subscriber(ws)
    write_files(ws.root, {"t.p1.pack/data/x": "newer"})
    subscriber.wait_for("changed", "t.p1", "t.p1")
    assert ws.run("cat", "data/x").stdout == "newer"
    ws.pack("t.p1.pack/data/t.new", zipped=True)
    subscriber.wait_for("added", "t.new", "t.new")
    packd.disarm()
    wait_until(lambda: ws.json("status")["watching"] == "inotify", "watches to be taken once there are some")


def test_rescan_finds_a_write_through_a_hard_link(ws):
    ws.pack("t.a", "title: old", {"x": "old"})
    for name in ("Info", "x"):
        os.link(ws.root / "t.a.pack" / name, ws.top / name)
    ws.run("load", "t.a")
    assert ws.run("cat", "x").stdout == "old"
    subscriber = Subscriber(ws)
    write_files(ws.top, {"Info": "title: new", "x": "new"})
    ws.run("rescan")
    assert subscriber.events()[:2] == [("changed", "t.a", "t.a"), ("resync", "", "")]
    assert ws.run("cat", "x").stdout == "new" and ws.lines("meta", "t.a", "title") == ["new"]


class RandomEditor:
    """Makes random changes under a root."""

    def __init__(self, ws, seed):
        self.ws, self.random, self.outside = ws, random.Random(seed), ws.top / "outside"
        self.outside.mkdir()

    def pick(self, keep=lambda path: True):
        return self.random.choice([self.ws.root] + sorted(filter(keep, self.ws.root.rglob("*"))))

    def place(self, *names):
        return self.pick(Path.is_dir) / self.random.choice(names or ("a.pack", "b.pack", "C_2.PACK", "plain", "data"))

    def text(self):
        number = self.random.randrange(1000)
        return self.random.choice([f"title: {number:03}", f"version: {number % 3}\nalias: feature.f{number % 2}",
                                   "@include <data/x>", "broken <", f"asset m{number % 3} {{ path = x }}"])

    def create(self):
        self.place().mkdir()

    def edit(self):
        self.place("Info", "Info.dei", "x", "y").write_text(self.text())

    def rename(self):
        os.rename(self.pick(), self.place())

    def delete(self):
        path = self.pick()
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def zip(self):
        folder = self.pick(lambda path: path.is_dir() and path.suffix == ".pack")
        if folder != self.ws.root:
            files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
            shutil.rmtree(folder)
            folder.write_bytes(zip_bytes(files))

    def move_out(self):
        os.rename(self.pick(), self.outside / str(self.random.randrange(4)))

    def move_in(self):
        os.rename(self.outside / str(self.random.randrange(4)), self.place())

    def act(self):
        actions = [self.create, self.edit] * 4 + [self.rename, self.move_in] * 2
        actions += [self.delete, self.zip, self.move_out]
        for action in self.random.choices(actions, k=self.random.choice([1, 1, 4])):
            with contextlib.suppress(OSError):
                action()
            self.ws.root.mkdir(exist_ok=True)


def answers(ws, *flags):
    """What the catalog holds, and the files and names that it gives with everything loaded."""
    tree = ws.json(*flags, "tree")["packs"]
    ids = sorted({pack["id"] for pack in tree if pack["state"] != "invalid"})
    script = "packctl links; packctl find '*' | while read -r id path; do echo $id; packctl cat /packs/$id/$path; done"
    return tree, ws.run(*flags, "run", *ids, "--", "sh", "-c", script, text=False).stdout if ids else ""


@pytest.mark.parametrize("seed, restarts", [(1, False), (2, False), (3, True)])
def test_after_any_change_the_answers_are_those_of_a_fresh_packd(ws, seed, restarts):
    editor, largest = RandomEditor(ws, seed), 0
    ws.order()
    for step in range(25 if SANITIZED else 80):
        if restarts and step % 2:
            ws.run("stop")
        editor.act()
        live = answers(ws)
        assert live == answers(ws, "--fresh"), f"after step {step}"
        largest = max(largest, len(live[0]))
    assert largest >= 3
