"""The package's contents, read on the host. `installed.py` installs it."""

import gzip
import re
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

from board import built


def package():
    [path] = built(".").glob("twinsight_*_arm64.deb")
    return path


def output(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


class Contents(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output("dpkg-deb", "--extract", package(), cls.root)
        cls.program = cls.root / "usr/bin/edge-runtime"

    def test_the_program_needs_only_the_glibc_that_the_package_asks_for(self):
        headers = output("aarch64-linux-gnu-objdump", "--private-headers", self.program)
        glibc = {"libc", "libm", "libdl", "libpthread", "ld-linux-aarch64"}
        self.assertLessEqual(set(re.findall(r"NEEDED +(\S+)\.so", headers)), glibc)
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))), 27)
        self.assertIn("libc6 (>= 2.27)", output("dpkg-deb", "--field", package(), "Depends"))
        self.assertIn("ffmpeg", output("dpkg-deb", "--field", package(), "Recommends"))

    def test_the_program_has_the_sdot_kernel(self):
        # tract leaves it out, name and all, if the assembler cannot encode it.
        self.assertTrue(b"arm64simd_mmm_i32_8x8_dot" in self.program.read_bytes())

    def test_systemd_accepts_the_unit_without_a_word(self):
        unit = self.root / "twinsight.service"
        text = (self.root / "lib/systemd/system/twinsight.service").read_text()
        unit.write_text(text.replace("ExecStart=", f"ExecStart={self.root}"))
        self.assertEqual(output("systemd-analyze", "verify", "--man=no", unit), "")

    def test_every_profile_keeps_the_console_on_loopback(self):
        profiles = list(self.root.glob("usr/share/twinsight/boards/*.toml"))
        listens = [tomllib.loads(profile.read_text())["console"]["listen"] for profile in profiles]
        self.assertEqual(listens, ["127.0.0.1:8080"] * 5)

    def test_the_linked_crates_licences_come_with_it(self):
        notices = gzip.decompress((self.root / "usr/share/doc/twinsight/NOTICES.gz").read_bytes()).decode()
        self.assertRegex(notices, r"(?m)^== tract-core \S+: MIT OR Apache-2.0$")
        self.assertIn("Permission is hereby granted", notices)

    def test_the_manual_and_the_completions_know_the_commands(self):
        share = self.root / "usr/share"
        self.assertIn(b"doctor", gzip.decompress((share / "man/man1/edge-runtime.1.gz").read_bytes()))
        self.assertIn(rb"\-\-wait", gzip.decompress((share / "man/man1/edge-runtime-doctor.1.gz").read_bytes()))
        script = f"""
            source {share}/bash-completion/completions/edge-runtime
            COMP_WORDS=(edge-runtime "$@") COMP_CWORD=$#
            $(complete -p edge-runtime | grep -o ' _[^ ]*') edge-runtime "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}"
        """
        for typed, completed in [("doc", "doctor"), ("doctor --wa", "--wait"), ("program set --acc", "--accept")]:
            self.assertEqual(output("bash", "-c", script, "bash", *typed.split()), f"{completed}\n")
