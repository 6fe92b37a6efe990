"""Repositories over the network: real servers, bad ones, and upgrades that fetch only what changed."""
import io
import shutil
import signal
import zipfile

import pytest

from authoring import flipped, noise, save
from harness import HUNG, wait_until, write_files, zip_bytes
from servers import FaultyServer, Nginx, reserve_port, start_proxy
from sharing import Site, fetched, forget, loaded, refused, sha256

BIG = {"big": noise(60_000)}


@pytest.fixture
def site(ws):
    site = Site(ws)
    site.publish({"t.a_1": ("", BIG)})
    return site


@pytest.fixture
def server(ws, site):
    with FaultyServer(site.path) as server:
        ws.configure(site.block(server.url))
        yield server


def for_packs(fault):
    return lambda request, answer: (fault if request.path.endswith(".pack") else type(request).send)(request, answer)


def test_https_needs_a_known_authority_and_never_leads_to_http(ws, site):
    plain = Nginx(ws)
    secure = Nginx(ws, tls=True, extra=f"""location /down/ {{ rewrite ^/down(.*) {plain.url}$1 redirect; }}
        location /x/ {{ rewrite ^/x(.*) $1 redirect; }}""")
    ws.configure(site.block(f"{secure.url}/site"))
    assert "SSL_CERT_FILE" in refused(ws, "install", "t.a", status=4)
    ws.env["SSL_CERT_FILE"] = str(secure.ca)
    for path, told in [("/down", "from HTTPS"), ("/x" * 11, "limit of 10")]:
        ws.configure(site.block(f"{secure.url}{path}/site"))
        assert told in refused(ws, "install", "t.a", status=4)
    ws.configure(site.block(f"{secure.url}{'/x' * 10}/site"))
    ws.run("install", "t.a")
    assert not plain.requests()


def test_a_proxy_is_used_and_its_password_never_shown(ws, site):
    port, secure = start_proxy(ws), Nginx(ws, tls=True)
    ws.configure(site.block(f"{secure.url}/site"))
    ws.env["SSL_CERT_FILE"] = str(secure.ca)
    assert "secret" not in refused(ws, "search", status=4, env={"https_proxy": f"http://u:secret@127.0.0.1:{port}"})
    ws.run("install", "t.a", env={"https_proxy": f"http://u:proxysecret@127.0.0.1:{port}"})
    assert f"CONNECT 127.0.0.1:{secure.port}" in (ws.top / "proxy.log").read_text()


def test_credentials_reach_only_their_own_host(ws, site):
    write_files(ws.top, {"users": "me:{PLAIN}hunter2\n", "user/.netrc": "machine localhost login me password hunter2"})
    store = Nginx(ws)
    guarded = Nginx(ws, f"""auth_basic packs; auth_basic_user_file {ws.top}/users;
        location /site/packs/ {{ return 302 {store.url}$request_uri; }}""")
    for url in (f"127.0.0.1:{guarded.port}/site", f"me:hunter3@127.0.0.1:{guarded.port}/site?token=hunter4"):
        ws.configure(site.block(f"http://{url}"))
        message = refused(ws, "install", "t.a", status=4)
        assert "401" in message and "hunter" not in message + ws.run("--json", "repo", "list").stdout
    for host in ("localhost", "me:hunter2@127.0.0.1"):
        ws.configure(site.block(f"http://{host}:{guarded.port}/site"))
        ws.run("install", "t.a")
        assert [(status, user) for status, _, _, user in store.requests()] == [(200, "-")]
        ws.run("stop")
        assert not [path for folder in (ws.home, ws.root, ws.top / "user/.cache") for path in folder.rglob("*")
                    if path.is_file() and b"hunter" in path.read_bytes()]
        forget(ws)


def test_a_missing_file_is_named_and_nothing_is_installed(ws, site):
    nginx = Nginx(ws)
    site.publish({"t.b_1": "requires <t.a>"})
    ws.configure(site.block(f"{nginx.url}/elsewhere"))
    assert "elsewhere/head: the server has no such file (404)" in refused(ws, "search", status=4)
    ws.configure(site.block(f"{nginx.url}/site"))
    site.pack_path("t.b_1").unlink()
    assert "t.b 1: " in (message := refused(ws, "install", "t.b", "--load", status=4)) and "404" in message


