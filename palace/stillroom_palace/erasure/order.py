"""What an erasure was asked to do, in the form that is kept on disk until it is done."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal

import regex as timed_re

from stillroom_events.errors import StillroomError
from stillroom_events.operations.erasure import Forget
from stillroom_palace.erasure.literal import LiteralPattern
from stillroom_palace.knowledge.graph.entities import normalise
from stillroom_palace.model.entries import well_formed

# For one text. An ordinary expression takes milliseconds over the longest.
REGEX_LIMIT_S = 2.0


@dataclass
class Order:
    action: Literal["forget", "prune", "redact"]
    drawer_ids: list[str] = field(default_factory=list)
    session: str | None = None
    wing: str | None = None
    since: float = -math.inf
    before: float = math.inf
    pattern: str | None = None
    regex: bool = False
    # The sessions that lose something, once that is known.
    sessions: list[str] = field(default_factory=list)
    # Whether a passage of a file or a mined note is among what goes, once that is known.
    takes_lines: bool = False
    # It is done again from its traces, after a restore, and has no selectors.
    replayed: bool = False
    # Another machine gave it, so the palaces that were set aside here have yet to hear of it.
    from_elsewhere: bool = False
    given_at: float = field(default_factory=time.time)

    @classmethod
    def to_forget(cls, request: Forget) -> "Order":
        order = cls(
            "forget",
            sorted({drawer_id.lower() for drawer_id in request.drawer_ids}),
            request.session,
            request.wing,
            request.since.timestamp() if request.since else -math.inf,
            request.before.timestamp() if request.before else math.inf,
            request.pattern and well_formed(request.pattern),
            request.regex,
        )
        if order.regex and order._expression.fullmatch("", timeout=REGEX_LIMIT_S):
            raise StillroomError("the regular expression matches empty text")
        return order

    @classmethod
    def unpacked(cls, packed: str) -> "Order":
        return cls(**json.loads(packed))

    def packed(self) -> str:
        return json.dumps(asdict(self))

    @property
    def dated(self) -> bool:
        return (self.since, self.before) != (-math.inf, math.inf)

    @property
    def by_description(self) -> bool:
        """It can apply to more than drawers: ids and staleness describe nothing else."""
        return self.action == "forget" and not (self.drawer_ids or self.replayed)

    @property
    def ends_session(self) -> bool:
        return self.by_description and bool(self.session) and not (self.wing or self.dated or self.pattern)

    def covers(self, session: str | None, wing: str | None, at: float | None) -> bool:
        """Tell whether something that is no drawer fits the selectors, the pattern aside."""
        in_time = not self.dated if at is None else self.since <= at < self.before
        return (
            self.by_description and self.session in (None, session) and self.wing in (None, wing) and in_time
        )

    def finds(self, *texts: str | None) -> bool:
        try:
            return any(next(self.matches(text), None) for text in texts if text)
        except StillroomError:
            # Choosing the drawers reports a slow expression. Later, it must not stall the erasure.
            return False

    def finds_name(self, name: str) -> bool:
        """Like `finds`, for a name that was stored in its normal form."""
        return self.finds(name) or bool(self.pattern and not self.regex and normalise(self.pattern) in name)

    def finds_branch(self, branch: str) -> bool:
        """Many entries share one, so each is looked at once."""
        if branch not in self._branches:
            self._branches[branch] = self.finds(branch, branch.translate(str.maketrans("-_/", "   ")))
        return self._branches[branch]

    @cached_property
    def _branches(self) -> dict[str, bool]:
        return {}

    def rules_out(self, text: str) -> bool:
        """Tell quickly that the pattern is not in this text. False means only that it may be."""
        return not self.regex and self._literal.rules_out(text)

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        if not self.pattern:
            return
        if not self.regex:
            yield from self._literal.spans(text)
            return
        try:
            spans = [match.span() for match in self._expression.finditer(text, timeout=REGEX_LIMIT_S)]
        except TimeoutError:
            raise StillroomError("the regular expression takes too long; nothing was erased") from None
        yield from (span for span in spans if span[0] < span[1])

    @cached_property
    def _literal(self) -> LiteralPattern:
        return LiteralPattern(self.pattern or "")

    @cached_property
    def _expression(self) -> timed_re.Pattern[str]:
        try:
            return timed_re.compile(self.pattern or "", timed_re.IGNORECASE, cache_pattern=False)
        except (timed_re.error, RecursionError, OverflowError) as error:
            raise StillroomError(f"bad regular expression: {getattr(error, 'msg', 'too complex')}") from None
