"""Release 0.1.0, built from git, for tests of what it stored and of programs that were made with it.

    def test_an_old_order_opens(ws, release):
        with release.used_in(ws) as old:    # the same workspace, with the release's programs
            old.run("load", "t.a")          # its packd is stopped at the end of the block
        assert ws.order() == ["t.a"]

    ws.pid()                                # starts the new packd,
    release.workspace(ws).run("order")      # so that the old packctl talks to that

The build is kept in build/release. PACK_RELEASE names a built checkout to use instead.
"""
import contextlib
import copy
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, SANITIZED, SOURCE, is_running, wait_until

COMMIT = "c88caf6590e2d3102ae375aac0e41bbb0755d5ae"
VERSION = "0.1.0"


class Release:
    def __init__(self, source):
        self.source, self.build = source, source / "build"

    def workspace(self, ws):
        """`ws` with the release's packctl, which starts the release's packd if none is running."""
        old = copy.copy(ws)
        old.build = self.build
        old.env = {**ws.env, "PATH": ws.env["PATH"].replace(str(BUILD), str(self.build), 1)}
        return old

    @contextlib.contextmanager
    def used_in(self, ws):
        old = self.workspace(ws)
        assert old.connect().call("hello")["version"] == VERSION, "the new packd is still running"
        yield old
        pid = old.pid()
        old.run("stop")
        wait_until(lambda: not is_running(pid), "the release's packd to end")


def run(*command, **options):
    """Without the variables through which the make that runs the tests would change this build."""
    env = {name: os.environ[name] for name in os.environ if name in ("PATH", "HOME") or name.startswith("CCACHE_")}
    done = subprocess.run(command, env=env, capture_output=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stderr.decode(errors='replace')}"
    return done.stdout


def archive():
    # The checkout may be another user's. Git minds that, but we are running its code already.
    git = ("git", "-c", f"safe.directory={SOURCE}", "-C", SOURCE)
    if not (SOURCE / ".git").exists():
        pytest.skip(f"release {VERSION} is built from git, and this is no clone")
    if run(*git, "rev-parse", "--is-shallow-repository").strip() == b"true" and subprocess.run(
            (*git, "cat-file", "-e", COMMIT), capture_output=True).returncode:
        pytest.fail(f"release {VERSION} is commit {COMMIT}, which this shallow clone lacks\n"
                    "  try: git fetch --unshallow", pytrace=False)
    return run(*git, "archive", COMMIT)


def built_release():
    if SANITIZED:
        pytest.skip("the release's programs cannot load a sanitized library")
    if "PACK_RELEASE" in os.environ:
        return Release(Path(os.environ["PACK_RELEASE"]).resolve())
    source = BUILD / "release" / COMMIT[:7]
    source.parent.mkdir(parents=True, exist_ok=True)
    with open(source.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the first worker builds it, and the others wait
        if not (source / "built").exists():
            files = archive()
            shutil.rmtree(source, ignore_errors=True)
            source.mkdir()
            run("tar", "-x", "-C", source, input=files)
            run("make", "-s", f"-j{os.cpu_count()}", "-C", source, "CFLAGS=-O0")
            (source / "built").touch()
    return Release(source)
