"""The C examples of the manual, and the SDL example, built against an install that was then moved."""
import os
import re
import shlex
import struct
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, SANITIZED, SOURCE, Workspace, replace_file, write_files
from hosts import copy_samples
from manual import blocks, example, follow

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("engines"),
              pytest.mark.skipif(SANITIZED, reason="these link plain programs")]

LIBRARIES = "lib/" + os.popen("cc -print-multiarch").read().strip()


@pytest.fixture(scope="module")
def moved():
    """The build under test, installed as it is: `make install` would link it again for the new place."""
    with tempfile.TemporaryDirectory(prefix="packd-test-") as folder:
        top = Path(folder).resolve()
        Workspace(top).execute("make", "-s", "-C", SOURCE, "--eval", "copy: ; @$(INSTALL_SCRIPT) install", "copy",
                               f"BUILD={BUILD}", f"PREFIX={top}/first", f"LIBDIR={top}/first/{LIBRARIES}")
        yield (top / "first").rename(top / "second place")


@pytest.fixture
def prefix(ws, moved):
    """Its programs are not in PATH, so they have to be found from the library."""
    ws.env.update(PATH="/usr/bin:/bin", CMAKE_PREFIX_PATH=moved, PKG_CONFIG_PATH=moved / LIBRARIES / "pkgconfig",
                  SDL_VIDEODRIVER="dummy", CFLAGS="-Wall -Wextra -Wconversion -Werror")
    return moved


def cmake(ws, source):
    ws.execute("cmake", "-S", source, "-B", "build")
    ws.execute("cmake", "--build", "build")
    return ws.top / "build"


def compile_with_pkg_config(ws, prefix, text, compiler="cc -x c"):
    flags = shlex.split(ws.execute("pkg-config", "--cflags", "--libs", "libpack", "sdl2", "physfs").stdout)
    ws.execute(*compiler.split(), "-Wall", "-Wconversion", "-Werror", "-", "-o", "program", *flags,
               f"-Wl,-rpath,{prefix / LIBRARIES}", input=text)
    return ws.top / "program"


def fill_in(program, fragments):
    """Puts their includes and functions in the place of OUTSIDE, and their statements in that of INSIDE."""
    outside = re.compile(r"^#include .*?\n|^\w[^\n=;]*\)\n{\n.*?^}\n", re.DOTALL | re.MULTILINE)
    return program.replace("OUTSIDE", "".join(outside.findall(fragments))).replace("INSIDE", outside.sub("", fragments))


def bitmap(width):
    pixels = bytes(4 * width)
    return struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, width, 1, 1, 32) + pixels


def test_the_sdl_example_reloads_only_the_texture_that_was_saved(ws, prefix):
    textures = cmake(ws, prefix / "share/packd/examples/sdl") / "textures"
    art = ws.pack("t.art", files={"notes.txt": "", **{f"gfx/{n:02}.bmp": bitmap(1) for n in range(20)}})
    ws.pack("t.mod", files={"GFX/03.bmp": bitmap(3)}, zipped=True)
    ws.run("load", "t.art")
    ws.run("stop")

    def expect(game, *lines):
        assert [game.stdout.readline() for _ in lines] == [line + "\n" for line in lines]

    def end(game):
        game.terminate()
        assert game.communicate() == ("", "") and game.returncode == 0

    game = ws.start(textures)
    expect(game, *(f"loaded gfx/{n:02}.bmp from t.art, 1x1" for n in range(20)))
    assert os.readlink(f"/proc/{ws.pid()}/exe") == str(prefix / "bin/packd")
    replace_file(art / "gfx/07.bmp", bitmap(7))
    expect(game, "loaded gfx/07.bmp from t.art, 7x1")
    ws.run("load", "t.mod")
    expect(game, "loaded GFX/03.bmp from t.mod, 3x1")
    (art / "gfx/19.bmp").unlink()
    expect(game, "dropped gfx/19.bmp")
    end(game)

    ws.run("freeze", "-o", "game.frozen")
    ws.run("stop")
    game = ws.start(textures, "game.frozen", env={"HOME": None, "PACK_PATH": None, "PACK_HOME": None})
    changed = {3: "GFX/03.bmp from t.mod, 3x1", 7: "gfx/07.bmp from t.art, 7x1"}
    expect(game, *("loaded " + changed.get(n, f"gfx/{n:02}.bmp from t.art, 1x1") for n in range(19)))
    end(game)
    assert "cannot open absent" in ws.execute(textures, "absent", status=1).stderr


