"""The player's side: repo add, search, install, sync, outdated and upgrade."""
import os
import pty
import random
import shutil

import pytest

from authoring import picture
from harness import BUILD, HUNG, write_files
from servers import Nginx
from sharing import Site, fetched, forget, loaded, refused

PLUGIN = "plugin p { path: x\n}\n"


@pytest.fixture
def site(ws):
    site = Site(ws)
    ws.configure(site.block())
    return site


def answer(ws, reply, *args):
    """Runs packctl at a terminal. Gives its status and what it showed."""
    outer, inner = pty.openpty()
    child = ws.start("packctl", *args, stdin=inner, stdout=inner, stderr=inner)
    os.close(inner)
    with open(outer, "r+b", buffering=0) as terminal:
        shown = b""
        while b"[y/N]" not in shown:
            shown += terminal.read(4096)
        terminal.write(reply + b"\n")
        return child.wait(HUNG), " ".join(shown.decode().split())


def test_repo_edits_packd_conf_and_keeps_the_rest(ws):
    site = Site(ws)
    assert "packd.conf" in ws.run("repo", "add", "main", "site", "--trust", site.trust, status=3).stderr
    ws.configure('# mine {\nrepository old {  # why\n    url: plain }\n}\nexclude <"x}">  # last\n')
    conf = ws.top / "packd.conf"
    conf.chmod(0o600)
    before = conf.read_text()
    assert site.trust in refused(ws, "repo", "add", "main", "site")
    assert "none of its keys" in refused(ws, "repo", "add", "main", "site", "--trust", "SHA256:" + "A" * 43)
    assert "no fingerprint" in refused(ws, "repo", "add", "main", "site", "--trust", "abc", status=2)
    assert "letters" in refused(ws, "repo", "add", "a.b", "site", status=2)
    ws.run("repo", "add", "main", "site", "--trust", site.trust, "--dry-run")
    assert answer(ws, b"", "repo", "add", "main", "site")[0] == 3 and conf.read_text() == before
    status, shown = answer(ws, b"y", "repo", "add", "main", "site", "mirror", "--packs", "t.*")
    assert status == 0 and site.trust in shown
    assert ws.rows("repo", "list")[1] == ["main", f"{site.path},{ws.top}/mirror", site.trust, "t.*"]
    assert "another repository named main" in refused(ws, "repo", "add", "main", "site", "--trust", site.trust)
    ws.run("repo", "remove", "main")
    assert conf.read_text() == before and conf.stat().st_mode & 0o777 == 0o600
    ws.run("repo", "remove", "old")
    assert conf.read_text() == 'roots <root>\n# mine {\n# why\nexclude <"x}">  # last\n'
    assert "no repository is named" in refused(ws, "repo", "remove", "old")


def test_a_mistyped_key_in_a_block_is_an_error(ws, site):
    ws.configure(site.block(more="pakcs <t.a>"))
    assert "packd.conf:5" in ws.run("--fresh", "search", status=2).stderr


def test_search_finds_the_newest_by_id_title_tag_or_alias(ws, site):
    site.publish({"t.sky_1.10": "alias: feature.dome", "t.sky_1.9": "", "t.sea_1": ("", {"fish.pack/Info": (
        'title = "Größe\t100%; more"\ntags: water')})})
    fish = ["t.sea.fish", "0", "site", "Größe\\t100%; more"]
    assert ws.rows("search") == [["t.sea", "1", "site", "Pack t.sea_1"], fish,
                                 ["t.sky", "1.10", "site", "Pack t.sky_1.10"]]
    for text in ("GRÖSSE", "water 100%", "t.*.fish"):
        assert ws.rows("search", text) == [fish]
    assert [pack["id"] for pack in ws.json("search", "dome")["packs"]] == ["t.sky"]
    assert ws.rows("search", "nothing") == []


