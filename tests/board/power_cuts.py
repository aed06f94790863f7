"""Cuts the virtual board's power at random moments of teaching, restoring and migrating. Nothing acknowledged may be
lost, and the library must open whole every time."""

import argparse
import json
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from board import Board, built, format_flash

# A slow card, so that much of the time passes inside writes.
WRITES_A_SECOND = 40
# One library's life. Starting afresh keeps the checks short, and lets cuts fall on a library's creation too.
JOBS = ("teaching", "teaching", "restoring", "teaching", "migrating")
DATA = "/data/station"
ACKNOWLEDGED = r"^enrolled \S+ as (\S+) \(view"
OLD_LIBRARY, OLD_VIEWS = "/version-1.sqlite3", Counter({"ring": 2, "Kreuz Ø8": 1})
COMMANDS = {"restoring": f"restore --data {DATA} {OLD_LIBRARY}", "migrating": f"list --data {DATA}"}


def await_views(board, views, since):
    board.wait_until(lambda: len(board.seen("stdout", ACKNOWLEDGED, since)) >= views, f"{views} views")


def teach(board, views):
    """Starts teaching 12 views of 4 classes, waits for the first `views`, and returns the moment before."""
    board.run("for name in a b c d; do mkdir -p /run/lesson/$name && cp /films/*.png /run/lesson/$name; done")
    since = board.mark
    board.run(f"start enroll --data {DATA} --model /tiny.onnx --from /run/lesson")
    await_views(board, views, since)
    return since


def lay_old_library(board):
    board.run(f"rm -rf {DATA} && mkdir {DATA} && cp {OLD_LIBRARY} {DATA}/library.sqlite3 && sync")


def rehearse(board):
    """The host's seconds for each job, for teaching until its first view is acknowledged, and from each to the next."""
    seconds = {}
    lay_old_library(board)
    for job in ("migrating", "restoring"):
        began = time.monotonic()
        board.run(f"edge-runtime {COMMANDS[job]}")
        seconds[job] = time.monotonic() - began
    board.run(f"rm -rf {DATA}")
    since, moments = teach(board, 0), [time.monotonic()]
    for views in (1, 3):
        await_views(board, views, since)
        moments.append(time.monotonic())
    board.run("signal KILL")
    board.wait("exit", since=since)
    return seconds | {"first view": moments[1] - moments[0], "next view": (moments[2] - moments[1]) / 2}


def list_files(board):
    return set(board.run(f"ls -A {DATA} 2>/dev/null || true"))


def views_in(board, folder):
    classes = map(json.loads, board.run(f"edge-runtime list --data {folder} --json"))
    return Counter({entry["name"]: entry["views"] for entry in classes})


def views_in_copy(board, name):
    board.run(f"mkdir /run/copy && cp {DATA}/{name} /run/copy/library.sqlite3")
    return views_in(board, "/run/copy")


def verify(board, job, promised, has_ended, earlier_files, tally):
    """Returns the views of each class, having held them against those `promised` before the cut."""
    files = list_files(board)
    tally[f"cuts while {job}"] += 1
    tally[f"cuts while {job} that left a journal or a temporary file"] += any(
        name.endswith("-journal") or name.startswith(".") for name in files - earlier_files
    )
    tally["cuts that lost an unsynced file"] += board.run("cat /data/unsynced || true") != ["written"]
    if "library.sqlite3" not in files and not promised and not has_ended:
        return promised
    board.run(f"edge-runtime check --data {DATA}")
    found = views_in(board, DATA)
    if job == "restoring" and (has_ended or found == OLD_VIEWS):
        if found != OLD_VIEWS or (promised and views_in_copy(board, "before-restore.backup") != promised):
            raise board.failure(f"the restore gave {found}, or its safety copy lacks {promised}")
        tally["cuts after a restore's commit"] += 1
        return found
    if job == "migrating" and views_in_copy(board, "library.version-1.backup") != OLD_VIEWS:
        raise board.failure("the copy of the old library is not whole")
    if promised - found:
        raise board.failure(f"acknowledged views are lost: {promised - found}")
    unacknowledged = (found - promised).total()
    if unacknowledged > (job == "teaching"):
        raise board.failure(f"more than the one view in flight has appeared: {found - promised}")
    tally["cuts between a view's commit and its acknowledgement"] += unacknowledged
    return found


def torment(number, cuts, seed):
    """Cuts one board's power again and again, and returns the tally."""
    chance = random.Random(f"{seed} {number}")
    flash, log = built(f"power-cuts-{number}.img"), built(f"power-cuts-{number}.log")
    log.unlink(missing_ok=True)
    format_flash(flash)
    # Booting would take half of the time. What the kernel held of the flash is lost all the same.
    booted = built(f"power-cuts-{number}.memory")
    with Board(flash, log, counted_time=False) as board:
        board.run("modprobe -a crc32c_generic ext4")
        board.save(booted)
    job, promised, has_ended, files, tally = None, Counter(), False, set(), Counter()
    for cut in range(cuts + 1):
        with Board(flash, log, counted_time=False, writes_a_second=WRITES_A_SECOND, booted=booted) as board:
            board.run("mount_flash")
            if cut == 0:
                seconds = rehearse(board)
            else:
                promised = verify(board, job, promised, has_ended, files, tally)
                print(f"board {number}, cut {cut}, {job}: whole, with {promised.total()} views", flush=True)
            if cut == cuts:
                return tally
            job = JOBS[cut % len(JOBS)]
            if cut % len(JOBS) == 0:
                board.run(f"rm -rf {DATA}")
                promised = Counter()
            if job == "migrating":
                lay_old_library(board)
                promised = OLD_VIEWS.copy()
            files = list_files(board)
            # A witness that the cut is real: only the kernel's cache holds this.
            board.run("rm -f /data/unsynced && sync && echo written >/data/unsynced")
            if job == "teaching":
                views = chance.randrange(3)
                since = teach(board, views)
                board.listen_for(chance.uniform(0, seconds["next view" if views else "first view"]))
            else:
                since = board.mark
                board.run(f"start {COMMANDS[job]}")
                board.listen_for(chance.uniform(0, seconds[job]))
        if job == "teaching" and board.seen("exit", since=since):
            raise board.failure("teaching ended before the cut")
        has_ended = bool(board.seen("stdout", "^restored", since))
        lines = board.seen("stdout", ACKNOWLEDGED, since)
        promised += Counter(re.match(ACKNOWLEDGED, line.text)[1] for line in lines)
        tally["views acknowledged"] += len(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuts", type=int, default=100)
    parser.add_argument("--boards", type=int, default=4, help="how many boards share the cuts, side by side")
    parser.add_argument("--seed", type=int, default=1, help="picks the moments, as nearly as the host's load allows")
    arguments = parser.parse_args()

    def share(number):
        return torment(number, len(range(number, arguments.cuts, arguments.boards)), arguments.seed)

    tally = Counter()
    with ThreadPoolExecutor(arguments.boards) as pool:
        for counts in pool.map(share, range(arguments.boards)):
            tally.update(counts)
    print(f"\n{arguments.cuts} power cuts, and nothing acknowledged was lost")
    for what, count in sorted(tally.items()):
        print(f"{count:5} {what}")


if __name__ == "__main__":
    main()
