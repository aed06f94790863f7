"""Review at a line's pace, and what is said before teaching."""

import io
import zipfile

from playwright.sync_api import expect
from rig import RING, crossing, wait_for
from steps import go, press

COUNT_TAPS = "window.taps = 0; addEventListener('pointerdown', () => (window.taps += 1), true)"


def archived(station):
    with station.open(f"{station.url}api/v1/reviewed.zip") as answer:
        return [name.split("/")[0] for name in zipfile.ZipFile(io.BytesIO(answer.read())).namelist()]


def test_fifty_rejects_of_three_kinds_take_ten_taps_at_most_and_each_answer_is_undone(
    backlog, visit, screen, screenshots
):
    page = visit(backlog.url, screen)
    cards = page.locator(".record")
    page.evaluate(COUNT_TAPS)
    go(page, "Review")
    expect(page.locator("#waiting")).to_have_text("50 parts to review, in 3 groups.")
    expect(cards.first).to_contain_text(f"Nearest: {RING}")
    page.screenshot(path=screenshots / f"groups-{screen}.png", full_page=True)

    cards.first.locator(".members button").last.click()
    expect(cards.first).to_contain_text("16 alike, and 1 left out")
    press(cards.first, "Rightly rejected (16)")
    expect(page.locator("#waiting")).to_have_text("34 parts to review, in 3 groups.")
    press(cards.first, "New or other class…")
    press(page, "Cancel")
    press(cards.filter(has_text="17 alike"), "New or other class…")
    page.get_by_label("Name of a new class").click()
    page.keyboard.type("<b>=star")
    press(page, "Teach as a new class")
    expect(page.locator("#toast")).to_contain_text("17 parts are answered")
    press(cards, "Rightly rejected (16)")
    press(cards, "Rightly rejected")
    expect(page.locator("#waiting")).to_have_text("Nothing to review.")
    expect(cards).to_have_count(0)
    assert page.evaluate("window.taps") <= 10
    assert (archived(backlog).count("_b_=star"), len(archived(backlog))) == (17, 50)

    press(page.locator("#toast"), "Undo")
    expect(cards).to_have_count(1)
    # Another viewer answers it.
    waiting = backlog.get("history?reviewed=false")[0]["id"]
    backlog.call("POST", f"history/{waiting}/review", {"shows": "confirmed"})
    expect(cards).to_have_count(0)

    press(page, "Answered")
    taught = page.locator(".answered", has_text="as <b>=star")
    expect(taught.first).to_be_visible()
    page.screenshot(path=screenshots / f"answered-{screen}.png")
    press(taught.first, "Undo")
    expect(page.locator("#waiting")).to_contain_text("17 parts to review")
    assert "_b_=star" not in archived(backlog) and "<b>=star" not in [each["name"] for each in backlog.get("classes")]


def test_a_card_and_its_dialog_say_what_is_true_and_what_will_follow(taught, visit, screen, screenshots):
    taught.call("POST", "programs", {"name": "none", "accepts": []})
    taught.call("POST", "programs/1/switch")
    taught.show(crossing("star") + crossing("ring"))
    wait_for(lambda: taught.get("status")["rejected"] == 2)
    page = visit(taught.url, screen)
    reason = page.locator("#verdict em")
    expect(reason).to_have_text("Not in this program")
    assert reason.evaluate("line => line.scrollWidth <= line.clientWidth")
    expect(page.locator("#latest li")).to_contain_text([f"Not in this program: {RING}Part 2 · ", "UnfamiliarPart 1 · "])

    # The classes are read twice as a page opens, and the second answer comes after the cards.
    go(page, "Review")
    expect(page.locator(".record")).to_have_count(2)
    held = []
    page.route("**/api/v1/classes", lambda route: held.append(route), times=2)
    page.reload()
    for place in range(2):
        page.wait_for_timeout(500)
        wait_for(lambda place=place: page.wait_for_timeout(1) or len(held) > place)
        held[place].continue_()
    ring, star = page.locator(".record").nth(0), page.locator(".record").nth(1)
    expect(star).to_contain_text(f"Nearest: {RING}")

    dialog = page.locator("dialog[open]")
    press(star, f"This is {RING}")
    expect(dialog).to_contain_text(f"against {RING}, so it may be another part")
    press(dialog, "Cancel")
    press(ring, "New or other class…")
    expect(dialog).to_contain_text(f"already known as {RING}")
    expect(dialog).not_to_contain_text("will pass")
    page.screenshot(path=screenshots / f"forecast-{screen}.png")
    press(dialog, RING)
    expect(dialog).to_contain_text("this program will still reject it")
    page.get_by_label("Passes in the program none").check()
    expect(dialog).to_contain_text(f"will pass as {RING}")
    press(dialog, f"Teach as {RING}")
    expect(page.locator("#toast")).to_contain_text("(2 views)")
    assert taught.get("status")["program"]["accepts"] == [1]
    press(page.locator("#toast"), "Undo")
    expect(page.locator(".record")).to_have_count(2)
    assert taught.get("status")["program"]["accepts"] == []

    taught.call("PATCH", "classes/1", {"name": "ring"})
    expect(star).to_contain_text("Nearest: ring")
    taught.call("POST", "history/2/review", {"shows": "new-class", "name": "twin"})
    # The twin's view is the very picture that comes next, and would win the tie.
    taught.call("PATCH", "classes/1/close-look", {"on": False})
    taught.call("PATCH", "programs/1", {"tuning": {"margin": 100}})
    taught.show(crossing("ring") + crossing("wedge", y=20))
    press(page, "Show newer (2)")
    cut_off, ambiguous = page.locator(".record").nth(0), page.locator(".record").nth(1)
    expect(cut_off).to_contain_text("cannot be taught")
    expect(cut_off.get_by_role("button", name="class")).to_have_count(0)
    for words in "Ambiguous: ", "This is ring", "This is twin":
        expect(ambiguous).to_contain_text(words)
