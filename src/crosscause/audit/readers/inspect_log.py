"""Inspect logs: one JSON document, or an `.eval` zip whose members are deflated or in Zstandard."""

import io
import json
import shlex
import struct
import zipfile
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import zstandard

from crosscause.audit.readers.chat import chat_steps
from crosscause.audit.readers.loading import chunks_of
from crosscause.audit.readers.skips import Readings, Skipped, attempted
from crosscause.audit.readers.values import content_of, name_of, score_of, text_of, texts_of
from crosscause.cases.trajectory import Ending, Requirement, Screen, Trajectory
from crosscause.errors import InputError, unknown_name

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_ATTACHMENT = "attachment://"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]


def read_document(log: dict[str, Any], path: Path, scorer: str | None) -> Readings:
    samples = log.get("samples") or []
    for number, sample in enumerate(samples, 1):
        yield attempted(path, f"sample {number}", _trajectory, sample, log["eval"], path.parent, scorer)
    yield from _never_logged(
        path, log, (f"{s.get('id')}_epoch_{s.get('epoch')}" for s in samples if isinstance(s, dict))
    )


def is_archive(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return bool({"header.json", "_journal/start.json"} & set(archive.namelist()))


def read_archive(path: Path, scorer: str | None) -> Readings:
    if not is_archive(path):
        raise InputError("not a whole Inspect archive; it may be half written")
    with zipfile.ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())  # a retried sample is appended under the same name
        header = _member(archive, path, "header.json" if "header.json" in names else "_journal/start.json")

        def sample(name: str) -> Trajectory:
            return _trajectory(_member(archive, path, name), header["eval"], path.parent, scorer)

        samples = sorted(name for name in names if name.startswith("samples/") and name.endswith(".json"))
        for name in samples:
            yield attempted(path, name, sample, name)
    yield from _never_logged(path, header, (name.removeprefix("samples/").removesuffix(".json") for name in samples))


def _member(archive: zipfile.ZipFile, path: Path, name: str) -> Any:
    member = archive.getinfo(name)
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as file:
            return json.loads(b"".join(chunks_of(file)))
    with path.open("rb") as file:  # Large members have several frames, and zipfile-zstd reads only the first.
        file.seek(member.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        packed = io.BytesIO(file.read(member.compress_size))
    return json.loads(b"".join(chunks_of(zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True))))


def _never_logged(path: Path, header: dict[str, Any], logged: Iterable[str]) -> Readings:
    """The samples that the evaluation set out to run, and of which the log holds nothing."""
    present, spec = set(logged), header["eval"]
    total = (header.get("results") or {}).get("total_samples")
    if header.get("status") == "success" and total is not None and len(present) >= total:
        return
    epochs = min(int((spec.get("config") or {}).get("epochs") or 1), 1000)
    for sample_id in _planned(spec):
        for epoch in range(1, epochs + 1):
            if f"{sample_id}_epoch_{epoch}" not in present:
                reason = f"planned, but not in the log, whose status is {header.get('status', 'started')!r}"
                yield Skipped(path=str(path), place=f"sample {name_of(sample_id)}, epoch {epoch}", reason=reason)


def _planned(spec: dict[str, Any]) -> list[Any]:
    """Some logs list the whole data set, though `--sample-id` or `--limit` chose a part of it."""
    dataset, config = spec.get("dataset") or {}, spec.get("config") or {}
    ids: list[Any] = dataset.get("sample_ids") or []
    if len(ids) != dataset.get("samples"):
        return ids
    if patterns := texts_of(config.get("sample_id")):
        return [each for each in ids if any(fnmatchcase(str(each), pattern) for pattern in patterns)]
    limit = config.get("limit")
    return ids[slice(*limit)] if isinstance(limit, list) else ids[:limit]


def _trajectory(sample: dict[str, Any], spec: dict[str, Any], folder: Path, scorer: str | None) -> Trajectory:
    attachments = sample.get("attachments") or {}
    messages, prompt, output = (_resolved(sample.get(key), attachments) for key in ("messages", "input", "output"))
    if isinstance(prompt, list):
        prompt = next((message["content"] for message in reversed(prompt) if message.get("role") == "user"), None)
    goal, image = content_of(prompt, folder)
    scorer, scored = _chosen_score(sample.get("scores") or {}, scorer)
    score, unscored_reason = _score(scored.get("value"))
    by_model = "grading" in (scored.get("metadata") or {}) or any(word in scorer for word in ("graded", "judge"))
    accepted = texts_of(sample.get("target"))
    ending, error = _ending(sample)
    return Trajectory(
        benchmark=name_of(spec["task"]),
        agent=name_of(spec.get("model")),
        task_id=name_of(sample["id"]),
        attempt=text_of(sample.get("epoch")),
        goal=goal,
        checks=[Requirement(kind="answer", accepted=accepted, by_model=by_model)] if accepted else [],
        start=Screen(image=image),
        steps=chat_steps(messages or [], folder),
        # A multiple-choice target is a letter, which only the letter that the scorer extracted can be held against.
        answer=text_of(scored.get("answer")) if sample.get("choices") else _completion(output or {}, folder),
        ending=ending,
        error=error,
        score=score,
        unscored_reason=unscored_reason,
        grader_reply=text_of(_resolved(scored.get("explanation"), attachments)) if by_model else None,
    )


def _score(value: Any) -> tuple[float | None, str | None]:
    """The score, or else how to choose one."""
    if not isinstance(value, dict):
        return None if isinstance(value, list) else score_of(value), None
    if len(value) <= 1:
        return _score(next(iter(value.values()), None))
    example = shlex.quote(next(iter(value)))
    return None, f"The score has several keys ({', '.join(value)}). Choose one, as in --scorer {example}."


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


def _chosen_score(scores: dict[str, Any], wanted: str | None) -> tuple[str, dict[str, Any]]:
    """The first scorer's, unless one is named. A name may also be a key of a structured value."""
    if not scores or not wanted:
        return next(iter(scores.items()), ("", {}))
    if wanted in scores:
        return wanted, scores[wanted]
    for name, score in scores.items():
        if isinstance(score.get("value"), dict) and wanted in score["value"]:
            return name, score | {"value": score["value"][wanted]}
    keys = [key for score in scores.values() if isinstance(score.get("value"), dict) for key in score["value"]]
    raise InputError(unknown_name("scorer", wanted, [*scores, *keys]))


def _ending(sample: dict[str, Any]) -> tuple[Ending, str | None]:
    if error := sample.get("error"):
        return "error", text_of(error.get("message") if isinstance(error, dict) else error)
    if limit := sample.get("limit"):
        return "limit", f"The {name_of(limit.get('type'))} limit of {name_of(limit.get('limit'))} was reached."
    return "finished", None


def _completion(output: dict[str, Any], folder: Path) -> str | None:
    choices = output.get("choices") or [{}]
    return text_of(output.get("completion")) or content_of(choices[0].get("message", {}).get("content"), folder)[0]
