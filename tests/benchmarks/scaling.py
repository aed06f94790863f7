"""Times each command on libraries and runs of growing size, by the clock and in CPU time.

python scaling.py PROGRAM
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import parts


def timed(program: str, *words: str | Path) -> str:
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([program, *words], check=True, capture_output=True)
    return f"{time.perf_counter() - began:.2f} s ({sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used:.2f})"


def main(program: str, scratch: Path) -> None:
    picture = parts.queries(scratch / "queries", range(1))[0]
    for classes in 30, 300:
        data = scratch / str(classes) / "data"
        parts.enroll(program, data, range(classes), 3)
        commands: dict[str, list[str | Path]] = {
            "calibrate": ["--dry-run", "--force"],
            "sign-off": [],
            "identify": [picture],
            "list": ["--json"],
            "check": [],
            "backup": [data.with_name("backup")],
            "export": [data.with_name("export")],
            "import": [data.with_name("export")],
            "restore": [data.with_name("backup")],
        }
        for name, words in commands.items():
            print(f"{name}, {classes} classes of 3 views: {timed(program, name, '--data', data, *words)}", flush=True)
    pictures = [scratch / f"{number}.png" for number in range(100)]
    for number, path in enumerate(pictures):
        parts.draw(0, 0.37 * number, (320, 320), (110 + number, 160), 100).save(path)
    for count in 25, 100:
        words = ["enroll", "--data", str(scratch / f"run-{count}"), "--run", "--name", "part"]
        print(f"enroll --run, {count} parts: {timed(program, *words, *pictures[:count])}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
