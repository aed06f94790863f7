"""Times the end of a run of 100 parts on a running station: until it answers, and until the class is prepared.

python finish.py PROGRAM
"""

import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import parts
from PIL import Image

PARTS = 100
FRAME_RATE = 30
SIZE = (1280, 720)


def film() -> Iterator[Image.Image]:
    yield from [Image.new("RGB", SIZE, parts.BELT)] * 10
    for number in range(PARTS):
        for x in range(-260, 1700, 190):
            yield parts.draw(0, 0.37 * number, SIZE, (x + number % 7, 360), 250)


def finish(program: str, data: Path, frames: Iterable[bytes]) -> str:
    address = parts.free_address()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(route: str, body: dict[str, str]) -> Any:
        url, headers = f"http://{address}/api/v1/{route}", {"Content-Type": "application/json"}
        return json.loads(direct.open(urllib.request.Request(url, json.dumps(body).encode(), headers)).read() or "null")

    command = [program, "run", "--data", str(data), "--source", "-", "--listen", address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as station:
        assert station.stdin
        for number, frame in enumerate(frames):
            station.stdin.write(frame)
            station.stdin.flush()
            time.sleep(1 / FRAME_RATE if number else 2)
            if number == 0:
                post("run", {"purpose": "teach-new"})
        began = time.perf_counter()
        summary = post("run/finish", {})["summary"]
        answered = time.perf_counter() - began
        while not any(data.glob("patterns/[0-9]*")):
            assert station.poll() is None
            time.sleep(0.01)
        prepared = time.perf_counter() - began
    return f"a station's run: answered after {answered:.2f} s, prepared after {prepared:.2f} s. {summary}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(finish(sys.argv[1], Path(folder, "data"), [parts.jpeg(picture) for picture in film()]))
