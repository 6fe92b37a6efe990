"""What `make dist`, `make install` and `make deb` give, used with the source gone."""
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from authoring import picture
from harness import SANITIZED, SOURCE, Workspace, write_files
from trees import Game

# One worker runs them all, since they share their builds.
pytestmark = [pytest.mark.packaging, pytest.mark.xdist_group("packaging"),
              pytest.mark.skipif(SANITIZED, reason="these make plain builds of their own")]

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
CLIENT_ORDER = [f"net.dengine.{name}" for name in ("stdlib", "stdlib.gui", "base", "client", "client.defaultstyle",
                                                   "client.renderer", "client.renderer.lensflares")]


def make(ws, folder, *args, **options):
    options.setdefault("env", {"PATH": SYSTEM_PATH})
    return ws.execute("make", "-s", "--no-print-directory", "-C", folder, "CFLAGS=-O0", *args, timeout=900, **options)


@pytest.fixture(scope="module")
def workshop():
    with tempfile.TemporaryDirectory(prefix="packd-test-") as top:
        yield Workspace(Path(top).resolve())


@pytest.fixture(scope="module")
def tarball(workshop):
    """One build of the dist tarball, and all that is made from it."""
    top = workshop.top
    made = SimpleNamespace(prefix=top / "tarball", staged=top / "staged", emptied=top / "emptied")
    made.file = Path(make(workshop, SOURCE, "dist", f"BUILD={top}/dist").stdout.strip())
    workshop.execute("tar", "-xf", made.file)
    source = top / made.file.name.removesuffix(".tar.gz")
    make(workshop, source, "install", f"PREFIX={made.prefix}", umask=0o077)
    made.demo = make(workshop, source, "demo").stdout
    made.after_demo = (workshop.processes(), os.listdir(top / "tmp"))
    for folder in (made.staged, made.emptied):
        write_files(folder, {"opt/my packd/bin/other": ""})
        make(workshop, source, "install", f"DESTDIR={folder}", "PREFIX=/opt/my packd")
    make(workshop, source, "uninstall", f"DESTDIR={made.emptied}", "PREFIX=/opt/my packd")
    made.home, made.moved_data = top / "my 100% home", top / "data"
    made.local = make(workshop, source, "install", "PREFIX=~/.local/", env={"PATH": SYSTEM_PATH, "HOME": made.home})
    make(workshop, source, "install", f"PREFIX={top}/other/.local",
         env={"PATH": SYSTEM_PATH, "HOME": top / "other", "XDG_DATA_HOME": made.moved_data})
    made.relative = make(workshop, source, "install", "PREFIX=here", status=2).stderr, (source / "here").exists()
    made.again = (source / make(workshop, source, "dist").stdout.strip()).read_bytes()
    made.deb = Path(shutil.move(make(workshop, source, "deb").stdout.splitlines()[-1], top))
    shutil.rmtree(source)
    return made


@pytest.fixture(scope="module")
def clone(workshop):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is no git checkout")
    top = workshop.top
    workshop.execute("git", "clone", "-q", SOURCE.as_uri(), "checkout")
    make(workshop, top / "checkout", "install", f"PREFIX={top}/clone", f"BUILD={top}/elsewhere")
    assert workshop.execute("git", "-C", "checkout", "status", "--short", "--ignored").stdout == ""
    for folder in ("checkout", "elsewhere"):
        shutil.rmtree(top / folder)
    return top / "clone"


@pytest.fixture(scope="module")
def deb(workshop, tarball):
    workshop.execute("dpkg-deb", "--extract", tarball.deb, "deb")
    return workshop.top / "deb/usr"


@pytest.fixture(params=["tarball", "clone", "deb"])
def prefix(request, ws):
    """An installed tree, and an environment that knows of nothing else."""
    found = request.getfixturevalue(request.param)
    top = found.prefix if request.param == "tarball" else found
    folder = next(top.rglob("libpack.pc")).parent
    ws.env.update(PATH=f"{top}/bin:{SYSTEM_PATH}", PKG_CONFIG_PATH=folder, PACK_PATH=top / "share/packd/packs")
    if request.param == "deb":
        ws.env["PKG_CONFIG_SYSROOT_DIR"] = top.parent
    return top


def test_the_installed_programs_do_the_main_job(ws, prefix):
    ws.execute("packctl", "load", "net.dengine.client")
    assert ws.execute("packctl", "order").stdout.split() == CLIENT_ORDER
    assert [os.readlink(f"/proc/{pid}/exe") for pid in ws.processes()] == [str(prefix / "bin/packd")]
    built = ws.execute("packctl", "build", prefix / "share/packd/packs/net.dengine.base.pack").stdout.strip()
    ws.execute("unzip", "-t", built)


def check_helpers(ws, packctl):
    ws.env.update(PACK_PATH=ws.root)
    ws.pack("t.a", "", {"file": "a"})
    game = Game(ws, packctl, "run", "t.a", "--physfs", "--")
    assert game.ask("cat", "file") == "a" and game.end() == ""
    mounted = ws.execute(packctl, "mount", "merged", status=None)
    assert mounted.returncode == 0 or ("not allowed" in mounted.stderr and "built without" not in mounted.stderr)


def test_the_installed_helpers_are_found(ws, prefix):
    check_helpers(ws, prefix / "bin/packctl")


def test_the_helpers_are_found_in_a_moved_prefix_with_a_space(ws, tarball):
    check_helpers(ws, tarball.staged / "opt/my packd/bin/packctl")


