"""A refusal is a chain that a modder can act on, and changes nothing."""
import shlex

import pytest


def refusal(ws, *command):
    """The message, with ROOT for the root."""
    before = ws.order(), ws.lines("history")
    message = ws.json(*command, status=3)["error"]["message"]
    assert (ws.order(), ws.lines("history")) == before
    return message.replace(str(ws.root), "ROOT").split("\n")


def follow_advice(ws, lines):
    advice = next(line for line in lines if line.startswith("  try: packctl "))
    ws.run(*shlex.split(advice.removeprefix("  try: packctl ").split(", ")[0]))


@pytest.fixture
def sea(ws):
    ws.pack("hull_1.0")
    ws.pack("hull_2.0")
    ws.pack("mast", 'title: Mast\nrequires <"hull<2">\n')
    ws.pack("ship", "version: 1.0\nrequires <mast>\n")
    ws.pack("ferry", 'requires <"hull>=2">\n')
    return ws


def test_a_version_clash_with_a_loaded_pack(sea):
    sea.run("load", "hull", "ferry")
    lines = refusal(sea, "load", "ship")
    assert lines == [
        "cannot load ship: only one version of hull can be loaded, not both 1.0 and 2.0",
        "  you asked for ship",
        "  ship 1.0 requires mast (ROOT/ship.pack/Info:2)",
        "  mast requires hull<2 (ROOT/mast.pack/Info:2)",
        "  but hull 2.0 is loaded, because",
        "    you asked for ferry",
        "    ferry requires hull>=2 (ROOT/ferry.pack/Info:1)",
        "  try: packctl load --replace ship",
        "  try: change the rule at ROOT/mast.pack/Info:2",
    ]
    follow_advice(sea, lines)
    assert sea.order() == ["hull", "mast", "ship"]


def test_a_version_clash_between_the_lines_of_a_list(sea):
    (sea.top / "order.txt").write_text("ferry\n\nship\n")
    assert refusal(sea, "apply", "order.txt") == [
        "order.txt:3: cannot load ship: only one version of hull can be loaded, not both 1.0 and 2.0",
        "  order.txt:1 lists ferry",
        "  ferry requires hull>=2 (ROOT/ferry.pack/Info:1)",
        "  order.txt:3 lists ship",
        "  ship 1.0 requires mast (ROOT/ship.pack/Info:2)",
        "  mast requires hull<2 (ROOT/mast.pack/Info:2)",
        "  try: leave out ferry or ship",
        "  try: change the rule at ROOT/mast.pack/Info:2",
    ]


def test_a_conflict(sea):
    sea.pack("storm", "conflicts <mast>\n")
    sea.run("load", "ship")
    lines = refusal(sea, "load", "storm>=0")
    assert lines == [
        "cannot load storm>=0: storm conflicts with mast",
        "  you asked for storm>=0",
        "  storm conflicts with mast (ROOT/storm.pack/Info:1)",
        "  but mast is loaded, because",
        "    you asked for ship",
        "    ship 1.0 requires mast (ROOT/ship.pack/Info:2)",
        "  try: packctl load --replace 'storm>=0'",
        "  try: change the rule at ROOT/storm.pack/Info:1",
    ]
    follow_advice(sea, lines)
    assert sea.order() == ["storm"]


def test_a_cycle(ws):
    ws.pack("farm", "requires <hen>\n")
    ws.pack("hen", "requires <egg>\n")
    ws.pack("egg", "title: Egg\nloadAfter <hen>\n")
    assert refusal(ws, "load", "farm") == [
        "cannot load farm: the rules form a cycle: hen -> egg -> hen",
        "  you asked for farm",
        "  farm requires hen (ROOT/farm.pack/Info:1)",
        "  hen requires egg (ROOT/hen.pack/Info:1)",
        "  egg loads after hen (ROOT/egg.pack/Info:2)",
        "  try: remove one of these rules, such as that at ROOT/egg.pack/Info:2",
    ]


def test_a_dependency_that_is_not_there(sea):
    sea.pack("raft", "requires <\n  mast,\n  ferri\n>\n")
    assert refusal(sea, "load", "raft") == [
        "cannot load raft: no pack is named ferri",
        "  you asked for raft",
        "  raft requires ferri (ROOT/raft.pack/Info:3)",
        "  did you mean ferry?",
        "  searched: ROOT",
        "  try: install ferri, or correct ROOT/raft.pack/Info:3",
    ]


def test_a_version_that_is_not_there(sea):
    sea.pack("liner", "requires <hull_3>\n")
    assert refusal(sea, "load", "liner") == [
        "cannot load liner: no version of hull fits hull_3",
        "  you asked for liner",
        "  liner requires hull_3 (ROOT/liner.pack/Info:1)",
        "  available: 2.0, 1.0",
        "  try: install a version of hull that fits, or change ROOT/liner.pack/Info:1",
    ]


def test_an_invalid_dependency(sea):
    sea.pack("mast", "title: Mast\nrequires <hull rope>\n")
    lines = refusal(sea, "load", "ship")
    assert lines.pop(3).startswith("  ROOT/mast.pack/Info:2: expected ")
    assert lines == [
        "cannot load ship: mast is invalid",
        "  you asked for ship",
        "  ship 1.0 requires mast (ROOT/ship.pack/Info:2)",
        "  try: mend ROOT/mast.pack/Info:2",
    ]


def test_a_clash_that_only_a_search_finds_cites_every_rule(ws):
    ws.pack("car", 'requires <"petrol | diesel", "cell | panel">\n')
    for fuel in ("petrol", "diesel"):
        ws.pack(fuel, "conflicts <cell, panel>\n")
    ws.pack("cell")
    ws.pack("panel")
    lines = refusal(ws, "load", "car")
    assert lines[1:4] == ["  you asked for car", "  car requires petrol | diesel (ROOT/car.pack/Info:1)",
                          "  car requires cell | panel (ROOT/car.pack/Info:1)"]
    assert sorted(lines[4:-1]) == [f"  {fuel} conflicts with {other} (ROOT/{fuel}.pack/Info:1)"
                                   for fuel in ("diesel", "petrol") for other in ("cell", "panel")]


def test_unloading_what_is_required(sea):
    sea.run("load", "ship")
    lines = refusal(sea, "unload", "hull")
    assert lines == [
        "cannot unload hull: mast requires it",
        "  you asked for ship",
        "  ship 1.0 requires mast (ROOT/ship.pack/Info:2)",
        "  mast requires hull<2 (ROOT/mast.pack/Info:2)",
        "  try: packctl unload --cascade hull, which also unloads mast, ship",
    ]
    follow_advice(sea, lines)
    assert sea.order() == []


def test_a_move_against_a_rule(sea):
    sea.pack("flag")
    sea.run("load", "hull_1.0", "flag", "ship")
    lines = refusal(sea, "move", "hull", "--last")
    assert lines[:2] == ["cannot move hull to the end: it has to come before mast",
                         "  mast requires hull<2 (ROOT/mast.pack/Info:2)"]
    follow_advice(sea, lines)
    assert sea.order() == ["flag", "hull", "mast", "ship"]


@pytest.mark.parametrize("command", [
    ["load", "hull>>2"], ["load", "ship", "--before", "hull", "--after", "hull"],
    ["load", "ship", "--with", "x", "--without", "X"], ["unload", "hull", "--all"], ["unload"],
    ["move", "hull"], ["move", "hull", "--first", "--last"],
])
def test_a_request_that_makes_no_sense_is_a_usage_error(sea, command):
    sea.run("load", "hull_1.0")
    sea.run(*command, status=2)
    assert sea.order() == ["hull"]
