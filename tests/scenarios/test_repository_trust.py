"""What a client believes: keys, heads, indexes and packs that someone has tampered with, and who owns an id."""
import gzip
import shutil
import time

import pytest

from authoring import flipped, follow_advice, save
from harness import SOURCE, zip_bytes
from sharing import Site, fetched, forget, loaded, new_key, refused, sha256


@pytest.fixture
def site(ws):
    site = Site(ws)
    site.publish({"t.a_1": ""})
    ws.configure(site.block())
    return site


def offered(ws, *flags):
    """The versions that a search finds, and what it says beside."""
    done = ws.run("search", *flags)
    return [" ".join(line.split("\t")[:2]) for line in done.stdout.splitlines()], done.stderr


def test_a_wrong_key_is_refused_even_if_the_repository_lists_it(ws, site):
    site.trust = new_key(ws, "victim")
    ws.configure(site.block())
    assert "none of its keys" in refused(ws, "install", "t.a")
    site.keys("--add", "victim.pub")
    assert "anybody can list a key" in refused(ws, "install", "t.a")
    # Once it has signed, it is a start for good.
    site.publish({"t.b_1": ""}, key="victim")
    site.publish({"t.c_1": ""})
    assert offered(ws) == (["t.a 1", "t.b 1", "t.c 1"], "")


def test_an_edited_file_is_refused(ws, site):
    for path, told in [(site.path / "head", "changed after it was signed"), (site.path / "keys/1", "not the key list"),
                       (site.index_path(), "signed hash"), (site.pack_path("t.a_1"), "signed hash")]:
        good = path.read_bytes()
        for bad in (flipped(good, len(good) - 3), good[:-1], good + b"\n"):
            path.write_bytes(bad)
            done = ws.run("install", "t.a", "--load", status=None)
            assert done.returncode in (3, 4) and told in done.stderr, done.stderr
            assert not list(ws.root.iterdir()) and not ws.order()
        path.write_bytes(good)
    ws.run("install", "t.a")


def test_signed_files_that_cannot_be_used_are_named(ws, site):
    good = site.copy("good")
    site.sign("head", site.head_text(), namespace="packd-keys")
    assert "another purpose" in refused(ws, "search")
    site.sign("head", site.head_text().replace("head-format: 1", "head-format: 2"))
    assert "newer format" in refused(ws, "search")
    (site.path / "head").write_bytes(bytes(2**20 + 1))
    assert "limit of 1 MiB" in refused(ws, "search", status=4)
    site.restore(good)
    index = site.index()
    for data, told in [(gzip.compress(index.replace("\tt.a_1.pack", "\t../t.a_1.pack").encode()), "line 2"),
                       (gzip.compress(index.replace("format: 1", "format: 2").encode()), "newer format"),
                       (gzip.compress(b"")[:-4] + (2**30 + 1).to_bytes(4, "little"), "limit of 1 GiB")]:
        site.sign_index(data)
        assert told in refused(ws, "search")


def test_a_pack_that_disagrees_with_its_line_is_refused(ws, site):
    site.publish({"t.b_1": ("plugin p { path: x\n}\nconflicts <t.a>\n", {"in.pack/Info": "ID: t.other"})})
    index = site.index()
    lies = [index.replace("\tplugin\t", "\t\t"), index.replace("\tt.a\t", "\t\t"), index[:index.index("t.other\t")],
            index.replace("t.b\t1\t", "t.b\t2\t"), index.replace(index.splitlines()[2].split("\t")[2], "0" * 64)]
    for serial, lie in enumerate(lies, 10):
        assert lie != index
        site.sign_index(gzip.compress(lie.encode()), serial)
        assert "not what its index says" in refused(ws, "install", "t.b", "--allow-plugins")


def test_an_older_or_forked_head_gives_way_to_the_newest_verified_index(ws, site):
    old = site.copy("old")
    site.publish({"t.a_2": ""})
    assert offered(ws) == (["t.a 2"], "")
    site.restore(old)
    found, said = offered(ws)
    assert found == ["t.a 2"] and "is older than" in said
    site.publish({"t.a_3": ""})
    found, said = offered(ws)
    assert found == ["t.a 2"] and "is forked from" in said
    # What was seen is not in the cache, and goes by the repository, not by its name or URL.
    shutil.rmtree(ws.top / "user/.cache")
    ws.configure(site.block(old, name="renamed"))
    assert "is older than" in refused(ws, "install", "t.a")


