import pytest
from playwright.sync_api import expect
from rig import wait_for
from steps import go, press, teach_by_tap


def test_calibrate_limit_the_turn_and_the_size_and_rescale_on_a_phone(station, visit, screenshots):
    page = visit(station.url, "phone")
    teach_by_tap(page, station, "ring", "ring")
    go(page, "Tune")
    press(page, "Calibrate…")
    expect(page.locator("#toast")).to_contain_text("no stranger")
    go(page, "Live")
    teach_by_tap(page, station, "star", "star")

    go(page, "Tune")
    dialog = page.locator("dialog[open]")
    press(page, "Calibrate…")
    expect(dialog).to_contain_text("too little data to support 1%")
    page.screenshot(path=screenshots / "calibrate-phone.png")
    assert station.get("status")["threshold_source"] == "model"
    press(dialog, "Apply")
    expect(page.locator("#effect")).to_contain_text("from the calibration")
    press(page.locator("#calibrate"), "Undo the last")
    press(dialog, "Undo")
    expect(page.locator("#effect")).to_contain_text("from the model")

    tolerance = page.get_by_label("Size tolerance")
    expect(tolerance).to_have_value("")
    tolerance.fill("12.5")
    press(page, "Apply tolerance")
    expect(page.locator("#toast")).to_contain_text("Saved the size tolerance")
    page.get_by_label("Largest turn").fill("20")
    press(page, "Apply turn")
    wait_for(lambda: station.get("status")["max_turn"] == 20)
    press(page.locator("#turn"), "Use the default")
    expect(page.get_by_label("Largest turn")).to_have_value("180")
    assert station.get("status")["size_tolerance"] == 12.5
    press(page.locator("#tolerance"), "Use the default")
    expect(tolerance).to_have_value("")

    press(page, "Measure a part…")
    station.bring("ring", zoom=1.4)
    press(dialog, "ring")
    page.get_by_label("star: 1 of 1 view").uncheck()
    page.screenshot(path=screenshots / "rescale-phone.png")
    press(dialog, "Rescale")
    expect(page.locator("#toast span")).to_have_text("Rescaled 1 view.")
    assert float(station.get("changes")[0]["detail"].split()[1].rstrip(";")) == pytest.approx(1.4, abs=0.05)
    press(page.locator("#sizes"), "Undo the last")
    press(dialog, "Undo")
    wait_for(lambda: station.get("changes")[0]["action"] == "undo-rescale")
