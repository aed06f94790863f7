"""Cuts the virtual board's power at random moments of teaching, teaching by running, settling, restoring and migrating.
Nothing acknowledged may be lost, nothing may be half done, and the library must open whole every time."""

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
JOBS = ("teaching", "running", "restoring", "teaching", "migrating", "settling")
DATA = "/data/station"
ACKNOWLEDGED = r"^enrolled \S+ as (\S+) \(view"
OLD_LIBRARY, OLD_VIEWS = "/version-1.sqlite3", Counter({"ring": 2, "Kreuz Ø8": 1})
SETTINGS, BACKUP = "/data/station.toml", "/data/saved.backup"
OWN_SETTINGS, SAVED_SETTINGS = "max_turn = 10", "max_turn = 20"
COMMANDS = {
    "running": f"enroll --data {DATA} --model /tiny.onnx --run --name run /films/gears/1[2-9].jpg",
    "restoring": f"restore --data {DATA} --config {SETTINGS} {BACKUP}",
    "migrating": f"list --data {DATA}",
    "settling": f"run --data {DATA} --source /films/gears",
}
# Where and how each job says that it is done.
ENDINGS = {"running": ("stdout", "run"), "restoring": ("stdout", "^restored"), "settling": ("stderr", "has settled")}

# The tally's line for each job's cuts that came after its commit.
COMMITS = {
    "running": "cuts after a run's commit",
    "restoring": "cuts after a restore's commit",
    "settling": "cuts after settling's commit",
}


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


def lay_unsettled_library(board):
    board.run(f"rm -rf {DATA} && cp -a /films/settling {DATA} && sync")


def begin(board, job):
    """Returns the moment before. Settling is begun once its last part has had its verdict."""
    since = board.mark
    board.run(f"start {COMMANDS[job]}")
    if job == "settling":
        board.wait("stdout", since=since)
    return since


def rehearse(board):
    """The host's seconds for each job, for teaching until its first view is acknowledged, and from each to the next.
    Beside them, the views that a whole run gives."""
    seconds = {}

    def time_job(job):
        since, began = begin(board, job), time.monotonic()
        if board.wait("exit", since=since).text != "0" or (job in ENDINGS and not board.seen(*ENDINGS[job], since)):
            raise board.failure(f"{job} fails even with the power on")
        seconds[job] = time.monotonic() - began

    lay_unsettled_library(board)
    time_job("settling")
    lay_old_library(board)
    time_job("migrating")
    board.run(f"echo {SAVED_SETTINGS} >{SETTINGS} && edge-runtime backup --data {DATA} --config {SETTINGS} {BACKUP}")
    board.run(f"echo {OWN_SETTINGS} >{SETTINGS}")
    time_job("restoring")
    time_job("running")
    run_views = views_in(board, DATA)["run"]
    board.run(f"rm -rf {DATA}")
    since, moments = teach(board, 0), [time.monotonic()]
    for views in (1, 3):
        await_views(board, views, since)
        moments.append(time.monotonic())
    board.run("signal KILL")
    board.wait("exit", since=since)
    return seconds | {"first view": moments[1] - moments[0], "next view": (moments[2] - moments[1]) / 2}, run_views


def list_files(board):
    return set(board.run(f"ls -A {DATA} 2>/dev/null || true"))


def views_in(board, folder):
    # A library that is migrated says so.
    lines = board.run(f"edge-runtime list --data {folder} --json")
    classes = [json.loads(line) for line in lines if not line.startswith("warning: ")]
    return Counter({entry["name"]: entry["views"] for entry in classes})


def views_in_copy(board, name):
    board.run(f"mkdir /run/copy && cp {DATA}/{name} /run/copy/library.sqlite3")
    return views_in(board, "/run/copy")


def verify_settling(board, has_ended, tally):
    [limits] = board.run(f"edge-runtime limits --data {DATA}")
    is_logged = any('"action":"settle"' in line for line in board.run(f"edge-runtime changes --data {DATA} --json"))
    is_settled = "settled on 30" in limits
    if is_settled != is_logged or (has_ended and not is_settled) or not re.search(r"\b(29|3[01])\b", limits):
        raise board.failure(f"settling is half done, or has lost parts: {limits}")
    if len(board.run(f"edge-runtime history --data {DATA}")) < 29:
        raise board.failure("the history has lost verdicts")
    tally[COMMITS["settling"]] += is_settled


def verify(board, job, promised, has_ended, earlier_files, run_views, tally):
    """Returns the views of each class, having held them against those `promised` before the cut."""
    files = list_files(board)
    tally[f"cuts while {job}"] += 1
    tally[f"cuts while {job} that left a journal or a temporary file"] += any(
        name.endswith("-journal") or name.startswith(".") for name in files - earlier_files
    )
    tally["cuts that lost an unsynced file"] += board.run("cat /data/unsynced || true") != ["written"]
    has_library = "library.sqlite3" in files or promised or has_ended
    if has_library:
        board.run(f"edge-runtime check --data {DATA}")
    found = views_in(board, DATA) if has_library else promised
    if job == "settling":
        verify_settling(board, has_ended, tally)
    if job == "running" and (has_ended or "run" in found):
        promised = promised + Counter(run=run_views)
        tally[COMMITS[job]] += 1
    settings = SAVED_SETTINGS if found == OLD_VIEWS else OWN_SETTINGS
    if job == "restoring" and board.run(f"cat {SETTINGS}") != [settings]:
        raise board.failure(f"the library has {found}, but the settings are the other's")
    if job == "restoring" and (has_ended or found == OLD_VIEWS):
        if found != OLD_VIEWS or (promised and views_in_copy(board, "before-restore.backup") != promised):
            raise board.failure(f"the restore gave {found}, or its safety copy lacks {promised}")
        tally[COMMITS[job]] += 1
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
                seconds, run_views = rehearse(board)
            else:
                commits = tally[COMMITS.get(job)]
                promised = verify(board, job, promised, has_ended, files, run_views, tally)
                # The host's load changes, so each cut is moved towards the commit, which is where one can do harm.
                if job in COMMITS:
                    seconds[job] *= 0.85 if tally[COMMITS[job]] > commits else 1.15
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
            if job == "settling":
                lay_unsettled_library(board)
                promised = Counter(gear=1)
            board.run(f"echo {OWN_SETTINGS} >{SETTINGS}")
            files = list_files(board)
            # A witness that the cut is real: only the kernel's cache holds this.
            board.run("rm -f /data/unsynced && sync && echo written >/data/unsynced")
            if job == "teaching":
                views = chance.randrange(3)
                since = teach(board, views)
                board.listen_for(chance.uniform(0, seconds["next view" if views else "first view"]))
            else:
                since = begin(board, job)
                board.listen_for(seconds[job] * chance.uniform(0.8 if job in COMMITS else 0, 1), until_it_speaks=False)
        if job == "teaching" and board.seen("exit", since=since):
            raise board.failure("teaching ended before the cut")
        has_ended = job in ENDINGS and bool(board.seen(*ENDINGS[job], since))
        lines = board.seen("stdout", ACKNOWLEDGED, since) if job == "teaching" else []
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
    print(f"\n{arguments.cuts} power cuts, and nothing was lost or left half done")
    for what, count in sorted(tally.items()):
        print(f"{count:5} {what}")


if __name__ == "__main__":
    main()
