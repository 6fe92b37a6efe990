"""What the tests of the merged tree share: export, mount, {tree} and PhysicsFS."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD

PHYSFS_SHELL = BUILD / "tests/physfs_shell"
# A sanitized libpack-physfs.so comes before the sanitizer's own library.
PRELOADING = ["sh", "-c", 'ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 exec "$@"', "-"]


def contents(folder):
    """{path: text} of every file, less the record of an export."""
    def fail(error):
        raise error
    paths = (Path(parent, name) for parent, _, names in os.walk(folder, onerror=fail) for name in names)
    return {str(path.relative_to(folder)): path.read_text() for path in paths if ".packd-export" not in path.parts}


def try_to_mount(ws, folder, *flags):
    """The helper's id, or the reason why this user cannot have FUSE here."""
    done = ws.run("mount", folder, *flags, status=None)
    if done.returncode and "FUSE is absent or not allowed" in done.stderr and not fuse_works(ws):
        return None, " ".join(done.stderr.split())
    assert done.returncode == 0, done.stderr
    return helper_of(ws), None


def fuse_works(ws):
    """By a witness other than packctl, so that a broken mount cannot pass for a missing FUSE."""
    if not (BUILD / "packctl-mount").exists() or not os.access("/dev/fuse", os.R_OK | os.W_OK):
        return False
    return os.geteuid() == 0 and ws.execute("unshare", "-m", "true", status=None).returncode == 0


def mount(ws, folder, *flags):
    helper, reason = try_to_mount(ws, folder, *flags)
    return helper or pytest.skip(reason)


def helper_of(ws):
    """The latest."""
    def is_helper(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text() == "packctl-mount\n"
        except OSError:
            return False
    return max(filter(is_helper, ws.processes()))


def packctl_alone(ws):
    """A packctl that has no helpers, as if it were built without libfuse3 and PhysicsFS."""
    folder = ws.top / "alone/bin"
    folder.mkdir(parents=True)
    shutil.copy(BUILD / "packctl", folder)
    return folder / "packctl"


class Game:
    """Drives tests/files/physfs_shell.c. `launcher` is what starts it."""

    def __init__(self, ws, *launcher):
        self.process = ws.start(*launcher, PHYSFS_SHELL)

    def ask(self, command, path=""):
        self.process.stdin.write(f"{command} {path}\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer, self.process.stderr.read()
        return answer[:-1]

    def do(self, command, path=""):
        assert self.ask(command, path) == ""

    def contents(self):
        pairs = [pair.split("=") for pair in self.ask("tree").split()]
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    def end(self):
        """Its standard error."""
        _, messages = self.process.communicate()
        assert self.process.returncode == 0, messages
        return messages
