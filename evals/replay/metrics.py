"""The figures of a run. `docs/benchmarks.md` defines them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from evals.replay import errors, labels
from evals.replay.record import Moment, Played, Run

_EARLIER_SESSIONS = 2


@dataclass(frozen=True)
class Failure:
    session: str
    call: Moment
    error: str
    line: str
    earlier_sessions: int
    ordinary: bool
    forewarned: bool

    @property
    def is_repeat(self) -> bool:
        return self.earlier_sessions >= _EARLIER_SESSIONS


@dataclass(frozen=True)
class Figure:
    total: int
    among: int
    is_share: bool = True
    unlabelled: int = 0

    def __str__(self) -> str:
        value = f"{self.total / self.among:{'.2f' if self.is_share else ',.0f'}}" if self.among else "-"
        counted = f"{self.total} of {self.among}" if self.is_share else f"mean of {self.among}"
        return f"{value:>6}  ({counted}{f'; {self.unlabelled} unlabelled' if self.unlabelled else ''})"


def failures(run: Run) -> list[Failure]:
    """Return the measured sessions' failed shell calls, in order."""
    calls = [
        (moment, session, n)
        for session in run.sessions
        for n, moment in enumerate(session.moments)
        if moment.kind == "failure"
    ]
    met_in, found = defaultdict[str, set[str]](set), []
    for call, session, n in sorted(calls, key=lambda call: call[0].at):
        line = errors.trouble_line(call.text) or ""
        error = errors.error(line)
        earlier = len(met_in[error] - {session.id}) if error else 0
        met_in[error].add(session.id)
        if not session.filed_only:
            told = (moment.injected for moment in session.moments[:n] if moment.kind in ("start", "prompt"))
            forewarned = bool(error) and any(errors.quotes(text, error) for text in told)
            ordinary = errors.is_ordinary(call.command, call.text)
            found.append(Failure(session.id, call, error, line, earlier, ordinary, forewarned))
    return found


def figures(run: Run, labelled: Mapping[str, str]) -> dict[str, Figure]:
    failed, sessions = failures(run), run.measured
    repeats = [failure for failure in failed if failure.is_repeat]
    mistakes = [repeat for repeat in repeats if not repeat.ordinary]
    prompts = _moments(sessions, "prompt")
    natures = [labelled.get(labels.prompt_key(prompt)) for prompt in prompts]
    idle = [prompt for prompt, nature in zip(prompts, natures, strict=True) if nature == "idle"]
    reminders = [labelled.get(labels.reminder_key(prompt)) for prompt in prompts if prompt.injected]
    lines = [
        labelled.get(key) for start in _moments(sessions, "start") for key in labels.briefing_lines(start)
    ]

    def characters(*kinds: str) -> Figure:
        total = sum(len(moment.injected) for moment in _moments(sessions, *kinds))
        return Figure(total, len(sessions), is_share=False)

    return {
        "Repeat": _share(failure.is_repeat for failure in failed),
        "Repeat, without tests and lint": Figure(len(mistakes), len(failed)),
        "Forewarned": _share(repeat.forewarned for repeat in repeats),
        "Forewarned, without tests and lint": _share(mistake.forewarned for mistake in mistakes),
        "Reminded": _share(bool(prompt.injected) for prompt in prompts),
        "Idle": Figure(
            sum(bool(prompt.injected) for prompt in idle), len(idle), unlabelled=natures.count(None)
        ),
        "Characters": characters(),
        "Characters in briefings": characters("start"),
        "Characters at prompts": characters("prompt", "notice"),
        "Characters before tool calls": characters("call"),
        "Characters after tool calls": characters("success", "failure"),
        "Worth of reminders": _labelled(reminders, "helps"),
        "Misleading reminders": _labelled(reminders, "misleads"),
        "Worth of briefing lines": _labelled(lines, "helps"),
        "Wrong or stale briefing lines": _labelled(lines, "misleads"),
    }


def _moments(sessions: list[Played], *kinds: str) -> list[Moment]:
    return [moment for session in sessions for moment in session.moments if not kinds or moment.kind in kinds]


def _share(answers: Iterable[bool]) -> Figure:
    given = list(answers)
    return Figure(sum(given), len(given))


def _labelled(given: list[str | None], label: str) -> Figure:
    return Figure(given.count(label), len(given) - given.count(None), unlabelled=given.count(None))