RWOPS = r"""
#include <libpack/sdl.h>
#include <assert.h>
int main(void)
{
    char bytes[16];
    pack_error error;
    pack_view *view = pack_view_open("game", &error);
    assert(!pack_sdl_open(view, NULL, &error) && error.code == PACK_ERROR_NOT_FOUND);
    assert(!SDL_strcmp(SDL_GetError(), error.message));
    SDL_RWops *file = pack_sdl_open(view, pack_lookup(view, "digits"), NULL);
    SDL_RWops *damaged = pack_sdl_open(view, pack_lookup(view, "damaged"), NULL);
    pack_view_release(view);
    assert(SDL_RWsize(file) == 10 && SDL_RWread(file, bytes, 4, 4) == 2 && !SDL_memcmp(bytes, "01234567", 8));
    assert(SDL_RWread(file, bytes, 1, 1) == 0 && SDL_RWseek(file, -3, RW_SEEK_END) == 7);
    assert(SDL_RWseek(file, -2, RW_SEEK_CUR) == 5 && SDL_ReadU8(file) == '5' && SDL_RWread(file, bytes, 0, 1) == 0);
    assert(SDL_RWseek(file, -7, RW_SEEK_CUR) == -1 && SDL_RWseek(file, 0, 9) == -1 && SDL_RWtell(file) == 6);
    assert(SDL_RWseek(file, INT64_MAX, RW_SEEK_CUR) == 10 && SDL_RWwrite(file, "x", 1, 1) == 0);
    assert(SDL_RWread(damaged, bytes, 1, 16) == 0 && SDL_strstr(SDL_GetError(), "CRC"));
    return SDL_RWclose(file) || SDL_RWclose(damaged);
}
"""


@pytest.mark.parametrize("compiler", ["cc -std=c99 -x c", "c++ -x c++"])
def test_an_rwops_reads_seeks_and_fails_as_sdl_expects(ws, prefix, compiler):
    ws.pack("t.a", files={"digits": "0123456789", "damaged": "findable"})
    ws.run("--fresh", "freeze", "-f", "-", "-o", "game", input="t.a")
    write_files(ws.top, {"game": (ws.top / "game").read_bytes().replace(b"findable", b"findablE")})
    ws.execute(compile_with_pkg_config(ws, prefix, RWOPS, compiler))