@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -x c++"])
@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_the_examples_build_with_pkg_config_alone(ws, prefix, compiler, linkage):
    flags = ws.execute("pkg-config", "--cflags", "--libs", *(["--static"] * (linkage == "static")), "libpack").stdout
    if linkage == "static":
        flags = flags.replace("-lpack", "-l:libpack.a")
    else:
        ws.env["LD_LIBRARY_PATH"] = ws.env["PKG_CONFIG_PATH"].parent
    examples = prefix / "share/packd/examples"
    for example in examples.glob("*.c"):
        ws.execute(*compiler.split(), "-Wall", "-Werror", example, "-o", example.stem, *flags.split())
        assert ("[libpack.so.1]" in ws.execute("readelf", "-d", example.stem).stdout) == (linkage == "shared")
    assert "helpstrings.txt from net.dengine.base" in ws.execute("./startup").stdout

    ws.execute("packctl", "stop")
    ws.env.update(PACK_PATH=ws.root, PACK_HOME=ws.top / "second")
    drones = shutil.copytree(prefix / "share/packd/packs/org.example.drones.pack", ws.root / "org.example.drones.pack")
    (drones / "bin").mkdir(exist_ok=True)
    ws.execute(*compiler.split(), "-shared", "-fPIC", examples / "plugins/drones.c", "-o", drones / "bin/drones.so",
               *ws.execute("pkg-config", "--cflags", "libpack").stdout.split())
    ws.execute("packctl", "load", "org.example.drones")
    done = ws.execute("./arena", "monster_drone")
    assert "monster_drone" in done.stdout and not done.stderr


def test_every_part_is_installed_for_everyone_to_read(tarball):
    for name in ("lib/libpack.so", "lib/libpack.so.1", "include/libpack/plugin.h", "include/libpack/extension.h",
                 "share/man/man1/packctl.1", "share/man/man8/packd.8", "share/bash-completion/completions/packctl",
                 "share/zsh/site-functions/_packctl", "share/fish/vendor_completions.d/packctl.fish"):
        assert (tarball.prefix / name).is_file()
    assert f'ExecStart="{tarball.prefix}/bin/packd"' in (tarball.prefix / "lib/systemd/user/packd.service").read_text()
    assert {path.stat().st_mode & 0o777 for path in tarball.prefix.rglob("*")} == {0o644, 0o755}


def test_each_function_has_a_man_page_under_its_own_name(tarball):
    for symbol in (SOURCE / "tests/fixtures/libpack-symbols.txt").read_text().split():
        assert (tarball.prefix / f"share/man/man3/{symbol.partition('@')[0]}.3").is_file()


def test_destdir_stages_files_that_never_mention_it(tarball):
    files = picture(tarball.staged / "opt/my packd")
    assert files.keys() == picture(tarball.prefix).keys() | {"bin/other"}
    assert not [name for name, data in files.items() if data and bytes(tarball.staged) in data]


def test_uninstall_removes_what_install_put_there_and_no_more(tarball):
    left = picture(tarball.emptied / "opt/my packd")
    assert [name for name, data in left.items() if data is not None or "pack" in name] == ["bin/other"]


def test_an_install_in_the_home_is_where_systemd_the_shells_and_man_look(ws, tarball):
    local = tarball.home / ".local"
    unit = (local / "share/systemd/user/packd.service").read_text()
    assert f'ExecStart="{local}/bin/packd"'.replace("%", "%%") in unit and not (local / "lib/systemd").exists()
    for data in local / "share", tarball.moved_data:
        for name in ("systemd/user/packd.service", "bash-completion/completions/packctl",
                     "fish/vendor_completions.d/packctl.fish"):
            assert (data / name).is_file()
    assert (local / "share/man/man1/packctl.1").is_file()
    flags = ws.execute("pkg-config", "--cflags", "libpack", env={"PKG_CONFIG_PATH": local / "lib/pkgconfig"}).stdout
    assert [os.path.normpath(flag.removeprefix("-I")) for flag in shlex.split(flags)] == [f"{local}/include"]
    advice = tarball.local.stdout.partition("Try: ")[2]
    assert "net.dengine.base" in ws.execute("sh", "-c", advice, env={"PATH": SYSTEM_PATH}).stdout


def test_a_relative_prefix_is_refused(tarball):
    refusal, exists = tarball.relative
    assert "give an absolute path" in refusal and not exists


def test_the_deb_has_no_lintian_errors(ws, tarball):
    done = ws.execute("lintian", "--fail-on", "error", tarball.deb, env={"PATH": SYSTEM_PATH}, status=None)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_tarball_packs_itself_to_the_same_bytes(tarball):
    assert tarball.again == tarball.file.read_bytes()


def test_the_demo_shows_the_main_job_and_leaves_nothing(tarball):
    assert all(id in tarball.demo for id in CLIENT_ORDER + ["org.example.softflares"])
    assert tarball.after_demo == ([], [])


def test_the_deb_depends_on_every_library_even_the_one_loaded_late(ws, tarball, deb):
    depends = ws.execute("dpkg-deb", "--field", tarball.deb, "Depends").stdout
    assert all(name in depends for name in ("libarchive", "picosat", "libcjson", "libnettle", "libdeflate"))
    assert "libarchive" not in ws.execute("readelf", "-d", deb / "bin/packd").stdout
    listing = ws.execute("dpkg-deb", "--contents", tarball.deb).stdout.splitlines()
    assert {line.split()[1] for line in listing} == {"root/root"}
    assert (deb / "share/man/man3/pack_connect.3.gz").is_file() and (deb / "share/doc/packd/copyright").is_file()


def test_packd_says_so_when_libarchive_cannot_be_loaded(ws):
    write_files(ws.top, {"lib/libarchive.so.13": "no library"})
    refusal = ws.run("build", ws.pack("t.a"), env={"LD_LIBRARY_PATH": ws.top / "lib"}, status=4).stderr
    assert "needs libarchive" in refusal and "try:" in refusal
    ws.run("load", "t.a")
