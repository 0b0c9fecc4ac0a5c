"""A page of limited size, filled in order of importance and printed in order of reading."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from stillroom_palace.knowledge.calls.gone_files import GoneFiles
from stillroom_palace.knowledge.lessons.lesson import Lesson
from stillroom_palace.model.quoting import estimate_tokens, fenced, inert, shortened
from stillroom_palace.recall.briefing.items import TRUNKS, Item, Section

# Claude Code replaces a hook's output of over 10,000 characters with a preview.
MOST_CHARS = 9_500
_SHORTEST_CUT = 20
# A date, a speaker, an id and a few words.
_SHORTEST_LINE = 36
_SHORTEST_REPEAT = 25
_SENTENCE = re.compile(r"\w(?:[^\n.!?。！？…]|[.!?…](?=[^\s\]]))*[.!?。！？]?")
_CUTS = re.compile(r"\[…\](?:\s*\[…\])+")


class Page:
    def __init__(self, tokens: int, notices: Sequence[str], branch: str | None, gone: GoneFiles) -> None:
        self._branch, self._gone = branch, gone
        self._notices: list[str] = []
        self._items: list[Item] = []
        self.placed: set[Item] = set()
        self.lessons: list[Lesson] = []
        self._said: set[str] = set()
        self._tried: set[tuple[str, str]] = set()
        self._tokens = tokens - estimate_tokens(fenced([]))
        self._chars = MOST_CHARS - len(fenced([]))
        for notice in notices:
            line = f"Stillroom warning: {inert(shortened(notice, 80))}"
            if estimate_tokens(line) < self._tokens // 2 and self._spend(line):
                self._notices.append(line)
        self.room = self._tokens

    def fill(self, items: Iterable[Item], share: float = 1.0) -> None:
        """Add items until they have taken `share` of the page. The first may always try."""
        floor, misses = self._tokens - self.room * share, 0
        for item in items:
            if self._tokens <= max(floor, _SHORTEST_LINE) or self._chars < 100:
                return
            if self._add(self._attributed(item)):
                self.placed.add(item)
            elif self._tokens < 2 * _SHORTEST_LINE and (misses := misses + 1) > 3:
                return

    def teach(self, lessons: Iterable[Lesson]) -> None:
        """Add each lesson that fits whole."""
        for lesson in lessons:
            if self._spend(("" if self.lessons else _heading(Section.LESSONS)) + lesson.line()):
                self.lessons.append(lesson)

    def _attributed(self, item: Item) -> Item:
        speaker = item.quotation.speaker
        if item.is_headless:
            speaker += ", in a headless run"
        if item.branch and item.branch not in ([self._branch] if self._branch else TRUNKS):
            speaker += f", on branch {item.branch[:80]}"
        return replace(item, quotation=replace(item.quotation, speaker=speaker))

    def _add(self, item: Item) -> bool:
        if (item.quotation.drawer_id, item.quotation.text) in self._tried:
            return False
        self._tried.add((item.quotation.drawer_id, item.quotation.text))
        if item.section is not Section.FACTS and any(
            o.section is item.section and o.quotation.drawer_id == item.quotation.drawer_id
            for o in self._items
        ):
            return False
        if not (new := self._unsaid(item.quotation.text)):
            return False
        heading = (
            "" if any(other.section is item.section for other in self._items) else _heading(item.section)
        )
        spare = self._tokens - estimate_tokens(heading + replace(item.quotation, text="[…]").line()) - 2
        if spare <= 0:
            return False
        allowed = min(item.tokens, spare, max(self.room // 3, 50))
        # Dense stretches make a cut come out longer than asked, so a shorter one is tried too.
        for tokens in (allowed, allowed * 2 // 3):
            text = shortened(new, tokens)
            if tokens < _SHORTEST_CUT and text != new:
                return False
            cut = replace(item, quotation=self._gone.noted(replace(item.quotation, text=text)))
            if self._spend(heading + cut.line()):
                self._items.append(cut)
                self._said |= _sentences(text)
                return True
        return False

    def _unsaid(self, text: str) -> str:
        """Return text without the sentences that the page quotes already; nothing if that is all of it."""
        if _sentences(text) <= self._said:
            return ""

        def cut(sentence: re.Match[str]) -> str:
            repeats = len(sentence[0]) >= _SHORTEST_REPEAT and _comparable(sentence[0]) in self._said
            return "[…]" if repeats else sentence[0]

        return _CUTS.sub("[…]", _SENTENCE.sub(cut, text)).strip()

    def _spend(self, line: str) -> bool:
        tokens, chars = estimate_tokens(line) + 1, len(line) + 1
        if fits := tokens <= self._tokens and chars <= self._chars:
            self._tokens -= tokens
            self._chars -= chars
        return fits

    def printed(self) -> tuple[str, list[str]]:
        """Return the text and the drawers that it cites."""
        lines, cited = list(self._notices), []
        for section in Section:
            if section is Section.LESSONS and self.lessons:
                lines.append(_heading(section) + "\n".join(lesson.line() for lesson in self.lessons))
                cited += [drawer_id for lesson in self.lessons for drawer_id in lesson.drawer_ids]
            items = sorted(
                (item for item in self._items if item.section is section),
                key=lambda item: (item.quotation.authored_at, item.position),
                reverse=section in (Section.DECIDED, Section.PREFERRED, Section.EVERYWHERE, Section.FACTS),
            )
            if items:
                lines.append(_heading(section) + "\n".join(item.line() for item in items))
            cited += [item.quotation.drawer_id for item in items if item.is_drawer]
        return fenced(lines) if self._items or self.lessons else "", list(dict.fromkeys(cited))


def _heading(section: Section) -> str:
    return f"\n## {section}\n"


def _sentences(text: str) -> set[str]:
    return {_comparable(sentence) for sentence in _SENTENCE.findall(text)}


def _comparable(sentence: str) -> str:
    return " ".join(sentence.casefold().split()).rstrip(".!。[* ")