def test_cmake_links_statically_and_freezes(ws, prefix):
    write_files(ws.top, {"source/CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.13)
        project(game C)
        find_package(libpack REQUIRED)
        find_package(libpack REQUIRED)
        add_executable(arena "{prefix}/share/packd/examples/arena.c")
        target_link_libraries(arena libpack::libpack_static)
        add_custom_target(data ALL libpack::packctl --fresh freeze -f ../list -o game.frozen)
        """, "list": "org.example.drones"})
    copy_samples(ws)
    build = cmake(ws, "source")
    assert "libpack" not in ws.execute("readelf", "-d", build / "arena").stdout
    assert "spawned" in ws.execute(build / "arena", "--frozen", build / "game.frozen", "monster_drone").stdout


def test_cmake_accepts_the_versions_that_this_one_serves(ws, prefix):
    version = ws.execute("pkg-config", "--modversion", "libpack").stdout.strip()
    major = int(version.partition(".")[0])
    wanted = {"0.1": major == 0, version: True, f"{version} EXACT": True, "0.1 EXACT": False, f"{major}.999": False,
              f"{major + 1}": False, "0.1...999": True, f"0.1...{version}": True, f"0.1...<{version}": False}
    write_files(ws.top, {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(game C)\n" + "".join(
        f'find_package(libpack {each} QUIET)\nmessage("${{libpack_FOUND}}")\n' for each in wanted)})
    found = ws.execute("cmake", "-S", ".", "-B", "build").stderr.split()
    assert dict(zip(wanted, (word == "1" for word in found))) == wanted


def test_the_tutorial_works_as_written(ws, prefix):
    ws.env["PATH"] = f"{prefix}/bin:{ws.env['PATH']}"
    follow(ws, "docs/engines.md")


def test_the_commands_of_the_page_on_installing(ws, prefix):
    plain = ws.top / "prefix"  # the shell would split pkg-config's answer at a space
    plain.symlink_to(prefix)
    ws.env.update(PATH=f"{plain}/bin:{ws.env['PATH']}", PKG_CONFIG_PATH=plain / LIBRARIES / "pkgconfig")
    write_files(ws.top / "work", {"game.c": example("docs/engines.md", "int main(")})
    assert "net.dengine.client.renderer" in follow(ws, "docs/installing.md", {"/usr/local": plain})
    assert "libpack" not in ws.execute("readelf", "-d", "work/a.out").stdout


ENGINE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <libpack/pack.h>
static void fatal(const char *message) { puts(message), exit(1); }
static void mark_for_reload(void *engine, const char *kind, const char *name) { printf("%s %s\n", kind, name); }
/* Each loop gets frames until the test has seen what it waits for. */
static bool playing(void *engine) { return fflush(stdout) == 0 && getchar() == '+' && puts("frame") >= 0; }
OUTSIDE
/* Most tries for a later view fail, as they do when packd is too busy for a timeout. */
static unsigned tries;
#define pack_view_acquire(client, error) (tries++ % 8 ? NULL : pack_view_acquire(client, error))
int main(void)
{
    void *engine = NULL;
    PHYSFS_init(NULL);
    INSIDE
    printf("%s, %d wide, %d\n", bytes ? (char *)bytes : "", icon->w, PHYSFS_exists("gfx/icon.bmp"));
}
"""


def test_the_fragments_of_the_page_make_an_engine(ws, prefix):
    code = "".join(block.text for block in blocks("docs/engines.md") if block.language == "c" and not block.file)
    program = compile_with_pkg_config(ws, prefix, fill_in(ENGINE, code))
    copy_samples(ws)
    art = ws.pack("t.art", files={"gfx/title.png": "title", "gfx/icon.bmp": bitmap(5)})
    ws.run("load", "t.art", "org.example.player")
    engine = ws.start(program)

    def play_until(wanted):
        line = ""
        while line != wanted + "\n":
            engine.stdin.write("+" if line in ("", "frame\n") else "")
            engine.stdin.flush()
            assert (line := engine.stdout.readline())
        engine.stdin.write(".")

    play_until("linked asset.model.thing.player")
    replace_file(art / "gfx/icon.bmp", bitmap(6))
    play_until("changed gfx/icon.bmp")
    assert engine.communicate()[0].endswith("title, 6 wide, 1\n")


MAN_PROGRAM = r"""
#include <libpack/sdl.h>
#include <err.h>
#include <poll.h>
#include <stdio.h>
/* The loop of events ends once it has printed one. */
static int printed;
#define printf(...) (printed = printf(__VA_ARGS__))
#define poll(fds, count, timeout) (printed ? 0 : poll(fds, count, timeout))
OUTSIDE
int main(void)
{
    pack_error failure;
    pack_client *reader = pack_connect(NULL, &failure);
    pack_view *view = pack_view_acquire(reader, &failure);
    INSIDE
    printf("%s, %d wide\n", read_text(reader, "greeting", &failure), title->w);
}
"""


def test_the_fragments_of_the_man_pages_make_a_program(ws, prefix):
    code = (example("man/libpack.3", "on_model") + example("man/pack_view.3", "read_text")
            + example("man/pack_sdl.3", "SDL_LoadBMP_RW"))
    copy_samples(ws)
    ws.pack("t.art", files={"greeting": "hello", "gfx/title.bmp": bitmap(5)})
    ws.run("load", "t.art", "org.example.player")
    printed = ws.execute(compile_with_pkg_config(ws, prefix, fill_in(MAN_PROGRAM, code))).stdout
    assert printed == "linked asset.model.thing.player\nhello, 5 wide\n"
