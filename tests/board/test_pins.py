import re

from station import ACTIVE_LOW, OUTPUTS, StationTest

TRACING = "/sys/kernel/tracing"
# One frame, and the probe's and the scheduler's grain.
SLACK_SECONDS = 0.15


class Pins(StationTest):
    def test_the_heartbeat_stops_while_the_process_is_frozen(self):
        self.start()
        self.assertGreaterEqual(len(self.edges("heartbeat", self.act("sleep 2"))), 3)
        self.board.run("signal STOP && sleep 0.1")
        self.assertEqual(self.edges("heartbeat", self.act("sleep 5")), [])
        self.assertTrue(self.edges("ready")[-1][1], "ready alone would not have told")

        since = self.act("signal CONT && sleep 4")
        self.assertGreaterEqual(len(self.edges("heartbeat", since)), 3)
        self.expect_pin("ready", True)
        self.assertEqual(self.inspect(self.crossing("stranger")), ("unfamiliar", None, "reject"))

    def test_sigterm_drives_every_output_inactive(self):
        # A released line of gpio-sim falls back by itself, unlike a Pi's, so the kernel's trace has to tell.
        events = f"{TRACING}/events/gpio/gpio_value"
        self.board.run(f"mount -t tracefs tracefs {TRACING} && echo get==0 >{events}/filter && echo 1 >{events}/enable")
        self.start()
        self.stop()
        writes = re.findall(r"gpio_value: (\d+) set (\d)", "\n".join(self.board.run(f"cat {TRACING}/trace")))
        last = {int(line): level == "1" for line, level in writes}
        self.assertEqual([last[line] for line in sorted(last)], [pin in ACTIVE_LOW for pin in OUTPUTS])

    def test_a_trigger_keeps_its_delays_and_a_stopped_belt_pauses_them(self):
        settings = {
            "trigger.mode": "gpio",
            "camera.latency_ms": 1,
            "trigger.debounce_ms": 30,
            "trigger.delay_ms": 700,
            "outputs.delay_ms": 1500,
        }
        self.start(settings, inputs=("button", "trigger", "belt_running"))
        self.board.run("pull belt_running down")
        self.assertEqual(self.inspect("press trigger 0.05"), ("empty", None, "reject"))
        self.expect("^taught", self.act(f"{self.placing('bolt')} && press button 0.2"))

        for pause, stopping in [
            (0, "true"),
            (2, "sleep 1 && pull belt_running up && sleep 2 && pull belt_running down"),
        ]:
            since = self.board.mark
            self.assertEqual(self.inspect(f"press trigger 0.05 && {stopping}"), ("known", "part-1", "pass"))
            edge, _ = self.edges("trigger", since)[0]
            self.assertAlmostEqual(self.pulse_start - edge, 0.7 + 1.5 + pause, delta=SLACK_SECONDS)

        self.assertEqual(self.inspect("pull trigger down && usleep 300 && pull trigger up")[2], "pass", "a brief pulse")
        self.expect_fault("camera-missing", self.act("unplug_camera"))
        self.assertEqual(self.inspect("press trigger 0.05"), ("error", None, "reject"))

    def test_a_wrong_line_and_a_line_in_use_are_named(self):
        since = self.launch({"pins.pass.line": "GPIO99"})
        self.expect('pins.pass.* no line "GPIO99".* heartbeat', since)
        self.assertEqual(self.board.wait("exit", since=since).text, "1")

        self.start()
        second = self.board.run("! edge-runtime run --data /data/second --config /run/station.toml")
        self.assertRegex(second[-1], "in use by twinsight")
        self.assertTrue(self.edges("ready")[-1][1])
