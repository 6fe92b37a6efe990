"""Programs that link libpack, and the plugins that they open."""
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, HUNG, SOURCE


class Dialogue:
    """A test program that takes one command a line, and ends each answer with a line "."."""

    def __init__(self, ws, program, *args, **options):
        self.process = ws.start(BUILD / "tests" / program, *args, **options)

    def send(self, command):
        self.process.stdin.write(command + "\n")
        self.process.stdin.flush()

    def answer(self):
        lines = []
        while (line := self.process.stdout.readline()) != ".\n":
            assert line, f"the host ended with {self.process.wait()}: {lines} {self.process.stderr.read()}"
            lines.append(line[:-1])
        return lines

    def __call__(self, *commands):
        """The lines that the commands give."""
        lines = []
        for command in commands:
            self.send(command)
            lines += self.answer()
        return lines

    def end(self):
        """The lines that it gives on its way out, which must be a clean one."""
        out, err = self.process.communicate(timeout=HUNG)
        assert (self.process.returncode, err) == (0, "")
        return out.splitlines()


@functools.cache
def probe(label, *flags, **settings):
    """The bytes of tests/plugins/probe.c as a plugin. Settings are macros; a str becomes a C string."""
    macros = [f'-D{name}="{value}"' if isinstance(value, str) else f"-D{name}={int(value)}"
              for name, value in {"LABEL": label, **settings}.items()]
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "probe.so")
        subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", f"-I{SOURCE}", *macros, *flags,
                        "-o", binary, SOURCE / "tests/plugins/probe.c"], check=True)
        return binary.read_bytes()


def sample_plugin(name):
    return BUILD / "examples/plugins" / f"{name}.so"


def copy_samples(ws):
    """Puts the sample packs in the workspace, with the binaries of the build under test."""
    shutil.copytree(SOURCE / "packs", ws.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.so"),
                    copy_function=shutil.copyfile)
    for name in ("drones", "armour"):
        ws.pack(f"org.example.{name}", files={f"bin/{name}.so": sample_plugin(name).read_bytes()})
