"""lock, verify and diff, and applying a lock."""
import codecs
import shutil
import zipfile

import pytest

from faults import ALLOCATE, FaultyPackd
from harness import SOURCE, write_files

PACKS = {
    "t.base": ("version: 1.0\nalias: feature.sky", {"Gfx/Sky.png": "day", "empty": "", "café.txt": "é"}),
    "t.odd": ("version: 1.0 beta #2", {}),
    "t.game": ("version: 2.1\nrequires <t.base>\nextras <t.odd>", {"maps/1": "one"}),
}


def write_packs(ws, zipped=False):
    shutil.rmtree(ws.root)
    return {name: ws.pack(name, info, files, zipped) for name, (info, files) in PACKS.items()}


@pytest.fixture
def paths(ws):
    """The packs, loaded and locked."""
    paths = write_packs(ws)
    ws.run("load", "t.game", "--with", "t.odd")
    ws.run("lock")
    return paths


def differences(ws, status=1):
    return [(row["id"], row["difference"]) for row in ws.json("verify", status=status)["differences"]]


def test_the_format_stays_as_it_was_released(ws, paths):
    fixture = SOURCE / "tests/fixtures/format-1.lock"
    assert (ws.top / "packs.lock").read_bytes() == fixture.read_bytes()
    ws.run("unload", "--all")
    ws.run("apply", fixture)
    assert ws.order() == ["t.base", "t.odd", "t.game"]


def test_a_lock_of_folders_applies_to_their_zips(ws, paths):
    ws.run("unload", "--all")
    write_packs(ws, zipped=True)
    info, files = PACKS["t.base"]
    ws.pack("t.base", info, {"Gfx\\Sky.png": "day", "empty": "", "cafe\u0301.txt": "é", ".DS_Store": "x"}, True)
    ws.run("verify")
    ws.run("apply", "packs.lock")
    assert ws.order() == ["t.base", "t.odd", "t.game"]
    assert ws.lines("apply", "packs.lock") == []
    ws.run("unload", "t.game")
    assert ws.order() == []


@pytest.mark.parametrize("edit", [
    lambda base: (base / "Gfx/Sky.png").write_text("dax"),
    lambda base: (base / "new").write_text(""),
    lambda base: (base / "empty").unlink(),
    lambda base: (base / "empty").rename(base / "Gfx/empty"),
], ids=["byte", "added", "removed", "moved"])
def test_any_change_to_a_file_is_named(ws, paths, edit):
    assert differences(ws, status=0) == []
    edit(paths["t.base"])
    assert differences(ws) == [("t.base", "contents")]
    assert "t.base" in ws.run("verify", status=1).stdout
    ws.run("unload", "--all")
    assert "packs.lock:2: t.base" in ws.run("apply", "packs.lock", status=3).stderr
    assert ws.order() == []


def test_verify_tells_each_kind_of_difference(ws, paths):
    shutil.rmtree(paths["t.base"])
    ws.pack("t.odd", "a <")
    ws.pack("t.game", "version: 3")
    assert differences(ws) == [("t.base", "missing"), ("t.odd", "invalid"), ("t.game", "version")]
    assert "cannot lock t.base: it is missing" in ws.run("lock", status=3).stderr


def test_a_damaged_entry_is_no_match(ws, paths):
    shutil.rmtree(paths["t.game"])
    with zipfile.ZipFile(paths["t.game"], "w") as archive:
        archive.writestr("Info", PACKS["t.game"][0])
        archive.writestr("maps/1", "one")
    paths["t.game"].write_bytes(paths["t.game"].read_bytes().replace(b"1one", b"1two"))
    assert differences(ws) == [("t.game", "invalid")]


def test_a_lock_picks_the_copy_with_its_contents(ws, paths):
    ws.run("unload", "--all")
    shutil.copytree(paths["t.base"], ws.root / "z/t.base.pack")
    (paths["t.base"] / "Gfx/Sky.png").write_text("night")
    ws.pack("t.base_9")
    assert "z/t.base.pack matches the lock" in ws.run("apply", "packs.lock").stderr
    assert ws.run("cat", "gfx/sky.png").stdout == "day"


