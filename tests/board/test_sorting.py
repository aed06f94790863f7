import json

from station import StationTest

CHUTES = {"chute_1": 200, "chute_2": 290}
TOLERANCE_MM = 5


class Sorting(StationTest):
    def test_parts_taught_by_a_press_reach_their_chutes_on_a_belt_that_varies_stops_and_backs(self):
        self.start({"trigger.mode": "demand"}, model="")
        for film in "bolt", "gear":
            self.expect("^taught", self.act(f"{self.placing(film)} && press button 0.2"))
            self.board.run(self.clearing())
        self.stop()
        self.board.run("edge-runtime scale --data /data/station --length-mm 60 /films/bolt.png")
        self.board.run("edge-runtime program change --data /data/station all --chute part-1=1 --chute part-2=2")
        tables = ["[encoder]", 'a.line = "phase_a"', 'b.line = "phase_b"', "mm_per_count = 1", 'runs = "right"']
        for pin, distance in CHUTES.items():
            tables += ["[[chutes]]", f'pin.line = "{pin}"', f"distance_mm = {distance}"]
        self.start({"trigger.mode": "demand", "outputs.distance_mm": 150}, model="", tables=tables)
        self.position, first, due = 0, self.board.mark, []

        for film, chute in ("gear", "chute_2"), ("stranger", None), ("bolt", "chute_1"):
            verdict = json.loads(self.board.wait("stdout", since=self.act(f"{self.placing(film)} && signal USR1")).text)
            self.assertEqual((verdict["encoder"], verdict.get("chute")), (self.position, chute and int(chute[-1])))
            x, x_mm = verdict["measures"]["centre"][0], verdict["measures_mm"]["centre"][0]
            beyond = (x - 240) * x_mm / x
            due += [(round(self.position - beyond + CHUTES[chute]), chute)] if chute else []
            self.board.run(self.clearing())
            self.move_to(self.position + 60, 5000)

        for place, chute in sorted(due):
            since = self.board.mark
            for before, microseconds in (TOLERANCE_MM, 2000), (25, 10_000), (TOLERANCE_MM, 4000):
                self.move_to(place - before, microseconds)
            self.board.run("sleep 1")
            self.assertEqual([self.edges(pin, since) for pin in CHUTES], [[], []])
            self.move_to(place + TOLERANCE_MM, 10_000)
            self.board.wait_until(lambda chute=chute, since=since: len(self.edges(chute, since)) == 2, "its pulse")
        self.move_to(500, 2000)
        self.assertEqual([len(self.edges(pin, first)) for pin in CHUTES], [2, 2])
        self.assertEqual(self.board.seen("stderr", "^fault", first), [])

        self.expect_fault("encoder-failed", self.act(self.crossing("bolt")))

    def move_to(self, position, microseconds):
        self.board.run(f"turn {position - self.position} {microseconds}")
        self.position = position
