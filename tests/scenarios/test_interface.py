"""What is promised for good: exported symbols and socket methods, and their man pages."""
import re

import pytest

from harness import BUILD, SOURCE

# A new symbol is added here on purpose. None is ever removed, or moved to another version.
KEPT = (SOURCE / "tests/fixtures/libpack-symbols.txt").read_text().split()
FUNCTIONS = sorted(symbol.partition("@")[0] for symbol in KEPT)


def defined(ws, *args):
    lines = ws.execute("nm", "--defined-only", "--extern-only", *args).stdout.splitlines()
    return sorted(words[2] for words in map(str.split, lines) if len(words) == 3 and words[1] != "A")


def test_the_shared_library_exports_the_kept_list(ws):
    assert defined(ws, "--dynamic", BUILD / "libpack.so") == sorted(KEPT)
    assert "Library soname: [libpack.so.1]" in ws.execute("readelf", "-d", BUILD / "libpack.so").stdout


def test_the_static_library_exports_the_same(ws):
    assert defined(ws, BUILD / "libpack.a") == FUNCTIONS


def test_the_headers_declare_the_same():
    text = "".join(path.read_text() for path in (SOURCE / "libpack").glob("*.h"))
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    declared = re.findall(r"^(?!typedef|static|PACK_PLUGIN)\w[\w *]*?\b(pack_\w+)\(", code, re.MULTILINE)
    assert sorted(declared) == FUNCTIONS


@pytest.mark.parametrize("markup", [r"\.Nm", r"\.F[no]"])
def test_every_function_is_in_a_man_page(markup):
    text = "".join(path.read_text() for path in (SOURCE / "man").glob("*.3"))
    assert set(FUNCTIONS) - set(re.findall(rf"^{markup} (pack_\w+)", text, re.MULTILINE)) == set()


def test_every_method_is_in_the_man_page(ws):
    sources = "".join(path.read_text() for path in (SOURCE / "daemon").rglob("*.c"))
    methods = set(re.findall(r"^const struct method method_(\w+) =", sources, re.MULTILINE))
    connection = ws.connect()
    for method in methods:
        assert connection.ask(method, no_such_param=1)["error"]["code"] == -32602
    page = (SOURCE / "man/packd-protocol.7").read_text()
    headings = " ".join(re.findall(r"^\.(?:Ss|It Ic) (.*)", page, re.MULTILINE))
    assert "load" in methods and methods - set(re.findall(r"\w+", headings)) == set()
