"""Every command that a message offers after "try:" works, in the state that printed it."""
import random
import re
import shlex
import shutil

import pytest

from harness import SOURCE, write_files, zip_bytes

IDS = [f"t.{letter}" for letter in "abcdef"]
ALIASES = ["feature.x", "feature.y"]
CHANGES = ("load", "unload", "move", "apply")


def offers(done):
    """The commands in the `try:` lines of a program's output, but for those with a blank to fill in."""
    found = []
    for advice in re.findall(r"try: (.*)", done.stdout + done.stderr):
        for part in re.split(r", (?:or |then )?|; or ", advice):
            if part.startswith(("packctl ", "mv ")) and not re.search(r"\b(ID|FILE|DIR|COMMAND)\b| (to|with) ", part):
                found.append(part)
    return found


def random_info(chance, own):
    others = [name for name in IDS + ALIASES + ["t.absent"] if name != own]
    rules = [f'{key} <"{chance.choice(others)}{chance.choice(["", "", "<2", ">=2"])}">'
             for key, odds in (("requires", 0.5), ("recommends", 0.2), ("conflicts", 0.25), ("loadAfter", 0.2))
             if chance.random() < odds]
    return "\n".join(rules + [f"alias = {chance.choice(ALIASES)}"] * (chance.random() < 0.4))


def random_command(chance):
    one, other = chance.sample(IDS, 2)
    name = chance.choice(IDS + ALIASES)
    return chance.choice([
        ["load", name], ["load", one], ["load", one, other], ["load", f"{one}={chance.choice('12')}"],
        ["unload", one], ["move", one, chance.choice(["--first", "--last"])], ["move", one, "--before", other],
        ["why", one], ["provides", name], ["cat", f"/packs/{name}/file"], ["overrides"], ["status"], ["check"],
        ["lock", "-o", "-"], ["remove", "--dry-run", f"{one}=1"], ["info", one], ["path", one],
        ["load", f"{one}.part"]])


@pytest.mark.parametrize("seed", range(4))
def test_what_is_offered_works_among_random_packs(ws, seed):
    chance, tried = random.Random(seed), 0

    def write(name, version):
        ws.pack(f"{name}_{version}", random_info(chance, name),
                {"file": name, **({"part.pack/Info": random_info(chance, name)} if chance.random() < 0.3 else {})})

    for step in range(150):
        if step % 50 == 0:
            ws.run("unload", "--all")
            for name in IDS:
                write(name, 1)
                write(name, 2)
        elif chance.random() < 0.1:
            write(chance.choice(IDS), chance.choice("12"))
        elif chance.random() < 0.05:
            for path in ws.root.glob(f"{chance.choice(IDS)}_*"):
                shutil.rmtree(path)
        command = random_command(chance)
        done = ws.run(*command, status=None)
        for offer in set(offers(done)) - {"packctl check"}:
            words = shlex.split(offer)[1:]
            outcome = ws.run(*words, *["--dry-run"] * (words[0] in CHANGES), status=None)
            assert outcome.returncode == 0, f"{command}\n{done.stdout}{done.stderr}\n{offer}\n{outcome.stderr}"
            tried += words[0] in CHANGES
    assert tried > 20


def rivals(ws):
    ws.pack("t.a", "conflicts <t.b>")
    ws.pack("t.b")
    ws.run("load", "t.b")


def chain(ws):
    ws.pack("t.a", files={"my folder/x": "a"})
    ws.pack("t.b", "requires <t.a>")
    ws.pack("t.c")
    ws.run("load", "t.b", "t.c")


def missing(ws):
    chain(ws)
    shutil.rmtree(ws.root / "t.a.pack")


def hidden(ws):
    for name in ("t.a", "t.b"):
        ws.pack(name, files={"x": name})
    ws.run("load", "t.a", "t.b")


def locked_the_other_way(ws):
    hidden(ws)
    ws.run("lock", "-o", "my.lock")
    ws.run("move", "t.a", "--last")
    write_files(ws.top, {"my list": "t.a\n"})


