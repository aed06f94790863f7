"""From a run of good parts to a sign-off, with the close look's tools on the way."""

from playwright.sync_api import expect
from rig import frame, wait_for
from steps import IS_BOX_IN_THE_MIDDLE, IS_LOADED, go, press, send

# Each is a word in a table that runs over two lines.
BROKEN_WORDS = """() => [...document.querySelectorAll(".report :is(td, th)")].flatMap(({ firstChild: text }) =>
    [...(text?.data ?? "").matchAll(/[a-z]+/gi)].filter((word) => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map((word) => word[0]))"""


def test_a_run_a_heat_map_a_bad_part_paint_limits_a_scale_and_a_challenge(station, visit, screen, screenshots):
    page = visit(station.url, screen)

    send(station, [0.7])
    press(page, "Teach by running…")
    page.get_by_label("Name of a new class").fill("wedge")
    press(page, "Start a new class")
    expect(page.locator("#run")).to_contain_text("Teaching wedge")
    send(station, range(3))
    press(page, "Finish")
    expect(page.locator("#toast")).to_contain_text("needs at least 5")
    send(station, range(3, 20))
    send(station, [1], spot=7)
    expect(page.locator("#run")).to_contain_text("21 parts so far")
    press(page, "Finish")
    expect(page.locator("dialog[open]")).to_contain_text("20 of 21 parts, kept 20 as views, and set 1 aside as odd")
    page.screenshot(path=screenshots / f"run-{screen}.png")
    go(page, "Look at 1 odd part in Review")
    # The good part from before the run is as like the odd one as the tower can tell, and must not share its card.
    expect(page.locator("#waiting")).to_have_text("2 parts to review, in 2 groups.")
    odd = page.locator(".record", has_text="By what has been taught since, in one place it differs")
    wait_for(lambda: odd.locator(".heat").evaluate(IS_LOADED))
    expect(odd.get_by_role("button", name="This one is bad")).to_be_visible()
    press(odd, "Rightly rejected")
    expect(page.locator("#waiting")).to_contain_text("1 part to review")
    press(page, "Rightly rejected")
    expect(page.locator("#waiting")).to_have_text("Nothing to review.")
    go(page, "Live")

    assert send(station, [0.5])["passed"]
    station.show([frame("wedge", x, turn=0.5, spot=7) for x in [*range(-60, 240, 60), *[240] * 8]])
    expect(page.locator("#why")).to_contain_text("In one place it differs")
    wait_for(lambda: page.evaluate(IS_BOX_IN_THE_MIDDLE))
    page.screenshot(path=screenshots / f"reject-{screen}.png")
    station.show([frame("wedge", x, turn=0.5, spot=7) for x in range(300, 660, 60)] + [frame()] * 3)
    go(page, "Review")
    wait_for(lambda: page.locator(".record .heat").first.evaluate(IS_LOADED))
    press(page.locator(".record").first, "This one is bad")
    expect(page.locator("#toast")).to_contain_text("refuses it already")

    go(page, "Classes")
    press(page, "Limits")
    expect(page.get_by_alt_text("A bad part")).to_be_visible()
    page.get_by_role("slider").fill("45")
    page.get_by_label("Its own threshold").fill("0,9")
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Saved the limits of wedge")
    detail = station.get("classes/1")
    assert (detail["close_look"], detail["threshold"]) == ({"on": True, "sensitivity": 45}, 0.9)
    press(page, "Views")
    press(page.locator("dialog[open] .views > div").first, "Paint")
    page.locator(".easel canvas").click()
    page.screenshot(path=screenshots / f"paint-{screen}.png")
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Saved the painted areas")
    (dab,) = station.get("views/1/dabs")
    assert dab["paint"] == "ignore" and abs(dab["x"] - 0.5) < 0.01 and abs(dab["y"] - 0.5) < 0.01
    press(page.locator("#toast"), "Undo")
    wait_for(lambda: station.get("views/1/dabs") == [])
    press(page, "Close")

    assert send(station, [0.5])["passed"]
    go(page, "Tune")
    page.get_by_label("Its length, in millimetres").fill("50")
    press(page, "Set the scale…")
    page.locator("dialog[open] li button").first.click()
    expect(page.locator("#scale")).to_contain_text("A pixel is")
    assert abs(send(station, [2.5])["measures_mm"]["length"] - 50) < 0.5

    go(page, "Classes")
    go(page, "Sign-off")
    expect(page.locator("#sign-off")).to_contain_text("has had no challenge")
    press(page, "Try good parts…")
    press(page, "wedge")
    expect(page.locator("#run")).to_contain_text("Trying wedge")
    send(station, [0.3, 1.3, 2.3])
    press(page, "Finish")
    press(page, "Close")
    press(page, "Challenge with bad parts…")
    press(page, "They are of several classes")
    expect(page.locator("#run")).to_contain_text("Challenge")
    send(station, [0.3, 1.3], spot=8)
    press(page, "Finish")
    expect(page.locator("dialog[open]")).to_contain_text("Of 2 bad parts, 0 passed")
    press(page, "Close")
    for words in "0 of 3 good parts rejected", "0 of 2 bad parts passed":
        expect(page.locator("#sign-off")).to_contain_text(words)
    page.screenshot(path=screenshots / f"sign-off-{screen}.png")
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_a_released_library_has_todays_checks_and_locking_warns_that_it_has_not_settled(released, visit):
    page = visit(released.url)
    go(page, "Classes")
    expect(page.locator(".class").first).to_contain_text("not settled")
    assert released.get("classes/1")["close_look"]["on"]
    go(page, "Station")
    expect(page.locator("#changes")).to_contain_text("the program rings keeps its threshold")
    press(page, "Lock teaching")
    expect(page.locator("#toast")).to_contain_text("Not settled, so most damage may pass: ring, Kreuz Ø8")