def test_a_copy_that_is_half_there_leaves_the_last_whole_index(ws, site):
    mirror = site.copy("mirror")
    ws.configure(site.block(mirror))
    assert offered(ws) == (["t.a 1"], "")
    new_key(ws, "second")
    site.keys("--add", "second.pub")
    site.publish({"t.a_2": ""})
    for name in ("head", "keys/2", site.index_path().relative_to(site.path)):
        assert offered(ws)[0] == ["t.a 1"]
        shutil.copy(site.path / name, mirror / name)
    assert offered(ws) == (["t.a 2"], "")


def test_rotation_works_for_a_client_that_was_away_throughout(ws, site):
    assert offered(ws)[0] == ["t.a 1"]
    for old, new in [("key", "second"), ("second", "third")]:
        fingerprint = new_key(ws, new)
        site.keys("--add", f"{new}.pub", key=old)
        assert site.keys("--retire", new_key(ws, old), key=new).stdout.split() == [fingerprint]
    assert "is retired" in site.publish({"t.a_2": ""}, status=3).stderr
    site.publish({"t.a_2": ""}, key="third")
    assert offered(ws) == (["t.a 2"], "")
    for key in ("key", "second", "third"):
        forget(ws)
        site.trust = new_key(ws, key)
        ws.configure(site.block())
        assert offered(ws) == (["t.a 2"], "")


def test_a_retired_key_gets_nowhere_even_with_a_higher_serial(ws, site):
    second = new_key(ws, "second")
    site.keys("--add", "second.pub")
    stolen = site.copy("stolen")
    site.keys("--retire", "key.pub", key="second")
    assert offered(ws) == (["t.a 1"], "")
    site.sign_head(serial=100)
    assert "is retired" in refused(ws, "install", "t.a")

    site.restore(stolen)
    site.publish({"t.evil_1": ""})
    site.sign_head(serial=100)
    found, said = offered(ws)
    assert found == ["t.a 1"] and "is older than" in said
    for name in ("more", "most"):
        new_key(ws, name)
        site.keys("--add", f"{name}.pub")
    found, said = offered(ws)
    assert found == ["t.a 1"] and "is forked from" in said
    forked = site.copy("forked")

    shutil.rmtree(site.path)
    Site(ws).publish({"t.evil_1": ""})
    found, said = offered(ws)
    assert found == ["t.a 1"] and "another repository" in said
    follow_advice(ws, "try: " + said.split("anew: ")[1])
    assert offered(ws)[0] == ["t.evil 1"]

    forget(ws)
    site.trust = second
    ws.configure(site.block(forked))
    assert "anybody can list a key" in refused(ws, "install", "t.evil")


def test_a_new_trust_frees_a_client_that_believed_a_thief(ws, site):
    second = new_key(ws, "second")
    site.keys("--add", "second.pub")
    stolen = site.copy("stolen")
    site.keys("--retire", "key.pub", key="second")
    genuine = site.copy("genuine")
    site.restore(stolen)
    for name in ("more", "most"):
        new_key(ws, name)
        site.keys("--add", f"{name}.pub")
    site.publish({"t.evil_1": ""})
    assert offered(ws)[0] == ["t.a 1", "t.evil 1"]
    site.restore(genuine)
    site.trust = second
    ws.configure(site.block())
    assert offered(ws) == offered(ws) == (["t.a 1"], "")


def test_expiry_stops_choosing_but_never_a_sync(ws, site):
    site.run("publish", "--expires", "30")
    site.publish({"t.b_1": ""})
    values = dict(line.split(": ") for line in site.head_text().splitlines())
    assert int(values["expires"]) - int(values["date"]) == 30 * 86400
    ws.run("install", "t.a", "--load")
    ws.run("lock")
    forget(ws)
    site.sign_head(expires=int(time.time()) - 1)
    assert "expired" in refused(ws, "install", "t.a")
    assert "expired" in ws.run("sync").stderr and loaded(ws) == ["t.a 1"]


def test_the_users_own_pack_stays_theirs_until_they_name_a_repository(ws, site):
    site.publish({"t.a_2": "", "t.b_1": "requires <t.a>", "t.c_1": 'requires <"t.a>=2">',
                  "t.d_1": ("", {"in.pack/Info": "ID: t.a\nversion: 0.9"})})
    own = ws.pack("t.a", "version: 0.5")
    assert "your own pack" in ws.run("install", "t.a", "t.b", "--load").stderr
    assert loaded(ws) == ["t.a 0.5", "t.b 1"] and not ws.lines("upgrade")
    assert "your own pack" in refused(ws, "install", "t.c")
    assert "it holds t.a" in refused(ws, "install", "t.d")
    assert "does not have t.z" in refused(ws, "install", "t.z", "--from", "site")
    ws.run("install", "t.a", "--from", "site")
    assert fetched(ws) == ["t.a_2.pack", "t.b_1.pack"] and (own / "Info").exists()


