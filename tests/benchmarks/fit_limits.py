"""Fits the priors of all checks together, and writes them to `models/limits.json` and into `models/parts.onnx`.

python fit_limits.py BUILD STATIONS PHOTOGRAPHS

BUILD holds `edge-runtime` and the example `evidence`. STATIONS has been drawn by `stations --for-fitting`, and PHOTOGRAPHS
is a set of parts as `episodes.py` describes it. Neither may be a test set. The fit starts from the present file.

The verdict is worked out again here, on arrays, since a fit asks for it thousands of times. The fit stops if that
disagrees with the program.
"""

import copy
import hashlib
import json
import math
import sys
from pathlib import Path
from typing import Any

import cma
import numpy as np
import onnx
from evidence import Evidence, Floats, gather, photographed, simulated
from numpy.typing import NDArray

Limits = dict[str, Any]
MODELS = Path(__file__).resolve().parents[2] / "models"
# By the source and the number of parts taught: what a rejected good part, a passed stranger and a passed defect cost.
COSTS = {
    ("simulated", 30): (1.0, 2.0, 2.0),
    ("simulated", 5): (1.0, 1.5, 0.6),
    ("simulated", 1): (1.0, 3.0, 0.0),
    ("photographed", 5): (1.0, 4.0, 0.0),
    ("photographed", 1): (1.3, 4.0, 0.0),
}
# One view could accept nearly all good parts by passing nearly all damage, so the share of that is bounded too.
MOST_DEFECTS_FROM_ONE_VIEW = 0.6
COST_BEYOND = 10
# What the square of a value's logarithmic change costs, so that one which the data hardly touches stays.
INERTIA = 0.02
MARGIN = 1.5


def limit(found: Evidence, check: str, limits: Limits, room: Floats) -> Floats:
    """By question, candidate and try."""
    place, prior, learning = found.checks.index(check), limits["checks"][check], limits["learning"]
    logarithm, prior_share = np.log(prior["prior"]), np.ones(1)
    for samples, most in (found.earlier, learning["borrowed_samples"]), (found.own, np.inf):
        usual, count = prior["noise"] + samples.medians[place], samples.counts[place]
        excess = np.log(np.clip((prior["noise"] + samples.numbers[place]) / usual[:, None], 1, learning["outlier"]))
        squares = 2 * np.nansum(excess**2, 1) + learning["spread_samples"] * learning["spread"] ** 2
        shown = np.log(usual) + prior["spreads"] * np.sqrt(squares / (count + learning["spread_samples"]))
        shown = np.maximum(shown, np.log(prior["floor"]))
        left = 1 / (1 + (np.clip(count - 1, 0, most) / learning["prior_samples"]) ** 2)
        logarithm, prior_share = left * logarithm + (1 - left) * shown, left * prior_share
    tightening = room[..., None] ** prior_share[found.poses] if check == "look" else 1
    return np.clip(np.exp(logarithm)[found.poses] * tightening, prior["floor"], prior["cap"])


