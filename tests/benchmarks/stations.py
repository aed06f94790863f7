"""Scores the program on simulated stations of flat-lying parts, which the example `stations` has drawn.

python stations.py PROGRAM FOLDER
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
from parts import lines

Answer = dict[str, Any]


def ask(program: str, station: Path, is_run: bool) -> list[tuple[Path, Answer]]:
    with tempfile.TemporaryDirectory() as data:
        for folder in sorted((station / "run").iterdir()):
            pictures = sorted(folder.iterdir())
            # Every part of a run is good, so a technician would confirm any that is set aside.
            taught = ["--run", "--force", *pictures] if is_run else pictures[:1]
            run([program, "enroll", "--data", data, "--name", folder.name, *taught], check=True, capture_output=True)
        questions = sorted([*station.glob("good/*/*.png"), *station.glob("*/*/*/*.png")])
        return list(zip(questions, lines(program, "identify", "--data", data, "--json", *questions), strict=True))


def errors(parts: list[tuple[Path, Answer]]) -> list[list[float]]:
    """How far each part's angle is from its true turn, in degrees, and its sizes from the class's medians, in percent."""
    sizes = np.array([[answer["measures"][side] for side in ("length", "width")] for _, answer in parts])
    offsets = np.array([answer["measures"]["angle"] - float(path.stem.split("_")[1]) for path, answer in parts])
    gaps = np.abs((offsets[:, None] - offsets + 180) % 360 - 180)
    angles = gaps[gaps.sum(1).argmin()] if parts[0][0].parent.name.endswith("handed") else []
    return [list(angles), *(100 * np.abs(sizes / np.median(sizes, 0) - 1)).T.tolist()]


def report(program: str, stations: list[Path], is_run: bool) -> None:
    passes: dict[str, list[bool]] = defaultdict(list)
    accepted: dict[Path, list[tuple[Path, Answer]]] = defaultdict(list)
    pairs: dict[str, list[Answer]] = defaultdict(list)
    for path, answer in (pair for station in stations for pair in ask(program, station, is_run)):
        kind = path.parents[1].name
        if path.parents[2].name == "pairs":
            pairs[kind].append(answer)
            continue
        has_passed = answer["class"] == path.parent.name if kind == "good" else answer["verdict"] == "known"
        passes[kind].append(has_passed)
        if kind == "good" and has_passed:
            accepted[path.parent].append((path, answer))
        elif kind != "good" and not kind.startswith("defect"):
            passes["all strangers"].append(has_passed)
    print("After a run of 30 parts a class:" if is_run else "From one view a class:")
    for kind, outcomes in sorted(passes.items()):
        print(f"  {kind}: {100 * np.mean(outcomes):.1f}% passed, {sum(outcomes)} of {len(outcomes)}")
    for name, each in zip(
        ["angles within 2°", "lengths within 2%", "widths within 2%"], zip(*map(errors, accepted.values()))
    ):
        values = np.concatenate(each)
        print(f"  {name}: {100 * np.mean(values <= 2):.1f}% of {len(values)}; the median is {np.median(values):.2f}")
    for kind, answers in pairs.items():
        # A pair's picture has another size than the views, so `passed` is always false for it.
        known = [[part["verdict"] == "known" for part in answer["parts"]] for answer in answers]
        parted, merged = [all(parts) for parts in known if len(parts) == 2], known.count([True])
        print(
            f"  {len(answers)} {kind} pairs: {len(parted)} have two verdicts, {sum(parted)} two passes; {merged} pass as one"
        )


if __name__ == "__main__":
    for is_run in (False, True):
        report(sys.argv[1], sorted(Path(sys.argv[2]).iterdir()), is_run)
