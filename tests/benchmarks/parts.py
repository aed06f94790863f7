"""Drawn parts, and the program that is measured on them."""

import io
import json
import socket
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

BELT = (205, 210, 200)


def draw(
    design: int,
    turn: float = 0.0,
    size: tuple[int, int] = (160, 160),
    centre: tuple[int, int] = (80, 80),
    radius: int = 55,
) -> Image.Image:
    """The part with the number `design`, on a noisy belt."""
    random = np.random.default_rng(design)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) + random.uniform(0, 0.5, 9) + turn
    corners = centre + radius * random.uniform(0.45, 1, (9, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
    picture = Image.new("RGB", size, BELT)
    colour = tuple(random.integers(0, 140, 3))
    ImageDraw.Draw(picture).polygon([tuple(corner) for corner in corners], fill=colour, outline="black", width=2)
    noise = np.random.default_rng(abs(int(centre[0]))).integers(0, 6, (size[1], size[0], 1), np.uint8)
    return Image.fromarray(np.asarray(picture) + noise)


def jpeg(picture: Image.Image) -> bytes:
    """As a webcam sends it."""
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85, subsampling="4:2:2")
    return encoded.getvalue()


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


def enroll(program: str, data: Path, designs: range, count: int = 1) -> None:
    views = data.with_name(f"views-{designs.start}")
    for design in designs:
        (views / str(design)).mkdir(parents=True)
        for view in range(count):
            draw(design, turn=0.3 * view).save(views / str(design) / f"{view}.png")
    subprocess.run([program, "enroll", "--data", data, "--from", views], check=True, capture_output=True)


def queries(folder: Path, designs: range) -> list[Path]:
    folder.mkdir()
    for design in designs:
        draw(design, turn=1.0).save(folder / f"{design}.png")
    return sorted(folder.iterdir())


def lines(*command: str | Path) -> list[Any]:
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in printed.splitlines()]
