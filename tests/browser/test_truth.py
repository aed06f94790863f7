"""The pages show what is in force, and say what a change brings with it."""

from playwright.sync_api import expect
from rig import RING, crossing, frame, wait_for
from steps import PAGES, go, press, send

# Each is a tab that is cut off, covered or out of sight.
BROKEN_TABS = """() => [...document.querySelectorAll("nav a")].filter((tab) => {
    const { left, right, top, bottom } = tab.getBoundingClientRect();
    const isOnTop = document.elementFromPoint((left + right) / 2, (top + bottom) / 2) === tab;
    return tab.scrollWidth > tab.clientWidth || left < 0 || right > document.documentElement.clientWidth || !isOnTop;
}).map((tab) => tab.text)"""


def test_tune_refuses_in_words_and_programs_and_restores_say_what_they_do(taught, visit, screen, screenshots, tmp_path):
    taught.show([frame()] * 3)
    page = visit(taught.url, screen)
    toast, dialog = page.locator("#toast"), page.locator("dialog[open]")
    go(page, "Tune")
    threshold, width = page.get_by_label("Threshold as a number"), page.get_by_label("Width")
    expect(width).to_have_value("470")
    for field, typed, words in [
        (threshold, "95", "such as 0.95, and not “95”"),
        (width, "481", "only 480 pixels wide"),
    ]:
        field.fill(typed)
        field.press("Enter")
        expect(toast).to_contain_text(words)
        expect(field).to_have_value(typed)
    assert len(taught.get("changes")) == 1
    threshold.fill("0,95")
    threshold.press("Enter")
    expect(toast).to_contain_text("Saved the threshold")
    assert taught.get("status")["threshold"] == 0.95
    press(toast, "Undo")
    expect(page.locator("#effect")).to_contain_text("from the model")
    taught.call("PATCH", "programs/0", {"tuning": {"max_turn": 30}})
    expect(page.get_by_label("Largest turn")).to_have_value("30")

    go(page, "Station")
    expect(page.locator("#changes")).to_contain_text("Saved the program all (max turn from default to 30.0)")
    with taught.open(f"{taught.url}api/v1/backup") as backup:
        (tmp_path / "saved").write_bytes(backup.read())
    press(page, "New program")
    expect(dialog).to_contain_text("Copy the tuning of all: largest turn 30")
    expect(dialog.get_by_text("rejects every part")).to_be_visible()
    page.get_by_label("Name", exact=True).fill("rings")
    page.get_by_label(RING).check()
    page.get_by_label("Copy the tuning").uncheck()
    press(dialog, "Save")
    press(page, "Switch")
    expect(page.locator("#program")).to_have_text("Program: rings")
    assert taught.get("status")["max_turn"] == 180

    (tmp_path / "station.toml").write_text("region = [0, 0, 100, 100]")
    page.locator("#backup-file").set_input_files(tmp_path / "saved")
    press(dialog, "Restore")
    expect(dialog).to_contain_text("The program all runs now, in place of rings")
    expect(dialog).to_contain_text("the settings camera.frozen_ms, camera.latency_ms, camera.stall_ms, region")
    page.screenshot(path=screenshots / f"restored-{screen}.png")
    page.go_back()
    expect(page.locator("dialog")).to_have_count(0)

    go(page, "Station")
    taught.process.kill()
    expect(page.locator("#ready")).to_contain_text("No answer")
    for label in "Lock teaching", "New program":
        toast.evaluate("toast => toast.replaceChildren()")
        press(page, label)
        expect(toast).to_have_text("The station does not answer.")


def test_the_tabs_and_the_pages_fit_with_large_text_and_on_a_phones_side(taught, visit, screenshots):
    taught.carry("star")
    page = visit(taught.url, "phone")
    expect(page.locator("#verdict")).to_contain_text("REJECT")
    for width, height, text in (360, 740, 200), (740, 360, 100), (740, 360, 150):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate(f"document.documentElement.style.fontSize = '{text}%'")
        for name in reversed(PAGES):
            go(page, name)
            expect(page.locator({**PAGES, "Classes": ".class"}[name]).first).to_be_attached()
            assert page.evaluate("document.documentElement.scrollWidth") == width, (name, width, text)
        expect(page.locator(".settling")).to_have_count(0)
        assert page.evaluate(BROKEN_TABS) == []
        page.screenshot(path=screenshots / f"tabs-{width}-{text}.png")


def test_a_clock_that_differs_from_the_browsers_is_named(station, visit):
    page = visit(station.url)
    expect(page.locator("#program")).to_contain_text("all")
    expect(page.locator("#faults")).not_to_contain_text("clock")
    page.clock.set_system_time(station.get("status")["time"] / 1000 + 14 * 3600)
    expect(page.locator("#faults")).to_contain_text("The station's clock and this device's differ")


def test_parts_of_another_size_stop_the_line_until_somebody_says_that_they_were_wrong(taught, visit):
    page = visit(taught.url)
    for _ in range(4):
        taught.show(crossing("ring", zoom=1.25))
    expect(page.locator("#ready")).to_contain_text("Not ready")
    press(page, "They were wrong parts")
    press(page.locator("dialog[open]"), "The camera has not moved")
    expect(page.locator("#ready")).to_contain_text("✓ Ready")


def test_no_page_shows_or_saves_what_is_stale(taught, visit):
    taught.call("PUT", "lot", {"lot": "first"})
    send(taught, [0], "ring")
    taught.call("PUT", "lot", {"lot": "second", "reset_counts": True})
    assert taught.get("status")["counts"]["passed"] == 0
    send(taught, [0, 0], "ring")
    page = visit(f"{taught.url}#report", "phone")
    report, csv, held = page.locator(".report"), page.locator("#span-csv"), []
    expect(report).to_be_visible()
    page.route("**/report.html?lot=first*", lambda route: held.append(route))
    page.locator("#span select").select_option("first")
    wait_for(lambda: page.wait_for_timeout(10) or held)
    page.locator("#span select").select_option("second")
    expect(report).to_contain_text("the lot second")
    with page.expect_response("**/report.html?lot=first*") as late:
        held[0].continue_()
    late.value.finished()
    page.wait_for_timeout(300)
    assert "the lot second" in report.inner_text() and "lot=second" in csv.get_attribute("href")
    page.get_by_label("From").fill("2020-01-01T00:00")
    assert report.count() == 0 and csv.get_attribute("href") is None

    go(page, "Classes")
    press(page, "Limits")
    page.get_by_label("Look closely").uncheck()
    taught.call("PATCH", "classes/1/close-look", {"sensitivity": 70})
    press(page, "Save")
    expect(page.locator("dialog[open]")).to_contain_text("Somebody has changed these limits")
    assert taught.get("classes/1")["close_look"] == {"on": True, "sensitivity": 70}
    press(page, "Cancel")

    go(page, "Tune")
    page.get_by_label("Smallest", exact=True).fill("90")
    page.get_by_label("Largest", exact=True).fill("80")
    press(page, "Apply sizes")
    expect(page.locator("#toast")).to_contain_text("largest part")
    expect(page.locator("#toast")).not_to_contain_text("_")
    expect(page.get_by_label("Smallest", exact=True)).to_have_value("90")
    assert page.evaluate("scrollY") > 0
    go(page, "Station")
    wait_for(lambda: page.evaluate("scrollY") == 0)
