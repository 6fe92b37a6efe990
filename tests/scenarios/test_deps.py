"""`make deps`, and the order in which make takes its goals, on a system of stand-ins."""
import re
import shutil

import pytest

from harness import SANITIZED, SOURCE, write_files

pytestmark = pytest.mark.skipif(SANITIZED, reason="these run nothing that is compiled")

PACKAGES = set(re.findall(r"^[a-z]\S*", (SOURCE / "packaging/debian-packages").read_text(), re.MULTILINE))


def fake_system(ws, **programs):
    """A PATH with only plain tools and these scripts."""
    folder = ws.top / "bin"
    folder.mkdir()
    for tool in "awk cat cmp dirname echo env find grep make mkdir paste sed sleep sort tr".split():
        (folder / tool).symlink_to(shutil.which(tool))
    for name, body in programs.items():
        path = folder / name.replace("_", "-")
        path.write_text(f"#!/bin/sh\ncd {ws.top}\n{body}\n")
        path.chmod(0o755)
    (ws.top / "log").touch()
    ws.env["PATH"] = folder


def fake_debian(ws, absent, user=0, **programs):
    (ws.top / "status").write_text("".join(f"{'config-files' if name in absent else 'installed'} {name} \n"
                                           for name in PACKAGES))
    fake_system(ws, **{"dpkg_query": "cat status", "id": f"echo {user}", "nproc": "echo 2",
                       "apt_get": 'echo apt-get "$@" >>log', **programs})


def calls(ws):
    return [line.split() for line in (ws.top / "log").read_text().splitlines()]


def installed(ws):
    return {word for words in calls(ws) for word in words} & PACKAGES


def make(ws, *args, **options):
    return ws.execute("make", "-s", "-C", SOURCE, f"BUILD={ws.top}/build", f"TOOLS={ws.top}/tools", *args, **options)


@pytest.mark.parametrize("user, absent, expected", [
    (1000, [], []),
    (0, ["socat", "g++"], ["apt-get update", "apt-get install"]),
    (1000, ["socat"], ["sudo", "apt-get update", "sudo", "apt-get install"]),
])
def test_deps_installs_only_what_is_missing_and_uses_sudo_only_if_it_must(ws, user, absent, expected):
    fake_debian(ws, absent, user, sudo='echo sudo >>log; exec "$@"')
    ws.execute(SOURCE / "packaging/deps.sh", "test")
    assert [" ".join(words[:2]) for words in calls(ws)] == expected
    assert installed(ws) == set(absent)


def test_deps_without_sudo_gives_the_command_for_root(ws):
    fake_debian(ws, ["gcc", "fish"], user=1000)
    assert make(ws, "deps", status=2).stderr.splitlines()[1].endswith("install --no-install-recommends gcc")
    assert calls(ws) == []


def test_deps_names_what_to_install_on_other_systems(ws):
    fake_system(ws)
    named = ws.execute(SOURCE / "packaging/deps.sh").stdout
    assert "  libarchive\n" in named and "pytest" not in named


@pytest.mark.parametrize("system, command, package", [("FreeBSD", "pkg", "libcjson"), ("NetBSD", "pkgin", "cJSON")])
def test_deps_names_the_packages_of_the_bsds(ws, system, command, package):
    fake_system(ws, uname=f"echo {system}")
    lines = ws.execute(SOURCE / "packaging/deps.sh", "test").stdout.splitlines()
    words = lines[1].split()
    assert words[:2] == [command, "install"] and {"gmake", "libinotify", package} <= set(words)
    assert "  pytest" in lines and not {"-", "?"} & set(words)


@pytest.mark.parametrize("goals, expected", [
    ("deps", ""),
    ("deps demo", ""),
    ("deps install", ""),
    ("deps deb", "dpkg-dev"),
    ("deps test", "fish"),
    ("deps test-slow", "fish clang lintian dpkg-dev"),
    ("deps lint", "mypy"),
    ("deps bench lint", "watchman mypy"),
])
def test_the_goals_choose_the_packages(ws, goals, expected):
    fake_debian(ws, PACKAGES, apt_get='echo "$@" >>log; exit 1')
    make(ws, *goals.split(), status=2)
    assert installed(ws) & {"gcc", "fish", "clang", "lintian", "dpkg-dev", "mypy", "watchman"} == {
        "gcc", *expected.split()}
    assert not (ws.top / "build").exists()


@pytest.mark.parametrize("flags", [[], ["-j4"]])
def test_compiling_starts_after_deps_and_runs_side_by_side(ws, flags):
    """The first compiler ends only when a second has started."""
    fake_debian(ws, ["gcc"], apt_get="sleep 0.1; echo apt-get >>log",
                cc='case "$*" in *" -c "*) ;; *) exit 1 ;; esac\n'
                   'echo cc >>log; until [ "$(grep -c cc log)" -gt 1 ]; do sleep 0.01; done; exit 1')
    make(ws, *flags, "deps", "all", "CC=cc", status=2)
    assert calls(ws)[:4] == [["apt-get"], ["apt-get"], ["cc"], ["cc"]]


def test_programs_from_conda_forge_are_installed_once_for_the_goals_that_need_them(ws):
    write_files(ws.top, {"packaging/debian-packages": "", "packaging/conda-packages": "[a]\nx=1 X\n[b*]\ny Y\n"})
    deps = shutil.copy(SOURCE / "packaging/deps.sh", ws.top / "packaging")
    fake_debian(ws, [], micromamba='echo "$@" >>log; mkdir -p build/tools/conda-meta')
    for goals in [], ["a"], ["a"], ["a", "bb"]:
        ws.execute(deps, *goals)
    assert [(words[0], *words[-2:]) for words in calls(ws)] == [
        ("create", "conda-forge", "x=1"), ("install", "conda-forge", "y")]
    shutil.rmtree(ws.top / "build")
    (ws.top / "bin/micromamba").unlink()
    assert "Install micromamba" in ws.execute(deps, "a", status=1).stderr
