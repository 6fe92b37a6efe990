"""The index cache spares reading, and never changes an answer."""
import os
import random
import struct
import time
import zlib

import pytest

from harness import SOURCE, write_files, zip_bytes

HEADER = struct.Struct("=8sIII")


def everything(ws, *flags):
    return [ws.run(*flags, *command, status=None).stdout for command in (
        ["--json", "tree"], ["meta", "t.a"], ["meta", "t.z.in"],
        ["--json", "info", "t.a"], ["--json", "info", "t.bad"])]


@pytest.fixture
def cached(ws):
    ws.pack("t.a", "title: Marker\nrequire <t.b>\nlist <a,\n b>\nx $= 1\nasset m {\n path: x\n}")
    ws.pack("t.a.pack/plain/t.b", "@include <sub/more>", {"sub/more": "title: included"})
    ws.pack("t.z", "version: 2", {"in.pack": zip_bytes({"Info": "title: Marker"})}, zipped=True)
    ws.pack("t.bad", "}")
    # What has only just changed is not cached, since it could change again and keep its stamp.
    time.sleep(2.1 if os.stat(ws.root).st_ctime_ns % 10**9 == 0 else 0.05)
    ws.expected = everything(ws)
    ws.run("stop")
    ws.cache = ws.home / "cache/index"
    return ws


def with_body(cache, body):
    magic, version, order, _ = HEADER.unpack_from(cache)
    return HEADER.pack(magic, version, order, zlib.crc32(body)) + body


def test_a_restart_parses_nothing_that_is_unchanged(cached):
    bytes = cached.cache.read_bytes()
    assert bytes.count(b"Marker") == 1
    cached.cache.write_bytes(with_body(bytes, bytes[HEADER.size:].replace(b"Marker", b"Cached")))
    assert everything(cached) == [text.replace("Marker", "Cached") for text in cached.expected]
    cached.run("stop")
    assert everything(cached, "--no-cache") == cached.expected
    assert cached.json("status")["cache"] == "off"


def test_what_changed_while_no_packd_ran_is_seen(cached):
    info = cached.root / "t.a.pack/Info"
    before = info.stat()
    info.write_text(info.read_text().replace("Marker", "Edited"))
    os.utime(info, ns=(before.st_atime_ns, before.st_mtime_ns))
    write_files(cached.root, {"t.a.pack/plain/t.b.pack/sub/more": "title: INCLUDED", "t.bad.pack/Info.dei": "",
                              "t.a.pack/plain/t.b.pack/sub/t.new.pack/Info": "", "t.z.pack": zip_bytes({"x": ""})})
    assert everything(cached) == everything(cached, "--fresh") != cached.expected
    assert cached.json("status")["cache"] == "loaded"


def test_a_damaged_or_foreign_cache_is_rebuilt(cached):
    good, rng = cached.cache.read_bytes(), random.Random(1)
    magic, version, order, checksum = HEADER.unpack_from(good)
    flips = [rng.randrange(len(good) * 8) for _ in range(10)]
    for bad in (b"", good[:10], good[:len(good) // 2], good[:-1], with_body(good, good[HEADER.size:-1]),
                HEADER.pack(magic, version + 1, order, checksum) + good[HEADER.size:],
                magic + struct.pack(">III", version, order, checksum) + good[HEADER.size:],
                *((int.from_bytes(good, "big") ^ 1 << bit).to_bytes(len(good), "big") for bit in flips)):
        cached.cache.write_bytes(bad)
        assert everything(cached) == cached.expected
        assert cached.json("status")["cache"] == "built"
        cached.run("stop")
        assert cached.cache.read_bytes() == good


def test_a_block_that_is_not_known_is_skipped(cached):
    good = cached.cache.read_bytes()
    cached.cache.write_bytes(with_body(good, b"NEW!" + struct.pack("=I", 3) + b"abc" + good[HEADER.size:]))
    assert everything(cached) == cached.expected and cached.json("status")["cache"] == "loaded"


def test_clear_and_build(cached):
    cached.run("cache", "clear")
    cached.run("stop")
    assert not cached.cache.exists()
    cached.run("--no-cache", "--no-daemon", "list")
    assert not cached.cache.exists()
    cached.run("cache", "build")
    assert cached.cache.exists()


def test_the_fuzzers_seed_is_from_this_version(ws):
    """packd does not read the cache of another, so the fuzzer would try nothing."""
    assert ws.json("--version")["version"].encode() + b"\0" in (SOURCE / "tests/fuzz/corpus/cache/small").read_bytes()
