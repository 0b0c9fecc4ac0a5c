"""Ranking. A span's score is the sum of these stages, and `--explain` shows each one's part.

A stage gives named signals, and `weights` says what each is worth. Scores are on the scale of log odds: one point more
makes a span about e times as likely to be the answer.
"""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from stillroom_palace.index.catalog import KINDS, ROLES
from stillroom_palace.index.embedding import unit
from stillroom_palace.knowledge.curation import speech
from stillroom_palace.model.entries import Kind
from stillroom_palace.recall.search import first_pass, wording
from stillroom_palace.recall.search.candidates import Candidates, Matches
from stillroom_palace.recall.search.decay import freshness
from stillroom_palace.recall.search.first_pass import at
from stillroom_palace.recall.search.signals import Scores, best, relative
from stillroom_palace.recall.search.wording import Form

Signals = dict[str, Scores | NDArray[np.bool_]]
Stage = Callable[[Candidates], Signals]

# In words.
_SHORT_QUERY = 3


def meaning(spans: Candidates) -> Signals:
    """The span is about what the query is about."""
    return {"cosine": spans.cosine - spans.matches.meaning.typical}


def alignment(spans: Candidates) -> Signals:
    """Each word of the query has a counterpart in the span, or else in the rest of its drawer."""
    signals = {"pieces": spans.alignment, "breadth": spans.breadth, "drawer": spans.drawer_breadth}
    return {name: _above_typical(spans, signal) for name, signal in signals.items()}


def keywords(spans: Candidates) -> Signals:
    """Without a vector, the query's rare words stand in for the stages above."""
    share, spoken = _share(spans, spans.mass), spans.matches.scope.is_dialogue[spans.place]
    return {
        "dialogue_without_vector": share * (~spans.embedded & spoken),
        "other_without_vector": share * (~spans.embedded & ~spoken),
    }


def tool_text(spans: Candidates) -> Signals:
    """Tool text has no vector, so its words count for more, as do those of its call and its request."""
    matches, words = spans.matches, spans.matches.words
    rarest = np.zeros(len(spans))
    for bit, rarity in enumerate(words.rarity.values()):
        rarest = np.maximum(rarest, (spans.held >> bit & 1) * rarity)
    wants_none = ~(matches.scope.columns.wants_vector | matches.scope.is_dialogue)[spans.place]
    signals = {
        "base": np.ones(len(spans)),
        "rarest": rarest,
        "share": _share(spans, spans.mass),
        "coverage": spans.coverage,
        "side_by_side": spans.side_by_side,
        "before": _share(spans, words.mass_of(_added_by_previous(matches, spans.place))),
        "call": _share(spans, words.mass_of(spans.held_by_call & ~spans.held)),
        "with_request": words.coverage(
            spans.held_by_call | words.held[spans.place] | matches.tasks.asked[spans.place]
        ),
    }
    # Where nothing has a vector, dialogue is no better off.
    return {name: signal * (wants_none & matches.meaning.known.any()) for name, signal in signals.items()}


def exact(spans: Candidates) -> Signals:
    """It holds a rare identifier just as it was typed, or every word of a query with a rare one."""
    # In a long question, a name is only where to look.
    brevity = min(_SHORT_QUERY / max(len(spans.matches.query.text.split()), 1), 1)
    return {"exact": first_pass.exactness(spans.matches, spans.held) * brevity}


def exchange(spans: Candidates) -> Signals:
    """The turns around it match: a reply often lacks the words of its question."""
    matches, words = spans.matches, spans.matches.words
    before, after = (at(words.held, places[spans.place]) for places in matches.scope.neighbours)
    return {
        "together": relative(words.mass_of(words.held[spans.place] | before | after)),
        "answers": first_pass.answers(matches, spans.place),
        "nearby": _best_nearby(spans),
    }


