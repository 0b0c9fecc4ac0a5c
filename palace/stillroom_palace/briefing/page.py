"""A page of limited size, filled in order of importance and printed in order of reading."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from stillroom_palace.briefing.items import Item, Section
from stillroom_palace.quoting import estimate_tokens, fenced, inert, shortened

# Claude Code replaces a hook's output of over 10,000 characters with a preview.
MOST_CHARS = 9_500
_SHORTEST_CUT = 20


class Page:
    def __init__(self, tokens: int, notices: Sequence[str]) -> None:
        self._notices: list[str] = []
        self._items: list[Item] = []
        self._said: list[str] = []
        self._tokens = tokens - estimate_tokens(fenced([]))
        self._chars = MOST_CHARS - len(fenced([]))
        for notice in notices:
            line = f"Stillroom warning: {inert(shortened(notice, 80))}"
            if estimate_tokens(line) < self._tokens // 2 and self._spend(line):
                self._notices.append(line)
        self.room = self._tokens

    def fill(self, items: Iterable[Item], share: float = 1.0, most: int = 40) -> None:
        """Add items until they have taken `share` of the page. The first may always try."""
        floor = self._tokens - self.room * share
        for item in items:
            if most <= 0 or self._tokens <= max(floor, _SHORTEST_CUT):
                return
            most -= self._add(item)

    def _add(self, item: Item) -> bool:
        heading = (
            "" if any(other.section is item.section for other in self._items) else _heading(item.section)
        )
        spare = self._tokens - estimate_tokens(heading + replace(item.quotation, text="[…]").line()) - 2
        if spare <= 0 or self._repeats(item.quotation.text):
            return False
        allowed = min(item.tokens, spare, max(self.room // 4, 50))
        # Dense stretches make a cut come out longer than asked, so a shorter one is tried too.
        for tokens in (allowed, allowed * 2 // 3):
            text = shortened(item.quotation.text, tokens)
            if (tokens < _SHORTEST_CUT and text != item.quotation.text.strip()) or self._repeats(text):
                return False
            quotation = replace(item.quotation, text=text)
            if self._spend(heading + quotation.line()):
                self._items.append(replace(item, quotation=quotation))
                self._said += _pieces(text)
                return True
        return False

    def _repeats(self, text: str) -> bool:
        """Whether the page says all of this already, or this holds a sentence that the page quotes."""
        pieces = _pieces(text)
        return all(any(piece in said for said in self._said) for piece in pieces) or any(
            said in piece for said in self._said if len(said) > 40 for piece in pieces
        )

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
            items = sorted(
                (item for item in self._items if item.section is section),
                key=lambda item: (item.quotation.authored_at, item.position),
                reverse=section is Section.DECIDED,
            )
            if items:
                lines.append(_heading(section) + "\n".join(item.quotation.line() for item in items))
            cited += [item.quotation.drawer_id for item in items]
        return fenced(lines) if cited else "", list(dict.fromkeys(cited))


def _heading(section: Section) -> str:
    return f"\n## {section}\n"


def _pieces(text: str) -> list[str]:
    pieces = (" ".join(piece.casefold().split()).strip(".!") for piece in text.split("[…]"))
    return [f" {piece} " if len(piece) < 12 else piece for piece in pieces if piece]
