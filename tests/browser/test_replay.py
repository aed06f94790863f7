"""Teaching on a recording."""

import subprocess

from playwright.sync_api import expect
from rig import Station, frame, wait_for
from steps import IS_BOX_IN_THE_MIDDLE, expect_verdict, press


def test_a_part_is_taught_on_a_paused_video_and_passes_in_the_loop(tmp_path, visit, screenshots, screen):
    frames = [frame()] * 4 + [frame("star", x) for x in range(-90, 600, 30)] + [frame()] * 4
    record = ["ffmpeg", "-v", "error", "-f", "mjpeg", "-i", "-", "-q:v", "2", tmp_path / "belt.avi"]
    subprocess.run(record, input=b"".join(frames), check=True)
    flags = ["--data", tmp_path / "data", "--source", tmp_path / "belt.avi", "--listen", "127.0.0.1:0"]
    with Station("run", "--replay", *flags) as station:
        page = visit(station.url, screen)
        position = page.locator("#position")
        expect(position).to_have_text("Frame 31 of 31")
        expect_verdict(page, 1, "REJECT")

        press(page, "Rewind")
        for number in range(1, 16):
            expect(position).to_have_text(f"Frame {number} of 31")
            press(page, "Step")
        expect(position).to_have_text("Frame 16 of 31")
        wait_for(lambda: station.get("live")["frame"] == 31 + 16)
        wait_for(lambda: page.evaluate(IS_BOX_IN_THE_MIDDLE))
        page.screenshot(path=screenshots / f"replay-{screen}.png")
        page.locator("#picture").click()
        page.get_by_label("Name of a new class").fill("star")
        press(page, "Teach as a new class")
        expect(page.locator("#toast")).to_contain_text("Taught star (1 view)")

        page.get_by_label("Loop").check()
        press(page, "Play")
        wait_for(lambda: station.get("status")["passed"] >= 3)
        press(page, "Pause")
        expect(page.locator("#play")).to_have_text("Play")
        expect(page.locator("#verdict")).to_contain_text("star")
        assert station.get("status")["fault_counts"] == {}


def test_the_belt_is_learnt_from_a_replay_that_has_reached_its_end(tmp_path, visit):
    (tmp_path / "belt.mjpeg").write_bytes(frame() * 60)
    flags = ["--data", tmp_path / "data", "--source", tmp_path / "belt.mjpeg", "--listen", "127.0.0.1:0"]
    with Station("run", "--replay", *flags) as station:
        page = visit(f"{station.url}#tune")
        wait_for(lambda: station.get("status")["replay"]["paused"])
        press(page, "Learn the empty belt…")
        press(page, "Start")
        wait_for(lambda: station.get("status")["frames"] == 120)
        press(page, "Finish learning")
        expect(page.locator("#toast")).to_contain_text("Learnt the empty belt")
