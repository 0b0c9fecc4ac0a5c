"""Whether a project's instructions file already holds a lesson."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.model import terms

_NAMES = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_LONGEST = 200_000
_MOSTLY = 0.66


@dataclass(frozen=True)
class Instructions:
    text: str
    changed_at: float

    @cached_property
    def _passages(self) -> list[frozenset[str]]:
        """Each line with the next, since a rule may be wrapped."""
        lines = [frozenset(_words(line)) for line in self.text.splitlines()]
        return [line | following for line, following in zip(lines, [*lines[1:], frozenset()], strict=False)]

    def hold(self, lesson: Lesson) -> bool:
        """Instructions that were in place when it last happened did not prevent it."""
        if self.changed_at < lesson.last_at:
            return False
        return any(
            len(sign & passage) >= max(min(2, len(sign)), share * len(sign))
            for sign, share in _signs(lesson)
            if sign
            for passage in self._passages
        )


def of_project(folder: str | None) -> list[Instructions]:
    """Read those of the folder, and of each above it up to the top of its checkout."""
    if not folder:
        return []
    above = [Path(folder), *Path(folder).parents]
    top = next((n for n, path in enumerate(above) if (path / ".git").exists()), 0)
    found = []
    for path in (place / name for place in above[: top + 1] for name in _NAMES):
        try:
            if path.is_file():
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    found.append(Instructions(file.read(_LONGEST), path.stat().st_mtime))
        except OSError:
            pass  # The host cannot read it either, so the lesson is told.
    return found


def _signs(lesson: Lesson) -> list[tuple[frozenset[str], float]]:
    """Return sets of words, each with the share of it that shows a passage to be about the lesson."""
    quoted = [_words(quotation.text) for quotation in lesson.quotations]
    if lesson.kind != "pitfall":
        counts = Counter(word for words in quoted for word in set(words))
        shared = frozenset(word for word, count in counts.items() if count > 1)
        return [(shared, _MOSTLY), *((frozenset(words), 1.0) for words in quoted if len(words) > 1)]
    failed, error, *remedy = map(frozenset, quoted)
    if not remedy:
        return [(error, _MOSTLY), (failed, 1.0)]
    # Naming the right command alone does not warn of the wrong one.
    contrast = failed ^ remedy[0]
    if failed <= remedy[0] or remedy[0] <= failed:
        contrast |= {*[word for word in quoted[0] if word in remedy[0]][:1]}
    return [(error, 1.0), (contrast if len(contrast) > 1 else error, 1.0)]


def _words(text: str) -> list[str]:
    return [terms.expand(token)[0] for token in terms.tokens(text) if token.lower() not in terms.STOP_WORDS]
