"""The station and the browser on two hosts: network namespaces that share a cable and nothing else."""

import os
import shlex
import subprocess

import pytest
from conftest import CHROMIUM
from playwright.sync_api import expect
from rig import PROGRAM, SETTINGS, Station
from steps import expect_verdict, go, press, teach_by_tap

PASSWORD = "a password of ours"


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True)


@pytest.fixture
def hosts():
    """The command prefixes of the board, at 192.0.2.1, and of a laptop."""
    board, laptop = names = [f"twinsight-{os.getpid()}-{host}" for host in ("board", "laptop")]
    try:
        ip(f"netns add {board}")
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("making a network namespace needs root and iproute2")
    try:
        ip(f"netns add {laptop}")
        ip(f"-n {board} link add cable type veth peer name cable netns {laptop}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_after_setup_a_browser_on_another_host_logs_in_teaches_and_sees_a_verdict(
    hosts, launch, visit, tmp_path, screenshots
):
    board, laptop = hosts
    (tmp_path / "station.toml").write_text(SETTINGS)
    flags = ["--data", tmp_path / "data", "--config", tmp_path / "station.toml"]
    setup = subprocess.run(
        [*board, PROGRAM, "setup", *flags], input=PASSWORD, text=True, capture_output=True, check=True
    )
    url = "https://192.0.2.1:8080/"
    assert url in setup.stdout
    remote_chromium = tmp_path / "chromium"
    remote_chromium.write_text(f'#!/bin/sh\nexec {shlex.join([*laptop, CHROMIUM])} "$@"\n')
    remote_chromium.chmod(0o755)

    with Station("run", *flags, "--source", "-", prefix=board) as station:
        page = visit(url, "phone", launch(remote_chromium), ignore_https_errors=True)
        page.get_by_label("Password").fill("a wrong guess")
        press(page, "Log in")
        expect(page.locator("#login")).to_contain_text("The password is wrong")
        page.screenshot(path=screenshots / "phone-login.png")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Log in")
        teach_by_tap(page, station, "ring", "ring")
        station.carry("ring")
        expect_verdict(page, 2, "PASS", "ring")
        expect(page.locator("#latest li").first).to_contain_text("Pass")

        go(page, "Station")
        press(page, "Log out")
        expect(page.locator("#login")).to_be_visible()
        # Calling the board "localhost" is no way around the login.
        opener = "r.build_opener(r.ProxyHandler({}), r.HTTPSHandler(context=ssl._create_unverified_context()))"
        fetch = f"import ssl, urllib.request as r; {opener}.open(r.Request(%r, headers=%r))"
        script = fetch % (f"{url}api/v1/status", {"Host": "localhost"})
        assert (
            "401"
            in subprocess.run([*laptop, "python3", "-c", script], capture_output=True, text=True, check=False).stderr
        )
