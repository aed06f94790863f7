"""Chutes, and carrying classes between stations."""

import re
import subprocess
from pathlib import Path

from playwright.sync_api import expect
from rig import wait_for
from steps import go, press, send, teach_by_tap


def test_a_chute_is_chosen_and_reaches_the_verdict(station, visit, screen):
    page = visit(station.url, screen)
    teach_by_tap(page, station, "bar", "bar")
    go(page, "Station")
    press(page, "Chutes")
    page.get_by_role("dialog").get_by_label("bar").fill("3")
    press(page, "Save")
    wait_for(lambda: station.get("status")["program"]["chutes"] == {"1": 3})
    assert send(station, [0.6], "bar")["chute"] == 3
    assert "chute" not in send(station, [0.6], "star")


def test_an_export_brings_a_deleted_class_back_with_its_fingerprint(station, visit, tmp_path):
    page = visit(station.url, "desktop")
    teach_by_tap(page, station, "bar", "bar & <b>")
    teach_by_tap(page, station, "ring", "ring")
    wait_for(lambda: len(station.get("status")["fingerprints"]) == 2)
    before = station.get("status")["fingerprints"]
    (tmp_path / "api/v1").mkdir(parents=True)
    (tmp_path / "api/v1/status").write_bytes(station.open(f"{station.url}api/v1/status").read())
    manual = (Path(__file__).parents[2] / "docs/station.md").read_text()
    script = re.search(r"```sh\n(classes\(\).*?)```", manual, re.DOTALL)[1]

    def behind():
        words = ["sh", "-c", script, "sh", tmp_path.as_uri(), station.url.rstrip("/")]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout

    go(page, "Station")
    press(page, "Export classes…")
    page.get_by_role("dialog").get_by_label("ring").uncheck()
    with page.expect_download() as download:
        press(page.get_by_role("dialog"), "Export")
    assert behind() == ""
    station.call("DELETE", "classes/1")
    wait_for(lambda: behind().endswith(": bar & <b>\n"))

    page.locator("#classes-file").set_input_files(download.value.path())
    press(page.get_by_role("dialog"), "Import")
    expect(page.locator("#toast")).to_contain_text("Added 1 class, and replaced 0")
    wait_for(lambda: station.get("status")["fingerprints"] == before)
    press(page.locator("#toast"), "Undo")
    wait_for(lambda: len(station.get("classes")) == 1)