def removed(ws):
    ws.pack("t.a_1")
    ws.pack("t.a_2")
    for command in ("load t.a=1", "load --replace t.a=2", "remove t.a=1"):
        ws.run(*command.split())


def newer_download(ws):
    ws.pack("t.a_1")
    ws.run("load", "t.a")
    write_files(ws.top, {"t.a_2.pack": zip_bytes({"Info": "title: A"}), "my work/t.w.pack/Info": "title: W"})


CASES = [
    (rivals, "load t.a", "packctl load --replace t.a"),
    (rivals, "why t.a", "packctl load --replace t.a"),
    (rivals, "cat /packs/t.a/x", "packctl load"),
    (rivals, "cat /packs/t.c/x", "packctl links"),
    (rivals, "meta t.b absent", "packctl meta t.b"),
    (rivals, "remove t.b=9", "packctl list t.b"),
    (rivals, "load --absent", "packctl help load"),
    (chain, "unload t.a", "packctl unload --cascade t.a"),
    (chain, "remove t.a", "packctl unload t.a --cascade"),
    (chain, "move t.a --last", "packctl move t.a --before t.b"),
    (chain, "cat 'my folder'", "packctl ls 'my folder'"),
    (chain, "cat 'my folder/y'", "packctl ls 'my folder'"),
    (chain, "path t.a/absent", "packctl ls /packs/t.a"),
    (missing, "lock", "packctl unload t.a --cascade"),
    (missing, "status", "packctl unload t.a --cascade"),
    (hidden, "overrides", "packctl move t.a --last"),
    (locked_the_other_way, "run -f my.lock -- true", "packctl apply my.lock"),
    (locked_the_other_way, "verify 'my list'", "packctl lock -f 'my list'"),
    (removed, "undo", "mv "),
    (newer_download, "install t.a_2.pack", "packctl load --replace t.a=2"),
    (newer_download, "build 'my work/t.w.pack' -o 'my work/t.w.pack/dist/'", "packctl build "),
]


@pytest.mark.parametrize("state, command, offer", CASES, ids=[case[1] for case in CASES])
def test_what_is_offered_works(ws, state, command, offer):
    state(ws)
    done = ws.run(*shlex.split(command), status=None)
    [line] = {line for line in offers(done) if line.startswith(offer)}
    ws.execute("sh", "-c", line)


def test_the_offers_that_are_always_the_same_work(ws):
    sources = [path for folder in ("cli", "daemon", "libpack") for path in (SOURCE / folder).rglob("*.c")]
    texts = [re.sub(r'"\s+"', "", path.read_text()) for path in sources if "examples" not in path.parts]
    fixed = {offer for text in texts for offer in re.findall(r'(?:try:|or|then) (packctl [a-z -]+)["\\]', text)}
    assert len(fixed) > 8
    write_files(ws.top, {"stick/t.c.pack/Info": "title: C"})
    ws.configure("repository stick {\n url <stick>\n}\n")
    hidden(ws)
    for offer in sorted(fixed):
        ws.execute("sh", "-c", offer)


@pytest.mark.parametrize("info", ["asset model.x { }", "alias = feature.x", "importPath <modules>",
                                  "plugin p { path = x }"])
def test_a_pack_that_provides_more_than_files_is_not_wholly_hidden(ws, info):
    ws.pack("t.a", info, {"x": "a", "modules/m.ds": ""})
    ws.pack("t.b", "", {"x": "b", "modules/m.ds": ""})
    ws.run("load", "t.a", "t.b")
    assert ws.run("overrides").stderr == ""


def test_no_move_is_offered_that_a_rule_forbids(ws):
    ws.pack("t.a", files={"x": "a"})
    ws.pack("t.b", "requires <t.a>", {"x": "b"})
    ws.run("load", "t.b")
    told = ws.run("overrides").stderr
    assert "t.a is wholly hidden" in told and "try:" not in told
