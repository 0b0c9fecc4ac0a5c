"""Taking the user's words out of a recap that is bound for a shared file, also where the agent repeats them."""

import re
import sqlite3

from stillroom_events.operations.coordination import Recapped, Remark
from stillroom_palace.model.terms import STOP_WORDS
from stillroom_palace.store.queries import turns

# Scripts without spaces are compared sign by sign.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_RUN = 4
_CODE = re.compile(r"(?=.*\d)(?=.*\D).{6,}")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _typed(db: sqlite3.Connection, session_id: str, told: Recapped) -> list[str]:
    """Return what the user typed in the session, and what the agent repeats from their notes and other sessions."""
    quoted = [told.done, *(remark.text for remark in (*told.left_open, *told.decisions))]
    spoken = {piece for text in quoted for piece in _telling(text)}
    repeated = {
        piece for text in turns.texts(db, session_id, "typed elsewhere") for piece in _telling(text) & spoken
    }
    return [*turns.texts(db, session_id, "typed"), *map(" ".join, repeated)]


def _telling(text: str) -> set[tuple[str, ...]]:
    """Across a project's history nearly every word has been typed, so only phrases and codes tell."""
    own = words(text)
    phrases = {run for run in _runs(own) if len(set(run) - STOP_WORDS) > 1}
    return phrases | {(word,) for word in own if _CODE.match(word)}


def without_typed(db: sqlite3.Connection, session_id: str, told: Recapped) -> Recapped:
    """Keep the agent's sentences that share no telling word with the user, apart from the edited files' names."""
    remarks = [remark.text for remark in (*told.left_open, *told.decisions) if _is_users(remark)]
    said = [words(text) for text in (*_typed(db, session_id, told), *told.asked, *remarks)]
    private = {word for text in said for word in text} - STOP_WORDS - set(words(" ".join(told.edited)))
    runs = {run for text in said for run in _runs(text)}

    def discreet(text: str) -> str:
        return " ".join(
            sentence
            for sentence in _SENTENCE_END.split(text)
            if private.isdisjoint(own := words(sentence)) and runs.isdisjoint(_runs(own))
        ).strip()

    def kept(found: list[Remark]) -> list[Remark]:
        # Part of a decision could say its opposite, so these are kept whole or not at all.
        return [one for one in found if not _is_users(one) and words(discreet(one.text)) == words(one.text)]

    changes = {"left_open": kept(told.left_open), "decisions": kept(told.decisions)}
    return told.model_copy(update={"asked": [], "done": discreet(told.done), **changes})


def _is_users(remark: Remark) -> bool:
    return remark.speaker.startswith("user")


def _runs(text: list[str]) -> set[tuple[str, ...]]:
    return {tuple(text[start : start + _RUN]) for start in range(len(text) - _RUN + 1)}
