"""Which pictures of a set are taught, and which are asked about.

A set of parts is a folder STATION/CLASS/picture, with a station for each camera or shoot. A set of defects has the
folders `good` and `bad`. Either may instead fix its episodes in an `episodes.json`, as a list of `Episode`s.
"""

import json
import random
from pathlib import Path
from typing import TypedDict

EPISODES_OF_PARTS, EPISODES_OF_DEFECTS = 12, 4
VIEWS_OF_PARTS, VIEWS_OF_DEFECTS = 5, 20
QUESTIONS_A_CLASS = 10
# Its part fills the picture.
WHOLE = {"screwblock"}


class Episode(TypedDict):
    enrol: dict[str, list[str]]
    # Pairs of a picture and its class, which is None for a stranger or a damaged part.
    queries: list[tuple[str, str | None]]


def pictures(folder: Path, name: Path | str) -> list[str]:
    found = (path for path in (folder / name).iterdir() if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    return sorted(str(path.relative_to(folder)) for path in found)


def folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.iterdir() if path.is_dir() and not path.name.startswith("."))


def of_defects(folder: Path, chance: random.Random) -> Episode:
    good = pictures(folder, "good")
    chance.shuffle(good)
    views = min(VIEWS_OF_DEFECTS, len(good) // 2)
    queries: list[tuple[str, str | None]] = [(picture, "good") for picture in good[views:]]
    return {"enrol": {"good": good[:views]}, "queries": queries + [(bad, None) for bad in pictures(folder, "bad")]}


def of_parts(folder: Path, station: Path, chance: random.Random) -> Episode:
    classes = folders(station)
    taught = chance.sample(classes, round(2 * len(classes) / 3))
    episode: Episode = {"enrol": {}, "queries": []}
    for each in classes:
        # Neighbours by name are often neighbouring frames, so a gap lies between the views and the questions.
        own = pictures(folder, each.relative_to(folder))
        early, late = own[: max(1, len(own) // 3)], own[(len(own) + 1) // 2 :]
        if each in taught:
            episode["enrol"][each.name] = chance.sample(early, min(VIEWS_OF_PARTS, len(early)))
        asked = chance.sample(late, min(QUESTIONS_A_CLASS, len(late)))
        episode["queries"] += [(picture, each.name if each in taught else None) for picture in asked]
    return episode


def prepare(folder: Path) -> list[Episode]:
    if (fixed := folder / "episodes.json").exists():
        return json.loads(fixed.read_text())
    chance = random.Random(1)
    if (folder / "bad").is_dir():
        return [of_defects(folder, chance) for _ in range(EPISODES_OF_DEFECTS)]
    stations = [station for station in folders(folder) if len(folders(station)) >= 3]
    if not stations:
        raise SystemExit(f"{folder} has neither `good` and `bad`, nor a station's folder with three or more classes")
    return [of_parts(folder, stations[number % len(stations)], chance) for number in range(EPISODES_OF_PARTS)]
