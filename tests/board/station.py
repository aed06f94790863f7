"""`edge-runtime run` on the virtual board, as a technician meets it: a camera, a button, wires and a log."""

import json
import shlex
import tempfile
import unittest
from pathlib import Path

from board import Board, built, format_flash

CAMERA = "/dev/v4l/by-id/camera"
INPUTS = ("button", "lock", "trigger", "belt_running")
OUTPUTS = ("pass", "reject", "ready", "heartbeat", "lamp_taught", "lamp_known", "lamp_refused")
SORTING = ("phase_a", "phase_b", "chute_1", "chute_2")
# One output is wired so too, to prove both polarities.
ACTIVE_LOW = (*INPUTS, "reject")
WIDTH_SECONDS = 0.1


def settings_file(changes, inputs):
    settings = {"source": CAMERA, "camera.width": 480, "camera.height": 270}
    for pin in (*inputs, *OUTPUTS):
        settings[f"pins.{pin}.line"] = pin
        settings[f"pins.{pin}.active"] = "low" if pin in ACTIVE_LOW else "high"
    # The simulated lines rest low, so an input works only if its pull-up is really switched on.
    settings |= {f"pins.{pin}.pull": "up" for pin in inputs}
    return [f"{key} = {json.dumps(value)}" for key, value in (settings | changes).items() if value is not None]


def last_frame(film):
    return built(f"films/{film}").stat().st_size // (480 * 270 * 3) - 1


class StationTest(unittest.TestCase):
    """Each test gets a board of its own, with a blank flash and a camera that faces the empty belt."""

    def setUp(self):
        self.flash = Path(self.enterContext(tempfile.TemporaryDirectory()), "flash.img")
        self.log = built(f"{self._testMethodName}.log")
        self.log.unlink(missing_ok=True)
        format_flash(self.flash)
        self.power_on()

    def tearDown(self):
        self.assertEqual(self.board.seen("stderr", "panicked"), [])

    def power_on(self):
        self.board = self.enterContext(Board(self.flash, self.log))
        self.board.run(f"mount_flash && fit_header {' '.join(INPUTS + OUTPUTS + SORTING)} && pull reject up")
        self.board.run("plug_camera 0 YUYV")

    def configure(self, settings=None, inputs=("button",), tables=()):
        lines = shlex.join([*settings_file(settings or {}, inputs), *tables])
        self.board.run(f"printf '%s\\n' {lines} >/run/station.toml")

    def launch(self, settings=None, inputs=("button",), model="--model /tiny.onnx", tables=()):
        """The tiny model starts far sooner. It knows a picture again, but cannot be trusted to tell parts apart."""
        self.configure(settings, inputs, tables)
        return self.act(f"start run --data /data/station --config /run/station.toml --json {model}")

    def start(self, *arguments, **keywords):
        self.expect_ready(self.launch(*arguments, **keywords))

    def stop(self):
        self.assertEqual(self.board.wait("exit", since=self.act("signal TERM")).text, "0")

    def act(self, command):
        """Runs a command, and returns the moment before it."""
        since = self.board.mark
        self.board.run(command)
        return since

    def expect(self, pattern, since):
        return self.board.wait("stderr", pattern, since)

    def expect_ready(self, since):
        self.expect("^ready", since)
        self.expect_pin("ready", True)

    def expect_fault(self, name, since):
        """The fault is named, ready drops, the red lamp is lit, and the heartbeat goes on."""
        self.expect(f"^fault: {name}:", since)
        self.expect_pin("ready", False)
        self.expect_pin("lamp_refused", True)
        self.board.wait("pin", "^heartbeat", self.board.mark)

    def expect_recovery(self, name, since):
        self.expect(f"^cleared: {name}$", since)
        self.expect_ready(since)
        self.assertEqual(self.inspect(self.crossing("stranger")), ("unfamiliar", None, "reject"))

    def edges(self, pin, since=0):
        """The time of each change, and whether the pin became active."""
        active = "0" if pin in ACTIVE_LOW else "1"
        return [(event.seconds, event.text.endswith(active)) for event in self.board.seen("pin", f"^{pin} ", since)]

    def expect_pin(self, pin, is_active):
        self.board.wait_until(lambda: self.edges(pin)[-1][1] == is_active, f"{pin} to be active: {is_active}")

    def crossing(self, film):
        """The command that carries a part through the view."""
        return f"show /films/{film} 0 {last_frame(film)} 1"

    def placing(self, film):
        """The command that leaves a part at rest in the middle of the view."""
        return f"show /films/{film} {last_frame(film) // 2} {last_frame(film) // 2} 1 && sleep 1"

    def clearing(self):
        return "show /films/bolt 0 0 1 && sleep 1"

    def teach(self, film):
        """Presses the button, lets the part cross and its pulse end, and returns the station's answer."""
        since = self.act(f"press button 0.2 && {self.crossing(film)}")
        answer = self.expect("^(taught|refused|already known)", since).text
        self.await_pulse(since)
        return answer

    def await_pulse(self, since):
        self.board.wait("stdout", since=since)
        self.board.wait_until(lambda: len(self.edges("pass", since) + self.edges("reject", since)) > 1, "a pulse")

    def inspect(self, command):
        """The verdict, the class and the pin that pulsed, for a command that must cause one verdict and one pulse."""
        since = self.act(command)
        self.await_pulse(since)
        self.board.run("sleep 0.5")
        verdicts = [json.loads(event.text) for event in self.board.seen("stdout", since=since)]
        pulses = {pin: edges for pin in ("pass", "reject") if (edges := self.edges(pin, since))}
        if len(verdicts) != 1 or [len(edges) for edges in pulses.values()] != [2]:
            raise self.board.failure(f"{len(verdicts)} verdicts, and the edges {pulses}")
        [self.verdict], [(pin, [(self.pulse_start, is_active), (pulse_end, _)])] = verdicts, pulses.items()
        self.assertTrue(is_active)
        self.assertAlmostEqual(pulse_end - self.pulse_start, WIDTH_SECONDS, delta=WIDTH_SECONDS / 2)
        self.assertEqual(self.verdict["passed"], pin == "pass")
        return self.verdict["verdict"], self.verdict["class"], pin

    def classes(self):
        return [json.loads(line)["name"] for line in self.board.run("edge-runtime list --data /data/station --json")]
