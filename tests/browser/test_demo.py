import os
import pty
import re
import signal
import subprocess

from playwright.sync_api import expect
from rig import PROGRAM, Station, wait_for
from steps import PAGES, go, press

# Each is a control that a glove could miss.
TOO_SMALL = """() => [...document.querySelectorAll("button, a, input, select, summary")]
    .filter((control) => control.offsetParent && Math.min(control.offsetWidth, control.offsetHeight) < 48)
    .map((control) => control.outerHTML)"""


def test_at_a_terminal_the_demo_gives_its_address_and_runs_until_ctrl_c():
    screen, terminal = pty.openpty()
    with subprocess.Popen([PROGRAM, "demo"], stdin=terminal, stdout=terminal, stderr=terminal) as demo:
        os.close(terminal)
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                printed += os.read(screen, 4096).decode()
            assert len(re.findall(r"^part \d", printed, re.MULTILINE)) == 9
            assert f"Watch and teach at {re.search(r'console at (.*/)', printed)[1]} " in printed
            assert demo.poll() is None
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def test_every_page_fits_both_screens_and_the_stand_in_button_teaches(visit, screenshots):
    with Station("demo", "--listen", "127.0.0.1:0") as station:
        wait_for(lambda: station.get("history?reviewed=false"))
        for screen in "phone", "desktop":
            page = visit(station.url, screen)
            for name, content in PAGES.items():
                go(page, name)
                page.locator(content).first.wait_for(state="attached")
                page.screenshot(path=screenshots / f"{screen}-{name.lower()}.png", full_page=True)
                assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], name
                assert page.evaluate(TOO_SMALL) == []
            if screen == "phone":
                page.close()

        # With nothing known, whichever part comes next is new.
        for each in station.get("classes"):
            station.call("DELETE", f"classes/{each['id']}")
        go(page, "Live")

        def has_taught():
            is_idle, classes = page.locator("#told").inner_text().startswith("Press"), station.get("classes")
            # A press is refused when two parts are whole at once, and a technician then presses again.
            if is_idle and not classes:
                page.locator("#button").click()
                expect(page.locator("#told")).not_to_contain_text("Press")
            return classes

        def top():
            return page.locator("#button").evaluate(
                "(button) => button.offsetTop - document.querySelector('#side').offsetTop"
            )

        before = top()
        wait_for(has_taught)
        expect(page.locator("#fresh")).not_to_be_empty()
        assert top() == before
        press(page, "Name it")
        page.get_by_label("Name", exact=True).fill("first")
        press(page, "Rename")
        expect(page.locator("#fresh")).to_be_empty()
        assert [each["name"] for each in station.get("classes")] == ["first"]
        assert station.get("changes")[1]["origin"] == "button"

        press(page, "Teach a part")
        expect(page.locator("dialog[open]")).to_be_visible()
        page.screenshot(path=screenshots / "desktop-teach.png")
        press(page, "first")
        press(page, "Teach as first")
        expect(page.locator("#toast")).to_contain_text("Taught first")


def test_the_page_has_the_belt_carry_one_kind(visit):
    with Station("demo", "--listen", "127.0.0.1:0") as station:
        page = visit(station.url)
        page.get_by_label("The demo's belt carries").select_option("gear")
        wait_for(lambda: [each["nearest"] for each in station.get("history?limit=4") if each["passed"]] == ["gear"] * 4)
