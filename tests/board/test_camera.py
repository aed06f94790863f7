from station import CAMERA, StationTest


def control(name, value=""):
    return f"control {CAMERA} '{name}' {value}"


class Camera(StationTest):
    def test_an_unplugged_camera_is_found_again_under_another_number(self):
        self.start({"source": "/dev/video0"})
        self.expect_fault("camera-missing", self.act("unplug_camera"))
        self.expect_recovery("camera-missing", self.act("plug_camera 1 YUYV"))

    def test_a_camera_that_comes_late_is_found_without_a_source(self):
        self.board.run("unplug_camera")
        self.expect_fault("camera-missing", self.launch({"source": None}))
        self.expect_recovery("camera-missing", self.act("plug_camera 3 YUYV"))

    def test_a_stalled_camera(self):
        self.start()
        self.expect_fault("camera-stalled", self.act(control("Percentage of Dropped Buffers", 100)))
        self.expect_recovery("camera-stalled", self.act(control("Percentage of Dropped Buffers", 0)))

    def test_a_drivers_fatal_error(self):
        self.start()
        since = self.act(control("Inject Fatal Streaming Error", 1))
        self.expect("^fault: camera-failed:", since)
        self.expect("^cleared: camera-failed", since)
        # The error has ended the projector's stream too.
        self.expect_ready(self.act("unplug_camera && plug_camera 0 YUYV"))

    def test_one_corrupt_frame_is_no_fault_and_many_are(self):
        self.start({"camera.frozen_ms": 0})
        # A running projector's frames would take the injected errors for themselves.
        self.board.run("kill -STOP $projector && sleep 0.5")
        corrupt = control("Inject V4L2_BUF_FLAG_ERROR", 1)
        self.assertEqual(self.board.seen("stderr", since=self.act(f"{corrupt} && sleep 1")), [])
        self.expect_fault("corrupt-frames", self.act(f"while {corrupt}; do sleep 0.05; done & spoiler=$!"))
        self.expect_recovery("corrupt-frames", self.act("kill $spoiler && kill -CONT $projector"))

    def test_a_covered_lens_and_a_frozen_picture(self):
        self.start()
        self.expect_fault("lens-covered", self.act("show /dev/zero 0 0 1"))
        self.expect_ready(self.act(self.clearing()))
        self.expect_fault("picture-frozen", self.act("show /films/bolt 0 0 0"))
        self.expect_recovery("picture-frozen", self.act(self.clearing()))

    def test_a_locked_gain_reads_back_after_replugging_and_is_freed_again(self):
        state = f"{control('Gain, Automatic')} && {control('Gain')}"
        self.start({"camera.gain": 37})
        self.assertEqual(self.board.run(state), ["0", "37"])
        self.expect_ready(self.act("unplug_camera && plug_camera 0 YUYV"))
        self.assertEqual(self.board.run(state), ["0", "37"])
        self.stop()
        self.start()
        self.assertEqual(self.board.run(state)[0], "1")

    def test_what_the_camera_cannot_do_is_named(self):
        for settings, words in [
            ({"camera.gain": 300}, "gain is 300, but the nearest .* is 255"),
            ({"camera.exposure": 40}, "exposure .* no such control"),
            ({"camera.focus": 40}, "focus .* no such control"),
            ({"camera.fps": 997}, "camera.fps is 997, but the nearest"),
            ({"camera.format": "mjpeg"}, "none of its pixel formats .*YUYV"),
            ({"source": "/dev/video9"}, "does not capture video"),
        ]:
            since = self.launch(settings)
            self.expect(f"^fault: camera-failed: .*{words}", since)
            self.stop()
            self.assertEqual(self.edges("ready", since), [])

    def test_each_raw_pixel_format_shows_the_part_in_the_same_place(self):
        boxes = {}
        for name, code in {"rgb": "RGB3", "yuyv": "YUYV", "uyvy": "UYVY", "nv12": "NV12", "grey": "GREY"}.items():
            self.board.run(f"unplug_camera && plug_camera 0 {code}")
            self.start({"camera.format": name, "trigger.mode": "demand"})
            self.inspect(f"{self.placing('gear')} && signal USR1")
            [part] = self.verdict["parts"]
            boxes[name] = part["box"]
            self.stop()
        for name, box in boxes.items():
            self.assertLessEqual(max(abs(a - b) for a, b in zip(box, boxes["rgb"], strict=True)), 8, (name, boxes))
