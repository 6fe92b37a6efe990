"""Cases that Doomsday 2.3.1 has answered, and its own packs. See tests/conformance/README.md."""
import json
import re
import shutil

import pytest

from harness import DOOMSDAY, SOURCE, write_files, zip_bytes

CORPUS = SOURCE / "tests/conformance"
INFO_CASES = sorted(CORPUS.glob("info/*.dei"))
FOUND_CASES = sorted(CORPUS.glob("found/*.dei"))
LOADER_CASES = json.loads((CORPUS / "loader.json").read_bytes())
REAL = json.loads((CORPUS / "doomsday-data.json").read_bytes())


def links(ws):
    return {row[0]: row[-1] for row in ws.rows("links")}


def test_no_case_has_gone_missing():
    assert (len(INFO_CASES), len(LOADER_CASES), len(FOUND_CASES)) == (45, 46, 10)


@pytest.mark.parametrize("source", INFO_CASES + FOUND_CASES, ids=lambda source: source.stem)
def test_info(ws, source):
    includes = {part.name: part.read_bytes() for part in source.parent.glob(f"{source.stem}.*.inc")}
    ws.pack("org.case", source.read_bytes(), includes)
    ours = source.with_suffix(".ours")
    wanted = (ours if ours.exists() else source.with_suffix(".expected")).read_text("utf-8")
    if refusal := re.fullmatch(r"error (\d+)\n", wanted):
        done = ws.run("meta", "org.case", status=None)
        assert done.returncode in (1, 3)
        assert re.search(rf"Info:{refusal[1]}\b", done.stderr)
    elif source.stem.startswith("script-"):
        title = next(line for line in wanted.split("\n") if line.startswith("title\t"))
        assert title in ws.lines("meta", "org.case")
    else:
        assert ws.run("meta", "org.case").stdout == wanted


@pytest.mark.parametrize("case", LOADER_CASES, ids=lambda case: case["name"])
def test_loader(ws, case):
    wanted = {**case, **case.get("ours", {})}
    write_files(ws.root, case["files"])
    for folder in (ws.root / name for name in case["zip"]):
        files = {str(file.relative_to(folder)): file.read_bytes()
                 for file in sorted(folder.rglob("*")) if file.is_file()}
        shutil.rmtree(folder)
        folder.write_bytes(zip_bytes(files))
    assert sorted(row[:2] for row in ws.rows("list")) == wanted["available"]
    for step in case["steps"]:
        command = ["load", *step["load"]] if "load" in step else ["unload", "--keep-deps", *step["unload"]]
        ws.run(*command, status=3 if wanted["fails"] and step is case["steps"][-1] else 0)
    assert ws.order() == wanted["order"]
    assert links(ws) == wanted["links"]


@pytest.fixture
def real(ws):
    assert DOOMSDAY.is_dir(), "these tests need Debian's doomsday-data; run make deps"
    ws.env["PACK_PATH"] = str(DOOMSDAY)
    return ws


def test_real_packs_list(real):
    assert real.rows("list") == [[pack["id"], pack["version"], "available", pack["title"]]
                                 for pack in REAL["packages"]]
    for pack in REAL["packages"]:
        found = real.json("--root", DOOMSDAY, "info", pack["id"])
        assert found["path"] == str(DOOMSDAY / pack["path"])
        assert found["aliases"] == ([pack["alias"]] if pack["alias"] else [])
        for key in ("license", "tags", "importPath"):
            assert found[key] == pack[key]


@pytest.mark.parametrize("case", REAL["loads"], ids=lambda case: case["load"][-1])
def test_real_packs_load(real, case):
    real.run("load", *case["load"], status=3 if case["fails"] else 0)
    assert real.order() == case["order"]
    assert links(real) == case["links"]


def test_real_packs_check_without_errors(real):
    result = real.json("check")
    assert (result["packs"], result["errors"]) == (7, 0)
