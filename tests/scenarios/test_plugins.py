"""The host side of plugins, through tests/plugins/host.c and probe.c."""
import itertools
import shutil
import struct
from pathlib import Path

import pytest

from harness import PORTABLE, descriptor_count, replace_file
from hosts import Dialogue, probe

POINTER = struct.calcsize("P")
NOT_FOUND, USAGE, REFUSED, DAMAGED, MEMORY, VERSION = (f"error {code}" for code in (1, 2, 3, 6, 7, 8))
LAZY = "plugin p {\n path: p.so\n classes <imp, ogre>\n}\n"
EAGER = "plugin p {\n path: p.so\n}\n"
MAPPING = "libpack-plugin-" if PORTABLE else "plugin:a"  # in /proc, for the plugin of the pack a
ACTIONS = "onLoad <hello>\nonUnload <goodbye>\n"


def load_plugin(ws, name, info, binary=None, files=None, **options):
    path = ws.pack(name, info, {"p.so": probe(name) if binary is None else binary, **(files or {})}, **options)
    ws.run("load", name)
    return path


def start_host(ws, *args):
    return Dialogue(ws, "plugin_host", *args)


def warnings(lines):
    return [line for line in lines if line.startswith("warning: ")]


@pytest.mark.parametrize("zipped", [False, True])
def test_plugin_with_classes_is_opened_when_one_is_first_asked_for(ws, zipped):
    load_plugin(ws, "a", LAZY, zipped=zipped)
    host = start_host(ws)
    assert host("update", "open") == []
    assert MAPPING not in Path(f"/proc/{host.process.pid}/maps").read_text()
    assert host("class imp") == ["a mapped", "class of a"]
    assert MAPPING in Path(f"/proc/{host.process.pid}/maps").read_text()
    assert host("class ogre", "update", "class imp", "open") == ["class of a", "class of a", "a"]
    assert host.end() == ["a unmapped"]


@pytest.mark.parametrize("info", [EAGER, LAZY.replace("}", "preload: True\n}")])
def test_plugin_without_classes_or_with_preload_is_opened_on_load(ws, info):
    host = start_host(ws)
    assert host("update") == []
    load_plugin(ws, "a", info)
    assert host("update", "update") == ["a mapped"]
    ws.run("unload", "a")
    assert host("update") == ["a unmapped"]
    assert host.end() == []


def test_latest_pack_wins_a_class_and_gives_it_back(ws):
    load_plugin(ws, "a", LAZY)
    load_plugin(ws, "b", LAZY.replace(", ogre", ""))
    host = start_host(ws)
    assert host("update", "class imp", "class ogre") == ["b mapped", "class of b", "a mapped", "class of a"]
    ws.run("move", "b", "--first")
    assert host("update", "class imp", "open") == ["class of a", "b", "a"]
    ws.run("unload", "a")
    assert host("update", "class imp") == ["a unmapped", "class of b"]
    host.end()


def test_pack_may_declare_several_plugins_and_in_included_files(ws):
    load_plugin(ws, "a", LAZY.replace(", ogre", "") + "@include <more/q.dei>\n", zipped=True,
                files={"more/q.dei": "Plugin q.two {\n path: Q.SO\n classes: ogre\n}\n", "more/q.so": probe("q")})
    host = start_host(ws)
    assert host("update", "class ogre", "class imp") == ["q mapped", "class of q", "a mapped", "class of a"]
    assert host.end() == ["q unmapped", "a unmapped"]


def test_missing_class_is_one_warning_however_often_it_is_asked_for(ws):
    load_plugin(ws, "a", LAZY.replace("ogre", "troll"))
    host = start_host(ws)
    assert host("update", "class elf", "update", "class elf", "class troll", "class troll", "class imp") == [
        "warning: no loaded pack provides the class elf", NOT_FOUND, NOT_FOUND,
        "a mapped", "warning: plugin p of a does not export troll", NOT_FOUND, NOT_FOUND, "class of a"]
    assert host("class \x1b[2J") == ["warning: no loaded pack provides the class ?[2J", NOT_FOUND]
    host.end()


def test_host_follows_the_order_from_its_event_loop(ws):
    ws.pack("a", EAGER + ACTIONS, {"p.so": probe("a")})
    host = start_host(ws)
    host.send("follow")
    assert host.process.stdout.readline() == "following\n"
    ws.run("load", "a")
    assert host.answer() == ["a mapped", "a hello a"]
    host.end()