def test_a_file_of_the_users_in_fetched_is_not_displaced(ws, site):
    own = ws.pack("fetched/t.a_1", "ID: t.mine", zipped=True)
    before = own.read_bytes()
    ws.run("install", "t.a", "--load")
    assert own.read_bytes() == before and ws.run("cat", "x").stdout == "site t.a_1"


def test_an_id_has_one_owner(ws, site):
    other = Site(ws, "other")
    other.publish({"t.a_9": "", "o.b_1": "", "o.trojan_1": ("", {"in.pack/Info": "ID: t.a\nversion: 99"})})
    ws.configure(site.block() + other.block())
    assert ws.rows("search", "t.a") == [["t.a", "1", "site", "Pack t.a_1"]]
    assert "belongs to the repository site" in refused(ws, "install", "t.a_9")
    assert "it holds t.a" in refused(ws, "install", "o.trojan")
    site.path.rename(ws.top / "away")
    assert "cannot use the repository site" in refused(ws, "install", "t.a", status=4)
    (ws.top / "away").rename(site.path)

    ws.run("install", "o.b", "--load")
    site.publish({"o.b_5": ""})
    assert not ws.lines("outdated")
    assert "needs the ids" in refused(ws, "upgrade", "--from", "site", status=2)
    assert ws.lines("install", "o.b*", "--from", "site", "--dry-run") == [f"{ws.root}/fetched/o.b_5.pack"]
    assert ws.rows("upgrade", "o.b", "--from", "site") == [["-", "o.b", "1"], ["+", "o.b", "5"]]

    forget(ws)
    ws.configure(site.block() + other.block(more='packs <"t.*">'))
    ws.run("install", "t.a", "o.b")
    assert fetched(ws) == ["o.b_5.pack", "t.a_9.pack"]
    assert "'packs' in packd.conf" in refused(ws, "install", "o.trojan")


def test_an_alias_is_met_unasked_only_from_its_requirers_repository(ws, site):
    other = Site(ws, "other")
    site.publish({"t.game_1": "requires <music>", "t.tunes_1": "alias: music", "t.talk_1": "requires <feature.voice>",
                  "t.wide_2": "requires <o.user, t.absent>", "t.wide_1": "requires <feature.voice>"})
    other.publish({"a.noise_1": "alias <music, feature.voice>", "music_1": "", "o.user_1": "requires <feature.voice>"})
    ws.configure(other.block() + site.block())
    ws.run("install", "t.game")
    assert fetched(ws) == ["t.game_1.pack", "t.tunes_1.pack"]
    assert "a.noise of other provides feature.voice" in refused(ws, "install", "t.talk")
    refused(ws, "install", "t.wide")
    ws.run("install", "t.talk", "a.noise", "--load")
    assert ws.order() == ["a.noise", "t.talk"]


def test_versions_whose_files_have_one_name_are_told_apart(ws, site):
    def publish(number):
        site.run("publish", save(ws, "t.b.pack", zip_bytes({"Info": f"version: 1.{number}_1"})))

    publish(1)
    publish(2)
    assert site.index().count("\tt.b.pack\t") == 2
    ws.run("install", "t.b", "--load")
    assert loaded(ws) == ["t.b 1.2_1"]
    publish(3)
    ws.run("upgrade")
    assert loaded(ws) == ["t.b 1.3_1"]


def test_what_the_first_formats_stored_still_opens(ws):
    fixture = shutil.copytree(SOURCE / "tests/fixtures/repository-1", ws.top / "fixture")
    shutil.copytree(fixture / "fetched", ws.root / "fetched")
    (ws.root / "fetched/sources-1").rename(ws.root / "fetched/.sources-1")
    ws.configure(f'repository main {{ url <"fixture/site"> trust = "{(fixture / "trust").read_text().strip()}" }}')
    ws.run("load", "t.a")
    assert ws.rows("upgrade") == [["-", "t.a", "1"], ["+", "t.a.extra", "0"], ["+", "t.a", "2"]]
    assert "yanked: broken" in refused(ws, "install", "t.a>2")
    [pin] = ws.home.glob("repositories/*.pin")
    assert pin.read_bytes() == (fixture / "pin").read_bytes()
    # Its maps are those that publishing gives today.
    site = Site(ws)
    site.run("publish", ws.root / "fetched/t.a_2.pack")
    name = f"packs/{sha256((ws.root / 'fetched/t.a_2.pack').read_bytes())}.map"
    assert (site.path / name).read_bytes() == (fixture / "site" / name).read_bytes()
