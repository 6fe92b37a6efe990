"""The part "save": from a saved file to its bytes in a running game."""
from pathlib import Path

from runner import Bench, Figures, Parts
from workload import BIG_PACK, WORK_PACK, workload


def saves(bench: Bench, folder: Path, loaded: str, *unloaded: str) -> Figures:
    with bench.home(folder) as home:
        home.packctl("load", loaded if loaded == BIG_PACK else "org.bench.all")
        return home.measure("packd-save", loaded, *unloaded)


def rows(bench: Bench, shrink: int) -> None:
    few = 20_000 // shrink
    cases = [("among {:,}", "mixed", 1_000_000, [WORK_PACK]), ("in a pack of {:,}", "loose", 200_000, [BIG_PACK]),
             ("and one in an unloaded pack of {:,}", "loose", 200_000, [WORK_PACK, BIG_PACK])]
    for where, kind, count, packs in cases:
        small, large = (workload(bench.store, kind, size) for size in (few, count // shrink))
        before, after = bench.medians(lambda: saves(bench, small, *packs), lambda: saves(bench, large, *packs))
        work, other = f"a saved file, {where.format(count // shrink)}", f"{few:,} files"
        bench.row(f"{work}: to its bytes", "us", after["us"], other, before["us"], at_most=2)
        bench.row(f"{work}: on to a diff and a search", "us", after["searched_us"], other, before["searched_us"])


def parts(bench: Bench, shrink: int) -> Parts:
    return {"save": lambda: rows(bench, shrink)}
