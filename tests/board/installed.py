"""The package in a Debian system on the virtual board, under that system's own systemd. `make test-package` runs it."""

import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from board import Board, built, format_flash
from station import StationTest
from test_package import package

DATA, SETTINGS = "/var/lib/twinsight", "/etc/twinsight/station.toml"
FLAGS = f"--data {DATA} --config {SETTINGS}"
# The Raspberry Pi's profile is used as it is shipped, but for the films' size and the delay.
HEADER = [f"GPIO{number}" for number in (5, 23, 24, 25, 12, 13, 19, 26)]
BUTTON, PASS, REJECT, READY, *_ = HEADER
PATIENCE_SECONDS = 300


def pack_next_version(path):
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["dpkg-deb", "--raw-extract", package(), root], check=True)
        subprocess.run(["sed", "-i", "s/^Version: .*/&+1/", f"{root}/DEBIAN/control"], check=True)
        pack = ["dpkg-deb", "--root-owner-group", "-Znone", "--build", root, path]
        subprocess.run(pack, check=True, stdout=subprocess.DEVNULL)


class Installed(StationTest):
    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        root, flash, log = scratch / "root", scratch / "flash.img", built(f"{self._testMethodName}.log")
        shutil.copytree(built("debian/root"), root, symlinks=True)
        shutil.copy(package(), root / "first.deb")
        shutil.copy(*built("released").glob("*.deb"), root / "released.deb")
        pack_next_version(root / "next.deb")
        format_flash(flash, "700M", contents=root)
        log.unlink(missing_ok=True)
        self.board = self.enterContext(Board(flash, log))
        self.board.patience = PATIENCE_SECONDS
        self.board.run("mount_flash && cp /films/*.png /data && prepare_debian")
        self.board.run(f"fit_header {' '.join(HEADER)} && boot_debian")

    def debian(self, command):
        return "\n".join(self.board.run(f"in_debian {shlex.quote(command)}"))

    def show(self, name):
        return self.debian(f"systemctl show --value --property {name} twinsight")

    def await_status(self, words, restarts=0):
        is_so = lambda: self.show("StatusText").startswith(words) and self.show("NRestarts") == str(restarts)
        self.board.wait_until(is_so, words)

    def identify(self, *films):
        lines = self.debian(f"cd / && edge-runtime identify --data {DATA} --json {'.png '.join(films)}.png")
        return [(answer["verdict"], answer["class"]) for answer in map(json.loads, lines.splitlines())]

    def expect_pulses(self):
        for film, pin in [("bolt", PASS), ("stranger", REJECT)]:
            since = self.act(f"{self.crossing(film)} && sleep 4")
            pulses = self.board.seen("pin", f"^({PASS}|{REJECT}) 1", since)
            self.assertEqual([event.text for event in pulses], [f"{pin} 1"])

    def install_with_profile(self, addition="", package="next"):
        source = built("released/source") if package == "released" else Path(__file__).parents[2]
        profile = (source / "boards/raspberry-pi-4.toml").read_text()
        profile = profile.replace("= 1280", "= 480").replace("= 720", "= 270").replace("= 1000", "= 2000")
        lines = [line for line in f"{profile}{addition}".splitlines() if not line.startswith("#")]
        self.board.run(f"mkdir /data/etc/twinsight && printf '%s\\n' {shlex.join(lines)} >/data{SETTINGS}")
        self.debian(f"dpkg --install /{package}.deb")
        self.board.run("plug_camera 0 YUYV")
        self.await_status("inspecting")

    def test_upgrade_and_removal_keep_the_library_and_the_settings(self):
        self.debian("dpkg --install /first.deb")
        self.assertEqual((self.show("ActiveState"), self.show("UnitFileState")), ("active", "enabled"))
        self.assertEqual(self.debian("systemd-analyze verify --man=no /lib/systemd/system/twinsight.service"), "")
        self.assertIn(" 0100007F:1F90 00000000:0000 0A", self.debian("cat /proc/net/tcp"), "the console")
        self.debian(f"edge-runtime enroll --data {DATA} --name gear /gear.png")
        self.assertEqual(self.identify("gear", "stranger"), [("known", "gear"), ("unfamiliar", None)])
        self.debian(f"echo a password of ours | edge-runtime setup {FLAGS}")
        # Run as root, this makes a new file of the library.
        self.debian(f"edge-runtime backup --data {DATA} /backup && echo damage >{DATA}/library.sqlite3")
        self.debian(f"edge-runtime restore --data {DATA} /backup")
        self.assertEqual(self.debian(f"find {DATA} ! -user twinsight"), "")

        state = f"cat {SETTINGS} {DATA}/password.toml && edge-runtime list --data {DATA}"
        before, process = self.debian(state), self.show("MainPID")
        self.assertIn("gear (1 view)", before)
        self.debian("dpkg --install /next.deb")
        self.assertNotIn(self.show("MainPID"), (process, "0"))
        self.assertEqual(self.debian(state), before)
        self.assertIn(" 00000000:1F90 00000000:0000 0A", self.debian("cat /proc/net/tcp"), "the console, opened")

        self.debian("dpkg --remove twinsight && ! test -e /usr/bin/edge-runtime && ! systemctl is-active twinsight")
        self.debian("dpkg --install /next.deb && systemctl is-active twinsight")
        self.assertEqual(self.debian(state), before)
        self.debian(f"dpkg --purge twinsight && test -s {DATA}/library.sqlite3 && ! test -e /etc/twinsight")

    def test_the_first_release_upgrades_with_its_data_whole_and_its_verdicts_unchanged(self):
        def state():
            answers = f"cd / && edge-runtime identify --data {DATA} --json gear.png bolt.png stranger.png"
            answers = map(json.loads, self.debian(answers).splitlines())
            records = map(json.loads, self.debian(f"edge-runtime history --data {DATA} --json").splitlines())
            return (
                [(answer["verdict"], answer["class"]) for answer in answers],
                [(record["id"], record["verdict"], record["score"]) for record in records],
                self.debian(f"cat {SETTINGS} {DATA}/password.toml && edge-runtime list --data {DATA}"),
            )

        self.install_with_profile(package="released")
        self.debian(f"edge-runtime enroll --data {DATA} --name gear /gear.png")
        self.debian(f"echo a password of ours | edge-runtime setup {FLAGS}")
        self.board.run(f"press {BUTTON} 0.2 && {self.crossing('bolt')} && sleep 6")
        self.expect_pulses()
        # The first release writes its history every ten seconds.
        self.board.run("sleep 10")
        before = state()
        self.assertEqual([answer[0] for answer in before[0]], ["known", "known", "unfamiliar"])
        self.assertEqual(len(before[1]), 3)

        self.debian("dpkg --install /next.deb")
        self.await_status("inspecting")
        self.assertEqual(state(), before)
        self.debian(f"edge-runtime check --data {DATA} && test -s {DATA}/library.version-1.backup")
        self.assertEqual(self.debian(f"find {DATA} ! -user twinsight"), "")
        self.expect_pulses()

    def test_service_is_taught_by_its_button_and_writes_only_its_data_folder(self):
        self.install_with_profile("[modbus]")
        self.assertIn(" 0100007F:01F6 00000000:0000 0A", self.debian("cat /proc/net/tcp"), "port 502")
        mounts = f"nsenter --mount --root --target {self.show('MainPID')}"
        self.debian(f"{mounts} test -w {DATA} && ! {mounts} test -w /etc && ! {mounts} test -w /var/log")
        self.board.run(f"press {BUTTON} 0.2 && {self.crossing('bolt')} && sleep 6")
        self.expect_pulses()
        as_its_user = "setpriv --reuid twinsight --regid twinsight --init-groups"
        self.debian(f"systemctl stop twinsight && {as_its_user} edge-runtime doctor {FLAGS} --wait 0")

    def test_watchdog_spares_a_camera_fault_and_replaces_a_frozen_process(self):
        self.install_with_profile()
        process = self.show("MainPID")
        self.board.run("unplug_camera && sleep 40")
        self.assertIn("camera-missing", self.show("StatusText"))
        self.assertEqual(self.show("MainPID"), process)
        self.debian(f"kill -STOP {process}")
        self.board.run("sleep 35")
        self.await_status("not inspecting; camera-missing", restarts=1)
        self.assertIn("Watchdog timeout", self.debian("journalctl --unit twinsight"))
