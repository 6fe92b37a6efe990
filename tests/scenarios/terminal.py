"""Real terminals for scenarios: a bare pty for the bytes, and tmux for what a person sees."""
import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import tty
import unicodedata

from harness import BUILD, HUNG, wait_until

PROMPT = "ready>"


def cells(text):
    """The width of text on a terminal."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def without_colour(text):
    return re.sub(r"\x1b\[\d+m", "", text)


def run_on_pty(ws, *command, columns=80, status=0, env=None, **options):
    """Everything that a program writes to a terminal of that width, on either descriptor."""
    outer, inner = pty.openpty()
    tty.setraw(inner)
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    child = ws.start(*command, env={"TERM": "xterm", **(env or {})},
                     stdin=subprocess.DEVNULL, stdout=inner, stderr=inner, **options)
    os.close(inner)
    written = b""
    with open(outer, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while block := terminal.read(65536):
            written += block
    assert child.wait(HUNG) == status, written.decode(errors="replace")
    return written.decode()


def on_pty(ws, *args, **options):
    return run_on_pty(ws, BUILD / "packctl", *args, **options)


def shown(ws, *args, notes=True, **options):
    """The lines that stay on a terminal, without colour; or only those before the first note."""
    text = re.sub(r"\r\x1b\[K[^\n]*\r\x1b\[K", "", without_colour(on_pty(ws, *args, **options)))
    return (text if notes else text.partition("note: ")[0]).splitlines()


class Tmux:
    """A shell on an 80 by 24 screen, in a tmux server of this test's own."""

    def __init__(self, ws, *shell):
        self.ws = ws
        (ws.top / "user").mkdir(exist_ok=True)
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", *shell)
        self.wait_for(PROMPT)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")

    def tmux(self, *args):
        return self.ws.execute("tmux", "-u", "-f", "/dev/null", "-S", self.ws.top / "tmux", *args,
                               env={"LC_ALL": "C.UTF-8", "PS1": PROMPT}).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p").rstrip("\n")

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def wait_for(self, text):
        try:
            return wait_until(lambda: text in (screen := self.screen()) and screen)
        except AssertionError:
            raise AssertionError(f"no {text!r} on this screen:\n{self.screen()}") from None

    def finish(self):
        """The lines above the prompt, once that is back."""
        screen = wait_until(lambda: (now := self.screen()).endswith(PROMPT) and "\n" in now and now, "the prompt")
        return screen.split("\n")[:-1]

    def enter(self, line):
        """Clears the screen and types a line."""
        self.type("\f")
        wait_until(lambda: self.screen() == PROMPT, "a clear screen")
        self.type(line + "\r")

    def run(self, line):
        """What a command leaves on the screen, starting with itself unless that has scrolled away."""
        self.enter(line)
        return self.finish()


def bash(ws):
    return Tmux(ws, "bash", "--norc", "--noprofile", "+o", "history")
