"""The publisher's side: repo init, repo keys, publish and yank, in a folder and on S3."""
import zipfile

import pytest

from authoring import INFO, noise, picture, save, unzipped
from harness import HUNG, write_files, zip_bytes
from servers import start_s3
from sharing import Site, fetched, forget, loaded, new_key, refused, sha256


def test_only_the_head_changes_and_ssh_keygen_accepts_what_is_signed(ws):
    site = Site(ws)
    before = picture(site.path)
    folder = ws.pack("t.a", INFO, {"x": noise(40_000), "extra.pack/Info": INFO, ".git/config": ""})
    archive = save(ws, "t.b.pack", zip_bytes({"Info": INFO + "requires <t.a>"}, zipfile.ZIP_STORED))
    assert site.run("publish", folder, archive, "--dry-run").stdout == "t.a\t1.2\nt.b\t1.2\n"
    assert picture(site.path) == before
    assert site.run("publish", folder, archive).stdout == "t.a\t1.2\nt.b\t1.2\n"
    after = picture(site.path)
    assert [name for name in before if before[name] != after[name]] == ["head"]
    assert after[f"packs/{sha256(archive.read_bytes())}.pack"] == archive.read_bytes()
    built = ws.top / ws.lines("build", folder)[0]
    assert f"packs/{sha256(built.read_bytes())}.map" in after
    assert [line.split("\t")[0] for line in site.index().splitlines()[1:]] == ["t.a", "t.a.extra", "t.b"]

    (ws.top / "signers").write_text("publisher " + (ws.top / "key.pub").read_text())
    for name, kind, status in [("head", "head", 0), ("keys/1", "keys", 0), ("head", "keys", 255)]:
        ws.execute("sh", "-c", f"sed '1,/END SSH SIGNATURE/d' site/{name} | "
                   f"ssh-keygen -Y verify -f signers -I publisher -n packd-{kind} -s site/{name}", status=status)
    assert not list((ws.top / "tmp").iterdir())


def test_a_published_version_never_gets_other_bytes(ws):
    site = Site(ws)
    site.publish({"t.a_1.0": ""})
    before = picture(site.path)
    assert "published already" in site.run("publish", ws.top / "site-in/t.a_1.0.pack").stderr
    for name in ("t.a_1.0", "T.A_1"):
        assert "never changes" in site.publish({"t.b_1": "", name: "notes: more"}, status=3).stderr
    assert "never changes" in site.publish({"t.c_1": "", "t.c_1.0": ""}, status=3).stderr
    assert picture(site.path) == before


def test_what_cannot_be_published_is_refused_with_nothing_written(ws):
    site = Site(ws)
    new_key(ws, "other")
    ws.execute("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", "ecdsa")
    before, good = picture(site.path), site.file("t.a_1")
    assert "Info:" in site.publish({"t.a_1": "", "t.b_1": "requires <"}, status=3).stderr
    assert "ZIP" in site.run("publish", save(ws, "t.c.pack", b"text"), status=3).stderr
    assert "No such file" in site.run("publish", "absent.pack", status=3).stderr
    assert "may not sign" in site.run("publish", good, key="other", status=3).stderr
    assert "Ed25519" in site.run("publish", good, key="ecdsa", status=3).stderr
    assert "cannot read the key" in site.run("publish", good, key="absent", status=3).stderr
    assert "of its own" in site.run("publish", good, "--version", "2", status=3).stderr
    assert "already" in ws.run("repo", "init", "site", "--sign", "other", status=3).stderr
    assert "cannot retire itself" in site.keys("--retire", "key.pub", status=3).stderr
    assert "repo init" in ws.run("publish", good, "--to", "nowhere", "--sign", "key", status=3).stderr
    assert "s3://" in ws.run("publish", good, "--to", "http://127.0.0.1:1/", "--sign", "key", status=2).stderr
    write_files(ws.top, {"work/t.d.pack/Info": "title: D", "work/t.d.pack/key": (ws.top / "key").read_bytes()})
    assert "is no pack" in site.run("publish", "work", status=3).stderr
    assert "published too" in site.run("publish", "work/t.d.pack", key="work/t.d.pack/key", status=3).stderr
    (ws.top / "key").unlink()
    assert "did not sign" in site.run("publish", good, status=3).stderr
    assert (site.path / "head").read_bytes() == before["head"] and not (ws.top / "nowhere").exists()


