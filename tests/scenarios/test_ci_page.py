"""The script in docs/ci.md, run as a CI service would."""
import shutil

import pytest

from harness import HUNG, write_files
from manual import example
from servers import Nginx
from sharing import Site

BARE = {"HOME": None, "PACK_HOME": None, "PACK_PATH": None}


@pytest.fixture
def script(ws):
    text = example("docs/ci.md", "# ci.sh")
    ws.pack("t.base", "version: 1", {"greeting": "hello\n"})
    ws.pack("t.game", "requires <t.base>", zipped=True)
    write_files(ws.top, {"ci.sh": text, "packd.conf": "roots <root>\n", "order.txt": "t.game\n"})
    ws.run("--fresh", "lock", "-f", "order.txt", env=BARE)
    return ["sh", "ci.sh"]


def test_two_jobs_at_once_need_no_home_and_leave_nothing(ws, script):
    before = sorted(ws.top.rglob("*"))
    command = ["sh", "-c", "echo started; read -r go; packctl order; packctl cat greeting"]
    jobs = [ws.start(*script, *command, env=BARE) for _ in range(2)]
    for job in jobs:
        assert "started\n" in iter(job.stdout.readline, ""), job.stderr.read()
    for job in jobs:
        assert job.communicate("\n", timeout=HUNG)[0] == "t.base\nt.game\nhello\n"
        assert job.returncode == 0
    assert ws.processes() == []
    assert sorted(ws.top.rglob("*")) == before


@pytest.mark.parametrize("turn_off", ["unload", "disable"])
def test_a_recommended_pack_that_was_turned_off_stays_off(ws, script, turn_off):
    ws.pack("t.mod", "recommends <t.music, t.maps>")
    ws.pack("t.music")
    ws.pack("t.maps")
    ws.run("load", "t.game", "t.mod")
    ws.run(turn_off, "t.music")
    ws.execute("sh", "-ec", example("docs/ci.md", "order --list"))
    assert (ws.top / "order.txt").read_text() == "t.base\nt.game\nt.maps\nt.mod --without t.music\n"
    assert ws.execute(*script, "packctl", "order", env=BARE).stdout.endswith("t.base\nt.game\nt.maps\nt.mod\n")


def test_a_bare_machine_fetches_the_packs_first(ws, script):
    site = Site(ws)
    site.run("publish", *ws.root.iterdir())
    shutil.rmtree(ws.root)
    write_files(ws.top, {"packd.conf": "roots <root>\n" + site.block(f"{Nginx(ws).url}/site")})
    assert ws.execute(*script, "packctl", "cat", "greeting", env=BARE).stdout.endswith("\nhello\n")


@pytest.mark.parametrize("files, told, status", [
    ({"root/t.new.pack/Info": "requires <"}, "root/t.new.pack/Info:1: error", 1),
    ({"root/t.base.pack/greeting": "hallo\n"}, "t.base 1: ", 3),
    ({"root/t.base_2.pack/a": ""}, "switched\tt.base\t1\t2", 1),
])
def test_a_job_fails_before_its_command_and_says_why(ws, script, files, told, status):
    write_files(ws.top, files)
    done = ws.execute(*script, "echo", "started", env=BARE, status=status)
    assert told in done.stdout + done.stderr and "started" not in done.stdout
    assert ws.processes() == []
