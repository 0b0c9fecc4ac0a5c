"""The page of a run, as HTML and as text: what was asked, what was injected, and what the agent did next."""

import html
import json
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from evals.replay import labels, metrics
from evals.replay.record import Moment, Run
from stillroom_events.wire.prompt_text import visible

_FIRST_STEPS = 8
_LONGEST_PROMPT = 1200
_STYLE = """
    :root { color-scheme: light dark; font: 15px system-ui }
    table { width: 100%; table-layout: fixed; border-collapse: collapse }
    th, td { padding: .5em; border: 1px solid #8886; text-align: left; vertical-align: top }
    td { font: 13px ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere }
"""


@dataclass(frozen=True)
class _Table:
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


def summary(run: Run, labelled: Mapping[str, str]) -> str:
    heading = f"{run.project}: {len(run.measured)} sessions measured, of {len(run.sessions)}"
    figures = (f"  {name:<36}{figure}" for name, figure in metrics.figures(run, labelled).items())
    return "\n".join([heading, *figures, *(f"  Warning: {warning}" for warning in run.warnings)])


def write(run: Run, labelled: Mapping[str, str], folder: Path) -> None:
    figures, tables = summary(run, labelled), [_repeats(run), *_sessions(run, labelled)]
    (folder / "page.html").write_text("\n".join(_as_html(run.project, figures, tables)), "utf-8")
    (folder / "page.txt").write_text(visible("\n".join(_as_text(figures, tables))), "utf-8")
    items = (json.dumps(item, ensure_ascii=False) + "\n" for item in labels.items(run))
    (folder / "items.jsonl").write_text("".join(items), "utf-8")


def _repeats(run: Run) -> _Table:
    rows: list[tuple[str, ...]] = [
        (
            f"{'forewarned' if failure.forewarned else 'NOT forewarned'}{', tests or lint' * failure.ordinary}: "
            f"session {failure.session}, {_date(failure.call.at)}, after {failure.earlier_sessions} sessions",
            _brief(failure.call.command),
            f"[{failure.error}] {_brief(failure.line)}",
        )
        for failure in metrics.failures(run)
        if failure.is_repeat
    ]
    return _Table("Repeats", ("Repeat", "Call", "Error"), rows)


def _sessions(run: Run, labelled: Mapping[str, str]) -> Iterator[_Table]:
    for number, session in enumerate(run.sessions, 1):
        if not session.filed_only:
            rows: list[tuple[str, ...]] = [
                (
                    _asked(turn.opening, labelled),
                    _injected(turn.opening, labelled),
                    "\n".join(_next(turn.rest)),
                )
                for turn in labels.turns(session)
            ]
            title = (
                f"Session {number}: {session.id}, {_date(session.moments[0].at)}, on {session.branch or '?'}"
            )
            yield _Table(title, ("Prompt", "Injected", "Next"), rows)


def _asked(opening: Moment, labelled: Mapping[str, str]) -> str:
    if opening.kind == "start":
        return "(the session starts, or was compacted)"
    cut = opening.text[:_LONGEST_PROMPT] + " […]" * (len(opening.text) > _LONGEST_PROMPT)
    return "(idle) " * (labelled.get(labels.prompt_key(opening)) == "idle") + cut


def _injected(opening: Moment, labelled: Mapping[str, str]) -> str:
    def tag(key: str) -> str:
        return f"{{{key} {labelled.get(key, '')}".rstrip() + "}"

    text = opening.injected
    if opening.kind == "prompt":
        return text and f"{tag(labels.reminder_key(opening))}\n{text}"
    for key, line in labels.briefing_lines(opening).items():
        text = text.replace(f"\n{line}\n", f"\n{line} {tag(key)}\n", 1)
    return text


def _next(moments: list[Moment]) -> Iterator[str]:
    """Show the first steps and the last, and between them only failures and injections."""
    skipped = 0
    for n, moment in enumerate(moments):
        if not (n < _FIRST_STEPS or n == len(moments) - 1 or moment.injected or moment.kind == "failure"):
            skipped += 1
            continue
        if skipped:
            yield f"({skipped} more)"
        skipped = 0
        yield f"{moment.kind}: {_brief(moment.text)}"
        if moment.injected:
            yield textwrap.indent(moment.injected, "  injected> ")


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line[:200] + "…" * (len(line) > 200)


def _date(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M}"


def _as_html(project: str, figures: str, tables: list[_Table]) -> Iterator[str]:
    yield f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Replay of {html.escape(project)}</title>'
    yield f"<style>{_STYLE}</style><pre>{html.escape(figures)}</pre>"
    for table in tables:
        yield f"<h2>{html.escape(table.title)}</h2><table><tr>{''.join(f'<th>{name}' for name in table.columns)}"
        for row in table.rows:
            yield "<tr>" + "".join(f"<td>{html.escape(visible(cell))}</td>" for cell in row)
        yield "</table>"


def _as_text(figures: str, tables: list[_Table]) -> Iterator[str]:
    yield figures
    for table in tables:
        yield f"\n\n=== {table.title}"
        for row in table.rows:
            yield ""
            for name, cell in zip(table.columns, row, strict=True):
                if cell:
                    yield f"{name.upper():<10}{textwrap.indent(cell, ' ' * 10).lstrip()}"
