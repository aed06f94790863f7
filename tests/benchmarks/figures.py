"""Scores the program on sets of real photographs, through its command line, and beside its peers.

python figures.py PROGRAM SET...

`episodes.py` says how a set is laid out.
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from subprocess import run

import numpy as np
import peers
from episodes import WHOLE, Episode, prepare
from parts import lines

VIEWS = (1, 5, 20)


def ranking(episode: Episode, answers: Iterable[tuple[str | None, float]]) -> list[float]:
    """Accuracy and AUROC, from each question's nearest class and its likeness to that."""
    truths = np.array([truth for _, truth in episode["queries"]], object)
    nearest, likeness = (np.array(column, object) for column in zip(*answers, strict=True))
    is_good = np.array([truth is not None for truth in truths])
    good, others = likeness[is_good, None], likeness[~is_good]
    return [100 * np.mean((nearest == truths)[is_good]), 100 * np.mean((good > others) + 0.5 * (good == others))]


def score(program: str, folder: Path, episode: Episode, count: int) -> list[float]:
    """Accuracy, AUROC, good parts accepted and others passed; then each peer's accuracy and AUROC."""
    views = {name: [folder / picture for picture in taught[:count]] for name, taught in episode["enrol"].items()}
    asked, truths = [folder / each for each, _ in episode["queries"]], [truth for _, truth in episode["queries"]]
    with tempfile.TemporaryDirectory() as data:
        flags = ["--data", data, *(["--whole"] if folder.name in WHOLE else [])]
        for name, paths in views.items():
            run([program, "enroll", *flags, "--name", name, *map(str, paths)], check=True, capture_output=True)
        answers = lines(program, "identify", *flags, "--json", *asked)
    # One class is ranked by difference, and several by score.
    field, sign = ("score", 1) if len(views) > 1 else ("difference", -1)
    figures = ranking(episode, [(a["nearest"], -np.inf if a[field] is None else sign * a[field]) for a in answers])
    named = list(zip((answer["class"] for answer in answers), truths, strict=True))
    figures.append(100 * float(np.mean([name == truth for name, truth in named if truth is not None])))
    figures.append(100 * float(np.mean([name is not None for name, truth in named if truth is None])))
    dinov2 = peers.by_cosine if len(views) > 1 else peers.by_patches
    figures += ranking(episode, dinov2("DINOv2-small", views, asked))
    return figures + ranking(episode, peers.by_cosine("ResNet-18", views, asked))


if __name__ == "__main__":
    print("| set | views | accuracy | AUROC | good accepted | others passed | DINOv2-small | ResNet-18 |")
    for folder in map(Path, sys.argv[2:]):
        episodes = prepare(folder)
        most = max(map(len, episodes[0]["enrol"].values()))
        for count in sorted({min(count, most) for count in VIEWS}):
            means = np.mean([score(sys.argv[1], folder, episode, count) for episode in episodes], axis=0)
            cells = [f"{mean:.1f}" for mean in means]
            cells = [folder.name, str(count), *cells[:4], " / ".join(cells[4:6]), " / ".join(cells[6:])]
            print("|", " | ".join(cells), "|", flush=True)
        peers.features.cache_clear()
