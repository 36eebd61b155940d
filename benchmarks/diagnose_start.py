"""The time of `crosscause diagnose TRACE` against Playwright's own `playwright trace open TRACE`. Target: at most 1.

    python benchmarks/diagnose_start.py [TRACE ...] [--repeats 15]

Without a trace, it takes the bundled example. Playwright is started with `node`, without the time that `npx` adds.
The two run in turn, after one run that fills the bytecode cache, as an installation does.
It needs Node's runner, which `make system` installs.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PLAYWRIGHT = ROOT / "tests/support/node_project/node_modules/playwright/cli.js"


def timed(command: list[str], folder: str) -> tuple[float, float]:
    """Wall and CPU seconds."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", nargs="*", type=Path, default=[ROOT / "examples/incident/trace.zip"])
    parser.add_argument("--repeats", type=int, default=15)
    given, ratios = parser.parse_args(), []
    with TemporaryDirectory() as folder:
        for trace in (path.resolve() for path in given.traces):
            ours = [sys.executable, "-m", "crosscause", "diagnose", str(trace)]
            theirs = ["node", str(PLAYWRIGHT), "trace", "open", str(trace)]
            pairs = [[timed(command, folder) for command in (ours, theirs)] for _ in range(given.repeats + 1)][1:]
            print(f"{trace} ({trace.stat().st_size / 1e6:.1f} MB)")
            for column, clock in enumerate(("wall", "CPU")):
                we, they = (median(pair[side][column] for pair in pairs) for side in (0, 1))
                print(f"  {clock:4}  diagnose {we:.2f} s, trace open {they:.2f} s, ratio {we / they:.2f}")
                ratios += [we / they] if clock == "wall" else []
    return int(max(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
