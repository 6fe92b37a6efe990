"""bisect, by hand and by a program. tests/unit/bisect_test.c has the search itself."""
import json
import os
import random
import re
import shutil
import signal

import pytest

from harness import HUNG, SOURCE, kill, wait_until, write_files
from trees import mount

IDS = [f"t.{letter}" for letter in "abcdefgh"]


def game(condition, before=":"):
    """A command that fails if the shell's `condition` holds, in which `has ID` tells what is loaded."""
    script = f'ids=" $* "; has() {{ case $ids in *" $1 "*) ;; *) return 1; esac; }}; echo "$*" >> runs; {before}; '
    return ["--", "sh", "-c", script + f"! {{ {condition}; }}", "game", "{ids}"]


def runs(ws):
    found = [line.split() for line in (ws.top / "runs").read_text().splitlines()]
    (ws.top / "runs").unlink()
    return found


def saved(ws):
    return ws.order(), ws.lines("history"), ws.lines("lock", "-o", "-"), (ws.home / "state").read_bytes()


@pytest.fixture
def mods(ws):
    """Eight packs in order, of which t.f requires t.b."""
    for id in IDS:
        ws.pack(id, "requires <t.b>" * (id == "t.f"), {id: id}, zipped=id == "t.c")
    ws.run("load", *IDS)
    return ws


def random_list(ws, chance):
    """Loads 200 packs. Gives for each the packs of which it needs one, for each of its requirements."""
    ids, needs, infos = [], {}, {}
    ws.pack("t.rival")
    for number in range(200):
        outer = ids[-1] if ids and ids[-1].count(".") == 1 and chance.random() < 0.1 else None
        id = f"{outer}.part" if outer else f"t.p{number}"
        info, needs[id] = [f"alias: feature.f{number % 30}", "conflicts <t.rival>"], []
        if number >= 30:
            one, two, alias = *chance.sample(ids, 2), chance.randrange(30)
            rule, needs[id] = chance.choice([
                ("", []), (f"requires <{one}>", [[one]]), (f"requires <{one}, {two}>", [[one], [two]]),
                (f'requires <"{one} | {two}">', [[one, two]]), (f"recommends <{one}>", []), (f"loadAfter <{one}>", []),
                (f"requires <feature.f{alias}>", [alias])])
            info.append(rule)
        ids.append(id)
        infos[f"{outer}.pack/part" if outer else id] = "\n".join(info)
    for name, info in infos.items():
        ws.pack(name, info)
    ws.run("load", *chance.sample(ids, len(ids)))
    return {id: [ids[need::30] if isinstance(need, int) else need for need in needs[id]] for id in ids}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count, most", [(1, 13), (2, 22)])
def test_culprits_among_200_random_packs(ws, seed, count, most):
    chance = random.Random(seed)
    needs = random_list(ws, chance)
    culprits, before = chance.sample(sorted(needs), count), saved(ws)
    result = ws.json("bisect", "run", *game(" && ".join(f"has {id}" for id in culprits)))
    assert set(result["culprits"]) <= set(culprits) <= set(result["culprits"] + result["dependencies"])
    steps = runs(ws)
    assert result["runs"] == len(steps) <= most and saved(ws) == before
    for step in steps:
        assert step == [id for id in before[0] if id in step]
        assert all(set(need) & set(step[:place]) for place, id in enumerate(step) for need in needs[id])


@pytest.mark.parametrize("condition, found, told, status", [
    ("has t.f", ["t.f"], "requires them: t.b", 0),
    ("has t.b", ["t.b"], "it fails with t.b\n", 0),
    ("has t.a && has t.d && has t.h", ["t.a", "t.d", "t.h"], "together", 0),
    ("has t.c || has t.g", ["t.c"], "a further cause", 0),
    ("has t.e && kill -SEGV $$", ["t.e"], "status was 139", 0),
    ("has t.g || { has t.c && exit 125; }", ["t.g"], "skip", 0),
    ("true", [], "fails with nothing loaded", 1),
    ("false", [], "passes with everything loaded", 1),
    ("exit 125", IDS, "too many runs were skipped", 1),
    ("has t.h || [ $(wc -l < runs) = 3 ]", [], "both failed and passed", 1),
    ("has t.h || exit 126", [], "given up", 4),
    ("has t.h || exit 127", [], "given up", 4),
])
def test_a_run_says_what_it_found_and_restores_the_order(mods, condition, found, told, status):
    before = saved(mods)
    done = mods.run("bisect", "run", *game(condition, "echo from the game"), status=status)
    assert done.stdout.split() == found and told in done.stderr
    assert "from the game\n" in done.stderr and "damage its saves" in done.stderr
    assert saved(mods) == before and "bisect" not in mods.json("status")


