"""packctl's flags, usage errors, help and exit statuses."""
import json
import re
import shlex

import pytest

from harness import BUILD, SOURCE

NO_WORKSPACE = {"PACK_PATH": None, "PACK_HOME": None, "XDG_DATA_DIRS": "/nonexistent"}


@pytest.mark.parametrize("line, told", [
    ("laod t.a", "did you mean load?"),
    ("LIST", "did you mean list?"),
    ("histo", "did you mean history?"),
    ("uninstall t.a", "did you mean remove?"),
    ("version", "did you mean --version?"),
    ("xyzzy", "there is no command 'xyzzy'\n  try: packctl help"),
    ("help laod", "did you mean load?"),
    ("laod --help", "did you mean load?"),
    ("load t.a --dryrun", "did you mean --dry-run?"),
    ("list -json", "did you mean --json?"),
    ("--rot x list", "did you mean --root?"),
    ("list --cascade", "list has no flag '--cascade'"),
    ("--cascade list", "list has no flag '--cascade'"),
    ("list --loaded=yes", "--loaded takes no value"),
    ("list --tag", "--tag needs a value"),
    ("list --tag=", "--tag needs a value"),
    ("load t.a --before t.b --before t.c", "--before is given twice"),
    ("list --root a --config b", "each name a workspace"),
    ("load", "load needs SPEC"),
    ("load ''", "SPEC is empty"),
    ("diff", "diff needs OLD"),
    ("diff - -", "only once"),
    ("history t.a", "'t.a' is one argument too many"),
    ("find a.png b.png", "quote a GLOB"),
    ("unload", "either ids or --all"),
    ("unload t.a --all", "either ids or --all"),
    ("unload -an", "cannot be joined; write -a -n"),
    ("unload -ax", "unload has no flag '-ax'"),
    ("cache purge", "build|clear"),
    ("bisect strat", "bisect has no action 'strat'\n  did you mean start?"),
    ("bisect start --physfs", "bisect start has no flag '--physfs'"),
    ("profile list -n", "profile list has no flag '--dry-run'"),
    ("repo add main", "repo add takes NAME URL..."),
    ("publish --expires soon", "DAYS is a number of up to 9 digits, not 'soon'"),
    ("run t.a true", "after --"),
    ("run t.a --", "after --"),
    ("build x.pack -o -", "standard output"),
    ("-C nowhere list", "cannot enter nowhere"),
])
def test_a_usage_error_says_what_to_do_and_starts_nothing(ws, line, told):
    done = ws.run(*shlex.split(line), status=2)
    assert done.stderr.startswith("packctl: ") and told in done.stderr and "\n  try: " in done.stderr
    assert done.stdout == "" and not ws.home.exists()
    error = ws.json(*shlex.split(line), status=2)["error"]
    assert error["code"] == 2 and told in error["message"]


def test_an_argument_that_is_not_utf8_is_named_in_utf8(ws):
    done = ws.run("--json", "info", "t.\udcff", status=2)
    assert "t.\\xff" in done.stderr
    assert "t.\ufffd" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.parametrize("line", [
    "--root other list --tag red", "list --tag=red --root=other", "--tag red --root other list",
    "-C other --root . list --tag red", "list --tag red -Cother --root .", "-C other -C .. list --root other -- t.red",
])
def test_flags_go_anywhere_and_take_values_either_way(ws, line):
    ws.root = ws.top / "other"
    ws.pack("t.red", "tags: red\n")
    ws.pack("t.blue", "tags: blue\n")
    assert ws.rows(*line.split()) == [["t.red", "0", "available", ""]]


def test_two_dashes_end_the_flags(ws):
    ws.pack("t.a", files={"--json": "dashes"})
    ws.run("load", "t.a")
    assert ws.run("cat", "--", "--json").stdout == "dashes"


