"""The Live page shows each verdict with its own part, and lets a technician act on a part that has gone."""

import re

from playwright.sync_api import expect
from rig import crossing, frame, wait_for
from steps import IS_LOADED, go, press, send

IS_ON_THE_FIRST_SCREEN = "(element) => element.getBoundingClientRect().bottom < innerHeight - 60"


def test_a_part_is_called_bad_by_a_tap_before_its_verdict_on_a_moving_belt(wedges, visit, screen):
    page = visit(wedges.url, screen)
    wedges.show([frame()] * 4 + [frame("wedge", x, turn=0.5, spot=9) for x in range(-60, 121, 20)])
    wait_for(lambda: wedges.get("status")["frames"] == 14)
    box = page.locator(".box")
    wait_for(lambda: box.count() == 1 and box.evaluate("(box) => box.offsetLeft / box.offsetParent.offsetWidth") > 0.14)
    place = box.bounding_box()
    page.mouse.click(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    expect(page.locator("dialog[open]")).to_contain_text("wedge rejects it: in one place it differs")
    assert wedges.get("status")["last"] is None
    wedges.show([frame("wedge", x, turn=0.5, spot=9) for x in range(140, 600, 20)] + [frame()] * 3)
    press(page, "This one is a bad wedge")
    expect(page.locator("#toast")).to_contain_text("refuses it already")
    assert len(wedges.get("classes/1/bad-parts")) == 1


def test_the_banner_names_the_cause_beside_its_own_part_and_each_latest_part_can_be_tapped(wedges, visit, screenshots):
    page = visit(wedges.url, "phone")
    banner, dialog = page.locator("#verdict"), page.locator("dialog[open]")
    for part, pose, cause in [
        ("star", {}, "Unfamiliar"),
        ("wedge", {"scale": 1.12}, "Wrong size"),
        ("wedge", {"is_mirrored": True}, ""),
        ("wedge", {"spot": 9}, "Damaged"),
    ]:
        last = send(wedges, [0.5], part, **pose)
        expect(banner).to_contain_text(f"REJECT{cause}")
        expect(banner.locator("img")).to_have_attribute("src", re.compile(f"parts/{last['part_id']}/"))
        expect(banner.locator("img")).to_be_visible()
    assert banner.evaluate(IS_ON_THE_FIRST_SCREEN)
    expect(page.locator("#why")).to_contain_text("Part 4")
    page.screenshot(path=screenshots / "banner-phone.png", full_page=True)
    send(wedges, [1.5])
    expect(banner).to_contain_text("PASS")
    expect(page.locator("#why")).to_be_hidden()

    rows = page.locator("#latest button")
    expect(rows).to_have_count(5)
    wait_for(lambda: all(picture.evaluate(IS_LOADED) for picture in rows.locator("img").all()))
    for row, words in (2, "wedge rejects it"), (3, "times the views'"):
        rows.nth(row).click()
        expect(dialog).to_contain_text(words)
        expect(dialog.get_by_alt_text("Where it differs")).to_be_visible()
        expect(dialog).not_to_contain_text("already known")
        page.screenshot(path=screenshots / "flaw-phone.png")
        press(page, "Cancel")
    rows.nth(0).click()
    expect(dialog).to_contain_text("already known as wedge")
    press(page, "This one is a bad wedge")
    wait_for(lambda: wedges.get("classes/1/bad-parts"))
    rows.nth(4).click()
    page.get_by_label("Name of a new class").fill("star")
    press(page, "Teach as a new class")
    expect(page.locator("#toast")).to_contain_text("Taught star")
    assert send(wedges, [2], "star")["class"] == "star"


def test_a_run_shows_its_progress_asks_before_it_is_cancelled_and_must_be_of_one_kind(station, visit):
    page = visit(station.url)
    banner = page.locator("#verdict")
    station.show([frame()] * 3)
    press(page, "Teach by running…")
    press(page, "Start a new class")
    expect(page.locator("#run")).to_be_visible()
    send(station, range(7))
    expect(banner).to_contain_text("7 partsSend 13 more")
    press(page, "Cancel the run")
    press(page, "Go on")
    send(station, range(7), "star")
    send(station, range(7), "bar")
    expect(banner).to_contain_text("21 partsThat is enough")
    press(page, "Finish")
    expect(page.locator("dialog[open]")).to_contain_text("look like 3 different things")
    press(page, "Undo it all")
    wait_for(lambda: station.get("classes") == [])

    press(page, "Teach by running…")
    press(page, "Start a new class")
    press(page, "Cancel the run")
    press(page, "Drop its parts")
    expect(page.locator("#run")).to_be_hidden()


def test_the_scale_is_set_from_the_part_that_is_picked(wedges, visit):
    page = visit(wedges.url)
    expect(page.locator("#ready")).to_be_visible()
    wait_for(lambda: page.evaluate("performance.getEntriesByName(location.origin + '/api/v1/history?limit=6').length"))
    known = send(wedges, [0.5])
    send(wedges, [0.5], "bar")
    expect(page.locator("#latest button")).to_have_count(2)
    go(page, "Tune")
    page.get_by_label("Its length, in millimetres").fill("50")
    press(page, "Set the scale…")
    send(wedges, [0.5], "star")
    picked = page.locator("dialog[open]").get_by_role("button", name="Part 1:")
    wait_for(lambda: picked.locator("img").evaluate(IS_LOADED))
    picked.click()
    expect(page.locator("#toast")).to_contain_text("from part 1")
    assert abs(wedges.get("status")["mm_per_pixel"] * known["measures"]["length"] - 50) < 0.01


def test_a_darkening_light_and_a_run_of_rejects_are_warned_of_everywhere(wedges, visit):
    page = visit(wedges.url)
    send(wedges, [turn / 7 for turn in range(100)])
    assert wedges.get("status")["faults"] == []
    for step in range(150):
        if any(each["fault"] == "drift" for each in wedges.get("status")["faults"]):
            break
        answer = send(wedges, [step / 7], light=1 - step / 400)
        assert answer["passed"], (step, answer["explanation"], answer["checks"])
    expect(page.locator("#faults")).to_contain_text("darker, so clean the lens and check the light")
    wedges.show([each for _ in range(10) for each in crossing("star")])
    expect(page.locator("#faults")).to_contain_text("the last 10 parts were all rejected")
    with wedges.open(f"{wedges.url}metrics") as answer:
        metrics = answer.read().decode()
    assert all(re.search(f'fault="{name}".* 1\n', metrics) for name in ("drift", "low-yield")), metrics
    go(page, "Report")
    for words in "no longer look as they did", "Many parts are being rejected":
        expect(page.locator(".report")).to_contain_text(words)
