import pytest
from playwright.sync_api import expect
from rig import frame, wait_for
from steps import go, press, teach_by_tap


def drag(page, area, start, end):
    """Between two places, in shares of the area's sides."""
    area.hover()
    box = area.bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*places[0])
    page.mouse.down()
    page.mouse.move(*places[1], steps=4)
    page.mouse.up()


def show_all(station, frames):
    count = station.get("status")["frames"]
    station.show(frames)
    wait_for(lambda: station.get("status")["frames"] == count + len(frames))


def test_mark_mask_limit_the_sizes_and_learn_the_belt(station, visit, screenshots, screen):
    page = visit(station.url, screen)
    teach_by_tap(page, station, "ring", "ring")
    station.carry("star")
    wait_for(lambda: station.get("status")["rejected"] == 2)
    go(page, "Review")
    star, ring = page.locator(".record").nth(0), page.locator(".record").nth(1)
    press(ring, "This is not a part")
    expect(page.locator("#toast")).to_contain_text('like "ring"')
    page.screenshot(path=screenshots / f"not-a-part-{screen}.png")
    press(star, "This is not a part")
    expect(page.locator("#toast")).to_contain_text("Ignored from now on")

    go(page, "Tune")
    station.carry("star")
    expect(page.locator("#ignored")).to_contain_text("1 marked on the belt")
    area = page.locator("#masks .picture")
    expect(area.locator("canvas")).to_have_attribute("width", "480")
    drag(page, area, (0.5, 0.95), (0.25, 0.85))
    drag(page, area, (0.1, 0.05), (0.3, 0.15))
    expect(area.locator(".mask")).to_have_count(2)
    drag(page, area, (0.2, 0.1), (0.2, 0.1))
    press(page, "Apply masks")
    expect(page.locator("#toast")).to_contain_text("Saved the masks")
    assert station.get("status")["masks"] == [pytest.approx([120, 230, 120, 27], abs=2)]

    press(page, "Learn the empty belt…")
    press(page.locator("dialog[open]"), "Start")
    expect(page.locator("#ready")).to_contain_text("Not ready")
    show_all(station, [frame()] * 100)
    press(page, "Finish learning")
    expect(page.locator("#belt-state")).to_contain_text("in this program")
    station.bring("ring")
    expect(area).to_contain_text(" px")
    page.screenshot(path=screenshots / f"belt-{screen}.png", full_page=True)
    station.take_away("ring")
    press(page, "Forget…")
    press(page.locator("dialog[open]"), "Forget")
    expect(page.locator("#belt-state")).to_have_text("No belt has been learnt.")
    press(page.locator("#marks"), "Remove")
    expect(page.locator("#marks img")).to_have_count(0)

    page.get_by_label("Smallest").fill("200")
    page.get_by_label("Largest", exact=True).fill("60")
    press(page, "Apply sizes")
    expect(page.locator("#toast")).to_contain_text("must be below")
    expect(page.get_by_label("Largest", exact=True)).to_have_value("60")
    page.get_by_label("Largest", exact=True).fill("")
    press(page, "Apply sizes")
    expect(page.locator("#toast")).to_contain_text("Saved the sizes")
    station.carry("star")
    station.carry("ring")
    expect(page.locator("#ignored")).to_contain_text("1 too small")
    wait_for(lambda: station.get("status")["passed"] == 2)
    assert station.get("status")["rejected"] == 2
