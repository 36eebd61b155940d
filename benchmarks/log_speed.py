"""What a large log costs `diagnose`: for one failed test, and for many that share it.

    python benchmarks/log_speed.py [--megabytes 200] [--tests 100] [--shape plain|mixed] [--against COMMAND]

The logs and traces are synthetic: this measures speed, not diagnosis. Times are CPU seconds over all threads of a
fresh process. COMMAND is the `crosscause` of release 14f2069. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import uuid
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from import_speed import verdict

START_MS = 1_790_000_000_000
MS_PER_LINE = 5
MOST_OF_RELEASE, MOST_MEGABYTES, MOST_TIMES_ONE_TEST = 0.25, 500, 2
WORDS = ("order", "basket", "invoice", "parcel", "coupon", "refund", "account", "review", "stock", "price")
STACK = 'Traceback (most recent call last):\n  File "cart.py", line 7, in total\n    price(item)\nKeyError: 1\n'


def moment(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def plain_line(time, number, randomness):
    """One layout with a zone, and words and numbers that vary."""
    first, second = randomness.choices(WORDS, k=2)
    return (
        f"{time:%Y-%m-%dT%H:%M:%S}.{time.microsecond // 1000:03}Z INFO [worker-{number % 8}] updated {first} "
        f"{number:09} of {second} {randomness.randrange(10**5)} in {number % 97} ms, and the queue is short\n"
    )


def mixed_line(time, number, randomness):
    """A web server's output: access lines, entries in local time with request ids, and a few stack traces."""
    word = randomness.choice(WORDS)
    if number % 2:
        request = f'"GET /api/{word}/{number} HTTP/1.1" 200 {number % 900}'
        return f'10.0.0.{number % 200} - - [{time:%d/%b/%Y:%H:%M:%S %z}] {request} "-" "Mozilla/5.0 (X11; Linux)"\n'
    header = f"{time:%Y-%m-%d %H:%M:%S},{time.microsecond // 1000:03}"
    if number % 1000 == 0:
        return f"{header} ERROR shop.{word} could not be priced\n{STACK}"
    return f"{header} INFO shop.{word} request_id={uuid.UUID(int=randomness.getrandbits(128))} loaded {word} {number}\n"


def write_log(path, megabytes, line, end_ms):
    randomness = random.Random(1)
    lines = megabytes * 10**6 * 1000 // sum(len(line(moment(end_ms), 10**5 + n, randomness)) for n in range(1000))
    path.parent.mkdir()
    with path.open("w") as file:
        file.writelines(line(moment(end_ms - (lines - n) * MS_PER_LINE), n, randomness) for n in range(lines))


def write_trace(path, number):
    """Four clicks with five requests each. The last request fails, and so does the expectation after it."""
    start = START_MS + number * 1000
    events = [{"version": 8, "type": "context-options", "origin": "library", "browserName": "chromium", "options": {}}]
    events[0] |= {"wallTime": start, "monotonicTime": 0, "title": f"test {number}"}
    for step in range(5):
        call = {"callId": f"call@{step}"}
        method, selector = ("click", f"#next-{step}") if step < 4 else ("waitForSelector", "#thanks")
        events.append(call | {"type": "before", "class": "Frame", "method": method, "params": {"selector": selector}})
        events[-1]["startTime"] = step * 1000 + 1
        events.append(call | {"type": "after", "endTime": step * 1000 + 900})
    events[-1]["error"] = {"name": "TimeoutError", "message": "Timeout 900ms exceeded."}
    requests = [
        {
            "startedDateTime": moment(start + place * 200).isoformat(),
            "_monotonicTime": place * 200,
            "_resourceType": "fetch",
            "time": 40,
            "request": {"method": "GET", "url": f"http://shop.test/api/items/{place}"},
            "response": {"status": 500 if place == 19 else 200},
        }
        for place in range(20)
    ]
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("trace.trace", "\n".join(map(json.dumps, events)))
        network = ({"type": "resource-snapshot", "snapshot": request} for request in requests)
        archive.writestr("trace.network", "\n".join(map(json.dumps, network)))


def measure(command, *paths):
    """CPU seconds and peak megabytes."""
    process = subprocess.Popen([*command, "diagnose", *paths, "--json"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--tests", type=int, default=100)
    parser.add_argument("--shape", choices=("plain", "mixed"), default="plain")
    parser.add_argument("--against", metavar="COMMAND")
    options = parser.parse_args()
    command = [sys.executable, "-m", "crosscause"]
    with TemporaryDirectory() as scratch:
        log, results = Path(scratch, "logs", "shop.log"), Path(scratch, "results")
        line = plain_line if options.shape == "plain" else mixed_line
        write_log(log, options.megabytes, line, START_MS + (options.tests + 10) * 1000)
        traces = [results / f"test-{number}" / "trace.zip" for number in range(options.tests)]
        for number, trace in enumerate(traces):
            write_trace(trace, number)
        one, megabytes = measure(command, traces[0], log)
        print(f"one test with {log.stat().st_size / 1e6:.0f} MB: {one:.1f} s")
        met = [verdict("peak MB", megabytes, MOST_MEGABYTES)]
        if options.against:
            release, megabytes = measure([options.against], traces[0], log)
            print(f"the release: {release:.1f} s, {megabytes:.0f} MB")
            met.append(verdict("one test / the release", one / release, MOST_OF_RELEASE))
        if options.tests > 1:
            many, megabytes = measure(command, results, log)
            print(f"{options.tests} tests: {many:.1f} s, {megabytes:.0f} MB")
            met.append(verdict(f"{options.tests} tests / one", many / one, MOST_TIMES_ONE_TEST))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
