"""`check` warns of what Doomsday 2.3.1 refuses. Its library refused each case, or dropped a part of it."""
import io
import struct
import zipfile
from unittest import mock

import pytest

from harness import write_files, zip_bytes

HEAD = "title: T\nversion: 1\nlicense: MIT\ntags: t\n"
REFUSED = {
    "recommends: t.b": "as text", "extras = t.b": "as text", "importPath: mod": "as text",
    "requires: t.b, t.c": "for one spec", "requires:": "for one spec",
    'requires <"t.b|t.c">': "only at spaces", "requires <T.B>": "letter case", "requires <t.b.pack>": "file's name",
    "tags: pre-loaded": "'loaded'", "ID: t.other": "not its ID", "ID: org.t.a": "not its ID",
    "a = 1\nthing a {}": "one name", "thing a { x = 1 } a = 1 thing b inherits a {}": "one name",
    "a..b = 1": "'.' at an end", "path { x = 1 }": "block named", "condition {}": "block named",
    "thing a { condition = true }": "True or False", "a $= 1": "end of the file",
    "script at 1 { x = 1 }": "outside a named block", "@include <mod\\x.dei>": "backslash",
    "thing a { @include <mod/x.dei> }": "ignores", "thing a { x = 1 } thing b { inherits = a }": "ignores",
    "t a { t b { t b { x = 1 } y = 2 z = 3 } } t a inherits a.b {}": "can crash",
    "thing a\u00a0{}\nb\u00a0<c> \u00a0": "plain space",
    "thing a { thing b { x = 1 } thing c { thing d inherits b {} } }": "this far out",
}


def warnings(ws):
    return [line for line in ws.run("check", "--strict", status=1).stdout.splitlines() if "Doomsday" in line]


def write_refused(ws, info):
    for name in ("t.b", "t.c"):
        ws.pack(name, HEAD)
    ws.pack("t.a", HEAD + info, {"mod/x.dei": ""})


@pytest.mark.parametrize("info, told", REFUSED.items())
def test_an_info_that_doomsday_refuses(ws, info, told):
    write_refused(ws, info)
    [warning] = warnings(ws)
    assert "t.a.pack/Info:" in warning and told in warning


@pytest.mark.parametrize("info", ["requires: t.b # why", 'requires <"t.b t.c">', 'extras <"t.b | t.c">', "ID: t.a"])
def test_what_doomsday_takes_passes(ws, info):
    write_refused(ws, info)
    ws.run("check", "--strict")


def zip64_entries():
    with mock.patch("zipfile.ZIP64_LIMIT", 1):
        return zip_bytes({"Info": HEAD})


def zip64_end():
    with mock.patch("zipfile.ZIP_FILECOUNT_LIMIT", 0):
        data = zip_bytes({"Info": HEAD})
    return data[:-14] + struct.pack("<HHII", 0xffff, 0xffff, 0xffffffff, 0xffffffff) + data[-2:]


def long_comment():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("Info", HEAD)
        archive.comment = b"c" * 3000
    return out.getvalue()


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("make, told", [(zip64_entries, "Zip64"), (zip64_end, "Zip64"), (long_comment, "comment"),
                                        (lambda: zip_bytes({"./Info": HEAD}), "'./'")])
def test_a_zip_that_doomsday_refuses(ws, make, told, nested):
    write_files(ws.root, {"t.a.pack": zip_bytes({"Info": HEAD, "b.pack": make()}) if nested else make()})
    [warning] = warnings(ws)
    assert told in warning and ("b.pack" in warning) == nested


def test_a_script_that_sets_rules_is_not_evaluated(ws):
    script = 'title = "T"\nrequires = ["t.b"]\n'
    ws.pack("t.alone", files={"__init__.ds": script})
    ws.pack("t.both", HEAD, {"__init__.ds": script})
    ws.pack("t.quiet", HEAD, {"__init__.ds": "def onLoad(): print requires == 1\n"})
    alone, both = ws.lines("check")
    assert "t.alone.pack/__init__.ds: warning: packd does not evaluate" in alone
    assert "t.both.pack/__init__.ds:2: warning: packd does not evaluate" in both
