"""Parts of files, descriptors and real paths, and large compressed ZIPs inside ZIPs."""
import random
import resource
import zipfile
from pathlib import Path

import pytest

from faults import CREATE, FAIL_FROM, KILL, RENAME, SYNC, WRITE, FaultyPackd
from harness import SANITIZED, descriptor_count, zip_bytes
from viewing import DAMAGED, FORMS, NOT_FOUND, REFUSED, STALE, Host, compressible, entry, put, raw_zip

STORED, DEFLATED = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
MIB = 1 << 20


def check_parts(host, files, count):
    rng = random.Random(1)
    for name, content in files.items():
        host.ask("open", name)
        for _ in range(count):
            size = rng.choice([0, 1, 4096, rng.randrange(200_000)])
            offset = rng.choice([0, max(len(content) - size, 0), *rng.choices(range(len(content) + 1), k=4)])
            assert host.one("at", name, offset, size) == content[offset:offset + size]
            offset = rng.randrange(len(content) + 1)
            host.ask("seek", offset)
            assert host.one("take", size) == content[offset:offset + size]
        assert host.one("at", name, 0, len(content) + 1) == host.one("read", name) == content
        assert host.one("at", name, len(content) + 1, 1) == host.one("at", name, 2**64 - 1, 9) == b""


@pytest.mark.parametrize("form", FORMS)
def test_any_part_is_that_of_the_whole_file(ws, form):
    files = {"empty": b"", "small": compressible(5000), "large": compressible(700_000)}
    put(ws, form, files)
    ws.run("load", "t.a")
    host = Host(ws)
    check_parts(host, files, 40)
    assert host.refusal("at", "absent", 0, 1).code == NOT_FOUND
    host.finish()


@pytest.mark.parametrize("form", [form for form in FORMS if "zip in zip" not in form and "zip in stored" not in form])
def test_a_part_of_a_changed_file_is_stale(ws, form):
    put(ws, form, {"x": compressible(300_000)})
    ws.run("load", "t.a")
    host = Host(ws)
    assert host.one("at", "x", 200_000, 9) == compressible(300_000)[200_000:200_009]
    put(ws, form, {"x": compressible(310_000, seed=2)})
    assert [host.refusal("at", "x", offset, 9).code for offset in (0, 200_000, 200_009)] == [STALE] * 3
    host.ask("acquire")
    assert host.one("at", "x", 200_009, 9) == compressible(310_000, seed=2)[200_009:200_018]


def test_parts_check_the_crc_where_they_can(ws):
    large = compressible(300_000)
    (ws.root / "t.a.pack").write_bytes(raw_zip(entry("small", "abc", crc=1, method=0), entry("large", large, crc=1),
                                               entry("stored", large, crc=1, method=0)))
    ws.run("load", "t.a")
    host = Host(ws)
    for part in [("small", 1, 1), ("large", 299_999, 1), ("large", 299_990, 99), ("stored", 0, 300_000)]:
        assert host.refusal("at", *part).code == DAMAGED


@pytest.mark.parametrize("form", ["folder", "stored", "stored in stored"])
def test_a_stored_file_has_a_descriptor(ws, form):
    files = {"first": "1", "Sub/x": compressible(70_000), "empty": b""}
    if form == "stored in stored":
        (ws.root / "t.pack").write_bytes(zip_bytes({"pad": "x", "a.pack": zip_bytes(files, STORED)}, STORED))
    else:
        put(ws, form, files)
    ws.run("load", "t.a")
    host = Host(ws)
    assert [host.one("fd", name) for name in ("sub/x", "empty")] == [files["Sub/x"], b""]
    assert host.refusal("fd", "absent").code == host.refusal("real", "absent").code == NOT_FOUND
    path = ws.root / "t.a.pack/Sub/x" if form == "folder" else next(ws.root.iterdir())
    if form == "folder":
        assert host.column("real", "sub/X") == [str(path)]
    else:
        refusal = host.refusal("real", "sub/x")
        assert refusal.code == REFUSED and f"inside the archive {path}" in refusal.message
    path.write_bytes(path.read_bytes() + b"more")
    assert host.refusal("fd", "sub/x").code == STALE
    host.finish()


@pytest.mark.parametrize("inner, outer", [(DEFLATED, STORED), (STORED, DEFLATED)])
def test_a_compressed_file_has_no_descriptor(ws, inner, outer):
    (ws.root / "t.pack").write_bytes(zip_bytes({"a.pack": zip_bytes({"x": "x" * 99}, inner)}, outer))
    ws.run("load", "t.a")
    refusal = Host(ws).refusal("fd", "x")
    assert refusal.code == REFUSED and "is compressed" in refusal.message


def put_large(ws, seed=1, levels=1):
    """t.a is in `levels` compressed ZIPs that are too large to be kept in memory."""
    files = {"first": compressible(100_000, seed), "zeros": bytes(5 * MIB), "last": compressible(400_000, seed + 1)}
    content = raw_zip(*(entry(name, data, method=8 * (name == "last")) for name, data in files.items()))
    if levels == 2:
        content = raw_zip(entry("pad", bytes(5 * MIB), method=0), entry("x/t.a.pack", content))
    (ws.root / "t.pack").write_bytes(zip_bytes({"a.pack" if levels == 1 else "u.pack": content}))
    return files


