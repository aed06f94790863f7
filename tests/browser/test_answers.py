"""No answer teaches damage unseen or makes a twin, and each is undone whole."""

from playwright.sync_api import expect
from rig import wait_for
from steps import go, press, send


def views(station):
    return [each["views"] for each in station.get("classes")]


def test_a_damaged_and_an_oversize_part_do_not_share_the_card_of_a_lighter_batch(wedges, visit):
    lighter = {"colour": (190, 45, 45)}
    send(wedges, range(4), **lighter)
    send(wedges, [0.5], spot=9, **lighter)
    send(wedges, [1.5], scale=1.12, **lighter)
    page = visit(f"{wedges.url}#review")
    expect(page.locator("#waiting")).to_have_text("6 parts to review, in 3 groups.")
    press(page.locator(".record", has_text="4 alike"), "These are wedge")
    expect(page.get_by_alt_text("Where it differs")).to_be_visible()
    press(page, "Teach as wedge")
    expect(page.locator("#waiting")).to_contain_text("2 parts to review")
    assert send(wedges, [2.5], **lighter)["passed"]
    assert not send(wedges, [0.5], spot=9, **lighter)["passed"]


def test_a_damaged_part_in_a_group_of_a_new_class_goes_on_waiting(taught, visit):
    send(taught, range(3))
    spotted = send(taught, [0.5], spot=11)
    records = [each["id"] for each in reversed(taught.get("history"))]
    taught.call("POST", "review", {"records": records, "shows": "new-class", "name": "wedge"})
    assert [each["part_id"] for each in taught.get("history?reviewed=false")] == [spotted["part_id"]]
    page = visit(f"{taught.url}#review")
    expect(page.locator(".record")).to_contain_text("in one place it differs")


def test_an_answer_is_listed_and_undone_whole_and_stays_undone_when_its_class_comes_back(wedges, visit):
    send(wedges, range(3), "star")
    page = visit(f"{wedges.url}#review")
    press(page, "These are wedge")
    press(page, "Teach as wedge")
    expect(page.locator("#waiting")).to_have_text("Nothing to review.")
    assert views(wedges)[0] > 20
    press(page, "Answered")
    expect(page.locator(".answered")).to_have_count(1)
    expect(page.locator(".answered")).to_contain_text("Taught as wedge (3 parts)")
    wedges.call("DELETE", "classes/1")
    press(page.locator(".answered"), "Undo")
    expect(page.locator("#waiting")).to_contain_text("3 parts to review")
    wedges.call("POST", f"changes/{wedges.get('deleted-classes')[0]['id']}/undo")
    assert views(wedges) == [20]

    wedges.call("POST", "run", {"purpose": "teach-new", "name": "bar"})
    send(wedges, range(6), "bar")
    wedges.call("POST", "run/finish", {})
    expect(page.locator(".answered")).to_contain_text("Taught as bar (6 parts)")
    press(page.locator(".answered"), "Undo")
    wait_for(lambda: views(wedges) == [20])


def test_neither_a_lost_answer_nor_another_case_makes_a_twin_class(station, visit):
    page = visit(station.url)
    wait_for(lambda: page.evaluate("performance.getEntriesByName(location.origin + '/api/v1/history?limit=6').length"))
    send(station, [0], "star")
    page.locator("#latest button").click()
    page.route("**/api/v1/teach", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Teach as a new class")
    expect(page.locator("dialog[open]")).to_contain_text("does not answer")
    press(page, "Teach as a new class")
    expect(page.locator("#toast")).to_contain_text("Taught part-1 (1 view)")
    assert views(station) == [1]

    send(station, [0], "bar")
    page.locator("#latest button", has_text="Part 2").click()
    page.get_by_label("Name of a new class").fill("PART-1")
    press(page, "Teach as a new class")
    expect(page.locator("dialog[open]")).to_contain_text("differs only in case")


def test_an_ambiguous_card_follows_a_rename_and_an_undo_is_listed_as_one(taught, visit):
    for name in "first", "second":
        part = taught.call("POST", f"parts/{send(taught, [0], 'star')['part_id']}/hold", {})
        taught.call("POST", "teach", {**part, "shows": "new-class", "name": name})
    assert send(taught, [0], "star")["verdict"] == "ambiguous"
    page = visit(f"{taught.url}#review")
    card = page.locator(".record", has_text="Ambiguous")
    for number in 2, 3:
        taught.call("PATCH", f"classes/{number}", {"name": f"star {number}"})
        expect(card.locator("b").first).to_contain_text(f"star {number}")
        expect(card.get_by_role("button", name=f"This is star {number}")).to_be_visible()
    go(page, "Station")
    press(page.locator("#changes li").first, "Undo")
    expect(page.locator("#changes li").first).to_contain_text("Undid an earlier change: Renamed star 3 to second")
