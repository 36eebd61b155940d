import argparse
import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from .harness.plan import Plan
from .harness.runner import Market, enter
from .harness.servers import ServerFailure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        "market", description="Prints its address as one JSON line, and stops on a signal or when stdin closes."
    )
    parser.add_argument("--plan", metavar="FILE", type=Path, help="what to deploy, and when; the lab writes it")
    path = parser.parse_args().plan
    plan = msgspec.json.decode(path.read_bytes(), type=Plan) if path else Plan()
    with TemporaryDirectory(prefix="market-") as folder:
        enter(Path(folder))
        try:
            asyncio.new_event_loop().run_until_complete(Market(plan).run())
        except* ServerFailure as failures:
            parser.exit(2, f"{failures.exceptions[0]}\n")
    os._exit(0)  # An orderly exit would wait for the thread that reads stdin.
