"""An account as the text of the handoff's and the provenance's marked sections."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

from stillroom_events.coordination import sections
from stillroom_events.home import file_name
from stillroom_events.masking import mask
from stillroom_palace.handoff.account import Account
from stillroom_palace.model.quoting import inert, shortened

_SESSIONS_KEPT = 3
_FILES = 12
TOUCHED = "- Files touched: "


def with_session(section: str, newline: str, account: Account) -> str:
    """Return the handoff's section with this session in it. An entry that a person edited always stays."""
    lead, entries = sections.entries(section)
    new = _entry(account, account.at, _files(account), newline)
    if any((entry.session, entry.checksum) == (new.session, new.checksum) for entry in entries):
        return section
    ours = [entry for entry in entries if not entry.edited and entry.session != new.session]
    kept = sorted([*ours, new], key=_recency)[-_SESSIONS_KEPT:] + [entry for entry in entries if entry.edited]
    return lead + "".join(entry.text for entry in sorted(kept, key=_recency, reverse=True))


def revised(section: str, newline: str, accounts: Mapping[str, Account]) -> str:
    """Return the handoff's section with the untouched entries of these sessions as the palace now tells them."""
    lead, entries = sections.entries(section)
    return lead + "".join(_revised(entry, accounts.get(entry.session), newline).text for entry in entries)


def _revised(entry: sections.Entry, account: Account | None, newline: str) -> sections.Entry:
    # A session that has been resumed writes its entry when it ends again.
    if account is None or entry.edited or account.at > entry.at:
        return entry
    # Only the checkout that the session ran in could name its files.
    files = [line for line in entry.text.splitlines() if line.startswith(TOUCHED)]
    new = _entry(account, entry.at, files, newline)
    return entry if new.checksum == entry.checksum else new


def decision_lines(account: Account) -> dict[str, str]:
    """Return each decision's line, by a key that the line carries and that outlasts a correction to it."""
    lines: dict[str, str] = {}
    for decision in account.told.decisions:
        quoted, day = _quoted(decision.text, 140), datetime.fromisoformat(decision.at).date()
        own = key(account.session_id, quoted)
        lines.setdefault(own, f"- {day}, {decision.speaker}: {quoted} <!-- {own} -->")
    return lines


def key(session_id: str, quoted: str) -> str:
    return hashlib.sha256(f"{file_name(session_id)} {quoted}".encode()).hexdigest()[:12]


def with_decisions(section: str, newline: str, lines: dict[str, str]) -> str:
    return section + "".join(
        line + newline for key, line in lines.items() if f"<!-- {key} -->" not in section
    )


def _entry(account: Account, at: int, files: list[str], newline: str) -> sections.Entry:
    told, ended = account.told, datetime.fromtimestamp(at, UTC)
    lines = [
        f"- {label}: {_quoted(request, 90)}"
        for label, request in zip(("Asked", "Last asked"), told.asked, strict=False)
    ]
    if told.done:
        label = "Done" if told.finished else "Said before the work was cut off"
        lines.append(f"- {label}: {_quoted(told.done, 220)}")
    lines += files
    lines += [f"- Open ({item.speaker}): {_quoted(item.text, 110)}" for item in told.left_open]
    body = "\n".join([f"### Session of {ended:%Y-%m-%d %H:%M} UTC", "", *lines, "", ""])
    entry = sections.Entry.new(file_name(account.session_id), at, body)
    entry.text = entry.text.replace("\n", newline)
    return entry


def _files(account: Account) -> list[str]:
    more = f" and {len(account.files) - _FILES} more" if len(account.files) > _FILES else ""
    return [f"{TOUCHED}{_quoted(', '.join(account.files[:_FILES]), 400)}{more}"] if account.files else []


def _quoted(text: str, tokens: int) -> str:
    """Put text on one line where it can open no comment, and so pose as no marker."""
    # Masked again: taking out invisible characters can join the halves of a secret.
    return f"“{mask(inert(shortened(text, tokens))).replace('<!--', '‹!--')}”"


def _recency(entry: sections.Entry) -> tuple[int, str]:
    return entry.at, entry.session