def test_a_private_key_needs_no_pub_file(ws):
    site = Site(ws)
    (ws.top / "key.pub").unlink()
    assert site.publish({"t.a_1": ""}).stdout == "t.a\t1\n"


def test_a_key_list_that_a_cut_short_change_left_is_taken_up(ws):
    site = Site(ws)
    second, third = new_key(ws, "second"), new_key(ws, "third")
    head = (site.path / "head").read_bytes()
    site.keys("--add", "second.pub")
    (site.path / "head").write_bytes(head)
    left = (site.path / "keys/2").read_bytes()
    assert site.keys("--add", "third.pub").stdout.split() == [site.trust, second, third]
    assert (site.path / "keys/2").read_bytes() == left
    assert ws.lines("repo", "keys", "site") == [site.trust, second, third]


def test_mods_travel_in_the_form_that_their_games_read(ws):
    site = Site(ws)
    write_files(ws.top / "in", {"sky.pk3": zip_bytes({"env/sky.tga": "blue"}), "av.wad": "PWAD",
                                "farm/mod.conf": "name = farming\ndepends = soil\n", "farm/init.lua": "-- one",
                                "earth/modpack.conf": "name = earth\n", "earth/soil/init.lua": ""})
    site.run("publish", "in/sky.pk3", "in/farm", "in/earth", "--version", "1.2")
    site.run("publish", "in/av.wad")
    ws.configure(site.block())
    assert "formats <pk3>" in refused(ws, "install", "sky")
    ws.configure("formats <pk3, wad, luanti>\n" + site.block())
    ws.run("install", "sky", "av", "farming", "--load")
    assert fetched(ws) == ["av.wad", "earth_1.2", "farming_1.2", "sky_1.2.pk3"]
    assert unzipped(ws.root / "fetched/sky_1.2.pk3") == {"env/sky.tga": b"blue"}
    assert {"sky 1.2", "av 0", "farming 1.2"} < set(loaded(ws))
    ws.run("lock")
    forget(ws)
    ws.run("sync")
    write_files(ws.top / "in", {"farm/init.lua": "-- two"})
    site.run("publish", "in/farm", "--version", "1.3")
    assert ws.rows("upgrade") == [["-", "farming", "1.2"], ["+", "farming", "1.3"]]
    assert (ws.root / "fetched/farming_1.3/init.lua").read_text() == "-- two"


@pytest.mark.parametrize("place", ["site", pytest.param("s3://packs/a+b/r", marks=pytest.mark.slow)])
def test_publishers_at_once_lose_nothing(ws, place):
    if place != "site":
        ws.env.update(start_s3(ws))
    site = Site(ws, place=place)
    spare = new_key(ws, "spare")
    names = [f"t.p{number}" for number in range(5)]
    commands = [["publish", site.file(f"{name}_1", files={"big": noise(30_000)}), "--to", place] for name in names]
    jobs = [ws.start("packctl", "--fresh", *command, "--sign", "key")
            for command in [*commands, ["repo", "keys", place, "--add", "spare.pub"]]]
    for job in jobs:
        errors = job.communicate(timeout=HUNG)[1]
        assert job.returncode == 0, errors
    assert ws.lines("repo", "keys", place) == [site.trust, spare]
    ws.configure(site.block(place))
    ws.run("install", "t.*", "--load")
    assert ws.order() == names
    site.publish({"t.p0_2": ("", {"big": noise(30_000)})})
    site.run("yank", "t.p1_1")
    assert ws.rows("upgrade") == [["-", "t.p0", "1"], ["+", "t.p0", "2"]]
    if place != "site":
        denied = site.publish({"t.q_1": ""}, env={"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, status=4).stderr
        assert "403" in denied and "wrong-secret" not in denied
