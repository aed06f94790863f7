"""What a user would otherwise assemble: a pretrained network at 224 pixels, and a nearest neighbour."""

from functools import cache
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from PIL import Image

SIDE = 224
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
TURNS = range(0, 360, 45)
WORST_SHARE = 0.01


@cache
def network(name: str) -> torch.nn.Module:
    if name == "ResNet-18":
        return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    return transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()


@cache
@torch.inference_mode()
def features(name: str, path: Path, turn: int = 0) -> np.ndarray:
    """Rows of unit length: the whole picture's, and then, from DINOv2, each patch's."""
    picture = Image.open(path).convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    picture = picture.rotate(turn, Image.Resampling.BICUBIC, fillcolor=picture.getpixel((0, 0)))
    pixels = (np.asarray(picture, np.float32) / 255 - MEAN) / STD
    output = network(name)(torch.from_numpy(pixels).permute(2, 0, 1)[None])
    rows = output if name == "ResNet-18" else output.last_hidden_state[0]
    return torch.nn.functional.normalize(rows, dim=1).numpy()


def by_cosine(name: str, views: dict[str, list[Path]], asked: list[Path]) -> list[tuple[str, float]]:
    """Each picture's nearest class, and its likeness to that."""
    classes = [each for each, paths in views.items() for _ in paths]
    library = np.stack([features(name, path)[0] for paths in views.values() for path in paths])
    cosines = [library @ features(name, path)[0] for path in asked]
    return [(classes[each.argmax()], float(each.max())) for each in cosines]


def by_patches(name: str, views: dict[str, list[Path]], asked: list[Path]) -> list[tuple[str, float]]:
    """For one class: how like any of the turned views' patches a picture's least familiar ones are."""
    [(own, paths)] = views.items()
    library = np.concatenate([features(name, path, turn)[1:] for path in paths for turn in TURNS])
    nearest = [np.sort((features(name, path)[1:] @ library.T).max(1)) for path in asked]
    return [(own, float(each[: round(WORST_SHARE * len(each))].mean())) for each in nearest]
