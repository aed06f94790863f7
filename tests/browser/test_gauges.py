"""Drawing gauges and a pick point, and seeing what they do."""

from playwright.sync_api import expect
from rig import wait_for
from steps import go, press, send, teach_by_tap


def drag(page, start, end):
    canvas = page.locator("dialog[open] .easel canvas")
    canvas.hover()
    box = canvas.bounding_box()
    for (x, y), act in (start, page.mouse.down), (end, page.mouse.up):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        act()


def test_each_kind_is_drawn_and_a_bad_part_is_rejected_by_its_name(station, visit, screen, screenshots):
    page = visit(station.url, screen)
    teach_by_tap(page, station, "bar", "bar")
    go(page, "Classes")
    press(page, "Gauges")
    area = (0.35, 0.44), (0.65, 0.56)
    for kind, place in {"Width": ((0.5, 0.4), (0.5, 0.6)), "Holes": area, "Colour": area, "Look": area}.items():
        press(page, "Draw a gauge")
        dialog = page.get_by_role("dialog", name="Draw a gauge")
        press(dialog, kind)
        dialog.get_by_label("Name").fill(f"<b>{kind}")
        if kind == "Width":
            press(dialog, "Save")
            expect(dialog.get_by_role("alert")).to_contain_text("Drag a line")
        drag(page, *place)
        page.screenshot(path=screenshots / f"draw-gauge-{screen}.png")
        press(dialog, "Save")
        expect(page.locator(".gauge").last).to_contain_text(f"<b>{kind} ({kind.lower()})")
        # A view cannot be looked at beside itself.
        if kind != "Look":
            expect(page.locator(".gauge").last).to_contain_text("It passes 1 of 1 good parts")
    assert 31 < station.get("classes/1/gauges")[0]["good"][0] < 35
    press(page.locator(".gauge").first, "Limits")
    page.get_by_label("Least").fill("31")
    page.get_by_label("Most").fill("34,5")
    press(page, "Save")
    expect(page.locator(".gauge").first).to_contain_text("From 31 to 34.5 px")
    page.screenshot(path=screenshots / f"gauges-{screen}.png")
    press(page.locator(".gauge").last, "Remove")
    expect(page.locator(".gauge")).to_have_count(3)
    press(page.locator("#toast"), "Undo")
    expect(page.locator(".gauge")).to_have_count(4)
    press(page, "Close")

    go(page, "Live")
    assert send(station, [0.6], "bar")["passed"]
    assert send(station, [2], "bar", scale=1.08)["cause"] == "gauge"
    expect(page.locator("#verdict")).to_contain_text("Failed <b>Width")
    expect(page.locator("#why")).to_contain_text("must be from 31 to 34.5 px")


def test_a_pick_point_and_three_points_give_a_robots_frame(station, visit):
    page = visit(station.url, "desktop")
    teach_by_tap(page, station, "wedge", "wedge")
    go(page, "Classes")
    press(page, "Views")
    press(page, "Pick point")
    page.locator(".easel canvas").click()
    press(page, "Save")
    wait_for(lambda: len(station.get("views/1/drawings")) == 1)
    press(page, "Close")

    station.call("PUT", "robot/points", [{"pixel": [x, 0], "robot": [x / 2, 0]} for x in (0, 480)])
    x, y = send(station, [1])["pick_pixel"]
    go(page, "Tune")
    expect(page.locator("#robot")).to_contain_text("There is no frame")
    page.get_by_label("The robot's x").fill(f"{x / 2:.2f}")
    page.get_by_label("The robot's y").fill(f"{-y / 2:.2f}")
    press(page, "Add a point…")
    page.locator("dialog[open] li button").first.click()
    expect(page.locator("#robot")).to_contain_text("The frame is set")
    part = send(station, [2], y=100)
    assert abs(part["pick"]["y"] + part["pick_pixel"][1] / 2) < 0.1

    press(page, "Read the chessboard")
    expect(page.locator("#toast")).to_contain_text("No chessboard was found")
