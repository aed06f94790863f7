"""The program under test, with a named pipe for its camera."""

import io
import json
import os
import re
import signal
import subprocess
import threading
import time

from PIL import Image, ImageDraw

PROGRAM = os.path.abspath(os.environ.get("EDGE_RUNTIME", "target/debug/edge-runtime"))
PATIENCE_S = 60
SHAPES = {
    "wedge": ((170, 30, 30), [(-30, 22), (30, 22), (-22, -26)]),
    "bar": ((20, 50, 160), [(-36, -9), (36, -9), (36, 9), (-36, 9)]),
    "stranger": ((20, 110, 40), [(0, -34), (9, -9), (34, 0), (9, 9), (0, 34), (-9, 9), (-34, 0), (-9, -9)]),
}
# Drawn frames have no noise, and the tests may share a slow machine.
CAMERA = "[camera]\nfrozen_ms = 0\nstall_ms = 60000\nmax_gap_ms = 60000\nlatency_ms = 1\n"


def until(condition, interval=0.02):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(interval)
    return value


def jpeg(shape=None, x=160):
    picture = Image.new("RGB", (320, 128), (0, 0, 0) if shape == "dark" else (210, 212, 205))
    if shape in SHAPES:
        colour, corners = SHAPES[shape]
        ImageDraw.Draw(picture).polygon([(x + across, 64 + down) for across, down in corners], fill=colour)
    picture.save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


def crossing(shape):
    return [jpeg()] * 4 + [jpeg(shape, x) for x in range(-32, 353, 32)] + [jpeg()] * 4


def command(folder, *words):
    return subprocess.run(
        [PROGRAM, *words], cwd=folder, input="", capture_output=True, text=True, timeout=PATIENCE_S, check=False
    )


class Station:
    def __init__(self, folder, settings, mode, recording=None):
        self.folder, self.still, self.moving = folder, jpeg(), []
        (folder / "station.toml").write_text(f"{CAMERA}[trigger]\nmode = '{mode}'\ntimeout_ms = 60000\n{settings}")
        source = folder / "camera"
        if recording:
            source.mkdir()
            for number, frame in enumerate(frame for shape in recording for frame in crossing(shape)):
                (source / f"{number}.jpg").write_bytes(frame)
        elif not source.exists():
            os.mkfifo(source)
        with open(folder / "out", "w") as out, open(folder / "log", "w") as log:
            words = [
                "run",
                "--data",
                folder / "data",
                "--config",
                folder / "station.toml",
                "--source",
                source,
                "--json",
            ]
            self.process = subprocess.Popen([PROGRAM, *words], stdout=out, stderr=log)
        if not recording:
            threading.Thread(target=self.film, args=[source], daemon=True).start()

    def film(self, pipe):
        while self.process.poll() is None:
            try:
                with open(pipe, "wb", buffering=0) as camera:
                    while True:
                        camera.write(self.moving.pop(0) if self.moving else self.still)
                        time.sleep(0.04)
            except BrokenPipeError:
                time.sleep(0.1)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def verdicts(self):
        return [json.loads(line) for line in (self.folder / "out").read_text().split("\n")[:-1]]

    def says(self, pattern):
        def found():
            has_ended, match = self.process.poll() is not None, re.search(pattern, self.log, re.MULTILINE)
            assert match or not has_ended, self.log
            return match

        return until(found)

    def show(self, shape):
        """Slides a part to the middle, and leaves it there."""
        self.moving = [jpeg()] * 6 + [jpeg(shape, x) for x in range(32, 161, 32)] + [jpeg(shape)] * 6
        self.still = jpeg(shape)
        until(lambda: not self.moving)

    def convey(self, *shapes):
        """Lets parts cross the view, and waits for their verdicts."""
        for shape in shapes:
            expected = len(self.verdicts) + 1
            self.moving = crossing(shape)
            until(lambda expected=expected: not self.moving and len(self.verdicts) >= expected)

    def demand(self, count=1):
        """Triggers by signal. Signals that wait together merge, so each waits for its verdict."""
        for _ in range(count):
            expected = len(self.verdicts) + 1
            self.process.send_signal(signal.SIGUSR1)
            until(lambda expected=expected: len(self.verdicts) >= expected)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0