def test_live_shows_a_class_that_is_settling(station, visit):
    page = visit(station.url)
    station.bring("ring")
    wait_for(lambda: station.get("status")["frames"] == 30 and station.get("live")["frame"] == 30)
    track = station.get("live")["parts"][0]["track"]
    station.call("POST", "teach", {"frame": 30, "track": track, "shows": "new-class", "name": "ring"})
    station.take_away("ring")
    station.carry("ring")
    expect(page.locator("#settling")).to_contain_text("ring is settling: 1 of 30 parts")


def test_the_sheet_keeps_each_result_with_its_class_and_says_when_it_is_out_of_date(wedges, visit):
    page = visit(f"{wedges.url}#sign-off", "phone")
    sheet = page.locator("#sign-off")

    def run(button, name, parts):
        press(page, button)
        press(page, name)
        expect(page.locator("#run")).to_be_visible()
        parts()
        press(page, "Finish")
        summary = page.locator("dialog[open] p").first.inner_text()
        press(page, "Close")
        return summary

    part = wedges.call("POST", f"parts/{send(wedges, [0], 'bar')['part_id']}/hold", {})
    wedges.call("POST", "teach", {**part, "shows": "new-class", "name": "bar"})
    expect(page.locator("#ready")).to_contain_text("Ready")
    challenge, trial = "Challenge with bad parts…", "Try good parts…"
    run(challenge, "wedge", lambda: (send(wedges, [0.3], spot=9), send(wedges, [0.4])))
    run(challenge, "bar", lambda: send(wedges, [0.3], scale=0.6))
    run(trial, "wedge", lambda: (send(wedges, [0.3, 1.3, 2.3], spot=9), send(wedges, [0.4, 1.4])))
    row = sheet.locator("tr", has_text="60.0%")
    expect(row).to_contain_text("1 of 2 bad parts passed")
    expect(sheet).to_contain_text("wedge rejects more than 1 good part in 20")
    expect(sheet).not_to_contain_text("out of date")
    assert page.evaluate(BROKEN_WORDS) == []

    def change_on_the_way():
        send(wedges, [0.3], spot=9)
        wedges.call("PATCH", "classes/1/close-look", {"sensitivity": 40})

    assert "changed meanwhile" in run(challenge, "wedge", change_on_the_way)
    expect(row).to_contain_text("3 of 5 good parts rejected (out of date)")

    wedges.call("POST", "programs", {"name": "bars", "accepts": [2]})
    wedges.call("POST", "programs/1/switch")
    assert run(trial, "wedge", lambda: send(wedges, [0.6])) == "Of 1 good parts, 0 passed."
    expect(sheet).to_contain_text("This program rejects them all")