def test_install_brings_what_is_required_and_recommended(ws, site):
    site.publish({"t.game_1": 'requires <"t.lib<3", t.here>\nrecommends <t.nice>\nextras <t.more>', "t.lib_1": "",
                  "t.lib_2": "", "t.lib_3": "", "t.nice_1": "", "t.more_1": "", "t.rival_1": "conflicts <t.game>"})
    ws.pack("t.here")
    planned = ws.lines("install", "t.game", "--dry-run")
    assert not fetched(ws) and ws.lines("install", "t.game") == planned and not ws.order()
    assert fetched(ws) == ["t.game_1.pack", "t.lib_2.pack", "t.nice_1.pack"]
    ws.execute("git", "init", "-q", ws.root)
    assert not ws.execute("git", "status", "--porcelain", cwd=ws.root).stdout
    result = ws.json("install", "t.game", "--load", "--with", "t.more", "--without", "t.nice")
    assert [pack["id"] for pack in result["packs"]] == ["t.more"]
    assert [change["id"] for change in result["changes"]] == ws.order() == ["t.lib", "t.here", "t.more", "t.game"]
    assert "conflicts" in refused(ws, "install", "t.rival", "--load")
    assert "cannot install t.absent" in refused(ws, "install", "t.rival", "t.absent")
    assert "the repositories have t.rival" in refused(ws, "install", "t.rivel")
    assert "No such file" in refused(ws, "install", "t.rival", "./absent")
    ws.run("install", "t.rival", "t.game", "t.lib_3", site.file("t.file_1"))
    assert {"t.rival_1.pack", "t.lib_3.pack"} < set(fetched(ws)) and (ws.root / "t.file_1.pack").exists()


def test_an_operand_that_is_a_file_stays_a_file(ws, site):
    site.publish({"t.a_2": ""})
    write_files(ws.top / "t.a", {"Info": "version: 1"})
    ws.run("install", "t.a", "--load")
    assert loaded(ws) == ["t.a 1"] and not fetched(ws)


def test_a_new_plugin_needs_a_yes(ws, site):
    site.publish({"t.a_1": "", "t.b_1": ("", {"in.pack/Info": PLUGIN, "in.pack/x": ""})})
    assert "t.b.in 0 of site brings a plugin" in refused(ws, "install", "t.b")
    assert answer(ws, b"n", "install", "t.b")[0] == 3 and not fetched(ws)
    assert answer(ws, b"yes", "install", "t.b")[0] == 0
    ws.run("install", "t.a", "--load")
    site.publish({"t.a_2": PLUGIN})
    assert "--allow-plugins" in refused(ws, "upgrade")
    ws.run("upgrade", "--allow-plugins")
    site.publish({"t.a_3": PLUGIN})
    ws.run("upgrade")
    assert loaded(ws) == ["t.a 3"]


def test_a_yanked_version_is_only_for_a_lock_or_an_exact_spec(ws, site):
    site.publish({"t.a_1": "", "t.a_2": "", "t.exact_1": "requires <t.a_2>"})
    ws.run("install", "t.a", "--load")
    ws.run("lock")
    forget(ws)
    assert site.run("yank", "t.a_2", "--reason", "eats saves").stdout == "t.a\t2\n"
    assert "yanked already" in site.run("yank", "t.a_2").stderr
    assert "fits" in site.run("yank", "t.a_3", status=3).stderr
    assert ws.rows("search", "t.a")[0][1] == "1"
    assert ws.lines("install", "t.a", "-n") == [f"{ws.root}/fetched/t.a_1.pack"]
    assert "eats saves" in refused(ws, "install", "t.a>1")
    for command in (["install", "t.a_2"], ["install", "t.a=2"], ["install", "t.exact"], ["sync"]):
        done = ws.run(*command, "-n")
        assert "t.a_2.pack" in done.stdout and "eats saves" in done.stderr
    site.run("yank", "t.a_2", "--undo")
    assert ws.rows("search", "t.a")[0][1] == "2"


