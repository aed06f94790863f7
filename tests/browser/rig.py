"""A running station, and a camera that shows it drawn parts."""

import io
import json
import math
import os
import random
import re
import subprocess
import threading
import time
import urllib.request

from PIL import Image, ImageDraw, ImageFilter

PROGRAM = os.environ.get("EDGE_RUNTIME", "target/debug/edge-runtime")
PATIENCE_S = 120
SIZE = (480, 270)
# However busy the machine is, the drawn camera is never taken for a broken one.
SETTINGS = "camera = { stall_ms = 600_000, frozen_ms = 0, latency_ms = 1 }\n"
RING = "M8 flat washer DIN 125, zinc plated"
# Each corner as its reach and its angle, and the colour.
POLYGONS = {
    "star": ([(75 if corner % 2 else 28, corner * math.pi / 5) for corner in range(10)], (130, 80, 30)),
    "wedge": ([(60, 0), (45, 2), (55, 4)], (150, 30, 30)),
    "bar": ([(65, angle) for angle in (-0.25, 0.25, math.pi - 0.25, math.pi + 0.25)], (20, 50, 160)),
}
NOISE = Image.frombytes("RGB", SIZE, random.Random(1).randbytes(3 * SIZE[0] * SIZE[1]))


def draw_polygon(draw, part, centre, turn, scale=1, is_mirrored=False, colour=None):
    corners, own_colour = POLYGONS[part]
    corners = [(scale * reach, turn + (-angle if is_mirrored else angle)) for reach, angle in corners]
    draw.polygon(
        [(centre[0] + r * math.cos(angle), centre[1] + r * math.sin(angle)) for r, angle in corners],
        colour or own_colour,
    )


def frame(part=None, x=240, zoom=1, y=SIZE[1] // 2, turn=0, spot=0, blur=0, belt=(190, 200, 195), light=1, **shape):
    picture = Image.new("RGB", SIZE, belt)
    draw = ImageDraw.Draw(picture)
    if part == "ring":
        draw.ellipse((x - 45, y - 45, x + 45, y + 45), outline=(70, 70, 80), width=22)
    elif part:
        draw_polygon(draw, part, (x, y), turn, **shape)
    if spot:
        draw.circle((x, y), spot, fill=(235, 235, 225))
    if light != 1:
        picture = picture.point(lambda level: round(light * level))
    if blur:
        picture = picture.filter(ImageFilter.GaussianBlur(blur))
    if zoom != 1:
        window = [(side + sign * side / zoom) / 2 for sign in (-1, 1) for side in SIZE]
        picture = picture.resize(SIZE, box=window)
    encoded = io.BytesIO()
    Image.blend(picture.filter(ImageFilter.SMOOTH), NOISE, 0.02).save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def crossing(part, **pose):
    """The frames of a part that does not stop."""
    return [frame()] * 3 + [frame(part, x, **pose) for x in range(-60, 600, 60)] + [frame()] * 3


def wait_for(is_reached):
    deadline = time.monotonic() + PATIENCE_S
    while not is_reached():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)


class Station:
    def __init__(self, *arguments, prefix=()):
        command = [*prefix, PROGRAM, *arguments]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        notes = []
        for note in self.process.stderr:
            notes.append(note)
            if found := re.match(r"console at (\S+)", note.decode()):
                self.url = found[1]
                threading.Thread(target=self.process.stderr.read, daemon=True).start()
                return
        raise AssertionError(notes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def show(self, frames):
        self.process.stdin.write(b"".join(frames))
        self.process.stdin.flush()

    def bring(self, part, zoom=1):
        """The part comes to rest in the middle."""
        self.show([frame()] * 4 + [frame(part, x, zoom) for x in range(-90, 240, 30)] + [frame(part, 240, zoom)] * 15)

    def take_away(self, part):
        self.show([frame(part, x) for x in range(270, 600, 30)] + [frame()] * 4)

    def carry(self, part):
        self.bring(part)
        self.take_away(part)

    def call(self, method, route, body=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}api/v1/{route}", data, headers, method=method)
        with self.open(request) as answer:
            return json.loads(answer.read() or "null")

    def open(self, request):
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE_S)

    def get(self, route):
        return self.call("GET", route)
