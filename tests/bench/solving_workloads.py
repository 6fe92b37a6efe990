"""Workloads for the resolver. In each, packs/ is the root, with every pack in one ZIP."""
import itertools
import random
import re
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Iterator, Optional


def write_infos(out: Path, infos: dict[str, str]) -> None:
    (out / "packs").mkdir(parents=True)
    with zipfile.ZipFile(out / "packs" / "set.pack", "w") as archive:
        for name, text in infos.items():
            archive.writestr(zipfile.ZipInfo(f"d/{name}.pack/Info"), text)


def rule(key: str, specs: list[str]) -> str:
    return key + " <" + ", ".join(f'"{spec}"' for spec in specs) + ">\n" if specs else ""


def write_ranges(out: Path, count: int, rng: random.Random) -> None:
    """Libraries of 50 versions that each need ranges of three others, and app. case.t is the same for testsolv."""
    versions = 50
    needs: dict[tuple[str, int], list[tuple[int, int, int]]] = {}
    for number in range(count):
        others = rng.sample(range(number), min(number, 3))
        for version in range(1, versions + 1):
            tops = [(other, version - rng.randint(0, versions // 10)) for other in others]
            needs[f"lib{number:03}", version] = [(other, max(1, top - versions // 3), max(1, top))
                                                 for other, top in tops]
    needs["app", 1] = [(number, 1, versions) for number in range(count - 1, count - 1 - count // 5, -1)]
    write_infos(out, {f"{name}_{version}": rule("requires", [f"lib{n:03}>={low},<={high}" for n, low, high in ranges])
                      for (name, version), ranges in needs.items()})
    lines = ["repo system 0 empty", "repo a 0 testtags <inline>"]
    for (name, version), ranges in needs.items():
        lines.append(f"#>=Pkg: {name} {version} 1 noarch")
        lines += [f"#>=Req: lib{n:03} >= {low} + lib{n:03} <= {high}" for n, low, high in ranges]
    (out / "case.t").write_text("\n".join([*lines, "system i686 rpm system", "job install name app", ""]))


def write_traps(out: Path, count: int, _: random.Random) -> None:
    """Choices a0, a1 and so on, whose first alternative is a dead end that only a search reveals."""
    infos: dict[str, str] = {}
    for n in range(count):
        clash = rule("conflicts", [f"u{n}", f"v{n}"])
        infos |= {f"a{n}": rule("requires", [f"b{n}|c{n}"]), f"b{n}": rule("requires", [f"x{n}|y{n}", f"u{n}|v{n}"]),
                  f"c{n}": "", f"x{n}": clash, f"y{n}": clash, f"u{n}": "", f"v{n}": ""}
    write_infos(out, infos)


def debian_key(version: str) -> list[list[int]]:
    """Sorts as dpkg does: by epoch, version and revision, each in runs of other characters and of digits."""
    epoch, _, rest = version.partition(":") if ":" in version else ("0", "", version)
    upstream, _, revision = rest.rpartition("-") if "-" in rest else (rest, "", "")
    keys = [[int(epoch)]]
    for part in (upstream, revision):
        keys.append([])
        for text, digits in re.findall(r"(\D*)(\d*)", part):
            keys[-1] += [-1 if c == "~" else ord(c) + 256 * (not c.isalpha()) for c in text] + [0, int(digits or 0)]
        keys[-1] += [0] * (64 - len(keys[-1]))
    return keys


def satisfies(version: Optional[str], operator: str, bound: str) -> bool:
    if not operator or version is None:
        return not operator
    own, other = debian_key(version), debian_key(bound)
    return own == other and "=" in operator or own < other and "<" in operator or own > other and ">" in operator


def relations(package: dict[str, str], *fields: str) -> Iterator[list[tuple[str, str, str]]]:
    """The name, operator and version of each alternative of each relation."""
    for relation in filter(str.strip, ",".join(package.get(field, "") for field in fields).split(",")):
        yield re.findall(r"([^\s:(|]+)(?::\S+)?\s*(?:\(([<=>]+)\s*([^)]+)\))?\s*(?:\||$)", relation)


def drop_cycles(requires: list[list[list[int]]]) -> None:
    """Debian allows cycles and packd does not, so each requirement that would close one is left out."""
    on_path: dict[int, bool] = {}
    for start in range(len(requires)):
        stack = [] if start in on_path else [(start, iter([start]))]
        while stack:
            package, options = stack[-1]
            other = next(options, None)
            if other is None:
                on_path[stack.pop()[0]] = False
            elif other not in on_path:
                on_path[other] = True
                requires[other] = [each for each in requires[other] if not any(map(on_path.get, each))]
                stack.append((other, itertools.chain.from_iterable(requires[other])))


def write_debian(out: Path, count: int, _: random.Random) -> None:
    """The first `count` packages that apt knows, as deb.p0, deb.p1 and so on. Packages is the same for installcheck.

    Debian's versions and virtual names are worked out here, so that each rule lists the packages that it means.
    """
    listing = subprocess.run(["apt-cache", "dumpavail"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    packages = [dict(re.findall(r"^([\w-]+): (.*)", text, re.M)) for text in listing.split("\n\n")[:count] if text]
    offers: dict[str, list[tuple[int, Optional[str]]]] = defaultdict(list)
    for number, package in enumerate(packages):
        offers[package["Package"]].insert(0, (number, package["Version"]))
        for (name, _operator, version), in relations(package, "Provides"):
            offers[name].append((number, version or None))

    def meant(alternatives: list[tuple[str, str, str]]) -> list[int]:
        return list(dict.fromkeys(number for name, operator, bound in alternatives
                                  for number, version in offers.get(name, []) if satisfies(version, operator, bound)))

    requires = [[meant(each) for each in relations(package, "Pre-Depends", "Depends")] for package in packages]
    drop_cycles(requires)
    infos, stanzas = {}, []
    for number, package in enumerate(packages):
        needed = [" | ".join(f"deb.p{n}" for n in options) or "deb.absent" for options in requires[number]]
        rivals = [f"deb.p{n}" for each in relations(package, "Conflicts", "Breaks") for n in meant(each) if n != number]
        infos[f"deb.p{number}"] = (f"title: {package['Package']}\nversion: 1\nlicense: none\ntags: bench\n"
                                   + rule("requires", needed) + rule("conflicts", rivals))
        fields = {"Package": f"deb.p{number}", "Version": "1", "Architecture": "all", "Depends": ", ".join(needed),
                  "Conflicts": ", ".join(rivals)}
        stanzas.append("".join(f"{key}: {value}\n" for key, value in fields.items() if value))
    write_infos(out, infos)
    (out / "Packages").write_text("\n".join(stanzas))
