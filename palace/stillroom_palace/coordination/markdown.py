"""An account as the text of the handoff's and the provenance's marked sections."""

import hashlib
from datetime import UTC, datetime

from stillroom_events.coordination import sections
from stillroom_events.home import file_name
from stillroom_events.masking import mask
from stillroom_palace.coordination.account import Account, Said
from stillroom_palace.quoting import inert, shortened

_SESSIONS_KEPT = 3
_FILES = 12


def with_session(section: str, newline: str, account: Account) -> str:
    """Return the handoff's section with this session in it. An entry that a person edited always stays."""
    lead, entries = sections.entries(section)
    new = sections.Entry.new(file_name(account.session_id), int(account.at), _entry(account))
    new.text = new.text.replace("\n", newline)
    if any((entry.session, entry.checksum) == (new.session, new.checksum) for entry in entries):
        return section
    ours = [entry for entry in entries if not entry.edited and entry.session != new.session]
    kept = sorted([*ours, new], key=_recency)[-_SESSIONS_KEPT:] + [entry for entry in entries if entry.edited]
    return lead + "".join(entry.text for entry in sorted(kept, key=_recency, reverse=True))


def decision_lines(account: Account) -> dict[str, str]:
    """Return each decision's line, by a key that the line carries and that outlasts a correction to it."""
    lines: dict[str, str] = {}
    for decision in account.decisions:
        quoted = _quoted(decision.text, 140)
        key = hashlib.sha256(f"{file_name(account.session_id)} {quoted}".encode()).hexdigest()[:12]
        lines.setdefault(key, f"- {_time(decision.at):%Y-%m-%d}, {decision.speaker}: {quoted} <!-- {key} -->")
    return lines


def with_decisions(section: str, newline: str, lines: dict[str, str]) -> str:
    return section + "".join(
        line + newline for key, line in lines.items() if f"<!-- {key} -->" not in section
    )


def _entry(account: Account) -> str:
    lines = [
        f"- {label}: {_quoted(request, 90)}"
        for label, request in zip(("Asked", "Last asked"), account.asked, strict=False)
    ]
    if account.done:
        label = "Done" if account.finished else "Said before the work was cut off"
        lines.append(f"- {label}: {_quoted(account.done, 220)}")
    if account.files:
        more = f" and {len(account.files) - _FILES} more" if len(account.files) > _FILES else ""
        lines.append(f"- Files touched: {_quoted(', '.join(account.files[:_FILES]), 400)}{more}")
    lines += map(_open_item, account.left_open)
    return "\n".join([f"### Session of {_time(account.at):%Y-%m-%d %H:%M} UTC", "", *lines, "", ""])


def _open_item(item: Said) -> str:
    return f"- Open ({item.speaker}): {_quoted(item.text, 110)}"


def _quoted(text: str, tokens: int) -> str:
    """Put text on one line where it can open no comment, and so pose as no marker."""
    # Masked again: taking out invisible characters can join the halves of a secret.
    return f"“{mask(inert(shortened(text, tokens))).replace('<!--', '‹!--')}”"


def _recency(entry: sections.Entry) -> tuple[int, str]:
    return entry.at, entry.session


def _time(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)