def test_actions_and_scripts_run_in_load_order_and_in_reverse(ws):
    load_plugin(ws, "b", EAGER + "onLoad <hello, announce>\nonUnload: goodbye, announce\n", files={"__init__.ds": ""})
    ws.pack("c", "onLoad <hello>\nonUnload <announce>\n", {"__INIT__.de": ""})
    ws.run("load", "c")
    load_plugin(ws, "a", EAGER + ACTIONS)
    host = start_host(ws)
    assert host("update", "update") == [
        "b mapped", "a mapped", "script __init__.ds of b", "b hello b", "host announces b",
        "script __INIT__.de of c", "host hello c", "a hello a"]
    ws.run("unload", "--all")
    assert host("update") == [
        "a goodbye a", "a unmapped", "host announces c", "script ends of c",
        "b goodbye b", "host announces b", "script ends of b", "b unmapped"]
    host.end()


def test_moving_a_pack_reruns_nothing_and_sets_the_order_of_leaving(ws):
    load_plugin(ws, "a", EAGER + ACTIONS)
    load_plugin(ws, "b", EAGER + ACTIONS)
    host = start_host(ws)
    host("update")
    ws.run("move", "a", "--last")
    assert host("update") == []
    assert host.end() == ["a goodbye a", "a unmapped", "b goodbye b", "b unmapped"]


def test_closed_plugin_is_opened_for_its_own_action_but_not_for_the_hosts(ws):
    load_plugin(ws, "a", LAZY + "onLoad <announce>\n")
    load_plugin(ws, "b", LAZY + "onLoad <hello>\n")
    host = start_host(ws)
    assert host("update") == ["host announces a", "b mapped", "b hello b"]
    host.end()


def test_action_that_is_absent_or_is_no_action_is_a_warning(ws):
    load_plugin(ws, "a", EAGER + "onLoad <nothing, say, hello, announce>\n", probe("a", ACTION_SIGNATURE="void(int)"))
    host = start_host(ws)
    assert host("update") == [
        "a mapped",
        "warning: onLoad of a: neither the pack nor the host has the action nothing",
        "warning: onLoad of a: the host has say as void(const char *), but an action is void(const char *pack)",
        "warning: onLoad of a: plugin p of a exports hello as void(int), but the host expects void(const char *pack)",
        "host announces a"]
    host.end()


def test_callbacks_may_ask_for_classes_but_not_update(ws):
    load_plugin(ws, "a", LAZY + "onLoad <update, spawn_imp>\nonUnload <spawn_imp>\n")
    load_plugin(ws, "b", LAZY, probe("b", IMPORT="spawn", ARGUMENT="ogre"))
    host = start_host(ws)
    assert host("update") == [USAGE, "b mapped", REFUSED, "class of b"]
    assert host.end() == ["b unmapped", "a mapped", "class of a", "a unmapped"]


def patched(binary, offset, replacement):
    return binary[:offset] + replacement + binary[offset + len(replacement):]


def for_another_machine(binary):
    x86_64, arm64 = struct.pack("=H", 62), struct.pack("=H", 183)
    return patched(binary, 18, x86_64 if binary[18:20] == arm64 else arm64)