def test_mirrors_that_are_down_silent_stale_or_wrong_are_passed_over(ws, site, server):
    nginx, down = Nginx(ws), f"http://127.0.0.1:{reserve_port(ws)}"
    site.copy("stale")
    site.publish({"t.a_2": ("", BIG)})
    wrong = site.copy("wrong") / "packs" / site.pack_path("t.a_2").name
    wrong.write_bytes(flipped(wrong.read_bytes(), 500))
    server.fault = lambda request, _: request.stall()
    ws.configure(site.block(down, server.url, *(f"{nginx.url}/{name}" for name in ("stale", "wrong", "site"))))
    assert "stale: its head" in ws.run("install", "t.a", "--load").stderr
    assert loaded(ws) == ["t.a 2"] and len(server.seen) == 1

    ws.run("lock")
    shutil.rmtree(ws.root / "fetched")
    ws.configure(site.block(down))
    assert "--offline" in refused(ws, "search", status=4)
    ws.run("sync")


@pytest.mark.parametrize("step", [23, pytest.param(1, marks=pytest.mark.slow)])
def test_a_connection_cut_at_any_byte_is_got_over(ws, site, server, step):
    """Each pack's first answer is cut at another byte, as is that for every other file in the end."""
    names = [f"t.p{number}" for number in range(0, site.file("t.p000_1").stat().st_size + 50, step)]
    site.publish({f"{name}_1": "" for name in names})
    cuts = {f"/packs/{site.pack_path(name + '_1').name}": int(name[3:]) for name in names}
    cuts.update({"/head": 300, "/keys/1": 5, f"/index/{site.index_path().name}": 200})
    server.fault = lambda request, answer: request.send(answer[:cuts.pop(request.path, None)])
    ws.run("install", *names)
    assert not cuts and len(fetched(ws)) == len(names)


def test_an_interrupted_download_resumes(ws, site, server):
    server.fault = for_packs(lambda request, answer: request.send(answer[:25_000]) or request.stall())
    for number, size in [(signal.SIGINT, 20_000), (signal.SIGKILL, 40_000)]:
        client = ws.start("packctl", "install", "t.a")
        wait_until(lambda: [path for path in ws.top.rglob("user/**/*.part") if path.stat().st_size > size
                            ] if server.seen and server.seen[-1][0].endswith(".pack") else None)
        client.send_signal(number)
        client.communicate(timeout=HUNG)
        server.seen.clear()
        assert not fetched(ws) and not list((ws.top / "tmp").iterdir())
    server.fault = None
    ws.run("install", "t.a")
    assert int(server.seen[-1][1].strip("bytes=-")) > 40_000
    assert (ws.root / "fetched/t.a_1.pack").read_bytes() == site.pack_path("t.a_1").read_bytes()


@pytest.mark.parametrize("obeys_ranges", [True, False])
def test_a_part_that_is_wrong_or_cannot_be_resumed_is_fetched_anew(ws, site, server, obeys_ranges):
    write_files(ws.top / "user/.cache/packd/downloads/files", {f"{site.pack_path('t.a_1').stem}.part": "wrong"})
    server.obeys_ranges = obeys_ranges
    ws.run("install", "t.a")
    assert [asked for path, asked in server.seen if "packs" in path] == ["bytes=5-", None][:1 + obeys_ranges]


def test_a_server_that_stalls_is_given_up_on_once(ws, site, server):
    site.publish({f"t.p{number}_1": "" for number in range(40)})
    ws.run("search")
    server.fault = for_packs(lambda request, _: request.stall())
    assert "sent nothing for the limit" in refused(ws, "install", "t.*", status=4, env={"PACK_TIMEOUT": 1})
    assert len([path for path, _ in server.seen if "packs" in path]) < 40


@pytest.mark.parametrize("path, start, told", [
    ("/head", b"HTTP/1.0 200 OK\r\n\r\n", "limit of 1 MiB"), ("/packs", b"HTTP/1.0 200 OK\r\n\r\n", "sends more than"),
    ("/index", b"HTTP/1.0 200 OK\r\n", "headers without end"), ("/keys", b"HTTP/1.0 404 No\r\n\r\n", "404")])
def test_a_server_that_sends_without_end_is_cut_off(ws, server, path, start, told):
    def endless(request, answer):
        request.send(start if request.path.startswith(path) else answer)
        while request.path.startswith(path):
            request.send(b"More: " + b"x" * 1000 + b"\r\n")

    server.fault = endless
    done = ws.run("install", "t.a", status=None)
    assert done.returncode in (3, 4) and told in done.stderr and not fetched(ws)


