"""Scores the program on sets of real photographs, through its command line.

python figures.py PROGRAM SET...

A set is a folder of pictures with an `episodes.json`, which lists episodes. In each, `enrol` has every class's pictures
by its name, and `queries` has pairs of a picture and its class, which is null for a stranger or a damaged part.
"""

import json
import sys
import tempfile
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
from parts import lines

VIEWS = (1, 5, 20)
# Its part fills the picture.
WHOLE = {"screwblock"}


def score(program: str, folder: Path, episode: dict[str, Any], views: int) -> list[float]:
    """Accuracy, AUROC, good parts accepted and others passed. One class is ranked by difference, and several by score."""
    pictures, truths = zip(*episode["queries"], strict=True)
    with tempfile.TemporaryDirectory() as data:
        flags = ["--data", data, *(["--whole"] if folder.name in WHOLE else [])]
        for name, taught in episode["enrol"].items():
            paths = [str(folder / picture) for picture in taught[:views]]
            run([program, "enroll", *flags, "--name", name, *paths], check=True, capture_output=True)
        answers = lines(program, "identify", *flags, "--json", *(folder / picture for picture in pictures))
    field, sign = ("score", 1) if len(episode["enrol"]) > 1 else ("difference", -1)
    likeness = np.array([-np.inf if answer[field] is None else sign * answer[field] for answer in answers])
    nearest, named = (np.array([answer[key] for answer in answers], object) for key in ("nearest", "class"))
    is_good = np.array([truth is not None for truth in truths])
    good, others = likeness[is_good, None], likeness[~is_good]
    shares = [
        (nearest == truths)[is_good],
        (good > others) + 0.5 * (good == others),
        (named == truths)[is_good],
        (named != truths)[~is_good],
    ]
    return [100 * float(np.mean(share)) for share in shares]


if __name__ == "__main__":
    print("| set | views | accuracy | AUROC | good accepted | others passed |")
    for folder in map(Path, sys.argv[2:]):
        episodes = json.loads((folder / "episodes.json").read_text())
        most = max(map(len, episodes[0]["enrol"].values()))
        for views in sorted({min(views, most) for views in VIEWS}):
            means = np.mean([score(sys.argv[1], folder, episode, views) for episode in episodes], axis=0)
            print("|", " | ".join([folder.name, str(views), *(f"{mean:.1f}" for mean in means)]), "|", flush=True)
