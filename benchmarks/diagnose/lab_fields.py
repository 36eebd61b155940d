"""How much of `causal`'s score on `core`'s test split rests on fields that only our lab writes.

python benchmarks/diagnose/lab_fields.py
"""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace
from rich.progress import track

from crosscause.analysis.engine import analyse
from crosscause.cases.attempt import Attempt
from crosscause.cases.evidence import Evidence
from crosscause.cases.recording import Recording
from crosscause.cases.suite import Suite
from crosscause.scoring.journey import score_attempt

# nginx can log its upstream's status, time and size. It has nothing like these.
PROXY_FIELDS = ("header_bytes", "upstream_content_type", "upstream_path")


def without_fields(pattern: str, evidence: Evidence, folder: Path) -> Evidence:
    with Recording() as recording:
        recording.logs.extend(
            replace(
                log, attributes={key: value for key, value in log.attributes.items() if not re.search(pattern, key)}
            )
            for log in evidence.logs
        )
        return Evidence({**evidence.files, **recording.freeze(folder).files})


def without_traced_events(evidence: Evidence, _: Path) -> Evidence:
    return Evidence({name: path for name, path in evidence.files.items() if not name.startswith("frontend_spans")})


if __name__ == "__main__":
    suite, right = Suite.open("core"), Counter()
    cases = [case for case in suite if case.manifest.split == "test"]
    changes = {"as recorded": None, "no traced events": without_traced_events}
    changes |= {f"no {names}": partial(without_fields, names) for names in (*PROXY_FIELDS, "|".join(PROXY_FIELDS))}
    for case in track(cases, "Diagnosing", transient=True):
        for name, change in changes.items():
            with TemporaryDirectory() as folder:
                evidence = change(case.evidence, Path(folder)) if change else case.evidence
                answer = analyse(evidence, None, case.components).best_guess().to_diagnosis()
            attempt = Attempt(case_id=case.id, outcome="submitted", diagnosis=answer)
            scores = score_attempt(attempt, suite.label(case.id), case.components, read_source=False)
            right[name] += scores["exact"]
    for name, count in right.items():
        print(f"{count:.0f}/{len(cases)} ({count / len(cases):.1%}) {name}")