def judge(found: Evidence, limits: Limits) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each question, whether it is known, and whether as its own class."""
    reach, rows = limits["reach"], np.arange(len(found.kinds))
    room = np.clip(reach["per_other"] * found.distances[:, [1, 0, 0]] ** reach["other_power"], reach["least"], 1)
    checks = [check for check in found.checks if check != "proportion"]
    numbers = found.numbers[[found.checks.index(check) for check in checks]]
    bounds = np.stack([limit(found, check, limits, room) for check in checks])
    tries = np.logical_and.reduce(numbers <= bounds)
    passes = tries.any(2) & (
        found.distances <= np.minimum(reach["widest"], found.distances[:, :1] + reach["shortlist"])
    )
    best, known = np.zeros(len(rows), int), passes[:, 0].copy()

    rivalled = np.flatnonzero(passes[:, 1:].any(1))
    is_second, each = (tries[..., 1] & ~tries[..., 0])[rivalled], np.arange(len(rivalled))
    numbers, bounds = (
        np.where(is_second, both[..., 1], both[..., 0]) for both in (numbers[:, rivalled], bounds[:, rivalled])
    )
    misfit = ((numbers[..., None] / np.minimum(bounds[..., None], bounds[:, :, None])) ** 2).sum(0)
    misfit += (found.distances[rivalled, :, None] / reach["widest"]) ** 2
    leader = best[rivalled]
    for rank in 1, 2:
        leader = np.where(
            passes[rivalled, rank] & (misfit[each, rank, leader] < misfit[each, leader, rank]), rank, leader
        )
    ties = (
        passes[rivalled]
        & (MARGIN * misfit[each, leader] >= misfit[each, :, leader])
        & (np.arange(3) != leader[:, None])
    )
    best[rivalled], known[rivalled] = leader, passes[rivalled, leader] & ~ties.any(1)
    return known, known & found.is_own[rows, best]


def rates(found: Evidence, limits: Limits) -> Floats:
    """The shares of good parts that are rejected, of wrong parts that pass, and of defects and twins that do."""
    (known, is_right), is_good = judge(found, limits), found.kinds == "good"
    is_defect = np.char.startswith(found.kinds, "defect") | (found.kinds == "twin")
    strangers = [known[found.kinds == kind].mean() for kind in np.unique(found.kinds[~is_good & ~is_defect])]
    # Each kind of stranger counts the same, or the few mirror images would hardly count.
    wrong = np.mean(strangers) + (known & ~is_right)[is_good].mean()
    return np.array([1 - is_right[is_good].mean(), wrong, known[is_defect].sum() / max(1, is_defect.sum())])


def fit(sets: dict[tuple[str, int], Evidence], start: Limits) -> Limits:
    limits = copy.deepcopy(start)
    free = [(limits["reach"], key) for key in ("widest", "per_other", "other_power", "least")]
    # Nothing of `learning` is free. Left to the fit, a second view would move a limit too far, and the prior spread would
    # take the place of the samples' own, since simulated classes all spread much alike and real ones do not.
    # No wrong part here differs in tint alone, so the priors of those checks cannot be fitted.
    free += [(limits["checks"][check], "noise") for check in ("lightness", "colour")]
    for check in "mirror", "length", "shape", "look":
        free += [(limits["checks"][check], key) for key in ("prior", "noise", "spreads")]
    # No simulated part is as even as a pressed or printed one, so drawn parts have set this noise and all floors.
    # Its spreads cost much the same from 1.4 to 1.7, so they are held in the middle.
    free += [(limits["checks"]["difference"], "prior")]
    # The priors of `edge`, `holes` and the gauges were set by hand, on these stations and on drawn parts.
    # Every wrong size here is wrong both ways, which either check alone would refuse.
    limits["checks"]["width"] = limits["checks"]["length"]
    first = np.array([table[key] for table, key in free])

    def loss(changes: Floats) -> float:
        for (table, key), value in zip(free, first * np.exp(changes), strict=True):
            table[key] = float(f"{value:.3g}")
        for prior in limits["checks"].values():
            prior["prior"] = min(max(prior["prior"], prior["floor"]), prior["cap"])
        shares = {name: rates(found, limits) for name, found in sets.items()}
        errors = sum(float(np.dot(costs, shares[name])) for name, costs in COSTS.items())
        excess = max(0.0, shares["simulated", 1][2] - MOST_DEFECTS_FROM_ONE_VIEW)
        return errors + COST_BEYOND * excess + INERTIA * float(np.sum(np.square(changes)))

    options = {"seed": 1, "verbose": -9, "maxfevals": 4000, "popsize": 24}
    loss(cma.CMAEvolutionStrategy(np.zeros(len(free)), 0.2, options).optimize(loss).mean)
    return limits


def write(limits: Limits) -> None:
    (MODELS / "limits.json").write_text(json.dumps(limits, indent=2) + "\n")
    model = onnx.load(MODELS / "parts.onnx")
    metadata = next(json.loads(entry.value) for entry in model.metadata_props if entry.key == "twinsight.metadata")
    metadata["calibration"].pop("crowding", None)
    text = json.dumps({**metadata, "limits": limits}, separators=(",", ":"))
    onnx.helper.set_model_props(
        model, {"twinsight.version": "2", "twinsight.metadata": text, "twinsight.sha256": "0" * 64}
    )
    body = model.SerializeToString()[:-64]
    (MODELS / "parts.onnx").write_bytes(body + hashlib.sha256(body).hexdigest().encode())


def main(build: Path, stations: Path, photographs: Path) -> None:
    start, sets = json.loads((MODELS / "limits.json").read_text()), {}
    write(start)
    for source, parts in COSTS:
        lessons = simulated(stations, parts) if source == "simulated" else photographed(photographs, parts)
        found = sets[source, parts] = gather(build, MODELS / "parts.onnx", list(lessons))
        if (agreement := np.mean(judge(found, start)[0] == found.known)) < 0.99:
            raise SystemExit(f"only {agreement:.1%} of the verdicts here are the program's; bring `judge` up to date")
    limits = fit(sets, start)
    # No episode ignores size. A ratio is as unsure as its two measures together.
    length = limits["checks"]["length"]
    limits["checks"]["proportion"] = length | {
        key: round(math.sqrt(2) * length[key], 3) for key in ("prior", "noise", "floor")
    }
    write(limits)
    for (source, parts), found in sets.items():
        rejected, wrong, defects = 100 * rates(found, limits)
        print(
            f"{source}, {parts} taught: {100 - rejected:.1f}% accepted; {wrong:.1f}% wrong and {defects:.1f}% defects passed"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
