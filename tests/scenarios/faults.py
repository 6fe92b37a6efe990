"""Runs packd with tests/faults/inject.c, to fail, hold or kill it at its Nth step of some kind.

    packd = FaultyPackd(ws)
    packd.start()                       # arm() first, to reach the steps of the start itself
    packd.arm(SYNC | RENAME, 3, KILL)
    ws.run("load", "t.a", status=4)     # every client of the workspace now talks to it
    assert packd.disarm()               # whether the fault was reached; a held step goes on
"""
import ctypes
import itertools
import mmap
import re
import signal
import subprocess

import pytest

from harness import BUILD, HUNG, Connection, wait_until

OWN_ALLOCATE, LIBRARY_ALLOCATE, WRITE, SYNC, RENAME, CREATE, UNLINK, WATCH = (1 << bit for bit in range(8))
ALLOCATE = OWN_ALLOCATE | LIBRARY_ALLOCATE
DISK = WRITE | SYNC | RENAME | CREATE | UNLINK
FAIL_ONCE, FAIL_FROM, KILL, HOLD = range(4)
NO_EXCHANGE, LOWER_FOLDERS, MOUNT_BELOW, IGNORE_CASE = (1 << bit for bit in range(4))

CAUSE = re.compile("memory|No space left|Input/output error")  # what a message says of a step that has failed
each_fault = pytest.mark.parametrize(
    "kinds, action", [(DISK, FAIL_ONCE), (DISK, FAIL_FROM), (DISK, KILL), (OWN_ALLOCATE, FAIL_ONCE)],
    ids=["once", "full disk", "killed", "memory"])


class Orders(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint)
                for name in ("kinds", "action", "nth", "seen", "fired", "plain_file_system", "quirks", "clock_lead")]


class FaultyPackd:
    """By default it has no index cache, since a timer writes that and could take the step that a test has armed."""

    def __init__(self, ws, cache=False):
        self.ws, self.process, self.connection = ws, None, None
        self.flags = [] if cache else ["--no-cache"]
        self.file, self.log = ws.top / "faults", ws.top / "faults.log"
        self.file.write_bytes(bytes(ctypes.sizeof(Orders)))
        with open(self.file, "r+b") as file:
            self.orders = Orders.from_buffer(mmap.mmap(file.fileno(), 0))

    def arm(self, kinds, nth=1, action=FAIL_ONCE):
        """Counts steps of those kinds from now on, the first being 1."""
        orders = self.orders
        orders.kinds = 0
        orders.action, orders.nth, orders.seen, orders.fired = action, nth, 0, 0
        orders.kinds = kinds

    def disarm(self):
        self.orders.kinds = 0
        return self.orders.fired > 0

    def wait_until_held(self):
        wait_until(lambda: self.orders.fired, "packd to reach the step")

    def start(self):
        """Runs it in the foreground. Gives a connection, or None if it ended first."""
        with open(self.log, "wb") as log:
            self.process = self.ws.start(BUILD / "tests/faults/packd", *self.flags, env={"PACK_FAULTS": self.file},
                                         stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_until(lambda: self.connect() or self.process.poll() is not None, "packd to listen")
        return self.connection

    def connect(self):
        if self.connection:
            self.connection.close()
        try:
            self.connection = Connection(self.ws.home / "socket")
            self.ws.connections.append(self.connection)
        except OSError:
            self.connection = None
        return self.connection

    def ask(self, method, **params):
        """The whole reply, or None if packd hung up instead."""
        if not self.connection:
            return None
        try:
            self.connection.send(method, **params)
            while (reply := self.connection.receive()) is not None and "id" not in reply:
                continue
        except ConnectionError:
            return None
        return reply

    def has_ended(self):
        """Waits until it either answers or is gone."""
        wait_until(lambda: self.process.poll() is not None or (self.connect() and self.ask("status")), "packd")
        return self.process.poll() is not None

    def stop(self, how=signal.SIGTERM):
        """Its exit status; negative for a signal."""
        self.process.send_signal(how)
        return self.process.wait(HUNG)

    def sweep(self):
        """Gives 1, 2, 3 and so on, up to the first turn in which the armed fault is not reached."""
        for nth in itertools.count(1):
            yield nth
            if not self.orders.fired:
                assert nth > 1, "no fault was ever reached"
                return

    def end(self):
        """Stops it. It may have died only as ordered."""
        status, log = self.stop(), self.log.read_text(errors="replace")
        if self.orders.fired and self.orders.action == KILL:
            assert status == -signal.SIGKILL, log
        else:
            assert status == 0, (status, log)