def test_each_exit_status_has_its_meaning(ws):
    ws.pack("t.a", "requires <t.absent>\n")
    for status, line in enumerate(["list", "provides feature.x", "move t.a", "load t.a", "apply absent.txt"]):
        done = ws.run(*line.split(), status=status)
        assert done.stderr.startswith("packctl: ") == (status > 0)
        value = ws.json(*line.split(), status=status)
        assert ("error" in value) == (status > 0)


def test_help_needs_no_workspace_and_fits_the_page(ws):
    general = ws.run("--help", env=NO_WORKSPACE).stdout
    assert general == ws.run("help").stdout
    overview = ws.run(env=NO_WORKSPACE).stdout
    pages = [general, overview]
    for command in ws.json("help")["commands"]:
        name = command["name"]
        assert name in overview.split() and f"\n  {name} " in general
        page = ws.run("help", name).stdout
        assert page == ws.run(name, "--help").stdout == ws.run("-h", name).stdout
        assert "\nExamples\n  packctl " in page
        assert all(flag["name"] in page for flag in command["flags"])
        pages.append(page)
    assert max(len(line) for page in pages for line in page.split("\n")) < 80
    assert not ws.home.exists()


def test_the_examples_in_help_use_only_flags_that_exist(ws):
    commands = {command["name"]: command for command in ws.json("help")["commands"]}
    general = ws.json("help")["flags"]
    for example in (example for command in commands.values() for example in command["examples"]):
        words = example.split(" | ")[0].split(" -- ")[0].split()[1:]
        command = commands[next(word for word in words if word[0] != "-")]
        known = {flag.get(key) for flag in command["flags"] + general for key in ("name", "letter")}
        assert {word for word in words if word[0] == "-"} <= known, example


def test_version(ws):
    version = re.search(r'PACK_VERSION "(.*)"', (SOURCE / "libpack/pack.h").read_text())[1]
    assert ws.lines("--version") == [f"packctl {version}"]
    assert ws.json("list", "-V") == {"version": version}


def test_the_man_page_has_every_command_with_its_flags(ws):
    page = ws.execute("mandoc", "-Tascii", "-Owidth=500", SOURCE / "man/packctl.1").stdout
    description, commands = re.sub(".\b", "", page).split("\nCOMMANDS\n")
    # An entry's head is indented least, and its body follows.
    entries = {entry.split()[0]: entry for entry in re.split(r"\n(?= {5}\S)", commands.split("\nTHE LINK")[0])}
    described = ws.json("help")
    for text, flags in [(description, described["flags"])] + [
            (entries[command["name"]], command["flags"]) for command in described["commands"]]:
        for flag in flags:
            assert flag["name"] in re.findall(r"--[a-z0-9-]+", text), f"{flag['name']} is not in:\n{text}"
            assert "letter" not in flag or flag["letter"] in re.findall(r"-\w+", text + description)


def test_every_command_that_changes_something_has_a_dry_run(ws):
    ws.pack("t.a")
    ws.pack("t.b")
    ws.pack("t.c")
    (ws.top / "t.new.pack").mkdir()
    (ws.top / "list").write_text("t.c\n")
    ws.run("load", "t.a", "t.b")

    def everything():
        files = sorted(path for path in ws.top.rglob("*") if ws.home not in path.parents)
        return files, ws.order(), ws.lines("history"), ws.json("status")["links"], ws.pid()
    before = everything()
    for line in ["load t.c", "unload t.a", "move t.a --last", "apply list", "undo", "path", "lock", "new t.d",
                 "build t.new.pack", "install t.new.pack", "remove t.c", "cache clear", "stop"]:
        ws.run(*line.split(), "--dry-run")
        assert everything() == before, line


