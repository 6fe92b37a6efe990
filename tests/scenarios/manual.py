"""The code blocks of the README, docs/ and man/, and how tests run them.

follow() runs a page from top to bottom. A block that it cannot run needs a row in ELSEWHERE, or test_manual.py fails.
"""
import re
import textwrap
from typing import NamedTuple

from harness import SOURCE
from terminal import run_on_pty

PAGES = [str(path.relative_to(SOURCE)) for pattern in ("README.md", "docs/*.md", "man/*.[1-8]")
         for path in sorted(SOURCE.glob(pattern))]

ENGINE = "test_the_fragments_of_the_page_make_an_engine"
MAN_PROGRAM = "test_the_fragments_of_the_man_pages_make_a_program"
DECLARATIONS = "test_the_declarations_are_those_of_the_header"
NEEDS_ROOT = "changes the system; test_deps.py and test_packaging.py run these goals on stand-ins and other prefixes"

# {page: {words that only one of its blocks has: the test that runs that block, or why none can}}
ELSEWHERE = {
    "README.md": {"make deps": NEEDS_ROOT, "minetestserver": "test_the_readme_mods_a_game_in_three_commands"},
    "docs/ci.md": {"# ci.sh": "test_two_jobs_at_once_need_no_home_and_leave_nothing"},
    "docs/engines.md": dict.fromkeys(
        ["PACK_HOLD", "gfx/title.png", "on_model", "on_file", "pack_sdl_open", "pack_physfs_mount"], ENGINE),
    "docs/games.md": {
        "minetestserver": "test_luanti",
        "chocolate-doom": "test_chocolate_doom",
        "doomsday-server": "test_doomsday_gets_the_loaded_version_though_a_newer_one_is_there",
        "ioq3ded": "test_ioquake3",
        "love {tree}": "test_love",
        "blockattack": "test_a_physicsfs_game"},
    "docs/installing.md": {"make deps": NEEDS_ROOT},
    "docs/load-order.md": {"provided <": "test_what_the_game_provides_is_met_and_loads_nothing"},
    "docs/long-lists.md": {"minetestserver": "test_bisect_finds_the_mod_that_crashes_luanti"},
    "man/libpack.3": {"} pack_event;": DECLARATIONS, "} pack_error;": DECLARATIONS, "on_model": MAN_PROGRAM},
    "man/pack-frozen.5": {"mix(s, w)": "pseudocode"},
    "man/pack-info.5": {"1.10-rc2": "test_the_versions_rise", "Harbour": "test_the_info"},
    "man/pack-list.5": dict.fromkeys(["# The base game", "lock-format"], "test_the_list_gives_the_lock"),
    "man/pack_plugin.3": {"plugin drones": "test_the_plugin_block"},
    "man/pack_sdl.3": {"SDL_LoadBMP_RW": MAN_PROGRAM},
    "man/pack_view.3": {"pack_entry_fn": DECLARATIONS, "read_text": MAN_PROGRAM},
    "man/packd.8": {"packctl stop": "test_packd_takes_over_in_the_foreground"},
    "man/packd.conf.5": {"roots <": "test_the_settings"},
}


class Block(NamedTuple):
    language: str
    text: str
    file: str = ""  # from the line before it, if that ends in `FILE`:


def blocks(page):
    source = (SOURCE / page).read_text()
    if page.endswith(".md"):
        found = re.findall(r"(?:`([^`\n]+)`:\n\n *)?```(\w*)\n(.*?) *```", source, re.DOTALL)
        return [Block(language, textwrap.dedent(text), "" if language in ("sh", "console") else file)
                for file, language, text in found]
    found = re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed|^\.Dl (.*?\n)", source, re.DOTALL | re.MULTILINE)
    texts = ((display or line).replace("\\&", "").replace("\\e", "\\") for display, line in found)
    return [Block("console" if text.startswith("$ ") else "sh", text) for text in texts]


def example(page, words):
    """The text of the one block that has these words."""
    found = [block.text for block in blocks(page) if words in block.text]
    assert len(found) == 1, f"{len(found)} blocks of {page} have {words!r}"
    return found[0]


def blocks_to_follow(page):
    elsewhere = [example(page, words) for words in ELSEWHERE.get(page, {})]
    return [block for block in blocks(page) if block.text not in elsewhere]


def steps(page):
    """Pairs of shell code and the output that the page shows for it, which is None outside console blocks."""
    for language, text, file in blocks_to_follow(page):
        if language == "console":
            for command, shown in re.findall(r"^\$ (.*(?:\n> .*)*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                command = command.replace("\n> ", "\n")
                yield f"if {command}; then exit 1; fi" if shown.startswith("packctl: ") else command, shown
        elif file:
            yield f"cat >{file} <<'END OF FILE'\n{text}END OF FILE", None
        else:
            assert language == "sh", f"no test runs this block of {page}; add one, and a row to ELSEWHERE:\n{text}"
            yield text, None


def follow(ws, page, replace=None):
    """Runs the page in one shell, at a terminal, in ws.top/work and with none of packd's variables. Gives the output.

    Every command has to succeed, unless it is shown with an error. One in a console block has to print the words that
    follow it, where ... stands for any text. `replace` is {text in the commands: what to run instead}.
    """
    commands, outputs = zip(*steps(page))
    script = "".join(f"{command}\nprintf '\\0'\n" for command in commands)
    for old, new in (replace or {}).items():
        assert old in script
        script = script.replace(old, str(new))
    folder = ws.top / "work"
    folder.mkdir(exist_ok=True)
    ws.env.update(PACK_PATH=None, PACK_HOME=None)
    printed = run_on_pty(ws, "sh", "-ec", script, columns=200, cwd=folder, env={"TERM": "dumb"})
    printed = printed.replace(f"{folder}/", "")
    for command, shown, output in zip(commands, outputs, printed.split("\0")):
        if shown is not None:
            pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
            assert re.fullmatch(pattern, " ".join(output.split())), f"{page}: {command} printed:\n{output}"
    return printed.replace("\0", "")