def copies_folder(ws):
    return Path(ws.json("cache", "clear", "--dry-run")["path"]).parent / "inflated"


def copies(ws):
    return [path for path in copies_folder(ws).glob("*/*") if not path.is_symlink()]


@pytest.mark.parametrize("levels", [1, 2])
@pytest.mark.parametrize("has_cache", [True, False])
def test_a_large_nested_zip_is_read_with_or_without_a_copy(ws, levels, has_cache):
    files = put_large(ws, levels=levels)
    ws.run("cache", "build")
    if not has_cache:
        copies_folder(ws).write_text("in the way")
    ws.run("load", "t.a")
    host = Host(ws)
    before = descriptor_count(host.process.pid)
    assert host.one("read", "last") == files["last"] and descriptor_count(host.process.pid) == before
    check_parts(host, files, 10)
    assert descriptor_count(host.process.pid) == before + 1
    host.finish()
    ws.run("lock", "-o", "packs.lock")
    assert len(copies(ws)) == levels * has_cache


def test_a_copy_serves_later_processes_and_goes_with_its_file(ws):
    files = put_large(ws)
    ws.run("load", "t.a")
    assert ws.run("cat", "last", text=False).stdout == files["last"]
    (copy,) = copies(ws)
    made = copy.stat()
    ws.run("stop")
    assert ws.run("cat", "first", text=False).stdout == files["first"]
    assert copies(ws) == [copy] and copy.stat().st_ctime_ns == made.st_ctime_ns

    host = Host(ws)
    files = put_large(ws, seed=5)
    assert host.refusal("read", "last").code == host.refusal("at", "zeros", 9, 9).code == STALE
    assert ws.run("cat", "last", text=False).stdout == files["last"]
    assert len(copies(ws)) == 1 and not copy.exists()
    (ws.root / "t.pack").unlink()
    ws.run("cache", "build")
    assert copies(ws) == []


@pytest.mark.parametrize("accident", ["edited", "cut", "unfinished", "cache clear", "prune --trash"])
def test_a_spoiled_copy_is_made_again(ws, accident):
    files = put_large(ws)
    ws.run("load", "t.a")
    host = Host(ws)
    assert host.one("read", "first") == files["first"]
    (copy,) = copies(ws)
    good = copy.read_bytes()
    if " " in accident:
        ws.run(*accident.split())
        assert copies(ws) == []
    else:
        copy.write_bytes(b"!" * len(good) if accident == "edited" else good[:999])
    if accident == "unfinished":
        copy.rename(f"{copy}.part")
    assert host.one("at", "first", 50_000, 99) == files["first"][50_000:50_099]
    assert copies(ws) == [copy] and copy.read_bytes() == good


@pytest.mark.parametrize("action", [FAIL_FROM, KILL])
@pytest.mark.parametrize("step, nth", [(CREATE, 1), (WRITE, 9), (SYNC, 1), (RENAME, 1)])
def test_a_copy_is_whole_or_absent_after_a_fault(ws, action, step, nth):
    files = put_large(ws)
    ws.run("load", "t.a")
    ws.run("stop")
    packd = FaultyPackd(ws)
    packd.start().call("list")
    packd.arm(step, nth, action)
    reply = packd.ask("check")
    assert packd.disarm() and (reply is None if action == KILL else "result" in reply)
    packd.end()
    assert [copy for copy in copies(ws) if copy.suffix != ".part" or action != KILL] == []
    assert ws.run("cat", "last", text=False).stdout == files["last"] and len(copies(ws)) == 1


def test_a_host_with_a_limit_on_file_sizes_writes_no_copy(ws):
    files = put_large(ws)
    ws.run("load", "t.a")
    host = Host(ws, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB)))
    ws.run("cache", "clear")
    assert host.one("read", "last") == files["last"] and copies(ws) == []


def test_a_large_nested_zip_with_a_wrong_crc_is_refused(ws):
    inner = zip_bytes({"x": "x", "zeros": bytes(5 * MIB)}, STORED)
    (ws.root / "t.pack").write_bytes(raw_zip(entry("a.pack", inner, crc=1)))
    assert "CRC" in ws.run("load", "t.a", status=3).stderr
    assert "CRC" in ws.run("install", (ws.root / "t.pack").rename(ws.top / "t.pack"), status=None).stderr


def peak_mib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("has_cache", [True, False])
def test_memory_does_not_grow_with_a_nested_zip(ws, has_cache):
    last = compressible(50_000)
    with zipfile.ZipFile(ws.top / "t.pack", "w", DEFLATED, compresslevel=1) as outer, \
            outer.open("a.pack", "w") as nested, zipfile.ZipFile(nested, "w") as inner:
        for number in range(80):
            inner.writestr(f"zeros{number}", bytes(MIB))
        inner.writestr("last", last)
    ws.run("cache", "build")
    if not has_cache:
        copies_folder(ws).write_text("in the way")
    ws.run("install", ws.top / "t.pack")
    ws.run("load", "t.a")
    host = Host(ws)
    assert host.one("read", "last") == last and host.one("read", "zeros40") == bytes(MIB)
    ws.run("lock", "-o", "packs.lock")
    assert peak_mib(host.process.pid) < 32 and peak_mib(ws.pid()) < 32
