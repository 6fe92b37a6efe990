import contextlib
import inspect
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import HUNG, PORTABLE, Workspace, is_running, mounts_under, process_state, wait_until
from released import built_release


def pytest_configure(config):
    # A background job inherits these as ignored, and would pass that on to the programs that tests interrupt.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "release" in item.fixturenames:
            item.add_marker("release")
        if any(map(item.get_closest_marker, ("sweep", "packaging", "release"))):
            item.add_marker("slow")
        if "tests/fixtures" in inspect.getsource(item.function):
            item.add_marker("emulated")
        if PORTABLE and (marker := item.get_closest_marker("linux")):
            item.add_marker(pytest.mark.skip(reason=f"{item.name} is for Linux: {marker.args[0]}"))


@pytest.fixture(scope="session")
def release():
    """The binaries of release 0.1.0: see released.py."""
    return built_release()


@pytest.fixture(autouse=True)
def fail_if_hung():
    """One test that waits for ever must not take the whole run with it."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.alarm(5 * HUNG)
    yield
    signal.alarm(0)


def end_processes(workspace):
    for connection in workspace.connections:
        connection.close()
    for child in workspace.children:
        with child:
            child.kill()
    # SIGTERM, so that each packd ends cleanly and its leak check runs.
    while left := workspace.processes():
        for pid in left:
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                # Only if stopped: SIGCONT would cancel the stop that a leak check then awaits for ever.
                if process_state(pid) == "T":
                    os.kill(pid, signal.SIGCONT)
                os.kill(pid, signal.SIGTERM)
        wait_until(lambda: not any(map(is_running, left)), "the test's processes to end")


def remove_all(top):
    for point in reversed(mounts_under(top)):
        subprocess.run(["umount", "-l", point] if os.geteuid() == 0 else ["fusermount3", "-uz", point], check=True)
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
