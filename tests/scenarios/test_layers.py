"""`make lint-layers` passes what the layers allow, and fails on each thing that they do not."""
import sys

import pytest

from harness import SANITIZED, SOURCE, write_files

pytestmark = pytest.mark.skipif(SANITIZED, reason="these run nothing that is compiled")


def check(ws, includes, status):
    """`includes` are "FILE HEADER" pairs, with commas between them. A header in quotes or brackets is not made."""
    files = {}
    for file, header in map(str.split, includes.split(",")):
        if header[0] not in '"<':
            files.setdefault(header, "")
            header = f'"{header}"'
        files[file] = files.get(file, "") + f"#include {header}\n"
    write_files(ws.top, files)
    return ws.execute(sys.executable, SOURCE / "tests/lint/layers.py", status=status).stderr


def test_includes_that_point_down_pass(ws):
    assert check(ws, """
        daemon/main.c daemon/server/a.h, daemon/server/a.h daemon/engine/a.h, daemon/server/a.h libpack/common/json.h,
        daemon/engine/a.h daemon/order/state/a.h, daemon/order/resolve/a.c daemon/order/state/a.h,
        daemon/order/state/a.h <string.h>, daemon/engine/state_file.c libpack/common/json.h, daemon/store/a.c <fcntl.h>,
        daemon/publish/view/a.c libpack/view/format.h, libpack/view/format.h libpack/common/a.h,
        libpack/common/a.h libpack/os/a.h, libpack/os/a.h libpack/pack.h, cli/a.c libpack/common/a.h""", 0) == ""


@pytest.mark.parametrize("includes, complaint", [
    ("daemon/engine/a.c daemon/server/a.h", "daemon/engine/a.c:1: includes daemon/server/a.h, which is in a layer"),
    ("daemon/index/info/a.c daemon/order/state/a.h", "above"),
    ('daemon/support/a.c "../store/a.h", daemon/store/a.h <string.h>', "includes daemon/store/a.h, which is in a"),
    ("daemon/support/a.c <daemon/store/a.h>, daemon/store/a.h <string.h>", "above"),
    ("libpack/common/a.c libpack/view/a.h", "above"),
    ("libpack/os/a.c libpack/common/a.h", "above"),
    ("libpack/pack.h libpack/os/a.h", "above"),
    ("libpack/client/a.c daemon/support/a.h", "closed to libpack"),
    ("libpack/client/a.c cli/a.h", "closed to libpack"),
    ("daemon/server/a.c libpack/client/a.h", "closed to daemon"),
    ("daemon/server/a.c libpack/plugin.h", "closed to daemon"),
    ("daemon/server/a.c tests/unit/a.h", "closed to daemon"),
    ("libpack/view/format.h libpack/view/view.h", "closed to daemon"),
    ("cli/a.c libpack/view/a.h", "closed to cli"),
    ("libpack/examples/a.c libpack/common/a.h", "closed to examples"),
    ("daemon/store/a.h daemon/store/b.h, daemon/store/b.h daemon/store/a.h", "a circle of headers"),
    ("daemon/server/a.c daemon/server/methods/b.h, daemon/server/methods/b.c daemon/server/a.h", "circle of folders"),
    ("libpack/view/a.c libpack/client/a.h, libpack/client/a.c libpack/plugin/a.h, libpack/plugin/a.c libpack/view/a.h",
     "a circle of folders"),
    ("daemon/order/resolve/a.c <unistd.h>", "pure"),
    ("daemon/index/pack/a.h <sys/stat.h>", "pure"),
    ("daemon/index/info/a.c <stdio.h>", "pure"),
    ("daemon/engine/a.c libpack/common/json.h", "JSON"),
    ("daemon/store/a.c <cjson/cJSON.h>", "JSON"),
    ("daemon/store/a.c libpack/common/a.h, libpack/common/a.h libpack/common/json.h", "JSON"),
    ("daemon/misc/a.c <string.h>", "daemon/misc: this folder has no layer"),
    ("daemon/store/more/a.c <string.h>", "has no layer"),
    ("elsewhere/a.c <string.h>", "no sources"),
])
def test_a_wrong_include_fails(ws, includes, complaint):
    assert complaint in check(ws, includes, 1)
