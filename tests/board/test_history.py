import json

from station import StationTest

HOUR = 3600


class History(StationTest):
    def ask(self, command):
        return [json.loads(line) for line in self.board.run(f"edge-runtime {command} --data /data/station --json")]

    def test_a_power_cut_loses_a_second_and_a_clock_that_is_set_later_hides_no_downtime(self):
        evening = 1_800_000_000
        self.board.run(f"date -s @{evening}")
        self.start()
        since = self.act(f"({self.crossing('stranger')} &)")
        self.board.wait("stdout", since=since)
        self.board.run("sleep 1")
        self.board.cut_power()

        self.power_on()
        [last] = self.ask("history")
        # With no battery, the board resumes from last night's time.
        self.board.run(f"date -s @{last['time'] // 1000 + 1}")
        self.start()
        self.inspect(self.crossing("stranger"))
        for hours in (15, -1):
            self.board.run(f"date -s @$(($(date +%s) + {hours * HOUR})) && sleep 2")
        self.stop()
        [report] = self.ask("report")
        self.assertAlmostEqual(report["downtime"]["off_ms"] / 1000, 14 * HOUR, delta=60)
        self.assertEqual([round(step["ms"] / 1000 / HOUR) for step in report["downtime"]["clock_steps"]], [15, -1])
        self.assertAlmostEqual((self.ask("history")[0]["time"] - last["time"]) / 1000, 14 * HOUR, delta=60)