def task(spans: Candidates) -> Signals:
    """The request that it came of matches, which counts most for a reply that ended a turn."""
    tasks, words, place = spans.matches.tasks, spans.matches.words, spans.place
    return {
        "request_words": _share(spans, words.mass_of(tasks.asked[place] & ~words.held[place])),
        "outcome": tasks.outcome[place],
    }


def session(spans: Candidates) -> Signals:
    """Its session as a whole matches."""
    matches, sessions = spans.matches, spans.matches.scope.columns.session[spans.place]
    peak = np.zeros(sessions.max() + 1)
    np.maximum.at(peak, sessions, matches.strength[spans.place])
    mean = matches.meaning.session_mean[spans.place]
    return {"words": matches.words.session_bm25[spans.place], "peak": peak[sessions], "mean": mean}


def theme(spans: Candidates) -> Signals:
    """It resembles the best matches, and is not the kind of text that resembles everything in the scope."""
    matches, part = spans.matches, np.zeros(len(spans))
    known, ids = matches.meaning.known, matches.scope.columns.vector
    compared = np.flatnonzero(known)
    # A few vectors show no theme.
    if len(compared) >= 50:
        leaders = unit(matches.matrix.mean(ids[compared[best(matches.strength[compared], 5)]]))
        usual = matches.matrix.mean(matches.meaning.sample)
        direction, rated = 2.0 * leaders - 3.0 * usual, known[spans.place]
        part[rated] = matches.matrix.cosines(ids[spans.place[rated]], direction) - usual @ direction
    return {"theme": part}


def kind(spans: Candidates) -> Signals:
    """Dialogue answers more often than tool text does."""
    kinds = spans.matches.scope.columns.kind[spans.place]
    others: Signals = {
        each.value: kinds == code for code, each in enumerate(Kind) if each is not Kind.MESSAGE
    }
    return others | {"user": _by_user(spans)}


