"""Matching what was left open with a later report that it is done, whichever of the two arrives first."""

import re
import sqlite3
from collections.abc import Iterator

from stillroom_palace.knowledge.curation import waiting
from stillroom_palace.knowledge.curation.speech import Span
from stillroom_palace.knowledge.language import cues, spelling, wording
from stillroom_palace.knowledge.language.sieve import Sieved, admitted
from stillroom_palace.knowledge.language.topics import Topic, head_of, of_item, settles, words_of

# How far back a report looks for open items, and how far ahead an open item looks for reports.
_REACH = 500
_DID = (
    r"(?:fixed|resolved|solved|finished|completed|implemented|added|wrote|written|migrated|rotated|renewed"
    r"|backfilled|merged|shipped|deployed|updated|upgraded|removed|wired up|set up|tested|approved|granted)"
)
_DONE = wording.sieved_words(
    rf"^\W*(?:(?:i|we)(?:'ve| have)? )?(?:(?:just|now|also|finally|successfully) )?{_DID}",
    rf"(?:is|are|was|were|been|got|'s) (?:now |all )?(?:{_DID}|done|complete|in place|unblocked|back up|green)",
    r"(?:works?|working|pass(?:es|ing)?|succeeds?|builds?|green) (?:now|again)|now (?:works?|pass(?:es|ing)?)",
    r"no longer (?:blocked|fails?|failing|broken)|came through|went through|signed off|approved|unblocked",
)
_DONE_ZH = Sieved(re.compile("已(?:经)?(?:修复|解决|完成)|修好了|解决了|修复了|完成了"))
_UNDONE = re.compile(r"\b(?:still|yet|partly|partially|half|some of|except|not|todo|tomorrow|soon)\b|n't\b")
_CLAUSE_END = re.compile(r"[,;，；—]| (?:but|so) ")
_HOW = re.compile(r" (?:by|because|after|since|with) ")
# Before the cue, these make it a wish or a need: "it has to be approved", "get it signed off".
_WANTED = re.compile(
    r"\b(?:be|being|get|getting|needs?|wants?|must|please|waiting|almost|nearly|before|when)\b"
)
_ASKED = re.compile(r"(?:is|are|was|were|has|have|did) ")
_AT_LAST = r"(?:(?:just|now|finally|has|have) )*"
_ARRIVAL = re.compile(
    # "I got a timeout" and "we got rate limited" are no deliveries.
    rf"(?:(?:(?:i|we)(?:'ve)? )?{_AT_LAST}(?:got(?= the | our | .* from )|received)|(?:we|i) (?:now|finally) have)"
    r" (?!to |rid |an? |another )(.+)"
    rf"|(?!(?:i|we)\b)((?:\S+ ){{1,3}}?){_AT_LAST}(?:sent|gave|delivered|provided|shared)(?: us| me)?(?: over)? (.+)"
    r"|(.+) (?:arrived|came in|(?:is|are) here)(?: today| now| yesterday| this morning)?"
)
# Every arrival holds one of these.
_ARRIVES = Sieved(
    re.compile("got |received|(?:now|ly) have|sent|gave|delivered|provided|shared|arrived|came in| here")
)
_REPORTS = frozenset([_DONE, _DONE_ZH, _ARRIVES])
_CHEER = re.compile(
    r"^(?:(?:ok|okay|great|good news|update|fyi|finally)\W+)+"
    r"|(?:,? so |, )(?:we're |we are |i'm )?(?:no longer blocked|not blocked|unblocked).*|,? so (?:let's|we can) .*"
)
_AMISS = re.compile(
    r"\b(?:no|never|nobody|none|nothing|without|again|but|will|should|errors?|bugs?|issues?|problems?|fail\w*"
    r"|broken|missing|stuck|blocked|waiting|pending)\b"
)


def reports(sentence: str) -> list[Topic]:
    """Return the topic of each clause that reports something done, or come."""
    words = wording.meant(sentence.replace("`", ""))
    return [] if _REPORTS.isdisjoint(admitted(words)) else [*_arrivals(words), *_things_done(words)]


