import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import Workspace, is_running, wait_until


def pytest_configure(config):
    config.addinivalue_line("markers", "threads: also run under ThreadSanitizer")


def end_processes(workspace):
    for connection in workspace.connections:
        connection.close()
    for child in workspace.children:
        with child:
            child.kill()
    # SIGTERM, so that each packd ends cleanly and its leak check runs.
    while left := workspace.processes():
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
                os.kill(pid, signal.SIGCONT)
        wait_until(lambda: not any(map(is_running, left)), "the test's processes to end")


def remove_all(top):
    for folder, names, _ in os.walk(top):
        for path in (Path(folder, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(top)


@pytest.fixture
def ws():
    """A workspace. The test fails if a sanitizer reported anything, in any process."""
    top = Path(tempfile.mkdtemp(prefix="packd-test-")).resolve()
    workspace = Workspace(top)
    try:
        yield workspace
        end_processes(workspace)
        reports = [path.read_text(errors="replace") for path in top.glob("sanitizer.*")]
        assert not reports, reports[0]
    finally:
        remove_all(top)