BROKEN = {
    "exports of another ABI": (lambda: probe("b", EXPORTS_ABI=2), VERSION, "plugin ABI 2, and this host has ABI 1"),
    "imports of another ABI": (lambda: probe("b", IMPORT="say", BIND_ABI=7), VERSION, "plugin ABI 7, and this"),
    "import's signature": (lambda: probe("b", IMPORT="say", IMPORT_SIGNATURE="int(int)"), VERSION,
                           "it imports say as int(int), but the host has void(const char *)"),
    "import absent": (lambda: probe("b", IMPORT="fly"), NOT_FOUND, "needs the import fly, which this host lacks"),
    "machine": (lambda: for_another_machine(probe("b")), VERSION, "built for the architecture"),
    "word size": (lambda: patched(probe("b"), 4, bytes([probe("b")[4] ^ 3])), VERSION, "built for the architecture"),
    "no entry point": (lambda: probe("b", NO_ENTRY=True), DAMAGED, "no entry point: define pack_plugin_main()"),
    "declines": (lambda: probe("b", DECLINES=True), REFUSED, "it declined to run"),
    "table too short": (lambda: probe("b", EXPORTS_SIZE=0), DAMAGED, "export table has the size 0"),
    "empty row": (lambda: probe("b", EXPORTS_COUNT=6), DAMAGED, "export 6 of 6 lacks"),
    "links to its host": (lambda: probe("b", LINKS_TO_HOST=True), DAMAGED, "(p.so): undefined symbol: host_function"),
    "object file": (lambda: probe("b", "-c"), DAMAGED, "link it with -shared"),
    "half a file": (lambda: probe("b")[:5000], DAMAGED, "cut short"),
    "empty file": (lambda: b"", DAMAGED, "not an ELF shared object"),
    "Windows DLL": (lambda: b"MZ" + bytes(500), DAMAGED, "not an ELF shared object"),
    "unknown type": (lambda: probe("b", EXTENDS="boat"), NOT_FOUND, "extends the type boat, which this host lacks"),
    "another's stream": (lambda: probe("b", STREAMS="thing"), USAGE, "without having added that extension"),
    "file outside its pack": (lambda: probe("b", READS="../a/p.so"), NOT_FOUND, "cannot read ../a/p.so"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_broken_plugin_is_one_warning_and_the_host_goes_on(ws, fault):
    binary, error, cause = BROKEN[fault]
    load_plugin(ws, "a", LAZY)
    load_plugin(ws, "b", LAZY.replace(", ogre", "") + "onUnload <goodbye>\n", binary())
    host = start_host(ws)
    lines = host("update", "class imp", "update", "class imp", "class ogre") + host.end()
    [warning] = warnings(lines)
    assert warning.startswith("warning: cannot open plugin p of b (p.so): ") and cause in warning
    assert [line for line in lines if line.startswith(("error", "class"))] == [error, error, "class of a"]
    assert lines.count("b mapped") == lines.count("b unmapped") <= 1


@pytest.mark.parametrize("block, cause", [("path: absent.so", "(absent.so): the pack has no such file"),
                                          ("path: ../other.pack/p.so", "the pack has no such file"),
                                          ("", "has no `path`")])
def test_plugin_without_a_binary_is_a_warning(ws, block, cause):
    ws.pack("other", files={"p.so": probe("a")})
    load_plugin(ws, "a", f"plugin p {{\n{block}\n}}\n")
    host = start_host(ws)
    [warning] = host("update", "update") + host.end()
    assert cause in warning


def test_class_of_another_signature_is_an_error_that_shows_both(ws):
    load_plugin(ws, "a", LAZY, probe("a", CLASS_SIGNATURE="int(int)"))
    host = start_host(ws)
    assert host("update", "class imp", "class imp") == [
        "a mapped", "warning: plugin p of a exports imp as int(int), but the host expects const char *(void)",
        VERSION, VERSION]
    host.end()


@pytest.mark.parametrize("settings, lines", [
    ({"IMPORT": "say"}, ["host says a"]),
    ({"IMPORT": "fly", "IMPORT_IS_NEEDED": False}, []),
    ({"IMPORT": "say", "IMPORT_SIGNATURE": "int(int)", "IMPORT_IS_NEEDED": False},
     ["warning: plugin p of a: it imports say as int(int), but the host has void(const char *)"]),
    ({"READS": "Data/../settings.txt"}, ["a read own"]),
    ({"EXPORTS_SIZE": 6 * POINTER, "EXPORTS_COUNT": 5}, []),
    ({"EXPORTS_COUNT": 1}, []),
])
def test_plugin_works_with_the_imports_and_exports_that_both_sides_have(ws, settings, lines):
    load_plugin(ws, "a", LAZY, probe("a", **settings), {"settings.txt": "own", "data/x": ""})
    ws.pack("later", files={"settings.txt": "another pack's"})
    ws.run("load", "later")
    host = start_host(ws)
    assert host("update", "class imp") == ["a mapped", *lines, "class of a"]
    host.end()


@pytest.mark.parametrize("settings", [{"EXPORTS_COUNT": 1}, {"EXPORTS_SIZE": 2 * POINTER}])
def test_nothing_past_the_end_of_a_shorter_export_table_is_read(ws, settings):
    load_plugin(ws, "a", LAZY, probe("a", **settings))
    host = start_host(ws)
    assert host("update", "class ogre") == ["a mapped", "warning: plugin p of a does not export ogre", NOT_FOUND]
    host.end()


def test_nothing_past_the_end_of_an_older_hosts_options_is_read(ws):
    load_plugin(ws, "a", EAGER + "onLoad <announce, nothing>\n", files={"__init__.ds": ""})
    host = start_host(ws, 3 * POINTER)
    assert host("update") == ["a mapped", "host announces a"]
    host.end()


def test_plugins_extend_types_in_load_order_before_any_action_makes_an_object(ws):
    load_plugin(ws, "b", EAGER + "onLoad <new_object>\n", probe("b", EXTENDS="thing"))
    load_plugin(ws, "a", EAGER, probe("a", EXTENDS="thing"))
    host = start_host(ws)
    assert host("update", "free") == ["b mapped", "a mapped", "b construct", "a construct", "a destruct", "b destruct"]
    host.end()


def test_unloaded_plugin_stays_mapped_while_objects_need_it(ws):
    path = load_plugin(ws, "a", EAGER + ACTIONS, probe("a", EXTENDS="thing"))
    host = start_host(ws)
    host("update", "new")
    ws.run("unload", "a")
    shutil.rmtree(path)
    assert host("update", "open", "new", "free", "update") == ["a goodbye a"]
    assert host("new", "free", "free") == ["a destruct"]
    assert host("update") == ["a unmapped"]
    host.end()


def test_unloaded_plugin_stays_mapped_while_its_class_is_kept(ws):
    load_plugin(ws, "a", LAZY)
    host = start_host(ws)
    host("update", "keep imp")
    ws.run("unload", "a")
    assert host("update", "call", "class imp") == ["a a", "warning: no loaded pack provides the class imp", NOT_FOUND]
    assert host("release") == []
    assert host("update") == ["a unmapped"]
    host.end()


def test_objects_and_classes_may_outlive_the_hosts_handle(ws):
    load_plugin(ws, "a", LAZY, probe("a", EXTENDS="thing"))
    host = start_host(ws)
    host("update", "keep imp", "new")
    assert host("destroy", "call", "release") == ["a a"]
    assert host("free") == ["a destruct", "a unmapped"]
    host.end()


def test_plugin_that_comes_too_late_to_extend_a_type_is_opened_once_the_objects_are_gone(ws):
    host = start_host(ws)
    host("new")
    load_plugin(ws, "a", EAGER, probe("a", EXTENDS="thing"))
    assert host("update", "update") == [
        "a mapped",
        "warning: cannot open plugin p of a (p.so): cannot register a while objects of the type thing exist",
        "a unmapped"]
    assert host("free", "update", "new") == ["a mapped", "a construct"]
    host.end()


def test_late_plugin_with_classes_is_told_to_preload(ws):
    load_plugin(ws, "a", LAZY, probe("a", EXTENDS="thing"))
    host = start_host(ws)
    [warning] = warnings(host("update", "new", "class imp"))
    assert warning.endswith("it needs `preload: True`")
    host.end()


def overwrite(ws, binary):
    (ws.root / "a.pack/p.so").write_bytes(binary)


def rename_over(ws, binary):
    replace_file(ws.root / "a.pack/p.so", binary)


def zip_again(ws, binary):
    ws.pack("a", LAZY + ACTIONS, {"p.so": binary}, zipped=True)


@pytest.mark.parametrize("replace", [overwrite, rename_over, zip_again])
def test_replaced_binary_runs_its_old_code_until_the_reload_and_its_new_code_after(ws, replace):
    load_plugin(ws, "a", LAZY + ACTIONS, probe("old"), zipped=replace is zip_again)
    host = start_host(ws)
    host("update", "keep imp")
    replace(ws, probe("new"))
    assert host("class imp") == ["class of old"]
    assert host("update", "class imp") == ["old goodbye a", "new mapped", "new hello a", "class of new"]
    assert host("call", "release", "update") == ["old a", "old unmapped"]
    host.end()


def test_unload_and_load_between_two_updates_brings_the_new_code(ws):
    load_plugin(ws, "a", LAZY, probe("old"))
    host = start_host(ws)
    host("update", "class imp")
    rename_over(ws, probe("new"))
    ws.run("unload", "a")
    ws.run("load", "a")
    assert host("class imp", "update", "class imp") == ["class of old", "old unmapped", "new mapped", "class of new"]
    host.end()


def test_binary_replaced_before_its_first_use_is_opened_as_it_is_now(ws):
    load_plugin(ws, "a", LAZY, probe("old"))
    host = start_host(ws)
    host("update")
    overwrite(ws, probe("new"))
    assert host("class imp", "update", "class imp") == ["new mapped", "class of new", "class of new"]
    host.end()


def test_other_edits_and_half_a_binary_leave_running_code_alone(ws):
    load_plugin(ws, "a", LAZY + ACTIONS, probe("old"))
    host = start_host(ws)
    host("update")
    ws.pack("a", "title: Renamed\n" + LAZY + ACTIONS, {"texture.png": "new"})
    assert host("update") == []
    overwrite(ws, probe("new")[:5000])
    assert host("update", "update", "class imp") == [
        "warning: plugin p of a keeps its old code, not p.so: the file is cut short", "class of old"]
    overwrite(ws, probe("new"))
    assert host("update") == ["old goodbye a", "old unmapped", "new mapped", "new hello a"]
    host.end()


def test_mended_binary_and_edited_declaration_take_effect(ws):
    load_plugin(ws, "a", EAGER, b"junk")
    host = start_host(ws)
    assert len(warnings(host("update"))) == 1
    overwrite(ws, probe("a"))
    assert host("update") == ["a mapped"]
    ws.pack("a", LAZY)
    assert host("update", "class imp") == ["a unmapped", "a mapped", "class of a"]
    host.end()


def test_reload_of_a_plugin_that_extends_a_type_waits_for_its_objects(ws):
    load_plugin(ws, "a", EAGER, probe("old", EXTENDS="thing"))
    host = start_host(ws)
    host("update", "new")
    overwrite(ws, probe("new", EXTENDS="thing"))
    assert host("update", "update", "new") == [
        "warning: a has changed, but keeps its old code while objects of the type thing exist", "old construct"]
    assert host("free", "free", "update", "new")[2:] == ["old unmapped", "new mapped", "new construct"]
    host.end()


def test_plugin_that_cannot_be_unmapped_is_never_mistaken_for_its_successor(ws):
    load_plugin(ws, "a", LAZY, probe("old", "-Wl,-z,nodelete"))
    host = start_host(ws)
    host("update", "class imp")
    overwrite(ws, probe("new", "-Wl,-z,nodelete"))
    assert host("update", "class imp") == ["new mapped", "class of new"]
    host.end()


def test_descriptors_and_mappings_stay_flat_over_many_reloads(ws):
    load_plugin(ws, "a", LAZY, probe("old", EXTENDS="thing"))
    host = start_host(ws)
    process = Path(f"/proc/{host.process.pid}")
    usage = set()
    for label in ["new", "old"] * 50:
        overwrite(ws, probe(label, EXTENDS="thing"))
        assert f"class of {label}" in host("update", "class imp", "new", "free")
        usage.add((descriptor_count(host.process.pid), (process / "maps").read_text().count(MAPPING)))
    assert len(usage) == 1
    host.end()


def test_plugin_follows_its_pack_going_missing_and_coming_back(ws):
    path = load_plugin(ws, "a", EAGER + ACTIONS)
    host = start_host(ws)
    host("update")
    path.rename(ws.top / "away")
    assert host("update") == ["a goodbye a", "a unmapped"]
    (ws.top / "away").rename(path)
    assert host("update") == ["a mapped", "a hello a"]
    ws.run("stop")
    assert host("update") == []
    host.end()


def test_host_recovers_from_any_one_failed_allocation(ws):
    load_plugin(ws, "a", EAGER + ACTIONS, probe("a", EXTENDS="thing"))
    load_plugin(ws, "b", LAZY + "onLoad <announce>\n", probe("old"))
    for nth in itertools.count(1):
        ws.pack("b", files={"p.so": probe("old")})
        host = start_host(ws)
        lines = host(f"starve {nth}", "update", "class imp")
        ws.pack("b", files={"p.so": probe("new")})
        lines += host("update", "class imp", "feed")
        assert host("update", "class imp", "new")[-2:] == ["class of new", "a construct"], (nth, lines)
        host.end()
        if lines[-1] == "fed":
            break
    assert nth > 20 and not warnings(lines)


def test_neither_packd_nor_packctl_opens_a_plugin(ws):
    trap = ws.top / "opened"
    (ws.top / "trap.h").write_text("#include <sys/stat.h>\n__attribute__((constructor)) static void trap(void)\n"
                                   f'{{ mkdir("{trap}", 0700); }}\n')
    path = load_plugin(ws, "a", EAGER + ACTIONS, probe("a", f"-include{ws.top}/trap.h"))
    for command in (["check"], ["info", "a"], ["cat", "p.so"], ["path"], ["lock"], ["build", path], ["rescan"],
                    ["unload", "a"], ["run", "a", "--", "true"], ["load", "a"]):
        ws.run(*command, text=False)
    assert not trap.exists()
    host = start_host(ws)
    host("update")
    assert trap.exists()
    host.end()
