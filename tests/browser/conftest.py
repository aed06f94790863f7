import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from rig import PATIENCE_S, PROGRAM, RING, SETTINGS, Station, crossing, frame

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="session")
def launch():
    """Starts Chromium, or a program that stands in front of it."""
    assert CHROMIUM, "Chromium is not on the PATH; name it in CHROMIUM"
    with sync_playwright() as playwright:
        yield lambda program=CHROMIUM: playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="session")
def chromium(launch):
    return launch()


@pytest.fixture
def visit(chromium):
    """Opens the console. A script's error, a broken security policy or a request to another host fails the test."""
    problems = []
    with contextlib.ExitStack() as contexts:

        def open_page(url, screen="desktop", browser=chromium, **options):
            page = contexts.enter_context(browser.new_context(**SCREENS[screen], **options)).new_page()
            page.set_default_timeout(1000 * PATIENCE_S)
            page.on("pageerror", problems.append)
            page.on("console", lambda note: "Content Security Policy" in note.text and problems.append(note.text))
            page.on(
                "request",
                lambda asked: asked.url.startswith((url.split("#")[0], "data:")) or problems.append(asked.url),
            )
            page.goto(url)
            return page

        yield open_page
    assert problems == []


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture(scope="session")
def ring_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ring")
    (folder / "ring.jpg").write_bytes(frame("ring"))
    subprocess.run([PROGRAM, "enroll", "--data", folder / "data", "--name", RING, folder / "ring.jpg"], check=True)
    return folder / "data"


@pytest.fixture(scope="session")
def fifty_rejects(ring_library, tmp_path_factory):
    """Stars, bars and wedges by turns, each at another angle. The last is a bar."""
    data = shutil.copytree(ring_library, tmp_path_factory.mktemp("rejects") / "data")
    kinds = ["star", "bar", "wedge"]
    frames = [each for number in range(50) for each in crossing(kinds[number % 3], turn=number)]
    (data.parent / "belt.mjpeg").write_bytes(b"".join(frames))
    subprocess.run([PROGRAM, "run", "--data", data, "--source", data.parent / "belt.mjpeg"], check=True)
    return data


@pytest.fixture(scope="session")
def wedge_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wedges")
    film = folder / "wedges.mjpeg"
    film.write_bytes(b"".join(each for turn in range(20) for each in crossing("wedge", turn=turn)))
    subprocess.run([PROGRAM, "enroll", "--data", folder / "data", "--name", "wedge", film], check=True)
    return folder / "data"


def run(folder, data=None, settings=""):
    if data:
        shutil.copytree(data, folder / "data")
    (folder / "station.toml").write_text(SETTINGS + settings)
    flags = ["--data", folder / "data", "--config", folder / "station.toml", "--source", "-"]
    with Station("run", *flags, "--listen", "127.0.0.1:0") as station:
        yield station


@pytest.fixture
def station(tmp_path):
    yield from run(tmp_path)


@pytest.fixture
def taught(tmp_path, ring_library):
    """A station that knows the ring, and has a region in its settings file."""
    yield from run(tmp_path, ring_library, "region = [0, 0, 470, 270]")


@pytest.fixture
def wedges(tmp_path, wedge_library):
    """A station that has been taught the wedge by running."""
    yield from run(tmp_path, wedge_library)


@pytest.fixture
def backlog(tmp_path, fifty_rejects):
    yield from run(tmp_path, fifty_rejects)


@pytest.fixture
def released(tmp_path):
    """A station with a library of format version 1."""
    (tmp_path / "data").mkdir()
    shutil.copy(Path(__file__).parents[1] / "formats/1/library.sqlite3", tmp_path / "data")
    yield from run(tmp_path)


@pytest.fixture
def screenshots(tmp_path):
    return Path(os.environ.get("SCREENSHOTS", tmp_path))