def test_check_and_build_of_a_path_need_no_workspace(ws):
    (ws.top / "t.a.pack").mkdir()
    info = ws.top / "t.a.pack/Info"
    info.write_text("title: A\nversion: 1.0\nlicense: MIT\ntags: a\n}\n")
    assert ws.lines("check", "t.a.pack", env=NO_WORKSPACE, status=1)[0].startswith("t.a.pack/Info:5: error: ")
    assert ws.lines("check", ".", cwd=info.parent, env=NO_WORKSPACE, status=1)[0].startswith("Info:5: error: ")
    assert ws.lines("check", "../t.a.pack/", cwd=ws.root, env=NO_WORKSPACE, status=1)[0].startswith(f"{info}:5: ")
    info.write_text("title: A\nversion: 1.0\nlicense: MIT\ntags: a\n")
    assert ws.lines("build", "t.a.pack", env=NO_WORKSPACE) == [str(ws.top / "t.a_1.0.pack")]
    assert ws.lines("build", "t.a.pack", "-o", "root", env=NO_WORKSPACE) == [str(ws.root / "t.a_1.0.pack")]
    assert ws.processes() == [] and not list((ws.top / "tmp").iterdir()) and not (ws.top / "user").exists()


@pytest.mark.parametrize("line", ["new t.a", "list", "check", "check t.a"])
def test_other_commands_say_how_to_make_a_workspace(ws, line):
    message = ws.run(*line.split(), env=NO_WORKSPACE, status=2).stderr
    assert "mkdir packs" in message and "try: " in message


def test_stop_and_status_need_no_running_packd(ws):
    assert ws.json("stop") == {"stopped": False}
    assert ws.processes() == []
    assert ws.json("status")["pid"] in ws.processes()
    assert ws.json("stop") == {"stopped": True}
    assert ws.processes() == []


@pytest.mark.parametrize("line, status", [("load t.a", 0), ("load t.b", 3), ("ls", 0), ("path", 0), ("stop", 0)])
def test_fresh_leaves_nothing_behind(ws, line, status):
    ws.pack("t.a", zipped=True, files={"x/y": "z"})
    ws.run("--fresh", *line.split(), status=status, env={"HOME": None, "PACK_HOME": None})
    assert ws.processes() == []
    assert sorted(path.name for path in ws.top.rglob("*")) == ["root", "t.a.pack", "tmp"]


@pytest.mark.parametrize("flags, env", [(["--no-daemon"], {}), ([], {"PACK_NO_DAEMON": "1"})])
def test_no_daemon_keeps_the_state_but_no_process(ws, flags, env):
    ws.pack("t.a")
    ws.run(*flags, "load", "t.a", env=env)
    assert ws.processes() == []
    assert ws.lines("order", *flags, env=env) == ["t.a"]
    assert ws.processes() == []


def test_lists_come_from_files_pipes_and_standard_input(ws):
    ws.pack("t.a")
    assert ws.lines("order", "-f", "-", input="t.a\n") == ["t.a"]
    assert ws.execute("bash", "-c", "packctl order -f <(echo t.a)").stdout == "t.a\n"
    for padding in ["", " ", "  "]:
        (ws.top / "wide").write_bytes(f"{padding}t.a\r\n".encode("utf-16"))
        assert ws.lines("order", "--file=wide") == ["t.a"]
    assert "16 MiB" in ws.run("apply", "/dev/zero", status=3).stderr
    assert "try: packctl lock" in ws.run("verify", status=4).stderr
    assert "try: packctl lock -o 'my own.lock'," in ws.run("verify", "my own.lock", status=4).stderr


def test_lock_replaces_its_file_whole(ws):
    ws.pack("t.a")
    ws.run("load", "t.a")
    real, link = ws.top / "real.lock", ws.top / "packs.lock"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real.name)
    failed = ws.execute("sh", "-c", f"ulimit -f 0; exec {BUILD}/packctl lock", status=4)
    assert "cannot write packs.lock" in failed.stderr
    assert real.read_text() == "old" and not list(ws.top.glob(".*"))
    with open(real) as reader:
        ws.run("lock")
        assert reader.read() == "old"
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_text() == ws.run("lock", "-o", "-").stdout == ws.run("lock", "-o", "/dev/stdout").stdout
    ws.run("verify")