def test_locking_a_list_changes_nothing(ws, paths):
    write_files(ws.top, {"order.txt": "t.game --with t.odd\n"})
    ws.run("unload", "--all")
    ws.run("lock", "-f", "order.txt", "-o", "list.lock")
    assert (ws.top / "list.lock").read_text() == (ws.top / "packs.lock").read_text()
    assert ws.order() == []
    assert "is not a lock" in ws.run("verify", "order.txt", status=3).stderr


@pytest.mark.parametrize("spell", [
    lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: ("\n# note\n " + text.replace("\n", " \t\n\n  ").replace(" sha", "   sha")).encode(),
    lambda text: text.rstrip().encode(),
], ids=["bom-crlf", "utf-16", "blanks", "no-last-line-end"])
def test_lists_and_locks_read_the_same_however_they_are_saved(ws, paths, spell):
    write_files(ws.top, {"a.lock": spell((ws.top / "packs.lock").read_text()),
                         "a.txt": spell("t.base\nt.game --with t.odd\n")})
    ws.run("verify", "a.lock")
    assert ws.lines("order", "-f", "a.lock") == ws.lines("order", "-f", "a.txt") == ws.order()


def diff(ws, old, new):
    return [tuple(row[key] for key in ("change", "name", "old", "new"))
            for row in ws.json("diff", old, new)["differences"]]


def test_diff_shows_packs_and_what_changes_hands(ws):
    ws.pack("t.a_1", "alias: feature.x", {"Both": "", "own": ""})
    ws.pack("t.b_1", "alias: feature.x", {"both": ""}, zipped=True)
    ws.pack("t.c_1", "asset gone {}")
    for name in ("t.d_1", "t.e_1", "t.e_2", "t.f_1"):
        ws.pack(name, "", {name: ""})
    write_files(ws.top, {"old": "t.a\nt.b\nt.c\nt.e_1\nt.f\n", "new": "t.b\nt.e_2\nt.f\nt.a\nt.d\n"})
    assert diff(ws, "old", "old") == []
    assert diff(ws, "old", "new") == [
        ("dropped", "t.c", "1", ""), ("switched", "t.e", "1", "2"), ("moved", "t.a", "1", "4"),
        ("added", "t.d", "", "1"), ("name", "asset.gone", "t.c", ""), ("name", "feature.x", "t.b", "t.a"),
        ("file", "both", "t.b", "t.a")]


def test_diff_of_locks_needs_no_old_packs(ws, paths):
    ws.pack("t.game", "version: 3\nrequires <t.base>\nextras <t.odd>")
    (paths["t.base"] / "new").write_text("")
    ws.run("lock", "-o", "new.lock")
    base, game = diff(ws, "packs.lock", "new.lock")
    assert base[:2] == ("switched", "t.base") and base[2].startswith("1.0 sha256:") and base[2] != base[3]
    assert game == ("switched", "t.game", "2.1", "3")
    assert "not compared: t.game 2.1" in ws.run("diff", "packs.lock", "new.lock").stderr


@pytest.mark.parametrize("method", ["lock", "verify", "diff", "check"])
def test_running_out_of_memory_never_gives_a_wrong_answer(ws, paths, method):
    ws.pack("t.zip", "@include <é.dei>", {"é.dei": "requires <t.game, feature.sky>", "maps/1": ""}, zipped=True)
    write_files(ws.top, {"out.pack/Info": "requires <t.zip>\nloadBefore <t.base>\n".encode("utf-16"),
                         "packd.conf": "Roots <a>"})
    lock = {"name": "lock", "text": (ws.top / "packs.lock").read_text()}
    order = {"name": "list", "text": "t.zip"}
    params = {"lock": {"list": order}, "verify": {"lock": lock}, "diff": {"old": lock, "new": order},
              "check": {"targets": ["t.*", str(ws.top / "out.pack"), str(ws.top / "packd.conf")]}}[method]
    ws.run("stop")
    packd = FaultyPackd(ws)
    right = packd.start().call(method, **params)
    for nth in packd.sweep():
        packd.arm(ALLOCATE, nth)
        reply = packd.ask(method, **params)
        packd.disarm()
        assert reply is None or reply.get("result") == right or "memory" in reply["error"]["message"], nth
        if reply is None:
            packd.connect()
    assert nth > 10 and reply["result"] == right


