"""A private workspace in which scenarios drive the real binaries over a real socket."""
import contextlib
import io
import json
import os
import resource
import signal
import socket
import stat
import subprocess
import time
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PACK_BUILD", SOURCE / "build"))
SANITIZED = bool(os.environ.get("PACK_SANITIZE"))
PORTABLE = bool(os.environ.get("PACK_PORTABLE"))
DOOMSDAY = Path("/usr/share/doomsday")
# Put before a command, so that permissions stop it even when the tests run as root.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
HUNG = 120  # seconds: only ever reached by a test that is failing


def zip_bytes(files, compression=zipfile.ZIP_DEFLATED):
    """A ZIP of {name: text or bytes}. Its dates are fixed, so the same files always give the same bytes."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        for name, content in files.items():
            entry = name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            if entry.filename.endswith("/"):
                entry.external_attr = (stat.S_IFDIR | 0o775) << 16
            archive.writestr(entry, content, compression)
    return out.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def replace_file(path, content):
    """By a rename, so that packd never sees it half written. The draft has a name that packd skips."""
    write_files(path.parent, {".draft": content})
    path.with_name(".draft").replace(path)


def wait_until(condition, what="the condition"):
    deadline, pause = time.monotonic() + HUNG, 0.001
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.02)
    return result


def process_state(pid):
    """The letter that ps shows."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def is_running(pid):
    """A process shows as a zombie once its first thread has ended, but keeps its sockets and locks until the last."""
    try:
        return process_state(pid) not in "ZX" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except (FileNotFoundError, ProcessLookupError):
        return False


def kill(pid, how=signal.SIGKILL):
    os.kill(pid, how)
    wait_until(lambda: not is_running(pid), f"process {pid} to end")


def mounts_under(folder):
    points = (line.split()[1] for line in Path("/proc/self/mounts").read_bytes().splitlines())
    paths = (Path(os.fsdecode(point.decode("unicode_escape").encode("latin-1"))) for point in points)
    return [path for path in paths if path.is_relative_to(folder)]


@contextlib.contextmanager
def paused(pid):
    """The process does nothing during the block, and then finds all that has happened at once."""
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: process_state(pid) == "T", f"process {pid} to pause")
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def descriptor_count(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


class Connection:
    """JSON-RPC by hand. Notifications that arrive before a reply are kept in `notifications`."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(HUNG)
        folder = os.open(path.parent, os.O_PATH)
        try:
            self.socket.connect(f"/proc/self/fd/{folder}/{path.name}")
        except OSError:
            self.socket.close()
            raise
        finally:
            os.close(folder)
        self.lines = self.socket.makefile("rb")
        self.notifications = []
        self.last_id = 0

    def receive(self):
        line = self.lines.readline()
        return json.loads(line) if line else None

    def send(self, method, **params):
        self.last_id += 1
        request = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def ask(self, method, **params):
        """The whole reply."""
        self.send(method, **params)
        while (reply := self.receive()) is not None and "id" not in reply:
            self.notifications.append(reply)
        assert reply is not None, "packd hung up"
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", self.last_id)
        return reply

    def call(self, method, **params):
        """The result of a call that has to succeed."""
        reply = self.ask(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def close(self):
        self.lines.close()
        self.socket.close()


class Workspace:
    """`root` is the only root and `home` is PACK_HOME. Commands run in `top`, with `env`."""

    def __init__(self, top):
        self.top, self.root, self.home = top, top / "root", top / "home"
        self.root.mkdir(parents=True)
        (top / "tmp").mkdir()
        self.env = {
            "PATH": f"{BUILD}:{os.environ['PATH']}",
            "HOME": str(top / "user"),
            "TMPDIR": str(top / "tmp"),
            "PACK_PATH": str(self.root),
            "PACK_HOME": str(self.home),
            # Marks every process that this test starts, so that none is left behind.
            "PACK_TEST": str(top),
            **{f"{tool}_OPTIONS": f"log_path={top}/sanitizer" for tool in ("ASAN", "UBSAN", "TSAN")},
        }
        self.build, self.children, self.connections = BUILD, [], []

    def pack(self, name, info=None, files=None, zipped=False):
        """Writes root/NAME.pack, where NAME may be "a.pack/b". Returns its path."""
        path = self.root / f"{name}.pack"
        contents = {**({} if info is None else {"Info": info}), **(files or {})}
        if zipped:
            write_files(path.parent, {path.name: zip_bytes(contents)})
        else:
            path.mkdir(parents=True, exist_ok=True)
            write_files(path, contents)
        return path

    def configure(self, text=""):
        """From now on a packd.conf names the root, in place of PACK_PATH. `text` starts on its line 2."""
        self.env.pop("PACK_PATH", None)
        replace_file(self.top / "packd.conf", f"roots <root>\n{text}")

    def environment(self, changes=None):
        """A value of None unsets a variable."""
        return {key: str(value) for key, value in {**self.env, **(changes or {})}.items() if value is not None}

    def execute(self, *command, status=0, env=None, text=True, cwd=None, timeout=HUNG, **options):
        """Runs any program to its end. `status` is asserted unless it is None."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([str(word) for word in command], env=self.environment(env), cwd=cwd or self.top,
                              capture_output=True, timeout=timeout, encoding="utf-8" if text else None, **options)
        assert status is None or done.returncode == status, f"{command}: {done.returncode}\n{done.stderr}"
        return done

    def start(self, *command, env=None, **options):
        """Starts any program, with pipes; it is killed at the end of the test."""
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "encoding": "utf-8", "cwd": self.top, **options}
        self.children.append(subprocess.Popen([str(word) for word in command], env=self.environment(env), **options))
        return self.children[-1]

    def run(self, *args, **options):
        return self.execute(self.build / "packctl", *args, **options)

    def lines(self, *args, **options):
        return self.run(*args, **options).stdout.split("\n")[:-1]

    def rows(self, *args, **options):
        return [line.split("\t") for line in self.lines(*args, **options)]

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def order(self):
        return self.lines("order")

    def pid(self):
        """Of packd, which is started if need be."""
        self.run("order")
        return self.json("status")["pid"]

    def start_capped(self, mebibytes):
        """Starts packd with little memory and processor time, so that a blow-up ends it. Gives its id."""
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 10,) * 2)
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)

        self.run("order", preexec_fn=cap)
        return self.pid()

    def connect(self):
        """A connection to packd, which is started if need be."""
        try:
            connection = Connection(self.home / "socket")
        except OSError:
            self.run("order")
            connection = Connection(self.home / "socket")
        self.connections.append(connection)
        return connection

    def processes(self):
        """The ids of the running processes that this test started, directly or not."""
        mark, found = f"PACK_TEST={self.top}".encode(), []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                with open(f"/proc/{pid}/environ", "rb", buffering=0) as environment:
                    if mark in environment.read().split(b"\0"):
                        found.append(int(pid))
            except OSError:
                continue
        return found