@pytest.mark.parametrize("words, told, status", [
    (["--", "./absent"], "cannot run ./absent", 4), (["--base", ".", "--", "true"], "--base goes under", 2),
    ([], "needs a program", 2), (["--timeout", "soon", "--", "true"], "number of seconds", 2)])
def test_a_run_that_cannot_work_leaves_no_bisect(mods, words, told, status):
    assert told in mods.run("bisect", "run", *words, status=status).stderr
    assert mods.order() == IDS and "bisect" not in mods.json("status")


def test_by_hand_across_restarts(mods):
    before = saved(mods)
    assert mods.rows("bisect", "start", "--dry-run") == [["-", id, "0"] for id in reversed(IDS[4:])]
    assert "try: packctl bisect start" in mods.run("bisect", "good", status=3).stderr
    done = mods.run("bisect", "start")
    assert "damage its saves" in done.stderr and mods.order() == IDS[:4]
    while not done.stdout:
        step = mods.order()
        kill(mods.pid())
        assert mods.order() == step and f"{len(step)} of 8 packs" in mods.json("status")["bisect"]
        assert mods.json("status")["problems"] == [] and mods.lines("history") == before[1]
        assert all(mods.run("why", id).stdout for id in step[:2])
        done = mods.run("bisect", "bad" if "t.f" in step else "good")
    assert done.stdout == mods.run("bisect", "good").stdout == "t.f\n" and mods.order() == ["t.b", "t.f"]
    mods.run("bisect", "reset")
    assert saved(mods) == before and "no bisect" in mods.run("bisect", "reset").stderr


def test_other_changes_are_refused_meanwhile(mods):
    write_files(mods.top, {"list": "t.a\n"})
    mods.run("lock")
    mods.run("bisect", "start")
    for words in ("load t.h", "unload t.h", "move t.h --first", "apply list", "undo", "remove t.h", "bisect start",
                  "disable t.a", "enable t.h", "upgrade", "sync", "install --load t.new"):
        assert "try: packctl bisect reset" in mods.run(*words.split(), status=3).stderr, words
    assert "a bisect is in progress" in mods.run("order").stderr
    assert mods.lines("run", "t.h", "--", "echo", "{ids}") == ["t.a t.b t.c t.d t.h"]


def test_whatever_takes_a_step_for_the_order_mentions_the_bisect(mods):
    mods.run("lock")
    mods.run("bisect", "start")
    for words in "order --list", "freeze -o x.frozen", "list --loaded", "graph", "outdated":
        assert "a bisect is in progress" in mods.run(*words.split()).stderr, words
    for words in "apply --check packs.lock", "path t.h":
        assert "a bisect is in progress" in mods.run(*words.split(), status=1).stderr, words
    for words in "order t.h", "order --list t.h", "freeze -f packs.lock -o x.frozen":
        assert "bisect" not in mods.run(*words.split()).stderr, words


@pytest.mark.parametrize("words", ["why t.h", "provides t.h", "cat /packs/t.h/t.h", "path t.h"])
def test_no_load_is_advised_for_a_pack_that_the_step_leaves_out(mods, words):
    mods.run("bisect", "start")
    assert re.findall(r"try: ([^,\n]*)", mods.run(*words.split(), status=1).stderr) == ["packctl bisect reset"]
    mods.run("bisect", "reset")
    mods.run(*words.split())


def test_a_program_without_dashes_is_told_where_it_goes(ws):
    assert "a program goes after --" in ws.run("bisect", "run", "./game", status=2).stderr


def test_disabled_packs_are_left_alone(mods):
    mods.run("disable", "--cascade", "t.b")
    before = saved(mods)
    assert mods.lines("bisect", "run", *game("has t.g")) == ["t.g"]
    assert not {"t.b", "t.f"} & {id for step in runs(mods) for id in step} and saved(mods) == before


