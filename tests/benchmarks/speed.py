"""Times `identify` beside OpenCV with an int8 ResNet-18 in ONNX Runtime: from a 720p JPEG to an answer, on one core.

python speed.py PROGRAM [STATION]

STATION is a folder of photographs with a sub-folder for each class. Without it, the parts are drawn.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import run
from timeit import timeit

import cv2
import numpy as np
import onnxruntime
import peers
import torch
from episodes import folders, pictures
from onnxruntime import quantization
from parts import draw, lines
from PIL import Image, ImageOps

FRAMES_A_CLASS, ROUNDS = 10, 7


def film(photographs: list[Image.Image], folder: Path) -> list[Path]:
    """As a camera would give them. Without noise, a frame would decode too quickly."""
    folder.mkdir(parents=True)
    for number, photograph in enumerate(photographs):
        middle = np.asarray(ImageOps.fit(photograph.convert("RGB"), (720, 720)), np.float32)
        frame = np.pad(middle, [(0, 0), (280, 280), (0, 0)], "edge")
        frame += np.random.default_rng(number).normal(0, 3, frame.shape)
        Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg", quality=85, subsampling=1)
    return sorted(folder.iterdir())


def feed(frame: Path) -> dict[str, np.ndarray]:
    small = cv2.resize(cv2.imread(str(frame)), (peers.SIDE, peers.SIDE))[..., ::-1]
    return {"pixels": ((small / np.float32(255) - peers.MEAN) / peers.STD).transpose(2, 0, 1)[None]}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, frames: list[Path]) -> None:
        self.feeds = map(feed, frames)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def assemble_peer(views: list[Path], scratch: Path) -> Callable[[list[Path]], object]:
    floats, integers, example = scratch / "f32.onnx", scratch / "int8.onnx", torch.from_numpy(feed(views[0])["pixels"])
    torch.onnx.export(peers.network("ResNet-18"), (example,), floats, input_names=["pixels"], dynamo=False)
    kinds = {"quant_format": quantization.QuantFormat.QOperator, "activation_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(floats, integers, Calibration(views), per_channel=True, **kinds)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(integers, options)

    def embed(frames: list[Path]) -> np.ndarray:
        vectors = np.concatenate([runtime.run(None, feed(frame))[0] for frame in frames])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    library = embed(views)
    return lambda frames: (embed(frames) @ library.T).argmax(1)


def milliseconds(job: Callable[[list[Path]], object], frames: list[Path]) -> float:
    """For one frame. A run on the first alone takes the start-up out."""
    whole, start = (timeit(partial(job, some), number=1) for some in (frames, frames[:1]))
    return 1000 * (whole - start) / (len(frames) - 1)


def main(program: str, scratch: Path, station: Path | None) -> None:
    if station:
        paths = [pictures(station, each.name) for each in folders(station)]
        spaced = [each[:: max(1, len(each) // FRAMES_A_CLASS)][: FRAMES_A_CLASS + 1] for each in paths]
        classes = [[Image.open(station / path).copy() for path in each] for each in spaced]
    else:
        classes = [[draw(design, turn, radius=30) for turn in range(FRAMES_A_CLASS + 1)] for design in range(12)]
    views = [film(each[:1], scratch / "views" / str(number))[0] for number, each in enumerate(classes)]
    frames = film([photograph for each in classes for photograph in each[1:]], scratch / "frames")
    run([program, "enroll", "--data", scratch / "data", "--from", scratch / "views"], check=True, capture_output=True)

    def ours(some: list[Path]) -> list[dict[str, object]]:
        return lines(program, "identify", "--data", scratch / "data", "--json", *some)

    looked_at = sum(answer["difference"] is not None for answer in ours(frames))
    theirs = assemble_peer(views, scratch)
    rounds = [(milliseconds(ours, frames), milliseconds(theirs, frames)) for _ in range(ROUNDS)]
    own, peer = map(median, zip(*rounds, strict=True))
    print(f"identify {own:.1f} ms, the peer {peer:.1f} ms, a ratio of {median(a / b for a, b in rounds):.2f}")
    print(f"{looked_at} of the {len(frames)} frames were looked at closely")


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder), Path(sys.argv[2]) if sys.argv[2:] else None)
