"""The mount, the export, the PhysicsFS adapter and `cat` agree with a model, and so with each other."""
import random
import shutil

import pytest

from harness import write_files
from trees import Game, contents, try_to_mount

IDS = [f"t.p{number}" for number in range(4)]
PATHS = ["top", "gfx/a", "gfx/b", "gfx/deep/c", "snd/é", "snd/d", "packs/e"]


class World:
    def __init__(self, ws, seed):
        self.ws, self.random, self.writes, self.order = ws, random.Random(seed), 0, []
        self.packs = {pack: {} for pack in IDS}
        for pack in IDS:
            self.replace(pack)

    def spell(self, path):
        return "/".join(self.random.choice([str.lower, str.upper, str.title])(name) for name in path.split("/"))

    def text(self):
        """Mostly of one size, so that the size does not give an edit away."""
        self.writes += 1
        return f"{self.writes:04}" * self.random.choice([1, 1, 1, 0, 5000])

    def replace(self, pack):
        path = self.ws.root / f"{pack}.pack"
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        self.packs[pack] = {self.spell(path): self.text() for path in self.random.sample(PATHS, 4)}
        self.ws.pack(pack, "", self.packs[pack], zipped=self.random.random() < 0.5)

    def edit(self, pack):
        files, folder, key = self.packs[pack], self.ws.root / f"{pack}.pack", self.random.choice(PATHS)
        path = next((path for path in files if path.lower() == key), self.spell(key))
        if path in files and self.random.random() < 0.3:
            del files[path]
            if folder.is_dir():
                (folder / path).unlink()
        else:
            files[path] = self.text()
            if folder.is_dir():
                write_files(folder, {path: files[path]})
        if not folder.is_dir():
            self.ws.pack(pack, "", files, zipped=True)

    def step(self):
        """Runs exactly one command."""
        pack, choice = self.random.choice(IDS), self.random.random()
        others = [other for other in self.order if other != pack]
        if choice < 0.45:
            self.replace(pack) if choice < 0.1 else self.edit(pack)
            self.ws.run(*self.random.choice([["order"], ["status"], ["list"], ["ls"], ["provides", pack]]), status=None)
        elif pack not in self.order:
            self.ws.run("load", pack)
            self.order.append(pack)
        elif choice < 0.85 and others:
            before = self.random.choice(others)
            self.ws.run("move", pack, "--before", before)
            others.insert(others.index(before), pack)
            self.order = others
        else:
            self.ws.run("unload", pack)
            self.order = others

    def winners(self):
        return {path.lower(): text for pack in self.order for path, text in self.packs[pack].items()}


def folded(files):
    result = {path.lower(): text for path, text in files.items()}
    assert len(result) == len(files)
    return result


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_way_to_the_files_agrees(ws, seed):
    world, merged, out = World(ws, seed), ws.top / "merged", ws.top / "out"
    helper, reason = try_to_mount(ws, merged)
    game = Game(ws)
    game.do("packs")
    spellings = [world.spell(path) for path in PATHS]
    for step in range(30):
        world.step()
        winners = world.winners()
        # These two come first, before any further command could bring them up to date.
        if helper:
            # By name too: the kernel has cached these, the absent ones included.
            named = {path: (merged / path).read_text() for path in spellings if (merged / path).exists()}
            mounted = contents(merged)
            assert folded(named) == folded(mounted) == winners, step
        assert folded(game.contents()) == winners, step
        assert "kept" not in ws.run("export", out).stdout
        assert folded(contents(out)) == winners, step
        assert not helper or mounted == contents(out), step
        if winners:
            assert [file["text"] for file in ws.json("cat", *winners)["files"]] == list(winners.values()), step
    game.end()
    if not helper:
        pytest.skip(f"the export, the adapter and cat agree; the mount was left out: {reason}")
