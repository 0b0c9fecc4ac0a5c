"""The items that a model labels, and the files that hold its labels."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evals.replay.record import Moment, Played, Run
from stillroom_events.errors import StillroomError

_WORTH = ("helps", "noise", "misleads")
CHOICES = {"prompt": ("idle", "subject"), "reminder": _WORTH, "line": _WORTH}
# Drawer ids follow from the checkout's path, so they are no part of a key.
_DRAWER_ID = re.compile(r"\b(?:\w+_)?[0-9a-f]{8,}\b")
_ENTRY = re.compile(r"^(?:[-*]|\d+\.) .*(?:\n(?![-*] |\d+\. |#|</).+)*", re.MULTILINE)
_NEXT_STEPS = 12


@dataclass(frozen=True)
class Turn:
    """A briefing or a prompt, and all that followed until the next one."""

    opening: Moment
    rest: list[Moment] = field(default_factory=list)


def turns(session: Played) -> list[Turn]:
    found: list[Turn] = []
    for moment in session.moments:
        if moment.kind in ("start", "prompt"):
            found.append(Turn(moment))
        else:
            found[-1].rest.append(moment)
    return found


def prompt_key(prompt: Moment) -> str:
    return f"prompt:{prompt.id}"


def reminder_key(prompt: Moment) -> str:
    return _key("reminder", prompt, prompt.injected)


def briefing_lines(start: Moment) -> dict[str, str]:
    """Return each entry of a briefing's lists by its key."""
    return {_key("line", start, line): line for line in _ENTRY.findall(start.injected)}


def _key(kind: str, moment: Moment, text: str) -> str:
    said = f"{moment.id} {_DRAWER_ID.sub('', text)}"
    return f"{kind}:{hashlib.sha256(said.encode()).hexdigest()[:12]}"


def items(run: Run) -> Iterator[dict[str, object]]:
    """Yield all that can be labelled, each with what is needed to judge it."""
    for session in run.measured:
        played, before = turns(session), ""
        for n, turn in enumerate(played):
            opening, place = turn.opening, {"session": session.id, "branch": session.branch}
            if opening.kind == "start":
                asked = [later.opening.text[:400] for later in played[n:] if later.opening.kind == "prompt"]
                for key, line in briefing_lines(opening).items():
                    yield {"key": key, **place, "line": line, "prompts_after": asked[:5]}
                continue
            context = {**place, "agent_before": before, "prompt": opening.text}
            yield {"key": prompt_key(opening), **context}
            if opening.injected:
                after = [moment.text[:300] for moment in turn.rest[:_NEXT_STEPS]]
                yield {
                    "key": reminder_key(opening),
                    **context,
                    "reminder": opening.injected,
                    "agent_after": after,
                }
            before = next((moment.text for moment in reversed(turn.rest) if moment.kind == "said"), before)


def read(paths: Iterable[Path]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for path in paths:
        try:
            found = dict(json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            raise StillroomError(f"{path} is not a JSON object of keys and labels") from None
        for key, label in found.items():
            if (choices := CHOICES.get(str(key).partition(":")[0])) is None:
                raise StillroomError(f"{path}: {key} is not the key of an item")
            if label not in choices:
                raise StillroomError(f"{path}: the label of {key} must be one of {', '.join(choices)}")
        labels |= found
    return labels
