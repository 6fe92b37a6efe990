"""The two commands that last: packctl run and packctl watch."""
import json
import signal

import pytest

from harness import BUILD, HUNG, kill, wait_until
from terminal import bash


@pytest.fixture
def packs(ws):
    ws.pack("t.saved", "alias: feature.x\n")
    ws.pack("t.held", "alias: feature.x\nrecommends <t.nice>\nextras <t.extra>\n")
    ws.pack("t.nice")
    ws.pack("t.extra")
    return ws


def start_run(ws, script):
    child = ws.start(BUILD / "packctl", "run", "t.held", "--", "sh", "-c", f"{script}; echo up; read line")
    assert child.stdout.readline() == "up\n"
    return child


def test_run_holds_its_packs_last_and_only_while_the_program_runs(packs):
    packs.run("load", "t.saved")
    assert packs.lines("run", "t.held", "--", "packctl", "order") == ["t.saved", "t.nice", "t.held"]
    assert packs.lines("run", "t.held", "--with", "t.extra", "--without", "t.nice", "--", "packctl", "order") == [
        "t.saved", "t.extra", "t.held"]
    assert packs.lines("run", "-f", "-", "--", "packctl", "order", input="t.nice\n") == ["t.saved", "t.nice"]
    assert packs.order() == ["t.saved"] and len(packs.lines("history")) == 1


@pytest.mark.parametrize("program, status", [
    (["sh", "-c", "exit 42"], 42), (["sh", "-c", "kill -9 $$"], 137), (["./absent"], 127), (["./root"], 126)])
def test_run_exits_as_a_shell_would(packs, program, status):
    done = packs.run("run", "t.nice", "--", *program, status=status)
    assert ("cannot run" in done.stderr) == (status in (126, 127))


def test_a_path_is_advised_only_for_a_program_that_has_none(packs):
    assert "./NAME" in packs.run("run", "--", "no-such-game", status=127).stderr
    assert "try: checking the path" in packs.run("run", "--", "./no-such-game", status=127).stderr


def test_run_starts_nothing_without_its_packs(packs):
    assert packs.run("run", "t.absent", "--", "echo", "ran", status=3).stdout == ""


def test_the_program_gets_its_words_and_input_and_nothing_of_ours(packs):
    script = 'cat; echo "$@"; ls /proc/$$/fd; grep "^Sig[BI]" /proc/self/status'
    program = ["sh", "-c", script, "sh", "--json", "--", "-h"]
    assert packs.run("run", "t.nice", "--", *program, input="in\n").stdout == packs.execute(
        *program, input="in\n").stdout


@pytest.mark.parametrize("flags", [
    "--root root", "--config my.conf", "--root root --profile editor", "--fresh --root root",
    "--fresh --config my.conf --profile editor", "-C root --root ."])
def test_the_program_finds_the_same_workspace_from_anywhere(packs, flags):
    (packs.top / "my.conf").write_text("roots <root>\n")
    env = {"PACK_PATH": packs.top / "tmp", "PACK_HOME": None}
    assert packs.lines(*flags.split(), "run", "t.nice", "--", "sh", "-c", "cd /; packctl order", env=env) == ["t.nice"]


def test_a_fresh_run_gives_a_script_a_packd_and_removes_it(packs):
    script = "packctl load t.saved >/dev/null && packctl order"
    assert packs.lines("--fresh", "run", "--", "sh", "-c", script, env={"HOME": None}) == ["t.saved"]
    assert packs.processes() == [] and not list((packs.top / "tmp").iterdir()) and not packs.home.exists()


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2"])
def test_run_passes_signals_on_and_waits(packs, name):
    number = signal.Signals[f"SIG{name}"]
    program = (f"import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [{number}]); print('up', flush=True); "
               f"signal.sigwait([{number}]); exit(9)")
    child = packs.start(BUILD / "packctl", "run", "t.held", "--", "/usr/bin/python3", "-c", program,
                        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert child.stdout.readline() == "up\n"
    child.send_signal(number)
    assert child.wait(HUNG) == 9
    assert packs.order() == []


def test_control_c_reaches_the_program_once(packs):
    # Had packctl passed SIGINT on, that would come before the SIGUSR1 that it is sent afterwards.
    (packs.top / "count.py").write_text(
        "import os, signal\n"
        "both = {signal.SIGINT, signal.SIGUSR1}\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, both)\n"
        "print('waiting', flush=True)\n"
        "sender = signal.sigwaitinfo(both).si_pid\n"
        "os.kill(os.getppid(), signal.SIGUSR1)\n"
        "print('from', sender, 'then', signal.sigwait(both).name)\n")
    with bash(packs) as terminal:
        terminal.enter("packctl run t.nice -- /usr/bin/python3 count.py")
        terminal.wait_for("waiting")
        terminal.type("\x03")
        assert terminal.finish()[-1].endswith("from 0 then SIGUSR1")


def test_holds_survive_a_restart_of_packd(packs):
    child = start_run(packs, ":")
    kill(packs.pid())
    wait_until(lambda: packs.order() == ["t.nice", "t.held"], "the hold to come back")
    child.communicate("\n", timeout=HUNG)
    assert child.returncode == 0 and packs.order() == []


def start_watch(ws, *args):
    child = ws.start(BUILD / "packctl", "watch", *args)
    assert child.stdout.readline() == ('{"event":"ready"}\n' if "--json" in args else "ready\n")
    return child


def test_watch_prints_matching_events_as_they_happen(packs):
    packs.run("load", "t.saved")
    plain, as_json = start_watch(packs, "feature.*", "--initial"), start_watch(packs, "feature.*", "--json")
    assert plain.stdout.readline() == "linked\tfeature.x\tt.saved\n"
    packs.run("load", "t.held")
    assert plain.stdout.readline() == "linked\tfeature.x\tt.held\n"
    assert json.loads(as_json.stdout.readline()) == {"event": "linked", "name": "feature.x", "id": "t.held"}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, None])
def test_watch_ends_quietly_on_a_signal_or_when_its_reader_goes(packs, ending):
    child = start_watch(packs, "--fresh")
    if ending:
        child.send_signal(ending)
    else:
        child.stdout.close()
    assert child.wait(HUNG) == 0 and child.stderr.read() == ""
    assert packs.processes() == [] and not list((packs.top / "tmp").iterdir())


def test_a_signal_ends_a_watch_whose_reader_has_stalled(ws):
    ws.pack("t.many", "".join(f"asset a{n:0200} {{ x = 1 }}\n" for n in range(2000)))
    ws.run("load", "t.many")
    child = start_watch(ws, "--initial")
    child.stdout.readline()
    child.terminate()
    assert child.wait(HUNG) == 0