def test_an_upgrade_does_not_go_back_to_a_fetched_version_that_is_yanked(ws, site):
    site.publish({"t.a_1": "", "t.a_2": ""})
    ws.run("install", "t.a_1", "t.a_2")
    ws.run("load", "t.a")
    site.run("yank", "t.a_2", "--reason", "eats saves")
    assert "eats saves" in ws.run("outdated").stderr and not ws.lines("upgrade")
    ws.run("unload", "t.a")
    (ws.root / "fetched/t.a_2.pack").rename(ws.top / "aside")
    ws.run("load", "t.a")
    (ws.top / "aside").rename(ws.root / "fetched/t.a_2.pack")
    assert not ws.lines("outdated") and not ws.lines("upgrade") and loaded(ws) == ["t.a 1"]


def test_sync_gives_a_bare_machine_what_the_lock_pins(ws, site):
    folders = [ws.pack("t.a", "version: 1\nrequires <t.box.inner>", {"x": "a"}),
               ws.pack("t.box", "version: 1", {"inner.pack/y": "old"})]
    ws.run("load", "t.a")
    ws.run("lock")
    lock = (ws.top / "packs.lock").read_text()
    site.run("publish", *folders)
    site.publish({"t.a_2": "", "t.box_2": ("", {"inner.pack/y": "new"})})
    for folder in folders:
        shutil.rmtree(folder)
    nginx = Nginx(ws)
    ws.configure(site.block(f"{nginx.url}/site"))
    forget(ws)

    extra = "".join(line.replace("t.a", name) + "\n" for line in lock.splitlines() if line.startswith("t.a")
                    for name in ("t.gone", "t.box"))
    (ws.top / "other.lock").write_text(lock + extra)
    message = refused(ws, "sync", "other.lock")
    assert "t.gone 1: no repository has it" in message and "t.box 1: site has that version with other" in message
    assert not [path for _, _, path, _ in nginx.requests() if "/packs/" in path]

    assert len(ws.lines("--fresh", "sync", env={"HOME": None, "PACK_HOME": None})) == 2 and not ws.order()
    assert fetched(ws) == ["t.a_1.pack", "t.box_1.pack"] and nginx.requests()
    assert ws.rows("sync") == [["+", "t.box.inner", "0"], ["+", "t.a", "1"]]
    assert not nginx.requests()
    ws.run("lock")
    assert (ws.top / "packs.lock").read_text() == lock
    (ws.root / "fetched/t.a_1.pack").write_bytes(b"damaged")
    ws.run("sync")
    ws.run("verify")


def test_offline_uses_only_the_cache_which_workspaces_share(ws, site):
    site.publish({"t.a_1": "", "t.b_1": ""})
    nginx = Nginx(ws)
    ws.configure(site.block(f"{nginx.url}/site"))
    forget(ws)
    ws.env["PACK_CACHE"] = str(ws.top / "cache")
    assert "--offline" in refused(ws, "search", "--offline", status=4)
    ws.run("install", "t.a")
    assert not (ws.top / "user").exists() and nginx.requests()
    write_files(ws.top / "second", {"packd.conf": site.block(f"{nginx.url}/site")})
    second = {"cwd": ws.top / "second", "env": {"PACK_HOME": ws.top / "second/home"}}
    ws.run("install", "t.a", "--offline", **second)
    assert "not in the cache" in ws.run("install", "t.b", "--offline", status=4, **second).stderr
    assert (ws.top / "second/packs/fetched/t.a_1.pack").exists() and not nginx.requests()
    for path in (ws.top / "cache/files").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    shutil.rmtree(ws.root / "fetched")
    ws.run("install", "t.a", "--load")
    assert ws.run("cat", "x").stdout == "site t.a_1"


