"""Pressing TAB in bash, zsh and fish."""
import pytest

from harness import SOURCE, write_files
from terminal import PROMPT, Tmux

SCRIPTS = SOURCE / "cli/completions"
SHELLS = {
    "bash": (["bash", "--noprofile", "--rcfile", "bashrc"], "bashrc",
             f"source {SCRIPTS}/packctl.bash; PS1='{PROMPT}'\n"),
    "zsh": (["zsh", "--no-globalrcs"], "user/.zshrc",
            f"fpath=({SCRIPTS} $fpath); autoload compinit; compinit -u -D; bindkey -e; PS1='{PROMPT}'\n"),
    "fish": (["fish", "--private"], "user/.config/fish/config.fish",
             f"set fish_greeting; set fish_autosuggestion_enabled 0; source {SCRIPTS}/packctl.fish\n"
             f"function fish_prompt; printf '{PROMPT}'; end\n"),
}

# What is typed before TAB, and the words that the shell then has.
CASES = [
    ("overr", "overrides"),
    ("--json unlo", "--json|unload"),
    ("help veri", "help|verify"),
    ("load --no-r", "load|--no-recommends"),
    ("list --ca", "list|--ca"),
    ("cache cl", "cache|clear"),
    ("load t.id", "load|t.idle"),
    ("load idl", "load|t.idle"),
    ("load x --with=idl", "load|x|--with=t.idle"),
    ("load feature.sp", "load|feature.spare"),
    ("unload t.", "unload|t.loaded"),
    ("provides feature.li", "provides|feature.live"),
    ("meta asset.", "meta|asset.model.m"),
    ("move x --before t.", "move|x|--before|t.loaded"),
    ("load x --with=t.id", "load|x|--with=t.idle"),
    ("cat gf\tb", "cat|gfx/big one:x.png"),
    ("cat /p\tfeature.l\tm\tg", "cat|/packs/feature.live/mods/gui.ds"),
    ("module g", "module|gui"),
    ("apply my", "apply|my list.txt"),
    ("order --file=my", "order|--file=my list.txt"),
    ("--root els", "--root|elsewhere"),
    ("--fresh --root=elsewhere load t.", "--fresh|--root=elsewhere|load|t.far"),
    ("run t.idle -- inotifywai", "run|t.idle|--|inotifywait"),
]


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_flags_and_live_names(ws, name):
    ws.pack("t.loaded", "title: In use: yes\nalias: feature.live\nimportPath <mods>\nasset model.m { x = 1 }\n",
            {"gfx/big one:x.png": "", "mods/gui.ds": ""})
    ws.pack("t.idle", "alias: feature.spare\n")
    ws.pack("t.idle_2")
    ws.run("load", "t.loaded")
    shell, settings, text = SHELLS[name]
    write_files(ws.top, {settings: text, "my list.txt": "", "elsewhere/t.far.pack/x": "", "else.txt": "",
                         # So that fish does not set about making completions from the man pages.
                         "user/.local/share/fish/generated_completions/x": ""})
    with Tmux(ws, *shell) as terminal:
        for typed, expected in CASES:
            # Control-A: the line is not run, but handed to printf.
            *_, words = terminal.run(f"packctl {typed}\t\x01printf '%s|' \x05; echo")
            assert words.removesuffix("|").removesuffix("/") == f"packctl|{expected}", typed


def test_every_command_and_flag_is_offered(ws):
    def offered(*words):
        return {line.split("\t")[0] for line in ws.lines("--complete", *words)[1:]}
    described = ws.json("help")
    assert offered("") == {command["name"] for command in described["commands"]}
    for command in described["commands"]:
        assert offered(command["name"], "--") == {flag["name"] for flag in command["flags"] + described["flags"]}


def test_completion_is_silent_outside_a_workspace(ws):
    done = ws.run("--complete", "load", "", env={"PACK_PATH": None, "XDG_DATA_DIRS": "/nonexistent"})
    assert (done.stdout, done.stderr) == ("nothing\n", "")
