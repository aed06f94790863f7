from station import OUTPUTS, StationTest

LAMPS = ("lamp_taught", "lamp_known", "lamp_refused")
DOCTOR = "edge-runtime doctor --data /data/station --config /run/station.toml --model /tiny.onnx"


class Doctor(StationTest):
    def failures(self, command):
        """Each failure that a run of the doctor names, with its remedy."""
        lines = self.board.run(f"! {command}")
        return [f"{line} {lines[index + 1]}" for index, line in enumerate(lines) if line.startswith("FAIL")]

    def test_a_sound_board_passes_with_its_lamps_blinked_and_its_line_left_alone(self):
        # As on a Jetson Nano, one line is given by its chip's label and its number.
        self.configure({"pins.lamp_known.line": "header:9"}, inputs=("button", "lock"))
        since = self.act(f"start {DOCTOR.removeprefix('edge-runtime ')} --wait 25")
        self.board.wait("stdout", "button: inactive", since)
        self.assertEqual([len(self.edges(lamp, since)) for lamp in LAMPS], [6, 6, 6])
        self.board.run("press lock 0.2 && press button 0.2")
        self.assertEqual(self.board.wait("exit", since=since).text, "0")
        report = "\n".join(event.text for event in self.board.seen("stdout", since=since))
        for words in (
            "gives 480x270",
            "YUYV is in use",
            "NV12",
            "ok +exposure",
            "lock: active",
            "ok +button",
            "ok +disk",
        ):
            self.assertRegex(report, words)
        self.assertEqual(len(self.edges("lamp_taught", since)), 8, "the green lamp echoes the button")
        self.assertEqual([pin for pin in OUTPUTS if self.edges(pin, since)], list(LAMPS))

    def test_a_running_station_a_csi_receiver_a_reversed_button_and_a_dead_one_are_named(self):
        self.start()
        camera, pins = self.failures(f"{DOCTOR} --wait 0")
        self.assertRegex(camera, "camera: .*another program.*systemctl stop")
        self.assertRegex(pins, "pins: .*in use by twinsight.*systemctl stop")
        self.stop()
        [camera] = self.failures(f"LD_PRELOAD=/lib/csi.so {DOCTOR} --wait 0")
        self.assertRegex(camera, "CSI camera's receiver.*camera.command.*profile")
        self.board.run("unplug_camera")
        for active, words in [("high", "reads as pressed"), ("low", "no press was seen")]:
            self.configure({"pins.button.active": active})
            camera, button = self.failures(f"{DOCTOR} --wait 1")
            self.assertRegex(camera, "camera-missing.*cable")
            self.assertRegex(button, f"{words}.*wiring")

    def test_a_user_without_rights_and_a_read_only_disk_are_named(self):
        self.configure()
        self.board.run(
            "mkdir -p /data/station && edge-runtime list --data /data/station && chmod 1777 /tmp && chmod 755 /"
        )
        self.board.run("mkdir -p /etc && echo guest:x:1000:1000::/:/bin/sh >/etc/passwd")
        disk, camera, pins = self.failures(f"su guest -c '{DOCTOR}'")
        self.assertRegex(disk, "disk: .*chown")
        self.assertRegex(camera, "usermod -aG video")
        self.assertRegex(pins, "usermod -aG gpio")
        self.board.run("mount -o remount,ro /data")
        [disk] = self.failures(f"{DOCTOR} --wait 0")
        self.assertRegex(disk, "disk: .*Read-only.*Mount the disk writable")