def test_a_full_cache_is_named(ws, server):
    done = ws.execute("sh", "-c", "packctl order; ulimit -f 40; packctl install t.a", status=4)
    assert "File too large" in done.stderr and "PACK_CACHE" in done.stderr and not fetched(ws)
    ws.run("install", "t.a")


def test_a_url_is_installed_under_its_own_name(ws):
    nginx, data = Nginx(ws), save(ws, "t.sea+sky.pack", zip_bytes({"x": "blue"})).read_bytes()
    url = f"{nginx.url}/in/t.sea%2Bsky.pack?from=here"
    assert sha256(data) in refused(ws, "install", url, "--sha256", "0" * 64, status=4)
    assert "404" in refused(ws, "install", f"{nginx.url}/absent.pack", status=4)
    for flags in ([], ["--sha256", sha256(data).upper()], ["--sha256", sha256(data), "--offline"]):
        ws.run("install", url, "--load", *flags)
        assert ws.order() == ["t.sea+sky"] and (ws.root / "t.sea+sky.pack").read_bytes() == data
        (ws.root / "t.sea+sky.pack").unlink()
    assert len(nginx.requests()) == 4 and not list((ws.top / "tmp").iterdir())


def test_a_url_whose_download_was_whole_but_unchecked_is_installed(ws):
    nginx, data = Nginx(ws), save(ws, "t.a.pack", zip_bytes({"x": "blue"})).read_bytes()
    write_files(ws.top / "user/.cache/packd/downloads/files", {f"{sha256(data)}.part": data})
    ws.run("install", f"{nginx.url}/in/t.a.pack", "--sha256", sha256(data))
    assert (ws.root / "t.a.pack").read_bytes() == data and [row[0] for row in nginx.requests()] == [416]


def test_a_success_that_brings_no_file_is_named(ws):
    nginx = Nginx(ws, extra="location /t.a.pack { return 202 later; }")
    assert "the status 202" in refused(ws, "install", f"{nginx.url}/t.a.pack", status=4)


def many_files(ws, version, year=2020, **changes):
    files = {"Info": f"version: {version}", **{f"f{number}": noise(3000, number) for number in range(300)}, **changes}
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in files.items():
            if data is not None:
                archive.writestr(zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)), data)
    return save(ws, f"t.big_{version}.pack", out.getvalue())


@pytest.mark.parametrize("changes, most", [({"f150": noise(5000, 999), "f7": None, "new": "file"}, 25_000),
                                           ({"year": 2021}, 40_000)], ids=["files", "times"])
def test_an_upgrade_fetches_only_what_changed(ws, changes, most):
    site, nginx = Site(ws), Nginx(ws)
    ws.configure(site.block(f"{nginx.url}/site"))
    site.run("publish", many_files(ws, 1))
    ws.run("install", "t.big", "--load")
    site.run("publish", new := many_files(ws, 2, **changes))
    nginx.requests()
    ws.run("upgrade")
    assert (ws.root / "fetched/t.big_2.pack").read_bytes() == new.read_bytes()
    assert sum(size for _, size, _, _ in nginx.requests()) < most


@pytest.mark.parametrize("trouble", ["edited map", "no map", "no ranges", "wrong ranges", "edited old file"])
def test_an_upgrade_that_cannot_reuse_fetches_the_whole_file(ws, site, server, trouble):
    site.run("publish", many_files(ws, 1))
    ws.run("install", "t.big", "--load")
    site.run("publish", new := many_files(ws, 2, f9="changed"))
    stem, old = f"packs/{sha256(new.read_bytes())}", ws.root / "fetched/t.big_1.pack"
    if trouble == "no map":
        (site.path / f"{stem}.map").unlink()
    elif trouble.startswith("edited"):
        path, at = (site.path / f"{stem}.map", 20) if trouble == "edited map" else (old, 500_000)
        path.write_bytes(flipped(path.read_bytes(), at))
    elif trouble == "wrong ranges":
        server.fault = lambda request, answer: request.send(
            flipped(answer, len(answer) - 1) if request.headers["Range"] else answer)
    server.obeys_ranges = trouble != "no ranges"
    ws.run("upgrade")
    assert (ws.root / "fetched/t.big_2.pack").read_bytes() == new.read_bytes()
    assert server.seen[-1] == (f"/{stem}.pack", None) and not list(ws.top.rglob("*.delta"))
