"""The numbers that the program's verdicts rest on, for many episodes, as arrays."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from episodes import prepare
from numpy.typing import NDArray

Floats = NDArray[np.float64]
CANDIDATES, TRIES = 3, 2


@dataclass
class Lesson:
    """What one library is taught, and each question's picture, its class if it is a good part, and its kind."""

    pictures: dict[str, list[Path]]
    flags: list[str]
    questions: list[tuple[Path, str | None, str]]


@dataclass
class Samples:
    """By check and pose, padded with NaN."""

    numbers: Floats
    medians: Floats
    counts: NDArray[np.int64]

    @staticmethod
    def of(poses: list[list[list[float]]], checks: int) -> "Samples":
        numbers = np.full((checks, len(poses), max(1, *map(len, poses))), np.nan)
        for place, samples in enumerate(poses):
            numbers[:, place, : len(samples)] = np.abs(np.array(samples, float)).reshape(-1, checks).T
        medians = np.ma.median(np.ma.masked_invalid(numbers), 2).filled(0)
        return Samples(numbers, medians, np.isfinite(numbers).sum(2))


@dataclass
class Evidence:
    """The last five are by question, then by candidate, and then by the pose that is tried."""

    checks: list[str]
    own: Samples
    earlier: Samples
    kinds: NDArray[np.str_]
    # Whether the program itself named the part, rightly or not.
    known: NDArray[np.bool_]
    is_own: NDArray[np.bool_]
    distances: Floats
    poses: NDArray[np.int64]
    numbers: Floats


def simulated(folder: Path, parts: int) -> Iterator[Lesson]:
    """Of stations that the example `stations` has drawn. More than five parts are taught by running."""
    for station in sorted(folder.iterdir()):
        pictures = {each.name: sorted(each.iterdir())[:parts] for each in sorted((station / "run").iterdir())}
        lesson = Lesson(pictures, ["--run", "--force"] if parts > 5 else [], [])
        good = sorted(station.glob("good/*/*.png")) + sorted(station.glob("aged/*/*.png"))
        lesson.questions += [(path, path.parent.name, "good") for path in good]
        lesson.questions += [(path, None, path.parents[1].name) for path in sorted(station.glob("bad/*/*/*.png"))]
        yield lesson


def photographed(folder: Path, views: int) -> Iterator[Lesson]:
    for episode in prepare(folder):
        pictures = {name: [folder / each for each in taught[:views]] for name, taught in episode["enrol"].items()}
        questions = [(folder / each, truth, "good" if truth else "other") for each, truth in episode["queries"]]
        yield Lesson(pictures, [], questions)


def ask(build: Path, model: Path, lesson: Lesson) -> tuple[list[Any], list[Any]]:
    """The lines of the example `evidence`, and those of `identify`."""

    def printed(*command: Path | str) -> bytes:
        return subprocess.run(command, check=True, capture_output=True).stdout

    asked = [question[0] for question in lesson.questions]
    with tempfile.TemporaryDirectory() as data:
        station: list[Path | str] = ["--data", data, "--model", model]
        for name, pictures in lesson.pictures.items():
            printed(build / "edge-runtime", "enroll", *station, "--name", name, *lesson.flags, *pictures)
        found = printed(build / "examples/evidence", data, model, *asked)
        answers = printed(build / "edge-runtime", "identify", *station, "--json", *asked)
    return [json.loads(line) for line in found.splitlines()], [json.loads(line) for line in answers.splitlines()]


def gather(build: Path, model: Path, lessons: list[Lesson]) -> Evidence:
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda lesson: ask(build, model, lesson), lessons))
    checks = results[0][0][0]["checks"]
    kinds = np.array([kind for lesson in lessons for _, _, kind in lesson.questions])
    known = np.array([answer["verdict"] == "known" for _, answers in results for answer in answers])
    shape = (len(kinds), CANDIDATES)
    is_own, distances, poses = np.zeros(shape, bool), np.full(shape, 1e3), np.zeros((*shape, TRIES), np.int64)
    numbers = np.full((len(checks), *shape, TRIES), 1e3)
    own: list[list[list[float]]] = []
    earlier: list[list[list[float]]] = []
    row = 0
    for lesson, ((library, *parts), _) in zip(lessons, results, strict=True):
        first_pose = {}
        for name, samples in library["classes"].items():
            first_pose[name] = len(own)
            own += samples
            earlier += [[sample for pose in samples[:place] for sample in pose] for place in range(len(samples))]
        for (_, truth, _), candidates in zip(lesson.questions, parts, strict=True):
            for rank, candidate in enumerate(candidates):
                is_own[row, rank], distances[row, rank] = candidate["class"] == truth, candidate["distance"]
                for attempt, (pose, found) in enumerate(candidate["poses"]):
                    poses[row, rank, attempt] = first_pose[candidate["class"]] + pose
                    numbers[:, row, rank, attempt] = np.nan_to_num(np.abs(np.array(found, float)))
            row += 1
    samples = Samples.of(own, len(checks)), Samples.of(earlier, len(checks))
    return Evidence(checks, *samples, kinds, known, is_own, distances, poses, numbers)
