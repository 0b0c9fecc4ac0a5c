"""What little is read from a request's wording. After a change, raise `requests.VERSION`."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from stillroom_palace.model import terms

# They steer, judge or stand for any work at all, so they name no subject. In other languages, the work tells.
_STEERING = """ok okay yes yeah yep sure thanks thank great good nice fine perfect cool awesome lgtm right correct
    agree agreed sounds looks seems think thoughts guess know mean sense go ahead continue proceed resume carry keep
    going next try retry wait stop sorry hi hello hey hmm now still yet well too more else other another same one
    thing things something anything everything way need want like get got make add update change fix implement apply
    address handle check investigate use work working see show look give take put help finish start first last
    new issue problem error bug fail broken wrong following plan option step possible really actually maybe
    before after only very much lets dont forget remember both back always never explain tell recommend suggest
    happen status done ready left remain undo revert"""
_NO_SUBJECT = frozenset(terms.stem(word) for word in (*terms.STOP_WORDS, *_STEERING.split()))
_VERBS = frozenset(
    "run write bump remove mention test document format lint commit push rebuild restart".split()
)
_ADDRESS = re.compile(r"\bhttps?://\S+")
_INFLECTED = re.compile("[\u0370-\u052f]{4}")
# Japanese writes its grammar in this script.
_HIRAGANA = re.compile("[\u3040-\u309f]")
_JOINT = re.compile(r"[,;] (?:(?:and|but|then) )*| (?:(?:and|but|then) )+| [-–—] |[，；]", re.IGNORECASE)
_BRIEF = 32
_IN_A_LIST = (",", "and", ", and")
# Deeds that reach beyond the working tree or cannot be undone. Each time, they are the user's to ask for.
_GRAVE = re.compile(
    r"(?<![a-z])(?:commit(?! messages?\b)|push|pull(?! request)|merge|rebase|amend|squash|deploy|publish|ship|delete"
    r"|drop|wipe|force|sudo|bypass|no-verify|(?:create|open|raise|make) (?:\w+ ){0,2}(?:pr|pull request))(?![a-z])",
    re.IGNORECASE,
)
_BEFORE_AN_ORDER = re.compile(r"^(?:(?:ok|and|also|please|just|use),? )+")
_REQUEST = re.compile(
    r"\b(?:please|add|update|use|run|write|remove|keep|should|need(?:s|ed)?|forg[eo]t|missing)\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\b(?:fail(?:s|ed|ing|ures?)|broken|crash(?:es|ed)|(?:not|n['’]t) work\w*)\b", re.IGNORECASE
)
_NEWS = re.compile(r"\W*(?:\w+,? )?there(?:['’]?s| is| are| was| were)\b", re.IGNORECASE)
_RESTRAINT = re.compile(r"\b(?:(?:don['’]?t|do not|never)(?! forget)|stop|before|no more)\b", re.IGNORECASE)


def words_of(text: str) -> frozenset[str]:
    """Return the words that could name a subject. Numbers and addresses differ from one time to the next."""
    return frozenset(
        filter(None, map(_name, terms.terms(_ADDRESS.sub(" ", text) if "://" in text else text)))
    )


@lru_cache(maxsize=30_000)
def _name(term: str) -> str | None:
    if len(term) < 2 or not term.isalpha() or term in _NO_SUBJECT or _HIRAGANA.search(term):
        return None
    # The stemmer knows only English, so Greek and Cyrillic words are cut short instead.
    return root[0] if (root := _INFLECTED.match(term)) else term


def is_mostly(text: str, subject: Set[str]) -> bool:
    """Outside English, the words that name nothing are not known, and so count against it."""
    words = words_of(text)
    return (2 if is_english(text) else 3) * len(words & subject) >= len(words)


def gist(text: str) -> str:
    """Return only the words that could name a subject, as they were written."""
    return " ".join(word for word in terms.WORD.findall(text) if words_of(word))


def wording(text: str) -> tuple[str, ...]:
    return tuple(terms.WORD.findall(text.casefold()))


def is_english(text: str) -> bool:
    return any(len(word) > 2 and terms.stem(word) in _NO_SUBJECT for word in wording(text))


def clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Split a sentence where it asks for something else, and not between the items of a list."""
    english = is_english(text[start:end])
    # "No pip, we use uv" says one thing.
    is_brief = english and end - start <= _BRIEF and not _GRAVE.search(text, start, end)
    for joint in () if is_brief else _JOINT.finditer(text, start, end):
        following = "".join(wording(text[joint.end() : end])[:1])
        opens_clause = following in _VERBS or terms.stem(following) in _NO_SUBJECT
        if opens_clause or not english or joint[0].strip().lower() not in _IN_A_LIST:
            yield start, joint.start()
            start = joint.end()
    yield start, end


def is_request(text: str) -> bool:
    return _REQUEST.search(text) is not None or restrains(text)


def may_ask(clause: str, message: str) -> bool:
    """Only in English can a remark be told from a request, and a message of a few words corrects in any case."""
    if len(message) <= 2 * _BRIEF or not is_english(message):
        return True
    return is_request(clause) or "".join(wording(clause)[:1]) in _VERBS


def only_reports(text: str) -> bool:
    """Tell news of a failure or of something that has come in, which the agent could not have seen to beforehand."""
    return bool(_FAILURE.search(text) or _NEWS.match(text)) and not is_request(text)


def restrains(text: str) -> bool:
    return _RESTRAINT.search(text) is not None


def opens_with_grave_deed(words: str) -> bool:
    """In "merge commits are banned" it is no order."""
    order = _BEFORE_AN_ORDER.sub("", words)
    return bool(_GRAVE.match(order)) and not {"is", "are"} & set(order.split()[:4])


def asks_for_grave_deed(text: str) -> bool:
    grave = _GRAVE.search(text)
    return grave is not None and not restrains(text[: grave.start()])
