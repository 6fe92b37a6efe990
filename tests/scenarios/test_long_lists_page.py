"""The examples of docs/long-lists.md. test_games.py has the one for Luanti."""
import re

from authoring import save
from harness import SOURCE, zip_bytes


def test_the_examples_run_as_written(ws):
    for name in "abcdefg":
        ws.pack(f"t.{name}")
    for version in (1, 2):
        ws.run("install", save(ws, f"org.example.maps_{version}.pack", zip_bytes({"x": str(version)})))
    ws.run("load", "*")
    order = ws.order()
    blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/long-lists.md").read_text(), re.DOTALL)
    said = "".join(ws.execute("sh", "-ec", block).stdout for block in blocks if "minetestserver" not in block)
    for line in ("trial\t7\t", "dropped\torg.example.maps\t2\t", "org.example.maps\t1"):
        assert line in said.splitlines()
    assert ws.order() == order and len(ws.lines("history")) == 1 and ws.lines("profile", "list") == []
    assert (ws.root / "org.example.maps_1.pack").exists()
