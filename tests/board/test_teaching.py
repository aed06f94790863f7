from station import StationTest

BUILT_IN = ""


class Teaching(StationTest):
    def test_a_taught_part_passes_a_stranger_rejects_and_a_power_cut_loses_nothing(self):
        self.start(model=BUILT_IN)
        since = self.board.mark
        self.assertEqual(self.teach("bolt"), "taught part-1 (view 1)")
        self.board.wait("pin", "^lamp_taught 1", since)
        self.assertEqual(self.inspect(self.crossing("bolt")), ("known", "part-1", "pass"))
        self.assertEqual(self.inspect(self.crossing("stranger")), ("unfamiliar", None, "reject"))

        self.board.run(self.placing("gear"))
        self.expect("^taught part-2", self.act("press button 0.2"))
        self.board.cut_power()

        self.power_on()
        self.assertEqual(self.classes(), ["part-1", "part-2"])
        self.board.run("edge-runtime check --data /data/station")
        self.start(model=BUILT_IN)
        self.assertEqual(self.inspect(self.crossing("gear")), ("known", "part-2", "pass"))
        self.assertEqual(self.inspect(self.crossing("bolt")), ("known", "part-1", "pass"))

    def test_the_key_locks_a_second_press_teaches_nothing_and_three_presses_undo(self):
        self.start(inputs=("button", "lock"))
        self.board.run(self.placing("bolt"))
        self.expect("^refused: .*key", self.act("pull lock down && press button 0.2"))
        self.assertEqual(self.classes(), [])

        self.expect("^taught part-1", self.act("pull lock up && press button 0.2"))
        since = self.act("press button 0.2")
        self.expect("^already known: part-1", since)
        self.expect_pin("lamp_known", True)
        self.assertEqual(self.classes(), ["part-1"])

        self.expect("^undone", self.act("for _ in 1 2 3; do press button 0.15 && sleep 0.15; done"))
        self.assertEqual(self.classes(), [])

    def test_a_full_disk_stops_teaching_and_not_inspection(self):
        self.start()
        self.board.run("! cat /dev/zero >/data/ballast && sync && ! cat /dev/zero >>/data/ballast")
        self.assertRegex(self.teach("bolt"), "^refused: .*full")
        self.assertEqual(self.inspect(self.crossing("bolt")), ("unfamiliar", None, "reject"))
        self.assertEqual([is_active for _, is_active in self.edges("ready")], [False, True])

        self.board.run("rm /data/ballast && sync")
        self.assertEqual(self.teach("bolt"), "taught part-1 (view 1)")

    def test_a_read_only_disk_stops_teaching_and_not_inspection(self):
        self.board.run("mkdir /data/station && edge-runtime list --data /data/station && mount -o remount,ro /data")
        self.start()
        self.assertRegex(self.teach("bolt"), "^refused: .*read-only")
        self.assertEqual(self.inspect(self.crossing("bolt")), ("unfamiliar", None, "reject"))

        self.board.run("mount -o remount,rw /data")
        self.assertEqual(self.teach("bolt"), "taught part-1 (view 1)")
