"""The examples of the README, docs/ and man/. manual.py names those that other tests run."""
import os
import re
import shlex
import shutil

import pytest

from authoring import save
from harness import BUILD, HUNG, SOURCE, wait_until, write_files, zip_bytes
from manual import ELSEWHERE, PAGES, example, follow, steps
from servers import Nginx
from sharing import Site
from trees import fuse_works


@pytest.fixture
def work(ws):
    """The empty folder in which follow() starts."""
    ws.env.update(PACK_PATH=None, PACK_HOME=None)
    (ws.top / "work").mkdir()
    return ws.top / "work"


@pytest.fixture
def checkout(work):
    shutil.copytree(SOURCE / "packs", work / "packs")
    shutil.copy(SOURCE / "packd.conf", work)
    (work / "build").symlink_to(BUILD.resolve())
    return work


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run(page):
    tests = "".join(path.read_text() for path in (SOURCE / "tests/scenarios").glob("test_*.py"))
    followed, defined = re.findall(r'follow\(ws, "(.*?)"', tests), re.findall(r"def (test_\w+)", tests)
    assert not list(steps(page)) or page in followed, f"no test follows {page}"
    assert {test for test in ELSEWHERE.get(page, {}).values() if test.startswith("test_")} <= set(defined)


def test_commands_in_running_text_have_only_flags_that_exist(ws):
    described = ws.json("help")
    commands = {command["name"]: command["flags"] for command in described["commands"]}
    text = "".join((SOURCE / page).read_text() for page in PAGES)
    lines = re.findall(r"`packctl ([^`]+)`", text) + re.findall(r"^\.(?:Ql|Ic) packctl (.*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        words = shlex.split(re.split(r" -- | \\-\\- ", line)[0])
        flags = commands[next(word for word in words if word[0] != "-")] + described["flags"]
        assert {word for word in words if word[0] == "-"} <= {flag.get(key) for flag in flags
                                                              for key in ("name", "letter")}, line


def test_the_readme(ws, checkout):
    follow(ws, "README.md")


def test_authoring(ws):
    follow(ws, "docs/authoring.md")


def test_ci(ws, checkout):
    ws.run("load", "net.dengine.base", cwd=checkout)
    ws.run("lock", cwd=checkout)
    ws.execute("sh", "-ec", "git init -q -b main; git add packs.lock; git -c user.name=t -c user.email=t@t commit -m t",
               cwd=checkout)
    ws.run("load", "org.example.player", cwd=checkout)
    assert re.search(r"added +org.example.player", follow(ws, "docs/ci.md"))


def test_files(ws, checkout):
    write_files(ws.top, {"user/game/data/own": ""})
    follow(ws, "docs/files.md", {} if fuse_works(ws) else {"packctl mount": "true", "packctl unmount": "true"})
    assert (ws.top / "user/merged/shaders.dei").exists() and os.listdir(ws.top / "user/game/data") == ["own"]


def test_load_order(ws, checkout):
    write_files(checkout / "packs", {
        "ship.pack/Info": "version: 1.0\nrequires <mast>", "mast.pack/Info": '\nrequires <"hull<2">',
        "ferry.pack/Info": 'requires <"hull>=2">', "hull_1.0.pack/x": "", "hull_2.0.pack/x": ""})
    follow(ws, "docs/load-order.md")


def test_long_lists(ws, work):
    write_files(work / "packs", {f"t.{name}.pack/{name}": "" for name in "abcdefg"})
    for version in (1, 2):
        ws.run("install", save(ws, f"org.example.maps_{version}.pack", zip_bytes({"x": str(version)})), cwd=work)
    ws.run("load", "*", cwd=work)
    order = ws.lines("order", cwd=work)
    said = [line.split() for line in follow(ws, "docs/long-lists.md").splitlines()]
    assert ["trial", "7"] in said and ["dropped", "org.example.maps", "2"] in said and ["org.example.maps", "1"] in said
    assert ws.lines("order", cwd=work) == order and len(ws.lines("history", cwd=work)) == 1
    assert ws.lines("profile", "list", cwd=work) == [] and (work / "packs/org.example.maps_1.pack").exists()


def test_plugins(ws):
    ws.env.update(SRC=SOURCE, PATH=f"{BUILD}/examples:{ws.env['PATH']}")
    follow(ws, "docs/plugins.md")


def test_sharing(ws):
    nginx = Nginx(ws, tls=True)
    ws.env["SSL_CERT_FILE"] = nginx.ca
    (ws.top / "player").mkdir()
    follow(ws, "docs/sharing.md", {
        "-t ed25519": "-t ed25519 -N ''",
        "https://example.org/packs": f"{nginx.url}/work/site",
        "SHA256:...": "$(ssh-keygen -l -f ../key.pub | cut -d ' ' -f 2)",
        **{line: f"cd ../player; {line}" for line in ("packctl repo add", "packctl outdated")},
        **{line: f"cd ../work; {line}" for line in ("sed -i", "packctl repo keys")}})
    assert ws.lines("order", "--format", "{id} {version}", cwd=ws.top / "player") == ["org.example.maps 0.2"]


def test_packctl(ws, checkout):
    write_files(checkout, {"Makefile": "check:\n\tpackctl provides feature.lensflares\n"})
    assert follow(ws, "man/packctl.1").endswith("\nnet.dengine.client.renderer.lensflares\n")


def test_the_protocol(ws, work):
    write_files(work, {"packs/net.dengine.base.pack/x": ""})
    ws.run("load", "net.dengine.base", cwd=work)
    follow(ws, "man/packd-protocol.7", {"socat": f"socat -t {HUNG}"})


def test_a_frozen_file_is_a_zip(ws, checkout):
    ws.run("freeze", "-f", "-", "-o", "game.frozen", input="net.dengine.base", cwd=checkout)
    assert "packs/net.dengine.base/helpstrings.txt" in follow(ws, "man/pack-frozen.5")


def test_a_hash_can_be_worked_out_with_sha256sum(ws):
    folder = ws.pack("t.a", files={"b/c": "1", "b-c": "2", "a": ""})
    lock = ws.run("lock", "-f", "-", "-o", "-", input="t.a").stdout
    shutil.copytree(folder, ws.top / "work")
    assert lock.endswith("sha256:" + follow(ws, "man/pack-list.5").split()[0] + "\n")


def test_a_head_can_be_verified_with_ssh_keygen(ws):
    site = Site(ws, "work")
    write_files(site.path, {"signers": "me " + (ws.top / "key.pub").read_text()})
    assert site.trust in follow(ws, "man/pack-repository.5")


def test_the_list_gives_the_lock(ws):
    ws.pack("org.sea.harbour_2.1", "requires <org.sea.water>\nextras <org.sea.whales>")
    for name in ("harbour_3", "water_1.4", "whales_1.0", "night_0.3", "dusk"):
        ws.pack(f"org.sea.{name}")
    made = ws.run("lock", "-f", "-", "-o", "-", input=example("man/pack-list.5", "# The base game")).stdout
    shown = example("man/pack-list.5", "lock-format")
    assert re.sub(r"sha256:\S+", "", made) == re.sub(r"sha256:\S+", "", shown)


def test_the_versions_rise(ws):
    versions = example("man/pack-info.5", "1.10-rc2").split()
    for number, version in enumerate(versions):
        ws.pack(f"{number}/t.a", f"version: {version}")
    assert [row[1] for row in ws.rows("list")] == versions[::-1]


def test_the_info(ws):
    ws.pack("org.sea.harbour", example("man/pack-info.5", "Harbour"), {"models/buoy.fbx": ""})
    ws.pack("org.sea.water_1.4")
    ws.pack("org.sea.gulls")
    ws.pack("org.sea.sky", "alias: feature.sky")
    assert ws.run("load", "feature.harbour").stderr == "" and len(ws.order()) == 4
    assert ws.lines("meta", "asset.model.thing.bigbuoy")[-2:] == ["path\tmodels/buoy.fbx", 'scale\t["2","2","2"]']


def test_the_plugin_block(ws):
    drones = (BUILD / "examples/plugins/drones.so").read_bytes()
    ws.pack("t.a", example("man/pack_plugin.3", "plugin drones"), {"bin/drones.so": drones})
    ws.run("load", "t.a")
    assert "spawned monster_drone (t.a)" in ws.execute(BUILD / "examples/arena", "monster_drone").stdout


def test_the_settings(ws, work):
    settings = example("man/packd.conf.5", "roots <").replace("/opt/", f"{ws.top}/")
    write_files(work, {"packd.conf": settings, "mods/net.dengine.stdlib.pack/x": "", "packs/t.a-old.pack/x": "",
                       "../My Game/packs/org.third.sky_1.4.pack/Info": 'requires <"net.dengine.base<2">',
                       "packs/net.dengine.base_2.pack/x": ""})
    ws.run("load", "org.third.sky", cwd=work)
    listed = [row[0] for row in ws.rows("list", cwd=work)]
    assert listed == sorted(path.name for path in work.glob("run/packs/[!.]*")) and len(listed) == 3
    assert ws.json("status", cwd=work)["problems"] == [] and ws.rows("repo", "list", cwd=work)[0][0] == "main"


def test_packd_takes_over_in_the_foreground(ws):
    first = ws.pid()
    shell = ws.start("sh", "-ec", example("man/packd.8", "packctl stop").replace("packd", "exec packd"))
    wait_until(lambda: first not in ws.processes() and (ws.home / "socket").exists(), "the second packd")
    assert ws.pid() == shell.pid


def test_the_declarations_are_those_of_the_header():
    def bare(code):
        return re.sub(r"/\*.*?\*/|\s", "", code, flags=re.DOTALL)

    header = bare((SOURCE / "libpack/pack.h").read_text())
    shown = (example("man/libpack.3", "} pack_event;") + example("man/libpack.3", "} pack_error;")
             + example("man/pack_view.3", "pack_entry_fn"))
    for declaration in bare(shown).split(";"):
        assert declaration in header
