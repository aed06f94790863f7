"""Double taps, and a slow link."""

import contextlib

from playwright.sync_api import expect
from rig import RING, frame, wait_for
from steps import IS_BOX_IN_THE_MIDDLE, go, press

STOP_TIME = """() => {
    const [start, held] = [setTimeout, new Map()];
    const cancel = clearTimeout;
    let last = 0;
    window.setTimeout = (work, delay, ...rest) =>
        delay < 400 ? start(work, delay, ...rest) : (held.set(--last, [work, delay, ...rest]), last);
    window.clearTimeout = (id) => held.delete(id) || cancel(id);
    window.resume = () => {
        Object.assign(window, { setTimeout: start, clearTimeout: cancel });
        held.forEach((timer) => start(...timer));
    };
}"""


@contextlib.contextmanager
def within_a_moment(page):
    """For the page, less than 0.4 s passes, however slow the machine is."""
    expect(page.locator(".settling")).to_have_count(0)
    page.evaluate(STOP_TIME)
    yield
    page.evaluate("resume()")


def tap(page, target):
    """Where it is, whether or not it takes the tap."""
    target.evaluate("element => element.scrollIntoView({block: 'center'})")
    box = target.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    (page.touchscreen.tap if page.evaluate("navigator.maxTouchPoints") else page.mouse.click)(*place)


def named(within, name):
    return within.get_by_role("button", name=name, exact=True)


def actions(station):
    return [change["action"] for change in station.get("changes")]


def test_a_second_tap_does_nothing_and_a_slow_link_changes_no_meaning(taught, visit, screen):
    taught.call("POST", "programs", {"name": "rings", "accepts": [1]})
    page = visit(taught.url, screen)
    dialog = page.locator("dialog[open]")
    go(page, "Classes")
    with within_a_moment(page):
        tap(page, named(page, "Delete"))
        tap(page, named(dialog, "Delete"))
    expect(dialog).to_contain_text("only class of the program rings")
    assert actions(taught) == ["save-program", "teach"]
    press(dialog, "Delete")
    press(page.locator("#deleted"), "Bring back")
    expect(page.locator(".class h2")).to_have_text(RING)
    assert taught.get("programs")[1]["accepts"] == [1]

    go(page, "Station")
    with within_a_moment(page):
        tap(page, named(page, "Lock teaching"))
        tap(page, named(page, "Unlock teaching"))
    assert actions(taught)[:2] == ["lock", "bring-back"]
    press(page, "Unlock teaching")
    expect(page.locator("#locked")).to_be_hidden()

    go(page, "Live")
    taught.bring("star")
    wait_for(lambda: page.evaluate(IS_BOX_IN_THE_MIDDLE))
    with within_a_moment(page):
        tap(page, named(page, "Teach a part"))
        tap(page, page.locator("#teach"))
        taught.show([frame("star")])
        expect(named(dialog, "Teach as a new class")).to_be_enabled()
        tap(page, named(dialog, RING))
        tap(page, named(dialog, "Teach as a new class"))
    assert actions(taught)[0] == "unlock"

    held = []
    page.route("**/api/v1/teach", lambda route: held.append(route))
    press(dialog, "Teach as a new class")
    page.wait_for_timeout(800)
    for label in RING, "Cancel", "Teach as a new class":
        tap(page, dialog.locator("button", has_text=label).first)
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(dialog).to_be_visible()
    assert len(held) == 1
    held[0].continue_()
    expect(page.locator("#toast")).to_contain_text("Taught part-2")

    link = page.context.new_cdp_session(page)
    link.send("Network.enable")
    slow = {"offline": False, "latency": 700, "downloadThroughput": -1, "uploadThroughput": -1}
    link.send("Network.emulateNetworkConditions", slow)
    expect(page.locator("#fresh")).to_contain_text("part-2")
    with within_a_moment(page):
        for _ in range(3):
            tap(page, page.locator("#button"))
    expect(page.locator("#fresh")).to_be_empty()
    assert actions(taught)[:3] == ["undo", "teach", "unlock"]