def test_jobs_that_share_a_root_and_a_cache_both_get_all(ws, site):
    names = [f"t.p{number:02}" for number in range(20)]
    site.publish({f"{name}_1": "" for name in names})
    ws.configure(site.block(f"{Nginx(ws).url}/site"))
    jobs = [ws.start("packctl", "--fresh", "install", *part, "--load") for part in (names[:15], names[5:], names)]
    for job in jobs:
        errors = job.communicate(timeout=HUNG)[1]
        assert job.returncode == 0, errors
    assert sorted(os.listdir(ws.root)) == ["fetched"] and fetched(ws) == [f"{name}_1.pack" for name in names]
    sources, = ws.root.glob("fetched/.sources-*")
    assert sorted(line.split("\t")[0] for line in sources.read_text().splitlines()[1:]) == names


def test_a_folder_of_plain_packs_needs_no_key(ws):
    write_files(ws.top / "shelf", {"t.a.pack/Info": "version: 1\nrequires <t.b.in>", "deep/t.b.pack/in.pack/x": "x",
                                   "t.bad.pack/Info": "requires <"})
    ws.configure()
    ws.run("repo", "add", "shelf", "shelf")
    ws.run("install", "t.a", "--load")
    ws.run("lock")
    forget(ws)
    ws.run("sync")
    assert fetched(ws) == ["t.a_1.pack", "t.b_0.pack"] and ws.order() == ["t.b.in", "t.a"]


def test_upgrade_switches_in_place_as_one_change(ws, site):
    site.publish({"t.a_1": 'requires <t.lib, t.old>', "t.lib_1": "", "t.old_1": "", "t.b_1": 'requires <"t.lib<3">',
                  "t.c_1": "", "t.pin_1": ""})
    ws.run("install", "t.c", "t.a", "t.b", "t.pin<2", "--load")
    before = loaded(ws)
    site.publish({"t.a_2": 'requires <"t.lib>=2", t.new>', "t.a_3": 'requires <"t.lib>=3">', "t.lib_2": "",
                  "t.lib_3": "", "t.new_1": "", "t.c_2": "", "t.pin_2": ""})
    assert ws.rows("outdated") == [["t.c", "1", "2", "2"], ["t.lib", "1", "2", "3"], ["t.a", "1", "2", "3"],
                                   ["t.pin", "1", "1", "2"]]
    files = picture(ws.root)
    planned = ws.rows("upgrade", "t.a", "--dry-run")
    assert picture(ws.root) == files and ws.rows("upgrade", "t.a") == planned
    assert loaded(ws) == ["t.c 1", "t.lib 2", "t.new 1", "t.a 2", "t.b 1", "t.pin 1"]
    ws.run("undo")
    assert loaded(ws) == before
    assert "t.lib, t.a, t.pin" in ws.run("upgrade").stderr
    assert loaded(ws) == ["t.c 2", "t.lib 2", "t.new 1", "t.a 2", "t.b 1", "t.pin 1"] and not ws.lines("upgrade")
    assert "not loaded" in refused(ws, "upgrade", "t.old")


def test_upgrade_works_on_local_copies_alone(ws):
    for version in "12":
        ws.pack(f"t.a_{version}", "recommends <t.a.skin, t.no>\nextras <t.extra>", {"skin.pack/x": version})
        ws.pack(f"t.b_{version}", 'requires <"t.z<2">' if version == "2" else "")
        ws.pack(f"t.z_{version}")
        ws.pack(f"t.held_{version}")
        if version == "1":
            for name in ("t.no", "t.extra", "t.gone"):
                ws.pack(name)
            ws.pack("t.z_2")
            ws.run("load", "t.a", "t.b", "t.z", "t.gone", "t.held", "--without", "t.no", "--with", "t.extra")
    shutil.rmtree(ws.root / "t.gone.pack")
    ws.connect().call("hold", specs=["t.held_1"])
    assert ws.rows("outdated") == [["t.a", "1", "2", "2"], ["t.b", "1", "1", "2"], ["t.held", "1", "1", "2"]]
    ws.run("upgrade")
    assert loaded(ws) == ["t.a.skin 0", "t.extra 0", "t.a 2", "t.b 1", "t.z 2", "t.held 1"]
    assert ws.run("cat", "x").stdout == "2" and ["t.gone", "0", "missing", ""] in ws.rows("list")


