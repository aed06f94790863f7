"""Imports ResNet-18 and DINOv2-small as PyTorch exports them, and checks both against ONNX Runtime."""

import argparse
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnxruntime
from parts import draw, lines, queries

MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32).reshape(2, 1, 3, 1, 1)
MAX_SHARE_OF_SPREAD = 0.001


def export(name: str, path: Path) -> None:
    import timm
    import torch
    import transformers

    if name == "resnet18":
        network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
    else:
        network = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    torch.onnx.export(network.eval(), (torch.zeros(1, 3, 224, 224),), path)


def check(network: Path, programs: Path, scratch: Path) -> None:
    for design, turn in np.ndindex(3, 2):
        (scratch / "classes" / str(design)).mkdir(parents=True, exist_ok=True)
        draw(design, turn).save(scratch / "classes" / str(design) / f"{turn}.png")
    model = scratch / "model.onnx"
    command: list[str | Path] = ["import", "--onnx", network, "--data", scratch / "classes", "--out", scratch]
    subprocess.run([programs / "host-trainer", *command], check=True)
    answers = lines(programs / "examples/embed", model, *queries(scratch / "queries", range(10, 18)))

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(network, options)

    def embed(pixels: list[int]) -> np.ndarray:
        levels = np.array(pixels, np.float32).reshape(1, 3, 224, 224) / 255
        return runtime.run(None, {runtime.get_inputs()[0].name: (levels - MEAN) / STD})[-1][0]

    theirs = np.array([embed(answer["pixels"]) for answer in answers])
    ours = np.array([answer["embedding"] for answer in answers])
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    share = np.linalg.norm(ours - theirs, axis=1).max() / np.linalg.norm(ours[:, None] - ours, axis=2).mean()
    print(f"{network.name}: the largest error is {share:.1e} of the distance between pictures")
    assert share <= MAX_SHARE_OF_SPREAD

    feed = {runtime.get_inputs()[0].name: np.zeros((1, 3, 224, 224), np.float32)}
    seconds = min(timeit.repeat(lambda: runtime.run(None, feed), number=1, repeat=30))
    print(f"{network.name}: ONNX Runtime {1000 * seconds:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built host-trainer and examples")
    parser.add_argument("networks", type=Path, help="where the exported networks are kept")
    args = parser.parse_args()
    args.networks.mkdir(parents=True, exist_ok=True)
    for name in ["resnet18", "dinov2"]:
        network = args.networks / f"{name}.onnx"
        if not network.exists():
            export(name, network)
        with tempfile.TemporaryDirectory() as scratch:
            check(network, args.programs, Path(scratch))


if __name__ == "__main__":
    main()
