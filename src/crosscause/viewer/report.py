"""One HTML file that opens offline. It holds the documents that matter most, and says what it left out."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from more_itertools import interleave_longest

from crosscause.errors import InputError, NotFound
from crosscause.files import write_atomically
from crosscause.files.outputs import PAGE, check_output
from crosscause.plurals import several
from crosscause.progress import Progress, silent
from crosscause.triage.grouping import DiagnosedRun
from crosscause.viewer.documents import document, encode, image
from crosscause.viewer.incident.view import IncidentView
from crosscause.viewer.library import Library
from crosscause.viewer.listing import EVERYTHING, MAX_PAGE_ROWS, Document, Query
from crosscause.viewer.page import build_page, data_url

MAX_ROWS = 2000
MIN_ROWS = 200
ROWS_OF_ALL_CASES = 20_000
MAX_REQUESTS = 300
MAX_OTHER_TRACES = 100
MAX_SNAPSHOTS = 40
MAX_SCREENSHOTS = 60
MAX_COMPARISONS = 150
MAX_AUDIT_SCREENSHOTS = 400

T = TypeVar("T")


def write_incidents(out: Path, incidents: Sequence[IncidentView], run: DiagnosedRun | None = None) -> list[str]:
    """Write diagnosed incidents, which `run` groups by cause. Returns a sentence for each thing that was left out."""
    library = Library()
    library.test_run = run
    for incident in incidents:
        library.add_incident(incident)
    return [f"{out} leaves out {what}." for what in write_report(out, library, 0, len(incidents))]


def write_report(
    out: Path, library: Library, max_attempts: int, max_cases: int, progress: Progress = silent
) -> list[str]:
    """Hold at most so many attempts and cases in full. Returns what was left out."""
    check_output(out, PAGE)
    if library.queues and not (library.case_keys or library.board.runs or library.audits):
        raise InputError("A report cannot hold a review queue, since a file cannot save labels. Use `crosscause view`.")
    report = _Report(library)
    report.documents["index"] = encode({**library.index(), "queues": [], "skipped": []})
    on_their_own = [key for key in library.queues if key not in library.audits_in_review().values()]
    report.first(on_their_own, 0, "{} review queues, since a file cannot save labels")
    for key in library.audits:
        report.add_audit(key, max_attempts, progress)
    if library.case_keys and report.add_list(["cases"], "{} cases in the list")["has_labels"]:
        report.add(["families"])
    cited = report.add_runs(max_attempts, progress) if library.board.runs else {}
    keys = list(dict.fromkeys([*library.case_keys, *cited]))
    for done, key in enumerate(chosen := report.first(keys, max_cases, "the evidence of {} cases (--max-cases)")):
        progress("Adding cases", done, len(chosen))
        report.add_incident(key, cited.get(key, ()), max(MIN_ROWS, min(MAX_ROWS, ROWS_OF_ALL_CASES // len(chosen))))
    html, _ = build_page({"left_out": report.left_out}, report.documents)
    write_atomically(out, html)
    return report.left_out


class _Report:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.documents: dict[str, str] = {}
        self._dropped, self._totals = Counter[str](), Counter[str]()

    @property
    def left_out(self) -> list[str]:
        counts = {what: f"{dropped:,} of {self._totals[what]:,}" for what, dropped in self._dropped.items() if dropped}
        skipped = len(self.library.skipped)
        unread = [f"{several(skipped, 'file')} that could not be read"] if skipped else []
        return [*(what.format(count) for what, count in counts.items()), *unread]

    def add(self, path: Sequence[str], query: Query = EVERYTHING) -> Document:
        content = document(self.library, path, query)
        self.documents[_address(path)] = encode(content)
        return content

    def add_list(self, path: Sequence[str], what: str, query: Query = EVERYTHING) -> Document:
        page = self.add(path, query)
        self._note(len(page["rows"]), page["total"], what)
        return page

    def first(self, keys: Sequence[T], most: int, what: str) -> Sequence[T]:
        self._note(most, len(keys), what)
        return keys[:most]

    def _note(self, kept: int, total: int, what: str) -> None:
        """`what` has `{}` where the count goes. Counts add up over the cases."""
        self._dropped[what] += max(0, total - kept)
        self._totals[what] += total

    def add_runs(self, most: int, progress: Progress) -> dict[str, list[str]]:
        """Returns every attempted case, the missed ones first, with the evidence that its attempts point at."""
        progress("Scoring", 0, None)
        board = self.library.board
        board.find_needs(progress)
        self.add(["runs"])
        self.add(["needs"])
        for pair in self.first(board.comparable_pairs(), MAX_COMPARISONS, "{} comparisons of two runs"):
            self.add(["compare", *pair])
        self.add_list(["attempts"], "{} attempts in the lists (the scores count them all)")
        # Each run gives its misses before its hits, and one attempt at every case before any repeat.
        by_run = [sorted(run.rows, key=lambda row: (row["repeat"], _is_correct(row))) for run in board.scored]
        rows = list(interleave_longest(*by_run))
        cited: dict[str, list[str]] = {row["case_key"]: [] for row in sorted(rows, key=_is_correct)}
        for done, row in enumerate(chosen := self.first(rows, most, "the tool calls of {} attempts (--max-attempts)")):
            progress("Adding attempts", done, len(chosen))
            attempt = self.add(["attempts", row["run"], row["key"]])
            cited[row["case_key"]] += [*_citations(attempt["diagnosis"]), *_citations(attempt["decisive"])]
        return cited

    def add_audit(self, key: str, most: int, progress: Progress) -> None:
        """The lists, and the steps of the `most` most suspicious runs."""
        audit = ["audits", key]
        self.add(audit)
        for tasks in ("mend", "unsolved"):
            self.add_list([*audit, tasks], "{} tasks in the lists")
        rows = self.add_list([*audit, "runs"], "{} audited runs in the list (the figures count them all)")["rows"]
        run_ids = self.first([row["id"] for row in rows], most, "the steps of {} audited runs (--max-attempts)")
        screenshots: dict[str, list[str]] = {}
        telling: list[str] = []
        for done, run_id in enumerate(run_ids):
            progress("Adding audited runs", done, len(run_ids))
            shown = self.add([*audit, "runs", run_id])
            steps = [step for step in shown["item"]["frames"] if step["images"]]
            titles = {f"Step {found['step']}" for found in shown["run"]["findings"]}
            screenshots[run_id] = [step["images"][0] for step in steps]
            telling += [step["images"][0] for step in steps if step["title"] in titles or step is steps[-1]]
        # A finding's step and the last step of each run come before the other steps of any.
        wanted = list(dict.fromkeys(chain(telling, *screenshots.values())))
        kept = set(self.first(wanted, MAX_AUDIT_SCREENSHOTS, "{} screenshots of audited runs"))
        for name in filter(kept.__contains__, chain(*screenshots.values())):
            self._add_image([*audit, "images", name])

    def add_incident(self, key: str, cited: Iterable[str], most_rows: int) -> None:
        case, rows = ["cases", key], Query(limit=most_rows, for_report=True)
        overview = self.add(case)
        parts = ["differences", "services", "source", *(["label"] if overview["has_label"] else [])]
        told = [overview["analysis"], *(self.add([*case, part]) for part in parts)]
        for part in ("console", "storage", "changes", "metrics"):
            self.add_list([*case, part], f"{{}} rows of {part}", rows)
        self.add_list(
            [*case, "timeline"], "the text of {} rows from the Timeline's filter", replace(rows, limit=MAX_PAGE_ROWS)
        )
        self.add_list([*case, "logs"], "{} log lines", rows)
        traces = self.add_list([*case, "traces"], "{} traces in the list", rows)["rows"]
        self._add_details(case, overview, traces, dict.fromkeys([*_citations(told), *cited]), most_rows)
        latest_first = [shot["id"] for shot in overview["screenshots"]][::-1]
        healthy = [step["healthy_shot"] for step in overview["steps"] if step.get("healthy_shot")]
        for name in [*self.first(latest_first, MAX_SCREENSHOTS, "{} screenshots"), *healthy]:
            self._add_image([*case, "images", name])
        for name in overview["attachments"]:
            self.add([*case, "attachments", name])

    def _add_details(
        self,
        case: Sequence[str],
        overview: Document,
        traces: Sequence[Document],
        wanted: Collection[str],
        most_rows: int,
    ) -> None:
        """Records in full and waterfalls: those that are cited, and then those that failed."""
        requests = sorted(overview["requests"], key=lambda row: (row["id"] not in wanted, not row["failed"]))
        request_ids = self.first([row["id"] for row in requests], MAX_REQUESTS, "the details of {} requests")
        snapshots = self.first([row["id"] for row in overview["dom"]][::-1], MAX_SNAPSHOTS, "{} DOM snapshots")
        trees = list(dict.fromkeys(row["trace_id"] for row in requests[:MAX_REQUESTS]))
        failed_first = sorted(traces, key=lambda row: row["outcome"] != "failed")
        others = [row for row in failed_first if row["trace_id"] not in trees]
        fitting = sum(spans <= most_rows for spans in accumulate(row["spans"] for row in others))
        most = min(max(fitting, 1), MAX_OTHER_TRACES * most_rows // MAX_ROWS)
        trees += self.first([row["trace_id"] for row in others], most, "the spans of {} other users' traces")
        for evidence_id in dict.fromkeys([*wanted, *request_ids, *snapshots]):
            with suppress(NotFound):  # An agent may cite what does not exist.
                trees.append(self.add([*case, "evidence", evidence_id])["tree"])
        for tree in filter(None, dict.fromkeys([*request_ids, *trees])):
            self.add_list([*case, "trees", tree], "{} spans and log lines in waterfalls", Query(limit=MAX_ROWS))

    def _add_image(self, path: Sequence[str]) -> None:
        with suppress(NotFound):
            self.documents[_address(path)] = encode(data_url(*image(self.library, path)))


def _is_correct(attempt: Document) -> bool:
    return bool(attempt["result"] == "correct")


def _address(path: Sequence[str]) -> str:
    """As JavaScript's `encodeURIComponent` writes each part."""
    return "/".join(quote(part, safe="!*'()") for part in path)


def _citations(content: object) -> Iterator[str]:
    if isinstance(content, dict):
        yield from content.get("evidence_ids", ())
    if isinstance(content, dict | list):
        for inner in content.values() if isinstance(content, dict) else content:
            yield from _citations(inner)
