"""What a technician does."""

from playwright.sync_api import expect
from rig import crossing, wait_for

# Each page, and something that it shows once it has loaded.
PAGES = {
    "Live": "#latest li",
    "Review": ".record img",
    "Classes": ".alike:not(:empty)",
    "Tune": "#histogram div",
    "Report": ".report",
    "Station": "#changes li",
}
IS_LOADED = "(picture) => picture.complete && picture.naturalWidth > 0"
IS_BOX_IN_THE_MIDDLE = """() => [...document.querySelectorAll(".box")]
    .some((box) => Math.abs((box.offsetLeft + box.offsetWidth / 2) / box.offsetParent.offsetWidth - 0.5) < 0.03)"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def send(station, turns, part="wedge", **pose):
    """Sends a part past at each of these angles, and gives the last verdict."""

    def last():
        return station.get("status")["last"] or {"number": 0}

    parts = last()["number"] + len(turns)
    station.show([each for turn in turns for each in crossing(part, turn=turn, **pose)])
    wait_for(lambda: last()["number"] == parts)
    return last()


def teach_by_tap(page, station, part, name):
    station.bring(part)
    box = page.locator(".box.rejected")
    expect(box).to_contain_text("Unfamiliar")
    # Until the picture has caught up, the box is still on its way to the middle.
    wait_for(lambda: page.evaluate(IS_BOX_IN_THE_MIDDLE))
    page.locator("#picture").click()
    page.get_by_label("Name of a new class").fill(name)
    # The belt does not wait for the name.
    station.take_away(part)
    press(page, "Teach as a new class")
    expect(page.locator("#toast")).to_contain_text(f"Taught {name} (1 view)")


def expect_verdict(page, number, *words):
    for word in (f"Part {number}", *words):
        expect(page.locator("#verdict")).to_contain_text(word)