def test_a_run_goes_on_from_verdicts_by_hand_and_an_abort_keeps_them(mods):
    mods.run("bisect", "start")
    mods.run("bisect", "good")
    assert "verdicts are kept" in mods.run("bisect", "run", "--", "./absent", status=4).stderr
    assert mods.lines("bisect", "run", *game("has t.g")) == ["t.g"]
    assert IDS[:4] not in runs(mods) and mods.order() == IDS


def test_a_verdict_for_an_earlier_run_is_refused(mods):
    packd = mods.connect()
    packd.call("bisect", action="start")
    packd.call("bisect", action="good", number=1)
    assert "moved the bisect on" in packd.ask("bisect", action="good", number=1)["error"]["message"]


def test_links_the_tree_and_paths_follow_each_step_and_init_packs_stay(mods):
    mods.configure("links: links\ninit <t.a>\n")
    check = ('links=$1 tree=$2; shift 2; for folder in links "$links" "$tree"; do'
             ' [ "$(ls "$folder" | grep "^t")" = "$(printf "%s\\n" "$@")" ] || exit 126; done;'
             ' [ -e links/t.a ] || exit 126; [ ! -e links/t.c/t.c ]')
    assert mods.lines("bisect", "run", "--", "sh", "-c", check, "game", "{links}", "{tree}", "{ids}") == ["t.c"]
    assert sorted(name for name in os.listdir(mods.top / "links") if name[0] != ".") == IDS
    assert not list((mods.top / "tmp").glob("packctl-run-*"))


def test_a_mount_follows_each_step(mods):
    mount(mods, mods.top / "merged")
    assert mods.lines("bisect", "run", "--", "test", "!", "-e", "merged/t.e") == ["t.e"]
    assert sorted(os.listdir(mods.top / "merged")) == IDS
    mods.run("unmount", "merged")


def test_a_run_outlasts_its_packd(mods):
    pid = mods.pid()
    kill_packd = "[ $(wc -l < runs) != 4 ] || kill -KILL $(packctl status | sed -n 's/^pid\t//p')"
    assert mods.lines("bisect", "run", *game("has t.g", kill_packd)) == ["t.g"] and mods.order() == IDS
    assert mods.pid() != pid


def games_left(ws):
    return set(ws.processes()) - {ws.pid()}


def test_a_game_that_outlives_the_timeout_is_good_and_is_ended(ws):
    ws.pack("t.a")
    ws.run("load", "t.a")
    done = ws.run("bisect", "run", "--timeout", "0.2", "--", "sh", "-c", "sleep 600 & sleep 600", status=1)
    assert "good: it was still running" in done.stderr and not games_left(ws)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("script", [
    "trap 'exit 0' INT TERM; sleep 600 & echo ready; wait",
    pytest.param("setsid sh -c 'trap \"\" TERM; echo ready; sleep 600' & wait",
                 marks=[pytest.mark.linux("only there are orphans adopted"), pytest.mark.slow])])
def test_an_interrupted_run_leaves_no_process(mods, number, script):
    run = mods.start("packctl", "--json", "bisect", "run", "--", "sh", "-c", script)
    assert "ready\n" in iter(run.stderr.readline, "")
    run.send_signal(number)
    output = run.communicate(timeout=HUNG)[0]
    if number == signal.SIGKILL:
        wait_until(lambda: not games_left(mods))
        assert mods.lines("bisect", "run", *game("has t.g")) == ["t.g"]
    else:
        assert run.returncode == 128 + number and "interrupted" in json.loads(output)["error"]["message"]
    assert not games_left(mods) and mods.order() == IDS


def test_the_record_in_format_1_opens_and_one_that_does_not_fit_ends(ws):
    for id in IDS[:4]:
        ws.pack(id)
    ws.run("load", *IDS[:4])
    record = (SOURCE / "tests/fixtures/bisect-1").read_text()
    for text in (record[:-4], record.replace("order 1", "order 2")):
        ws.run("stop")
        write_files(ws.home, {"bisect": text})
        assert "the bisect in progress has ended" in ws.run("order").stderr and ws.order() == IDS[:4]
    ws.run("stop")
    write_files(ws.home, {"bisect": record.replace("format 1", "format 2")})
    assert "newer packd" in ws.run("order", status=4).stderr
    shutil.copy(SOURCE / "tests/fixtures/bisect-1", ws.home / "bisect")
    assert ws.order() == IDS[:3]
    assert ws.lines("bisect", "run", *game("has t.c")) == ["t.c"] and IDS[:2] not in runs(ws)
