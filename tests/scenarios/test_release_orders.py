"""Seeded catalogs and requests give the orders and refusals that release 0.1.0 gives.

PACK_SEEDS=0:5000 runs more of them, and with pytest -s it prints every difference, also those in wording.
A quarter of those catalogs then have cycles. Such a run fails, as these differences are known:
- 0.1.0 passed over a whole pack for a cycle, also one that --before made, and so missed a choice that has none
  (552, 1170). resolve_property_test.c holds those against brute force.
- A held pack that has to change takes the best versions of what it needs, where 0.1.0 kept loaded ones (304, 717).
- In a catalog that is edited between requests, a need or recommendation may be chosen anew (750, 894, 1406).
"""
import collections
import os
import random
import shutil

from harness import Workspace, write_files

IDS, ALIASES = "abcdef", "xy"
BOUNDS = ["", "", "", "=1", "=2", ">=2", "<3", "!=2"]
SEEDS = range(*map(int, os.environ.get("PACK_SEEDS", "0:40").split(":")))


def random_spec(rng, names=IDS + ALIASES):
    return "|".join(rng.choice(names) + rng.choice(BOUNDS) for _ in range(rng.choice((1, 1, 2))))


def random_info(rng, name, cycles):
    """Without `cycles`, a pack has to follow only later ids, and only the last ids have aliases."""
    is_low = IDS.index(name) < len(IDS) // 2
    later = IDS + ALIASES if cycles else IDS[IDS.index(name) + 1:] + ALIASES * is_low
    rules = {"alias": [alias for alias in ALIASES if (cycles or not is_low) and rng.random() < 0.4],
             "requires": [random_spec(rng, later) for _ in range(2) if later and rng.random() < 0.45],
             "recommends": [random_spec(rng) for _ in range(2) if rng.random() < 0.25],
             "extras": [rng.choice(IDS)] * (rng.random() < 0.15),
             "conflicts": [random_spec(rng)] * (rng.random() < 0.25),
             "loadAfter": [rng.choice(later)] if later and rng.random() < 0.2 else [],
             "loadBefore": [rng.choice(later)] if cycles and rng.random() < 0.15 else []}
    return "".join(f"{key} <{', '.join(f'{chr(34)}{item}{chr(34)}' for item in items)}>\n"
                   for key, items in rules.items() if items)


def random_request(rng):
    one, other, spec = rng.choice(IDS), rng.choice(IDS), random_spec(rng)
    return rng.choice([
        ("load", {"specs": [spec]}), ("load", {"specs": [one]}), ("load", {"specs": [spec, random_spec(rng)]}),
        ("load", {"specs": [one], "without": [other]}), ("load", {"specs": [one], "with": [other]}),
        ("load", {"specs": [spec], "no_recommends": True}), ("load", {"specs": [spec], "replace": True}),
        ("load", {"specs": [one], rng.choice(["before", "after"]): other}),
        ("unload", {"ids": [one], "cascade": rng.random() < 0.5, "keep_deps": rng.random() < 0.3}),
        ("move", {"id": one, rng.choice(["first", "last"]): True}),
        ("hold", {"specs": [spec], "last": rng.random() < 0.5}),
        ("apply", {"list": {"name": "list", "text": f"{one}\n{spec}\n{other}\n"}}),
        ("apply", {"list": {"name": "list", "text": f"{one} --without {other}\n{rng.choice(IDS)}\n"}})])


def answer(connection, method, params):
    """The order with its versions, whether it was refused, and what was said."""
    reply = connection.ask(method, **params)
    said = reply["error"]["message"] if "error" in reply else "\n".join(reply["result"].get("notices", []))
    versions = {pack["id"]: pack["version"] for pack in connection.call("list", loaded=True)["packs"]}
    return [f"{name}_{versions[name]}" for name in connection.call("order")["order"]], "error" in reply, said


def compare(ws, connections, seed, edits):
    """Yields the kind of each difference and its story. After one in the order, the seed is done."""
    rng, cycles, story, held = random.Random(seed), seed % 4 == 3 and "PACK_SEEDS" in os.environ, [], []

    def put(name, version):
        shutil.rmtree(ws.root / f"{name}_{version}.pack", ignore_errors=True)
        if rng.random() < 0.75:
            info = random_info(rng, name, cycles)
            write_files(ws.root, {f"{name}_{version}.pack/Info": info})
            story.append(f"{name}_{version}: " + info.replace("\n", " "))
        else:
            story.append(f"no {name}_{version}")

    for name in IDS:
        for version in (1, 2, 3):
            put(name, version)
    for _ in range(12):
        if edits and rng.random() < 0.3:
            put(rng.choice(IDS), rng.choice((1, 2, 3)))
        method, params = random_request(rng)
        held += params["specs"] if method == "hold" else []
        new, old = (answer(connection, method, params) for connection in connections)
        story.append(f"$ {method} {params} -> {' '.join(old[0])}{' (refused)' * old[1]}")
        if new != old:
            kind = "order" if new[:2] != old[:2] else "refusal" if new[1] else "notices"
            yield kind, "\n".join([f"seed {seed}", *story, f"new: {' '.join(new[0])}", new[2], "old:", old[2]])
            if kind == "order":
                break
    for connection in connections:
        connection.call("release", specs=held + ["a"])
        connection.call("unload", all=True)


def test_orders_and_refusals_are_those_of_the_release(ws, release):
    old = release.workspace(Workspace(ws.top / "old"))
    old.env.update(PACK_PATH=str(ws.root), PACK_TEST=str(ws.top))
    connections = ws.connect(), old.connect()
    ws.connections.append(connections[1])
    counts = collections.Counter()
    for seed in SEEDS:
        for kind, story in compare(ws, connections, seed, edits=seed % 4 == 2):
            counts[kind] += 1
            print(f"==== {kind}: {story}".replace(str(ws.root), ""))
    assert counts["order"] == 0, counts
