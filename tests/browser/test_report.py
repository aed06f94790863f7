"""Lots, the counters, the report, and the aid for focus."""

import csv
import re

from playwright.sync_api import expect
from rig import RING, crossing, frame
from steps import go, press

LOT = '=HYPERLINK("x")<img src=x onerror="fail()">'


def test_a_lot_is_set_counted_reported_printed_and_exported(taught, visit, screen, screenshots):
    page = visit(taught.url, screen, timezone_id="Asia/Tokyo")
    taught.show(crossing("ring"))
    expect(page.locator("#passed")).to_have_text("1")
    press(page, "Lot…")
    page.get_by_role("textbox", name="Lot").fill(LOT)
    press(page, "Set")
    expect(page.locator("#since")).to_have_text(re.compile(rf"Since .*\d.* · Lot {re.escape(LOT)}"))
    taught.show(crossing("ring") + crossing("star"))
    expect(page.locator("#counters dd")).to_contain_text(["1", "1", "50%"])
    press(page, "Reset…")
    press(page, "Reset")
    expect(page.locator("#counters dd")).to_contain_text(["0", "0", "–"])

    go(page, "Report")
    report = page.locator(".report")
    for words in "Parts3", "time zone Asia/Tokyo", f"{RING}20100.00%", f"Began the lot {LOT}", "Unfamiliar1":
        expect(report).to_contain_text(words)
    expect(report.locator(".rejects img")).not_to_have_js_property("naturalWidth", 0)
    page.screenshot(path=screenshots / f"report-{screen}.png", full_page=True)
    page.locator("#span select").select_option(LOT)
    expect(report.locator("h2")).to_have_text(f"Report on the lot {LOT}, station {taught.get('about')['host']}")
    expect(report).to_contain_text("Yield50.00%")
    with page.expect_download() as download:
        go(page, "CSV")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as table:
        assert [(row["passed"], row["lot"]) for row in csv.DictReader(table)] == [
            ("false", f"'{LOT}"),
            ("true", f"'{LOT}"),
        ]

    page.emulate_media(media="print")
    expect(report).to_be_visible()
    for control in "nav", "#span":
        expect(page.locator(control)).to_be_hidden()
    page.screenshot(path=screenshots / f"printed-{screen}.png", full_page=True)


def test_the_aid_tells_a_blurred_picture_from_a_sharp_one_and_names_too_much_light(station, visit, screenshots):
    page = visit(station.url, "phone")
    page.get_by_text("Focus and exposure").click()
    station.show([frame("ring", blur=6)])
    expect(page.locator("#sharpness")).to_have_text(re.compile(r"Sharpness (\d|1[0-5]),"))
    station.show([frame("ring")])
    expect(page.locator("#sharpness")).to_have_text(re.compile(r"Sharpness [3-9]\d,"))
    expect(page.locator("#exposure")).to_contain_text("0.0% is white")
    station.show([frame("ring", belt=(255, 255, 255))])
    expect(page.locator("#exposure")).to_contain_text("Too bright")
    page.screenshot(path=screenshots / "aid-phone.png", full_page=True)