def test_apply_check_answers_no_when_the_packs_have_drifted(ws):
    pack = ws.pack("t.a", files={"x": "1"})
    ws.run("load", "t.a")
    ws.run("lock")
    (pack / "x").write_text("2")
    assert "t.a: the contents" in ws.run("apply", "--check", "packs.lock", status=1).stderr
    ws.run("apply", "packs.lock", status=3)
    pack.rename(ws.top / "away")
    assert "t.a is missing" in ws.run("apply", "--check", "-", input="t.a", status=1).stderr
    assert "<stdin>:1" in ws.run("apply", "--check", "-", input="t.a --junk", status=3).stderr


@pytest.fixture
def edited_twin(ws):
    """t.a 1.0 is locked, and then an edited t.a 1.0 appears in an earlier root."""
    ws.env["PACK_PATH"] = f"{ws.top}/earlier:{ws.root}"
    (ws.top / "earlier").mkdir()
    ws.pack("t.a", "version: 1.0", {"x": "locked"})
    ws.run("load", "t.a")
    ws.run("lock")
    ws.run("unload", "t.a")
    write_files(ws.top, {"earlier/t.a.pack/Info": "version: 1.0", "earlier/t.a.pack/x": "edited"})


def test_run_takes_the_locked_bytes_wherever_they_are(ws, edited_twin):
    for flags in (["--fresh"], []):
        assert ws.run(*flags, "run", "-f", "packs.lock", "--", "packctl", "cat", "x").stdout == "locked"


def test_a_locked_hold_keeps_its_bytes_over_a_restart_and_takes_no_stand_in(ws, edited_twin):
    lock = {"name": "lock", "text": (ws.top / "packs.lock").read_text()}
    hold, = ws.connect().call("hold", list=lock)["holds"]
    ws.run("stop")
    connection = ws.connect()
    connection.call("hold", **hold)
    assert ws.run("cat", "x").stdout == "locked"
    shutil.rmtree(ws.root / "t.a.pack")
    assert ws.order() == []
    assert "not the locked ones" in ws.connect().ask("hold", **hold)["error"]["message"]


def test_a_loaded_copy_with_other_bytes_differs_from_the_lock(ws, edited_twin):
    ws.run("load", "t.a")
    assert "--fresh run -f packs.lock" in ws.run("run", "-f", "packs.lock", "--", "true", status=3).stderr
    swap = [["-", "t.a", "1.0"], ["+", "t.a", "1.0"]]
    assert ws.rows("apply", "--check", "packs.lock", status=1) == swap
    assert ws.rows("apply", "packs.lock") == swap and ws.run("cat", "x").stdout == "locked"
    assert ws.rows("apply", "--check", "packs.lock") == []
    assert ws.rows("undo") == swap and ws.run("cat", "x").stdout == "edited"


def test_a_loaded_copy_with_the_locked_bytes_is_as_good_as_any(ws, edited_twin):
    write_files(ws.top, {"earlier/t.a.pack/x": "locked"})
    ws.run("load", "t.a")
    assert ws.rows("apply", "--check", "packs.lock") == []
    assert ws.lines("run", "-f", "packs.lock", "--", "packctl", "order") == ["t.a"]


def test_run_keeps_the_order_of_a_lock_among_loaded_packs_or_refuses(ws):
    for name in "abc":
        ws.pack(f"t.{name}")
    ws.run("load", "t.a", "t.b", "t.c")
    ws.run("lock")
    run = ["run", "-f", "packs.lock", "--", "packctl"]
    ws.run("unload", "t.a", "t.b")
    assert ws.lines(*run, "order") == ["t.a", "t.b", "t.c"]
    assert "would break the hold" in ws.run(*run, "load", "t.a", status=3).stderr
    ws.run("load", "t.a")
    refusal = ws.run(*run, "order", status=3).stderr
    assert "it has t.c before t.a" in refusal and "try: packctl --fresh run -f packs.lock" in refusal
    assert ws.lines("--fresh", *run, "order") == ["t.a", "t.b", "t.c"]
