"""Tasks and sessions. A session is Markdown, in which no stored text begins a line."""

import re
from collections.abc import Iterator

from stillroom.render.text import Result, counted, one_line, printable, renders, when

_FILES = 6
_LINE_CHARS = 110
_NOTHING = {
    "path": "No task on record changed {}.",
    "line": "No edit on record wrote {}.",
    "commit": "No task on record is behind {}.",
}


def _line(text: str, most: int = _LINE_CHARS) -> str:
    line = one_line(text)
    return line if len(line) <= most else f"{line[: most - 1]}…"


def _where(item: Result) -> str:
    return " ".join(filter(None, [item["host"], item["branch"] and f"on {item['branch']}"]))


def _short(session_id: str) -> str:
    """Ids that begin with a time, such as version 7 UUIDs, need more to tell them apart."""
    uuid = re.fullmatch(r"[0-9a-f]{8}-[0-9a-f]{4}-(\d)[0-9a-f-]{21}", session_id)
    return session_id[: 8 if uuid[1] == "4" else 13] if uuid else session_id


def _prefixed(prefix: str, text: str) -> Iterator[str]:
    return (f"{prefix}{line}" for line in printable(text).split("\n"))


@renders("history")
def history(result: Result) -> Iterator[str]:
    for task in result["tasks"]:
        head = when(task["started_at"]), _where(task), f"session {_short(task['session_id'])}"
        yield "  ".join([*filter(None, head), f"[{task['drawer_id']}]"])
        yield from (f"    {label + ':':<9}{text}" for label, text in _account(task) if text)
        for edit in task["edits"]:
            marks = " (whole file)" * (edit["old"] is None) + " (rewound)" * edit["rewound"]
            yield f"\n    {when(edit['authored_at'])}  {edit['path']}{marks}  [{edit['drawer_id']}]"
            for sign, text in (("-", edit["old"]), ("+", edit["new"])):
                yield from _prefixed(f"    {sign} ", text.removesuffix("\n")) if text else ()
        yield ""
    if not result["tasks"]:
        yield _NOTHING[result["kind"]].format(result["target"])
    else:
        more = "; `--limit` shows earlier ones" if result["more"] else ""
        yield f"{counted(len(result['tasks']), 'task')}{more}."


def _account(task: Result) -> Iterator[tuple[str, str | None]]:
    yield "Offered", task["in_reply_to"]
    yield "Asked", task["asked"] or "(no request is on record)"
    yield from (("Then", _line(text)) for text in task["follow_ups"])
    yield "Reason", task["reason"]
    yield "Outcome", task["outcome"]
    files = task["files"]
    yield "Files", ", ".join(files[:_FILES]) + (f" and {len(files) - _FILES} more" if files[_FILES:] else "")
    yield from (("Commit", f"{each['hash'] or ''} {each['subject']}".strip()) for each in task["commits"])


@renders("show")
def show(result: Result) -> Iterator[str]:
    yield from _listed(result) if result["turns"] is None else _session(result)
    if result["more"]:
        shown = result["sessions"] if result["turns"] is None else result["turns"]
        yield f"\nMore follow from offset {result['offset'] + len(shown)}."


def _listed(result: Result) -> Iterator[str]:
    for session in result["sessions"]:
        size = counted(session["tasks"], "task") + (
            f", {counted(session['files'], 'file')}" if session["files"] else ""
        )
        wing, marks = None if result["wing"] else session["wing"], session["headless"] and "(headless run)"
        head = _short(session["session_id"]), when(session["started_at"]), wing, _where(session), size, marks
        whose = session["author"] and f"(colleague {session['author']})"
        yield "  ".join(filter(None, (*head, whose)))
        yield f"    {_line(session['about'])}"
    if not result["sessions"]:
        yield "There are no more sessions." if result["offset"] else "There are no sessions."


def _code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _plain(text: str) -> str:
    return re.sub(r"[\\<`*]|\](?=[(\[])", r"\\\g<0>", _line(text))


def _session(result: Result) -> Iterator[str]:
    [session] = result["sessions"]
    yield f"# {_plain(session['about'])}\n"
    yield f"- Session {_code(session['session_id'])} in {_plain(session['wing'] + ', ' + _where(session))}".rstrip(
        ","
    )
    yield f"- {when(session['started_at'])} to {when(session['ended_at'])}"
    if session["resume"]:
        yield f"- Resume: {_code(printable(session['resume']).replace(chr(10), ' '))}"
    task, speaker = None, None
    for turn in result["turns"]:
        if turn["task"] != task:
            task, speaker = turn["task"], None
            yield from _task(task + 1, result["tasks"][task])
        role = "User" if turn["role"] == "user" else "Agent"
        if role == "User" or (speaker or "").partition(" ")[0] != role:
            yield f"\n### {role}, {when(turn['authored_at'])}{' (rewound)' * turn['rewound']}"
        if turn["role"] != "tool":
            yield ""
            yield from _prefixed("> ", turn["text"].strip("\n"))
        else:
            yield from [""] * (speaker != "Agent calls")
            yield from _call(turn)
        speaker = "Agent calls" if turn["role"] == "tool" else role


def _task(number: int, task: Result) -> Iterator[str]:
    yield f"\n## Task {number}: {_plain(task['asked'])}"
    facts = (
        [f"- Changed {', '.join(_code(_line(path, 500)) for path in task['files'])}"] if task["files"] else []
    )
    facts += [_plain(f"- Commit {each['hash'] or ''} {each['subject']}") for each in task["commits"]]
    yield from ["", *facts] if facts else []


def _call(turn: Result) -> Iterator[str]:
    target = f" {_code(_line(turn['target']))}" if turn["target"] else ""
    yield f"* {_plain(turn['tool'] or turn['kind'])}{target}{' (failed)' * turn['failed']}"
    for text in filter(None, (turn["text"], turn["result"])):
        yield ""
        yield from _prefixed(" " * 6, text.strip("\n"))