def _arrivals(words: str) -> Iterator[Topic]:
    if not _ARRIVES.search(words):
        return
    clause = _CHEER.sub("", words.rstrip(".! "))
    # Any other clause may take it back: "they are expired", "only for staging".
    if _CLAUSE_END.search(clause) or not (arrival := _ARRIVAL.fullmatch(clause)):
        return
    rest = words.replace("no longer blocked", "").replace("not blocked", "")
    if _AMISS.search(rest) or _UNDONE.search(rest) or _WANTED.search(clause) or _ASKED.match(clause):
        return
    if wording.is_asserted(words) and (about := words_of(" ".join(arrival.groups("")))):
        yield Topic(about, delivery=about)


def _things_done(words: str) -> Iterator[Topic]:
    if not (_DONE.search(words) or _DONE_ZH.search(words)) or not wording.is_asserted(words):
        return
    for part in _CLAUSE_END.split(words):
        clause = part.strip()
        cue = _DONE.search(clause) or _DONE_ZH.search(clause)
        if not cue or not cues.holds(clause, cue) or _UNDONE.search(clause):
            continue
        if _WANTED.search(clause, 0, cue.start()) or _ASKED.match(clause):
            continue
        how = _HOW.search(clause, cue.end())
        what = clause[: how.start()] if how else clause
        about = words_of(what) or words_of(clause)
        # One word is too little to go on, unless the report is of a blocker's end.
        if len(about) > 1 or (about and re.search(r"blocked|fixed|resolved|again|no longer|now", cue[0])):
            # "Added tests for the export" is about tests, but "fixed a race in the export" mends the export.
            is_work = cue.start() == 0 and cue[0].isascii() and not re.search("fixed|solved", cue[0])
            crux = head_of(what[cue.end() :].strip()) if is_work else frozenset()
            yield Topic(about, (crux | (words_of(cue[0]) & {"test"})) & about)
            # What was done to it need not have been named when it was left open.
            is_outcome = cue.start() > 0 or re.search("renewed|granted|approved|merged", cue[0])
            if (
                is_outcome
                and "tested" not in cue[0]
                and 1 < len(rest := about - words_of(cue[0])) < len(about)
            ):
                yield Topic(rest)


def record_open(db: sqlite3.Connection, span: Span, sentence: str, wing: str, authored_at: float) -> None:
    item = of_item(spelling.regular(sentence.replace("`", "")))
    later = """
        SELECT drawer, terms FROM loose_ends WHERE wing = ? AND closes = 1 AND authored_at > ?
        ORDER BY authored_at LIMIT ?
    """
    rows = db.execute(later, (wing, authored_at, _REACH)).fetchall()
    resolver = next((row["drawer"] for row in rows if _any_settles(row["terms"], item)), None)
    row = (*span, item.packed(), wing, authored_at, resolver)
    db.execute("INSERT OR IGNORE INTO loose_ends VALUES (?, ?, ?, 0, ?, ?, ?, ?)", row)


def record_reports(
    db: sqlite3.Connection, span: Span, found: list[Topic], wing: str, authored_at: float
) -> None:
    terms = "|".join(report.packed() for report in found)
    # A sentence that also leaves something open starts at the same place, and has the row that starts there.
    row = (span.drawer, span.start + 1, span.end, terms, wing, authored_at)
    db.execute("INSERT OR IGNORE INTO loose_ends VALUES (?, ?, ?, 1, ?, ?, ?, NULL)", row)
    earlier = """
        SELECT drawer, start, terms FROM loose_ends WHERE wing = ? AND closes = 0 AND authored_at < ?
        AND resolver IS NULL ORDER BY authored_at DESC LIMIT ?
    """
    for item in db.execute(earlier, (wing, authored_at, _REACH)).fetchall():
        if _any_settles(terms, Topic.unpacked(item["terms"])):
            resolve = "UPDATE loose_ends SET resolver = ? WHERE drawer = ? AND start = ?"
            db.execute(resolve, (span.drawer, item["drawer"], item["start"]))
            waiting.revise(db, [item["drawer"]])


def _any_settles(terms: str, item: Topic) -> bool:
    return any(settles(Topic.unpacked(report), item) for report in terms.split("|"))
