"""A virtual ARM board under QEMU, driven through its serial port. `guest/init` is the other end."""

import os
import queue
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

# How long to wait: on the board's clock for an event, and on the host's for any sign of life.
PATIENCE_SECONDS = 30
SILENCE_SECONDS = 300


def built(name):
    """A file in the folder that `make board` fills."""
    return Path(os.environ.get("BOARD_DIR", Path(__file__).parents[2] / "target/board"), name)


def format_flash(path, size="80M", contents=None):
    mke2fs = shutil.which("mke2fs", path=os.environ["PATH"] + ":/usr/sbin")
    options = ["-q", "-F", "-t", "ext4", "-b", "4096", "-m", "0", "-E", "lazy_itable_init=0"]
    options += ["-d", contents] if contents else []
    subprocess.run([mke2fs, *options, path, size], check=True, stdout=subprocess.DEVNULL)


@dataclass(frozen=True)
class Event:
    seconds: float
    channel: str
    text: str


class Board:
    """With `counted_time`, its clock advances 1 ns an instruction, so the host's load cannot upset its timing.
    With `booted`, it starts from the file that `save` wrote."""

    def __init__(self, flash, log, counted_time=True, writes_a_second=0, booted=None):
        self.patience = PATIENCE_SECONDS if counted_time else SILENCE_SECONDS
        self.events = [Event(0.0, "shell", "booted")] if booted else []
        self.monitor, monitor = socket.socketpair()
        self.lines = queue.SimpleQueue()
        self.log = open(log, "a", buffering=1)  # noqa: SIM115 (cut_power closes it)
        # Killing QEMU loses the board's caches and not the host's, so the host has nothing to sync.
        drive = f"file={flash},if=none,id=flash,format=raw,cache=unsafe,throttling.iops-write={writes_a_second}"
        self.qemu = subprocess.Popen(
            [
                *("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72", "-m", "768", "-no-reboot"),
                *("-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio"),
                *("-kernel", built("system/vmlinuz"), "-initrd", built("initrd.cpio")),
                *("-chardev", f"socket,id=monitor,fd={monitor.fileno()}", "-mon", "monitor"),
                *(("-incoming", f"exec:cat {shlex.quote(str(booted))}") if booted else ()),
                # Address-space isolation would double the cost of emulating.
                *("-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests mitigations=off nokaslr norandmaps"),
                *("-drive", drive, "-device", "virtio-blk-device,drive=flash"),
                *(("-icount", "shift=0,sleep=off") if counted_time else ()),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[monitor.fileno()],
        )
        monitor.close()
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut_power()

    def _listen(self):
        for line in self.qemu.stdout:
            self.lines.put(line.decode(errors="replace").rstrip())
        self.lines.put(None)

    def _receive(self):
        """Takes one more event. It is false once the board is off."""
        try:
            line = self.lines.get(timeout=SILENCE_SECONDS)
        except queue.Empty:
            raise self.failure("the board hangs") from None
        if line is None:
            return False
        match = re.fullmatch(r"(\d+\.\d+) (\w+) ?(.*)", line)
        event = Event(float(match[1]), match[2], match[3]) if match else Event(self.now, "console", line)
        self.events.append(event)
        if event.channel != "clock":
            print(line, file=self.log)
        return True

    @property
    def now(self):
        return self.events[-1].seconds if self.events else 0.0

    @property
    def mark(self):
        """The present, to pass as `since`."""
        return len(self.events)

    def failure(self, reason):
        recent = [event for event in self.events if event.channel not in ("clock", "pin", "shell", "status")][-25:]
        lines = [f"{event.seconds:8.2f} {event.channel} {event.text}" for event in recent]
        return AssertionError("\n".join([reason, *lines, f"The whole log is {self.log.name}"]))

    def seen(self, channel, pattern="", since=0):
        return [event for event in self.events[since:] if event.channel == channel and re.search(pattern, event.text)]

    def wait_until(self, condition, what):
        deadline = self.now + self.patience
        while not (outcome := condition()):
            if self.now > deadline or not self._receive():
                raise self.failure(f"waited in vain for {what}")
        return outcome

    def wait(self, channel, pattern="", since=0):
        return self.wait_until(lambda: self.seen(channel, pattern, since), f"{pattern!r} on {channel}")[0]

    def run(self, command):
        """Runs a command, which must succeed, and returns the lines that it printed."""
        self.wait("shell", "booted")
        since = self.mark
        print("$", command, file=self.log)
        # Loading a saved board overwrites the one byte that its serial port has taken by then.
        self.qemu.stdin.write(f" {command}\n".encode())
        self.qemu.stdin.flush()
        # The board's clock runs on while the host is kept waiting, which must not use up the patience.
        while not self.seen("shell", "began", since) and self._receive():
            pass
        if self.wait("status", since=since).text != "0":
            raise self.failure(f"`{command}` failed")
        return [event.text for event in self.seen("output", since=since)]

    def listen_for(self, seconds, until_it_speaks=True):
        """Lets the host's seconds pass, or fewer if the board speaks."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (self.lines.empty() or not until_it_speaks):
            time.sleep(0.002)

    def save(self, path):
        """Writes the board's memory to a file, and ends it. The flash must not have been mounted."""
        self.monitor.sendall(
            f'migrate_set_parameter max-bandwidth 9G\nmigrate "exec:cat >{shlex.quote(str(path))}"\n'.encode()
        )
        for line in self.monitor.makefile(errors="replace"):
            if re.search("Migration status: (completed|failed)", line):
                return self.cut_power()
            time.sleep(0.1)
            self.monitor.sendall(b"info migrate\n")

    def cut_power(self):
        """Whatever the board had sent by then is kept in `events`."""
        if self.log.closed:
            return
        self.qemu.kill()
        self.qemu.wait()
        while self._receive():
            pass
        print("The power is cut.", file=self.log)
        for file in (self.log, self.monitor, self.qemu.stdin, self.qemu.stdout):
            file.close()
