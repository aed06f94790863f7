"""Measures the program from outside: peak memory, the time to a first verdict, and the tower in ONNX Runtime."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

import numpy as np
import onnxruntime
import parts

STATION_SECONDS = 20
FRAME_RATE = 30


def peak_memory(process):
    """In MiB. The system's own account of a child would include the memory of this script."""
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1]) / 1024
        time.sleep(0.002)
    assert process.returncode == 0 and peak > 0
    return peak


def film():
    """A stranger crosses a 720p view, and enough taught parts to fill the close look's cache."""
    for design in (5000, *range(45)):
        for x in range(-100, 1380, 120):
            yield parts.jpeg(parts.draw(design, size=(1280, 720), centre=(x, 360)))


def station(program, data, is_watched):
    """Its peak memory and its count of verdicts."""
    address = parts.free_address()
    frames, shown = list(film()), []
    command = [program, "run", "--data", data, "--source", "-", "--listen", address, "--json"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def play():
        with process.stdin:
            for number in range(STATION_SECONDS * FRAME_RATE):
                process.stdin.write(frames[number % len(frames)])
                time.sleep(1 / FRAME_RATE)
                if is_watched and number > 2 * FRAME_RATE and number % 3 == 0:
                    shown.append(direct.open(f"http://{address}/api/v1/live", timeout=30).status)

    player = threading.Thread(target=play)
    player.start()
    peak = peak_memory(process)
    player.join()
    verdicts = len(process.stdout.readlines())
    assert verdicts > 0 and (len(shown) > 100) == is_watched
    return peak, verdicts


def first_verdict(program, data, picture):
    """Seconds from starting the program until it has ended: by the clock, and of CPU time."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert parts.lines(program, "identify", "--data", data, "--json", picture)[0]["nearest"]
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def onnx_runtime_ms(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    pixels = np.random.default_rng(0).integers(0, 256, session.get_inputs()[0].shape, np.uint8)

    def once():
        began = time.process_time()
        session.run(None, {"pixels": pixels})
        return 1000 * (time.process_time() - began)

    return statistics.median(once() for _ in range(200))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a release build of edge-runtime")
    parser.add_argument("model", help="the file of its built-in model")
    args = parser.parse_args()
    for figure in parts.lines(args.program, "bench", "--quick", "--json"):
        if figure["name"].startswith("tower"):
            print(f"{figure['name']}: {figure['value']:.2f} ms")
    print(f"the same file in ONNX Runtime {onnxruntime.__version__}: {onnx_runtime_ms(args.model):.2f} ms")

    with tempfile.TemporaryDirectory() as scratch:
        data, pictures = Path(scratch, "data"), parts.queries(Path(scratch, "queries"), range(200))
        parts.enroll(args.program, data, range(100), 20)
        identify = subprocess.Popen([args.program, "identify", "--data", data, *pictures], stdout=subprocess.DEVNULL)
        print(f"identify on small pictures, 100 classes of 20 views: {peak_memory(identify):.1f} MiB")
        for is_watched, words in ((False, "nobody watching"), (True, "the console watched")):
            peak, verdicts = station(args.program, data, is_watched)
            print(f"720p MJPEG station, the same, {words}: {peak:.1f} MiB ({verdicts} verdicts)", flush=True)
        parts.enroll(args.program, data, range(100, 1000))
        wall, cpu = np.median([first_verdict(args.program, data, pictures[0]) for _ in range(5)], axis=0)
        print(f"first verdict, 1000 classes: {wall:.2f} s by the clock, {cpu:.2f} s of CPU time")


if __name__ == "__main__":
    main()
