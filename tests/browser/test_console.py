import pytest
from playwright.sync_api import expect
from rig import SIZE, frame, wait_for
from steps import expect_verdict, go, press, teach_by_tap

MARKUP = '<img src=x onerror="fail()"> & Ø'


def test_teach_flag_a_stranger_correct_it_and_restore(station, visit, tmp_path):
    page = visit(station.url)
    expect(page.locator("#verdict")).to_contain_text("NOT READY")
    teach_by_tap(page, station, "ring", MARKUP)
    station.carry("ring")
    expect_verdict(page, 2, "PASS", MARKUP)

    go(page, "Station")
    with page.expect_download() as download:
        go(page, "Back up")
    download.value.save_as(tmp_path / "ring.backup")

    go(page, "Live")
    station.carry("star")
    expect_verdict(page, 3, "REJECT", "Unfamiliar")

    go(page, "Review")
    star = page.locator(".record").first
    expect(star).to_contain_text(f"Nearest: {MARKUP}")
    for picture in star.locator("img").nth(0), star.locator("img").nth(1):
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    press(star, "New or other class…")
    page.get_by_label("Name of a new class").fill("star")
    press(page, "Teach as a new class")
    expect(page.locator("#toast")).to_contain_text("Taught star")
    expect(page.locator(".record")).to_have_count(1)
    press(page, "Rightly rejected")
    expect(page.locator(".record")).to_have_count(0)
    go(page, "Live")
    station.carry("star")
    expect_verdict(page, 4, "PASS", "star")

    go(page, "Station")
    (tmp_path / "bad.backup").write_text("no backup")
    page.locator("#backup-file").set_input_files(tmp_path / "bad.backup")
    press(page, "Restore")
    expect(page.locator("dialog[open]")).to_contain_text("nothing was changed")
    press(page, "Cancel")
    assert len(station.get("classes")) == 2
    page.locator("#backup-file").set_input_files(tmp_path / "ring.backup")
    press(page, "Restore")
    expect(page.locator("dialog[open] h2")).to_have_text("Restored 1 class.")
    press(page, "Close")
    go(page, "Classes")
    expect(page.locator(".class h2")).to_have_text([MARKUP])
    go(page, "Live")
    station.carry("star")
    expect_verdict(page, 5, "REJECT")
    expect(page.locator("#counters dd")).to_contain_text(["2", "3", "40%"])

    go(page, "Review")
    press(page.locator(".record").first, f"This is {MARKUP}")
    press(page, f"Teach as {MARKUP}")
    expect(page.locator("#toast")).to_contain_text("(2 views)")
    go(page, "Classes")
    press(page, "Views")
    page.get_by_role("button", name="Remove", exact=True).last.click()
    press(page, "Remove the view")
    expect(page.locator(".views img")).to_have_count(1)
    assert station.get("classes/1/views")[0]["id"] == 1
    press(page, "Close")
    press(page, "Delete")
    press(page.locator("dialog[open]"), "Delete")
    expect(page.locator(".class")).to_have_count(0)


def test_tune_switch_program_and_lock_on_a_phone(station, visit):
    page = visit(station.url, "phone")
    teach_by_tap(page, station, "ring", "ring")
    go(page, "Station")
    press(page, "New program")
    page.get_by_label("Name", exact=True).fill("no rings")
    press(page, "Save with no class")
    press(page, "Switch")
    expect(page.locator("#program")).to_have_text("Program: no rings")
    go(page, "Live")
    station.carry("ring")
    expect_verdict(page, 2, "REJECT", "Not in this program", "ring")

    go(page, "Tune")
    expect(page.locator("#effect")).to_contain_text("1 of the last 1 score")
    expect(page.get_by_label("Width")).to_have_value(str(SIZE[0]))
    area = page.locator("#region .picture").bounding_box()
    for start, end in [((0.25, 0.3), (0.75, 0.8)), ((0.5, 0.55), (0.4, 0.45)), ((0.65, 0.7), (0.9, 1.2))]:
        for (x, y), act in (start, page.mouse.down), (end, page.mouse.up):
            page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"])
            act()
    press(page, "Apply region")
    expect(page.locator("#toast")).to_contain_text("Saved the region")
    assert station.get("status")["region"] == pytest.approx([72, 54, 360, 216], abs=3)

    default = station.get("status")["threshold"]
    # A third of the way along, clear of the thumb.
    slider = page.locator("#plot input")
    width, thumb = slider.bounding_box()["width"], 44
    slider.click(position={"x": thumb / 2 + (width - thumb) / 3, "y": thumb / 2})
    press(page, "Apply threshold")
    expect(page.locator("#toast")).to_contain_text("Saved the threshold")
    assert station.get("status")["threshold"] == pytest.approx(0.339, abs=0.02)
    press(page.locator("#threshold"), "Use the default")
    wait_for(lambda: station.get("status")["threshold"] == default)

    go(page, "Station")
    press(page, "Lock teaching")
    expect(page.locator("#locked")).to_be_visible()
    go(page, "Classes")
    press(page, "Rename")
    press(page.locator("dialog[open]"), "Rename")
    expect(page.locator("dialog[open]")).to_contain_text("Teaching is locked")


def test_a_fault_shows_its_remedy_and_a_dead_station_shows_no_verdict(station, visit):
    page = visit(station.url)
    station.carry("ring")
    expect_verdict(page, 1, "REJECT")
    expect(page.locator(".lit")).to_have_count(0)
    station.call("PATCH", "programs/0", {"tuning": {"region": [400, 0, 400, 100]}})
    station.show([frame()])
    expect(page.locator("#faults")).to_contain_text("Set the region again.")
    expect(page.locator("#verdict")).to_contain_text("NOT READY")
    expect(page.locator(".lit")).to_have_text("Refused")
    station.process.kill()
    expect(page.locator("#verdict")).to_contain_text("NO ANSWER")
    expect(page.locator("#picture")).to_contain_class("blind")