@pytest.mark.parametrize("named", [[], ["t.a"], ["t.a.kid", "t.a"]])
def test_a_wanted_nested_pack_follows_its_upgraded_parent(ws, named):
    ws.pack("t.a_1", files={"kid.pack/x": "one", "kid.pack/inner.pack/y": "one"})
    ws.run("load", "t.a.kid.inner", "t.a.kid", "t.a")
    ws.pack("t.a_2", files={"kid.pack/x": "two", "kid.pack/inner.pack/y": "two"})
    ws.run("upgrade", *named)
    assert ws.run("cat", "x", "y").stdout == "twotwo" and ws.run("upgrade").stdout == ""


def test_check_passes_over_the_unused_parts_of_a_fetched_pack(ws, site):
    site.publish({"t.base_1": "", "t.big_1": ("", {"opt.pack/Info": "requires <t.base>"})})
    ws.run("install", "t.big", "--load")
    ws.run("check")
    assert "t.base" in ws.run("check", "t.big.opt", status=1).stdout


def test_install_offers_no_load_of_what_it_did_not_fetch(ws, site):
    site.publish({"t.a_1": ""})
    ws.run("install", "t.a", "--load")
    site.publish({"t.a_2": ""})
    told = ws.run("install", "t.a").stderr
    assert "try: packctl upgrade t.a" in told and "try: packctl load" not in told


def test_a_file_url_is_decoded(ws):
    site = Site(ws, "my site")
    site.publish({"t.a_1": ""})
    ws.configure(site.block(site.path.as_uri(), name="written"))
    ws.run("repo", "add", "added", site.path.as_uri(), "--trust", site.trust)
    assert ws.rows("search")[0][0] == "t.a"


def test_an_upgrade_keeps_every_rule_and_wanted_pack_and_leaves_nothing_to_do(ws):
    connection, switched = ws.connect(), 0
    for seed in range(25):
        choice, rules = random.Random(seed), {}
        connection.call("unload", all=True)
        names = [f"s{seed}.p{number}" for number in range(6)]
        for version in (1, 2, 3):
            for place, name in enumerate(names):
                others = choice.sample(names[:place], min(place, 2))
                rules[name, version] = [(other, choice.randint(1, version), choice.randint(version, 3))
                                        for other in others]
                ws.pack(f"{name}_{version}", "requires <" + ", ".join(
                    f'"{other}>={low},<={high}"' for other, low, high in rules[name, version]) + ">")
            if version == 1:
                wanted = choice.sample(names, 3)
                connection.call("load", specs=wanted)
        switched += len(connection.call("upgrade", specs=wanted[:seed % 2])["changes"])
        order = {name: int(version) for name, version in map(str.split, loaded(ws))}
        assert set(wanted) <= set(order), seed
        for name, version in order.items():
            for other, low, high in rules[name, version]:
                assert low <= order[other] <= high and list(order).index(other) < list(order).index(name), seed
        assert not connection.call("upgrade", specs=wanted[:seed % 2])["changes"], seed
    assert switched > 100


def test_only_the_helper_links_libcurl_and_the_rest_works_without_it(ws, site):
    for program in ("packctl", "packd", "libpack.so", "packctl-fetch"):
        assert ("libcurl" in ws.execute("objdump", "-p", BUILD / program).stdout) == (program == "packctl-fetch")
    site.publish({"t.a_1": ""})
    ws.order()
    alone = shutil.copy(BUILD / "packctl", ws.top)
    ws.execute(alone, "install", "t.a")
    done = ws.execute(alone, "install", "http://127.0.0.1:1/a.pack", status=4)
    assert "packctl-fetch is not installed" in done.stderr
