"""The sets, read from a data folder. Labels stay in the questions and never reach a transcript."""

import gzip
import json
import random
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from evals.recall.corpus import (
    HELD_OUT,
    TUNING,
    Corpus,
    Question,
    files_by_project,
    opaque_id,
    write_transcript,
)
from stillroom import StillroomError

T = TypeVar("T")

_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_LOCOMO_TUNING_CONVERSATIONS = 2
# A few labels hold several ids in one string, or a stray colon.
_TURN_ID = re.compile(r"D:?(\d+):(\d+)")


def locomo(data: Path, out: Path, sample: int | None) -> Corpus:
    questions: list[Question] = []
    for position, item in enumerate(json.loads(_only(data / "locomo", "*.json").read_bytes())):
        wing = item["sample_id"]
        turns = _write_conversation(item["conversation"], wing, out / wing)
        for number, asked in enumerate(item["qa"]):
            ids = (f"D{int(a)}:{int(b)}" for a, b in _TURN_ID.findall(" ".join(asked["evidence"])))
            if gold := [turns[turn] for turn in dict.fromkeys(ids) if turn in turns]:
                question = Question(
                    id=f"{wing}-{number}",
                    query=asked["question"],
                    kind=_LOCOMO_KINDS[asked["category"]],
                    split=TUNING if position < _LOCOMO_TUNING_CONVERSATIONS else HELD_OUT,
                    wing=wing,
                    evidence=tuple(text for _, text in gold),
                    sessions=tuple(session for session, _ in gold),
                )
                questions.append(question)
    questions = _sampled(questions, sample)
    return Corpus("locomo", questions, {q.wing: out / str(q.wing) for q in questions})


def _write_conversation(conversation: dict[str, Any], wing: str, folder: Path) -> dict[str, tuple[str, str]]:
    """Return each turn's session and text by its id."""
    by_id = {}
    for key in filter(re.compile(r"session_\d+").fullmatch, conversation):
        session, turns = opaque_id(wing, key), []
        started = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[key]:
            text = f"{turn['speaker']}: {turn['text']}".strip()
            turns.append(
                (started, "user" if turn["speaker"] == conversation["speaker_a"] else "assistant", text)
            )
            by_id[turn["dia_id"]] = session, text
        write_transcript(folder, session, turns)
    return by_id


def longmemeval(data: Path, out: Path, sample: int | None) -> Corpus:
    with gzip.open(_only(data / "longmemeval", "*.jsonl.gz")) as file:
        lines = _sampled(list(enumerate(file)), sample)
    questions = []
    for position, line in lines:
        item = json.loads(line)
        wing = f"haystack-{opaque_id(item['question_id'])[:8]}"
        _write_haystack(item, wing, out / wing)
        question = Question(
            id=item["question_id"],
            query=item["question"],
            kind=item["question_type"],
            split=HELD_OUT if position % 2 else TUNING,
            wing=wing,
            asked_at=_haystack_date(item["question_date"]).astimezone().isoformat(),
            sessions=tuple(opaque_id(wing, name) for name in item["answer_session_ids"]),
        )
        questions.append(question)
    # Embedding the assistant's side too would take hours.
    settings = {"embed_roles": "user"}
    return Corpus("longmemeval", questions, {q.wing: out / str(q.wing) for q in questions}, settings)


def _write_haystack(item: dict[str, Any], wing: str, folder: Path) -> None:
    # An id that a haystack repeats is one session.
    sessions: dict[str, list[tuple[datetime, str, str]]] = {}
    for name, date, turns in zip(
        item["haystack_session_ids"], item["haystack_dates"], item["haystack_sessions"], strict=True
    ):
        started = _haystack_date(date)
        sessions.setdefault(name, []).extend((started, turn["role"], turn["content"]) for turn in turns)
    for name, turns in sessions.items():
        write_transcript(folder, opaque_id(wing, name), turns)


def _haystack_date(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M")


def coding(data: Path, questions_file: Path | None, sample: int | None) -> Corpus:
    folder = data / "transcripts" / "claude-code"
    if not (projects := list(files_by_project(folder))):
        raise StillroomError(f"{folder} holds no transcripts")
    questions = _coding_questions(questions_file or data / "coding-questions.jsonl", projects)
    return Corpus("coding", _sampled(list(questions), sample), {None: folder})


def histories(data: Path, sample: int | None) -> Corpus:
    """Long histories, each in a folder named after its wing. A question's split is that of its project."""
    questions = list(_coding_questions(data / "history-questions.jsonl", ()))
    folders = {q.wing: data / "histories" / str(q.wing) for q in questions}
    return Corpus("histories", _sampled(questions, sample), folders)


def _coding_questions(path: Path, projects: Sequence[str]) -> Iterator[Question]:
    for number, line in enumerate(filter(bytes.strip, path.read_bytes().splitlines()), 1):
        item = json.loads(line)
        if (item["kind"] == "none") == bool(item.get("evidence")):
            raise StillroomError(f"{path}: item {number} must have either evidence or the kind `none`")
        yield Question(
            id=str(item.get("id", number)),
            query=item["query"],
            kind=item["kind"],
            split=item.get("split", HELD_OUT),
            wing=item.get("wing"),
            project=item.get("project") or _project_named(item.get("wing"), projects),
            evidence=tuple(item.get("evidence") or ()),
        )


def _project_named(wing: str | None, projects: Sequence[str]) -> str | None:
    """The hook needs a folder, and a wing is named after the end of its folder's path."""
    named = (p for p in projects for n in range(p.count("/") + 1) if "-".join(p.split("/")[n:]) == wing)
    return next(named, None)


def _only(folder: Path, pattern: str) -> Path:
    if len(found := list(folder.glob(pattern))) != 1:
        raise StillroomError(f"{folder} must hold one {pattern} file, not {len(found)}")
    return found[0]


def _sampled(items: list[T], count: int | None) -> list[T]:
    """A seeded choice in the original order. A smaller sample is part of every larger one."""
    order = random.Random(0).sample(range(len(items)), len(items))
    return [items[position] for position in sorted(order[:count])]
