#!/usr/bin/env python3
"""Writes Info files with every construct of the syntax, nested, and compares our reading with Doomsday's.

    generate.py --peer 'COMMAND' [--first SEED] [--count N] [--keep FOLDER]

`COMMAND FILE` has to print what Doomsday's library reads from FILE, in the form of the .expected files.
"""
import argparse
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKCTL = Path(os.environ.get("PACK_BUILD", Path(__file__).parents[2] / "build"), "packctl").resolve()
HEAD = "title: t\nversion: 1\nlicense: l\ntags: t\n"
KEYS = ["k", "m", "Key", "n-1", "size", "é", "dot.ted", "dot.other", "9", "x/y", "it's", "@at"]
BLOCKS = ["a", "b", "c", "d", "A", "Big", "big", "p.q", "p.r"]
TYPES = ["thing", "Thing", "model", "group", "group", "GROUP"]
WORDS = ["v", "1.5", "-2", "a/b.png", "ä", "True", "x\\y", "it's", "%", "[1]", "*", "a|b", "日本　語"]
TEXTS = WORDS + ["", "two words", " padded ", "# no comment", "a: b = <c, d> {e} (f);", "$x", "''quoted''", "'''", "\t"]


class Generator:
    """One case. `quirks` names the differences of docs/doomsday.md that it was allowed to use."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.quirks, self.files, self.blocks, self.serial = set(), {}, [], 0
        self.parents = []  # that the open blocks name
        self.quirky = self.chance(0.25)
        self.line_end = self.pick(["\n", "\n", "\r\n"])
        self.files["Info"] = self.pick(["", "", "\ufeff"]) + HEAD + self.statements([], 0, top=True)

    def chance(self, share):
        return self.random.random() < share

    def pick(self, choices):
        return self.random.choice(choices)

    def quirk(self, name, share=0.1):
        if self.quirky and self.chance(share):
            self.quirks.add(name)
            return True
        return False

    def gap(self, least=""):
        if self.quirk("odd blanks", 0.003):
            return self.pick(["\u00a0", "\f", " \u2003"])
        return self.pick([least, " ", " ", " ", "\t", "\n", "  # note: <{\"\n", " #\n"])

    def string(self):
        broken = self.line_end == "\n" or self.quirk("CRLF in a string")
        texts = TEXTS + ["two\nlines"] * broken
        return self.gap().join(f'"{self.pick(texts)}"' for _ in range(self.pick([1, 1, 2, 3])))

    def value(self):
        return self.string() if self.chance(0.4) else self.pick(WORDS) + self.pick(["", "", "", ";", " ;"])

    def name(self, pool, namespaced):
        """Doomsday mistakes a name in a namespace for the same name outside, so those get names of their own."""
        if self.quirk("a key and a block of one name", 0.05):
            pool = KEYS + BLOCKS + ["dot", "p"]
        if self.quirk("reserved and odd names", 0.01):
            return self.pick(["a..b", ".a", "b.", "path", "script", "Script"])
        if namespaced and not self.quirk("a name in and outside a namespace"):
            return f"n{namespaced}{self.pick(pool)}"
        return self.pick(pool)

    def key(self, namespaced):
        start = self.name(KEYS, namespaced) + self.gap()
        form = self.random.randrange(3)
        if form == 0:
            return f"{start}:{self.pick(['', ' ', '  '])}{self.pick(TEXTS + ['wide' + chr(0x2003)])}\n"
        if form == 1:
            return f"{start}={self.gap()}{self.value()}"
        items = [self.gap() + self.value() + self.gap() for _ in range(self.random.randrange(4))]
        return f"{start}<{','.join(items)}{',' * (bool(items) and self.quirk('a spare comma'))}>"

    def parent(self, path):
        """An earlier block, by its full name or by the end of it."""
        full = self.pick(self.blocks)
        near = [known[len(path):] for known in self.blocks if known[:len(path)] == path and known != path]
        parts = self.pick(near) if near and self.chance(0.3) else full[-1:] if self.chance(0.1) else full
        name = ".".join(parts)
        self.parents.append(name)
        return self.pick([name] * 6 + [f'"{name}"', name.upper() if name.islower() else name])

    def block(self, path, namespaced):
        kind, name = self.pick(TYPES), self.name(BLOCKS, namespaced)
        form = self.random.randrange(10)
        head, has_attributes = f"{kind}{self.gap(' ')}{self.pick([name, name, chr(34) + name + chr(34)])}", True
        if form == 0:
            head, has_attributes = name, False
        elif form == 1:
            head, name = 'group ""', None
        elif form == 2:
            head, name, has_attributes = "group", None, False
        elif form == 3 and (len(path) == bool(namespaced) or self.quirk("a namespace in a block")):
            self.serial += 1
            namespaced, name = self.serial, f"space{self.serial}"
            head = f"namespace {name}"
        inside, body, dropped = path + [name] * bool(name), "", False
        outer_parents = len(self.parents)
        if self.blocks and has_attributes and self.chance(0.4):
            head += f" {self.pick(['inherits'] * 9 + ['Inherits'])} {self.parent(path)}"
        elif self.blocks and self.chance(0.15) and (head.lower().startswith("group") or form == 0):
            body += f"inherits = {self.parent(path)}\n"
        elif self.blocks and self.quirk("inherits as a key or a list"):
            form = self.pick(["inherits: {}\n", "inherits <{}>\n"])
            body += form.format(self.parent(path).strip('"'))
        for _ in range(self.pick([0, 0, 1, 2]) * has_attributes):
            head += f" {self.name(KEYS, namespaced)}{self.gap(' ')}{self.value()}"
        if self.chance(0.12):
            truth = self.pick(["True", "False"])
            dropped = truth == "False"
            truth = truth.lower() if self.quirk("conditions") else truth
            spelling = self.pick(["condition = {}", "condition: {}", 'Condition = "{}"', "condition <{}>"])
            body += spelling.format(truth) + "\n"
        if any(f".{parent}.".lower() in f".{'.'.join(inside)}.".lower() for parent in self.parents):
            self.quirks.add("inheriting from a block around")
        known = len(self.blocks)
        body += self.statements(inside, namespaced, depth=len(inside) + 1)
        del self.parents[outer_parents:]
        if dropped:
            del self.blocks[known:]
        elif name and (body.strip() or not head.startswith("namespace")):
            self.blocks.append(inside)
        opening, closing = self.pick(["{}", "{}", "()"])
        return f"{head}{self.gap()}{opening}{self.gap()}{body}{closing}"

    def include(self, path, namespaced, top):
        self.serial += 1
        name = f"part{self.serial}.inc"
        self.files[name] = self.statements(path, namespaced, top=top, depth=2)
        return f"@include <{self.pick([name, name.upper(), chr(34) + name + chr(34)])}>"

    def statement(self, path, namespaced, top, depth):
        if self.chance(0.5 - 0.1 * depth):
            return self.block(path, namespaced)
        if self.chance(0.08) and len(self.files) < 4 and (top or self.quirk("@include in a block", 0.5)):
            return self.include(path, namespaced, top)
        if self.quirk("expressions", 0.03):
            return self.pick(["e $= 1 + 2\n", 'e $: "a" + "b"\n', 'e <$"1", two>', "e $= [1,\n 2]\n"])
        if self.chance(0.04) and not namespaced:
            attribute = self.pick(["", "", "condition True ", "during run "])
            return f"script {attribute}{{\n  if False: print '}}', {{1: 2}} # }}\n}}"
        return self.key(namespaced)

    def statements(self, path, namespaced, top=False, depth=0):
        count = self.random.randrange(3, 9) if depth == 0 else self.random.randrange(4)
        return "".join(self.statement(path, namespaced, top, depth) + ";" * self.quirk("a spare ';'", 0.02)
                       + self.gap(" ") for _ in range(count))

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_bytes(text.replace("\n", self.line_end).encode())


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False, **options)


def compare(case, folder, peer, packctl):
    """What became of a case. An outcome in capitals is a difference that nothing explains."""
    theirs = run(*peer, folder / "Info")
    ours = packctl("meta", folder.stem)
    if theirs.returncode and ours.returncode:
        return "both refuse"
    warned = re.search(r": warning: (Doomsday|';')", packctl("check", folder.stem).stdout)
    if theirs.returncode:
        return "Doomsday refuses, and check warns" if warned else "DOOMSDAY REFUSES, UNWARNED"
    if not ours.returncode and ours.stdout == theirs.stdout:
        return "WARNED WITHOUT CAUSE" if warned and not case.quirks else "the same values"
    return "a documented difference" if case.quirks else "WE REFUSE" if ours.returncode else "OTHER VALUES"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", required=True, type=shlex.split)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="where to write the cases that differ")
    arguments = parser.parse_args()
    outcomes = {}
    with tempfile.TemporaryDirectory() as top:
        root = Path(top, "root")
        root.mkdir()

        def packctl(*words):
            return run(PACKCTL, *words, cwd=top, env={**os.environ, "PACK_HOME": f"{top}/home", "PACK_PATH": str(root)})

        try:
            for seed in range(arguments.first, arguments.first + arguments.count):
                case, folder = Generator(seed), root / f"case.n{seed}.pack"
                case.write(folder)
                outcome = compare(case, folder, arguments.peer, packctl)
                outcomes.setdefault(outcome, []).append(seed)
                if outcome.isupper() and arguments.keep:
                    case.write(arguments.keep / folder.name)
                shutil.rmtree(folder)
        finally:
            packctl("stop")
    for outcome, seeds in sorted(outcomes.items()):
        print(f"{len(seeds):6} {outcome}", *(seeds[:20] if outcome.isupper() else []))
    return any(outcome.isupper() for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
