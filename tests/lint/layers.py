"""usage: layers.py [TREE]

Fails on an include that points up the layers or makes a circle. docs/architecture.md has the reasons.
"""
import graphlib
import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

# Each part's layers, from the top. A folder may use its own layer and those below it.
LAYERS = {
    "daemon": [
        "daemon",
        "daemon/server daemon/server/methods",
        "daemon/engine",
        "daemon/store/repository daemon/store/frozen",
        "daemon/store/repository/format",
        "daemon/store",
        "daemon/store/archive",
        "daemon/store/disk",
        "daemon/publish daemon/publish/view daemon/publish/links",
        "daemon/bisect daemon/inspect daemon/inspect/check daemon/inspect/lock",
        "daemon/order daemon/order/explain daemon/order/resolve daemon/order/state",
        "daemon/index daemon/index/catalog daemon/index/formats daemon/index/archive daemon/index/pack "
        "daemon/index/info",
        "daemon/support",
    ],
    "cli": ["cli cli/mount cli/fetch", "cli/commands", "cli/run cli/clashes", "cli/merged", "cli/core", "cli/print",
            "cli/support"],
    "examples": ["libpack/examples libpack/examples/plugins libpack/examples/sdl"],
    "libpack": [
        "libpack/physfs libpack/client libpack/view libpack/plugin libpack/extension",
        "libpack/zip",
        "libpack/common",
        "libpack/os",
        "libpack",  # the public headers
    ],
}
# The folders and files that a part may use outside itself.
IMPORTS: dict[str, list[str]] = {
    "daemon": ["libpack/common", "libpack/zip", "libpack/os", "libpack/pack.h", "libpack/view/format.h",
               "libpack/view/frozen_format.h"],
    "cli": ["libpack", "libpack/common", "libpack/os", "libpack/view/sequential.h", "libpack/view/diff.h"],
    "examples": ["libpack"],
    "libpack": [],
}

PURE = ["daemon/bisect/*", "daemon/order/*", "daemon/index/pack/*", "daemon/index/info/*", "daemon/index/formats/*"]
IO_HEADERS = ["stdio.h", "unistd.h", "fcntl.h", "dirent.h", "poll.h", "ftw.h", "fts.h", "glob.h", "aio.h", "spawn.h",
              "dlfcn.h", "netdb.h", "termios.h", "syslog.h", "err.h", "sys/*", "linux/*", "netinet/*", "arpa/*"]

JSON_HEADERS = ["libpack/common/json*.h", "*cJSON*.h"]
JSON_USERS = ["daemon/main.c", "daemon/server/*", "daemon/engine/state_file.[ch]"]

PLACES = {folder: (part, depth) for part, layers in LAYERS.items()
          for depth, layer in enumerate(layers) for folder in layer.split()}


class Include(NamedTuple):
    file: str
    line: int
    header: str  # a path in the tree, or the name of a system header

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.header}"


Tree = dict[str, list[Include]]


def matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatch(path, pattern) for pattern in patterns)


def read_includes(top: Path, file: str) -> Iterator[Include]:
    for number, line in enumerate((top / file).read_text(errors="replace").split("\n"), 1):
        if found := re.match(r'\s*#\s*include\s*(["<])([^">]+)', line):
            beside = os.path.join(os.path.dirname(file), found[2])
            yield Include(file, number, os.path.normpath(
                beside if found[1] == '"' and (top / beside).is_file() else found[2]))


def read_tree(top: Path) -> Tree:
    files = sorted(str(path.relative_to(top)) for part in ("daemon", "cli", "libpack")
                   for path in (top / part).rglob("*.[ch]"))
    return {file: list(read_includes(top, file)) for file in files}


def may_import(part: str, header: str) -> bool:
    return header in IMPORTS[part] or os.path.dirname(header) in IMPORTS[part]


def wrong_directions(top: Path, tree: Tree) -> Iterator[str]:
    for folder in sorted({os.path.dirname(file) for file in tree} - PLACES.keys()):
        yield f"{folder}: this folder has no layer; give it one in tests/lint/layers.py"
    for file, includes in tree.items():
        if not (place := PLACES.get(os.path.dirname(file))):
            continue
        # What a header includes goes with it to the parts that import it by name.
        parts = [place[0], *(part for part in IMPORTS if file in IMPORTS[part])]
        for include in includes:
            if not (top / include.header).is_file():
                continue
            other, depth = PLACES.get(os.path.dirname(include.header), ("", 0))
            if other == place[0] and depth < place[1]:
                yield f"{include}, which is in a layer above"
            for part in parts:
                if other != part and not may_import(part, include.header):
                    yield f"{include}, which is closed to {part}"


def circles(kind: str, edges: dict[tuple[str, str], Include]) -> Iterator[str]:
    """Takes an edge out of each circle that it finds, until there is none."""
    while True:
        sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for user, used in edges:
            sorter.add(used, user)
        try:
            sorter.prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            steps = list(zip(circle, circle[1:]))
            yield f"a circle of {kind}: {' -> '.join(circle)}" + "".join(f"\n  {edges[step]}" for step in steps)
            del edges[steps[0]]


def all_circles(tree: Tree) -> Iterator[str]:
    inner = [include for includes in tree.values() for include in includes if include.header in tree]
    yield from circles("headers", {(include.file, include.header): include for include in inner})
    folders = {(os.path.dirname(include.file), os.path.dirname(include.header)): include for include in inner}
    yield from circles("folders", {pair: include for pair, include in folders.items() if pair[0] != pair[1]})


def reached(tree: Tree, header: str) -> set[str]:
    """The header, and all that it brings along."""
    found, waiting = {header}, [header]
    while waiting:
        new = {include.header for include in tree.get(waiting.pop(), [])} - found
        found |= new
        waiting += new
    return found


def forbidden_headers(tree: Tree) -> Iterator[str]:
    for file, includes in tree.items():
        for include in includes:
            if matches(file, PURE) and matches(include.header, IO_HEADERS):
                yield f"{include}, but this folder is pure: it does no I/O"
            if file.startswith("daemon/") and not matches(file, JSON_USERS) and any(
                    matches(header, JSON_HEADERS) for header in reached(tree, include.header)):
                yield f"{include}, and so JSON, which below server/ is only for the saved state's files"


def main() -> int:
    top = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    tree = read_tree(top)
    problems = [*wrong_directions(top, tree), *all_circles(tree), *forbidden_headers(tree)]
    if not tree:
        problems.append(f"{top}: there are no sources here")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