def answer(spans: Candidates) -> Signals:
    """It is the sort of text that the question asks for, such as a reason, and no announcement of work."""
    asked, spoken = spans.matches.query.embedded_text, spans.matches.scope.is_dialogue[spans.place]
    why, by_user = bool(wording.ASKS_WHY.search(asked)), _by_user(spans)
    of_work = ~spoken & (spans.matches.scope.columns.kind[spans.place] != KINDS[Kind.FILE])

    def has(cue: Callable[[str], re.Match[str] | None], among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.array([bool(wanted and cue(spans.text(index))) for index, wanted in enumerate(among)])

    return {
        "reason": has(wording.GIVES_A_REASON.search, spoken & why),
        "why_of_a_tool": ~spoken & why,
        "announcement": has(wording.ANNOUNCES.match, spoken & ~by_user),
        "outcome": spans.matches.tasks.closes[spans.place] & bool(wording.ASKS_WHAT_WAS_DONE.search(asked)),
        "trouble": has(wording.TROUBLE.search, of_work & bool(wording.TROUBLE.search(asked))),
        "figure": has(wording.GIVES_A_FIGURE.search, of_work & bool(wording.ASKS_HOW_MUCH.search(asked))),
        "own_words": by_user & bool(wording.ASKS_OWN_WORDS.search(asked)),
    }


def substance(spans: Candidates) -> Signals:
    """It states something of its own, and is no lead-in, question, listing or repeat of what the others say."""
    spoken = spans.matches.scope.is_dialogue[spans.place]
    forms = np.array([span.form for span in spans.spans]) * spoken
    signals: Signals = {form.name.lower(): forms & form.value != 0 for form in Form if form.name}
    return signals | {"novelty": _novelty(spans)}


def focus(spans: Candidates) -> Signals:
    """Short texts, and the openings of long ones, state the point; the rest elaborates."""
    columns = spans.matches.scope.columns
    return {
        "depth": np.log1p(columns.part[spans.place]),
        "length": np.log(columns.chars[spans.place] / 200 + 0.1),
    }


def period(spans: Candidates) -> Signals:
    """It was said in the period that the query names."""
    return {"period": first_pass.timeliness(spans.matches, spans.place)}


def decay(spans: Candidates) -> Signals:
    """It is recent, recently used or pinned. This settles close calls, and never hides a clear match."""
    columns, now = spans.matches.scope.columns, spans.matches.query.now
    kinds, times = columns.kind[spans.place], columns.authored_at[spans.place]
    return {"freshness": freshness(kinds, spans.is_decision, times, spans.used_at, spans.pinned, now)}


def feedback(spans: Candidates) -> Signals:
    """The user rated it."""
    return {"up": np.maximum(spans.rating, 0), "down": np.maximum(-spans.rating, 0)}


STAGES: tuple[Stage, ...] = (
    meaning,
    alignment,
    keywords,
    tool_text,
    exact,
    exchange,
    task,
    session,
    theme,
    kind,
    answer,
    substance,
    focus,
    period,
    decay,
    feedback,
)


def part_of(stage: Stage, spans: Candidates) -> Scores:
    weights = spans.matches.weights.stages.get(stage.__name__, {})
    return sum((weights.get(name, 0) * signal for name, signal in stage(spans).items()), np.zeros(len(spans)))


def closeness(spans: Candidates) -> Scores:
    """Each span's own match. It has no fitted weights, since a signal that moved with them could not be fitted."""
    by_words = _share(spans, spans.mass) * np.where(spans.embedded, 0.5, 1.5)
    return np.asarray(4 * meaning(spans)["cosine"] + 9 * _above_typical(spans, spans.alignment) + by_words)


def _above_typical(spans: Candidates, echoed: Scores) -> Scores:
    # Drawn towards what unrelated text gets, in case nearly all candidates match.
    typical = (echoed.sum() + 0.25 * 20) / (spans.embedded.sum() + 20)
    return np.where(spans.embedded, echoed - typical, 0)


def _novelty(spans: Candidates) -> Scores:
    """Return how seldom, on average, the other spans hold each one's terms."""
    said = [term for span in spans.spans for term in span.terms]
    sizes = np.array([len(span.terms) for span in spans.spans])
    surprise = np.log(len(spans) / np.fromiter(map(Counter(said).__getitem__, said), float))
    found = np.bincount(np.repeat(np.arange(len(spans)), sizes), surprise, len(spans)) / np.maximum(sizes, 1)
    return np.asarray(found - found.mean())


def _share(spans: Candidates, mass: Scores) -> Scores:
    return np.asarray(mass / max(spans.matches.words.mass.max(), 1e-9))


def _added_by_previous(matches: Matches, places: NDArray[np.intp]) -> NDArray[np.int64]:
    """Return the query's words that only the drawer before holds, such as the first part of a long output."""
    held, sessions, before = matches.words.held, matches.scope.columns.session, places - 1
    return np.asarray(at(held, before) * (sessions[before] == sessions[places]) & ~held[places])


def _by_user(spans: Candidates) -> NDArray[np.bool_]:
    """Their reason for refusing a call counts, but not their choice in a question that the assistant worded."""
    refusals = [
        place
        for place, row in spans.rows.items()
        if row["kind"] == Kind.FEEDBACK and speech.prose(row["text"], Kind.FEEDBACK)
    ]
    typed = spans.matches.scope.columns.role[spans.place] == ROLES["user"]
    return np.asarray(typed | np.isin(spans.place, refusals))


def _best_nearby(spans: Candidates) -> Scores:
    """Return the best match among other entries of the same session, fading with their distance."""
    places, firsts, owners = np.unique(spans.place, return_index=True, return_inverse=True)
    own = np.zeros(len(places))
    np.maximum.at(own, owners, closeness(spans))
    sessions, entries = spans.matches.scope.columns.session[places], spans.entry[firsts]
    related = (sessions[:, None] == sessions) & (entries[:, None] != entries)
    return np.asarray((related * own * np.exp(-np.abs(places[:, None] - places) / 6)).max(axis=1)[owners])
