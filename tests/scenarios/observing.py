"""Ways for a scenario to hear events."""
import queue
import threading

from harness import BUILD, HUNG


class Subscriber:
    """An observer on the socket. Events come before the reply to any later request, so none is waited for."""

    def __init__(self, ws, **params):
        self.connection = ws.connect()
        self.connection.call("watch", **params)

    @staticmethod
    def fields(notification):
        assert (notification["jsonrpc"], notification["method"]) == ("2.0", "event")
        return tuple(notification["params"][key] for key in ("event", "name", "id"))

    def events(self):
        """Those since the last call."""
        self.connection.call("order")
        taken, self.connection.notifications = self.connection.notifications, []
        return [self.fields(notification) for notification in taken]

    def wait_for(self, *wanted):
        """Sends nothing, so packd has to notice by itself. Returns the events up to that one."""
        seen = []
        while wanted not in seen:
            seen.append(self.fields(self.connection.receive()))
        return seen


class Observer:
    """An observer through libpack: tests/drivers/observer.c."""

    def __init__(self, ws, **options):
        self.process = ws.start(BUILD / "tests/observer", **options)
        self.answers, self.events = queue.Queue(), queue.Queue()
        threading.Thread(target=self.sort_lines, daemon=True).start()

    def sort_lines(self):
        for line in self.process.stdout:
            (self.events if line[0].isdigit() else self.answers).put(line.strip())

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        return self.answers.get(timeout=HUNG)

    def tell(self, *commands):
        for command in commands:
            assert self.ask(command) == "ok"

    def wait_for(self, wanted):
        seen = []
        while wanted not in seen:
            seen.append(self.events.get(timeout=HUNG))
        return seen
