"""Teaches runs of good parts that are drawn by chance, and counts what the rest of each set gets.

python draws.py PROGRAM SET...

A fixed run can be a lucky one. Sets without the folders `good` and `bad` are passed over.
"""

import random
import statistics
import sys
import tempfile
from pathlib import Path
from subprocess import run

from episodes import WHOLE, of_defects
from parts import lines

DRAWS = 20


def shares(program: str, folder: Path, seed: int) -> list[float]:
    """Good parts that are known, good pictures that pass with all else that they show, and bad parts that are known."""
    episode = of_defects(folder, random.Random(seed))
    with tempfile.TemporaryDirectory() as data:
        flags = ["--data", data, *(["--whole"] if folder.name in WHOLE else [])]
        taught = [str(folder / picture) for picture in episode["enrol"]["good"]]
        run([program, "enroll", *flags, "--run", "--name", "good", *taught], check=True, capture_output=True)
        answers = lines(program, "identify", *flags, "--json", *(folder / each for each, _ in episode["queries"]))
    asked = list(zip(answers, episode["queries"], strict=True))
    good, bad = ([answer for answer, (_, truth) in asked if truth == kind] for kind in ("good", None))
    counts = [
        [answer["verdict"] == "known" for answer in good],
        [answer["passed"] for answer in good],
        [answer["verdict"] == "known" for answer in bad],
    ]
    return [100 * statistics.mean(each) for each in counts]


if __name__ == "__main__":
    print("| set | good accepted | good pictures passed | bad passed |")
    for folder in (folder for folder in map(Path, sys.argv[2:]) if (folder / "bad").is_dir()):
        columns = zip(*(shares(sys.argv[1], folder, seed) for seed in range(DRAWS)), strict=True)
        cells = [f"{statistics.mean(column):.1f} ({min(column):.0f} to {max(column):.0f})" for column in columns]
        print("|", " | ".join([folder.name, *cells]), "|", flush=True)
