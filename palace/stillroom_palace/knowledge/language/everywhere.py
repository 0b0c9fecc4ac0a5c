"""Rules that the user gives for every project. After a change, raise `wording.VERSION`."""

import re

from stillroom_palace.knowledge.language import wording
from stillroom_palace.knowledge.language.wording import Category, Reading

# The wing of notes for every project, and of the claims and preferences that are for all, wherever they were said.
WING = "@everywhere"

_PROJECT = r"(?:project|repo|repositor(?:y|ie)|code ?base)"
_SCOPE = re.compile(
    r"(?:\b(?:(?:in|for|across|on) (?:(?:all|any|each|every one) (?:of )?(?:my|our) (?:\w+ )?|(?:all|any|every) )"
    rf"{_PROJECT}s?(?: (?:of mine|(?:that )?(?:i|we) (?:work on|have|own)))?|across {_PROJECT}s"
    rf"|(?:whatever the|no matter (?:the|which|what)|regardless of(?: the)?) {_PROJECT})\b"
    r"(?! (?:in|of|under|within|inside|here|files?|folders?|director\w+)\b)"
    r"|在?(?:我的)?所有(?:的)?项目(?:中|里)?)[,:，]?",
    re.IGNORECASE,
)
_LIMITED = re.compile(r"\b(?:not|n't|except|unlike|than|like)\W+(?:\w+ )?$", re.IGNORECASE)
# After "In all my projects", these open a report or a job to do once.
_NO_RULE = re.compile(
    r"(?:the|an?|i|we|you|it|there|this|that|my|our|\w+[^\Wsu]s|\w+ (?:is|are|was|has|fails|broke)"
    r"|find|search|grep|list|show|look|check|fix|update|upgrade|bump|replace|rename|remove|delete)\b"
)


def without_scope(sentence: str) -> str:
    """Blank the words that say "in all my projects", and keep the rest in its place."""
    if not _names_projects(sentence):
        return sentence
    return _SCOPE.sub(lambda scope: " " * len(scope[0]), sentence)


def _names_projects(text: str) -> bool:
    """Every scope does, and few sentences do."""
    words = text.lower()
    return "project" in words or "repo" in words or "code" in words or "项目" in words


def is_rule(sentence: str, lead_in: str = "") -> bool:
    """Whether a user's sentence, or the list that it is in, lays something down for every project."""
    if not _names_projects(said := f"{lead_in} {sentence}".strip()):
        return False
    if not (scope := _SCOPE.search(wording.without_mentions(said))) or _LIMITED.search(
        scope.string, max(0, scope.start() - 30), scope.start()
    ):
        return False
    rest = " ".join(without_scope(sentence).split())
    words = wording.meant(rest)
    if len(words.split()) < 2 and words.isascii():
        return False
    reading = wording.read(rest, "user")
    if reading and reading.category is Category.DECISION and wording.is_preference(rest):
        return True
    if not wording.is_asserted(words) or wording.is_passing(words):
        return False
    opens = bool(lead_in and _SCOPE.search(lead_in)) or scope.start() == 0
    if reading and reading.category is Category.DECISION:
        return (opens or bool(re.search(r"\b(?:my|our|mine)\b", scope[0]))) and (
            reading == Reading(Category.DECISION, True) or not _NO_RULE.match(words)
        )
    return opens and not _NO_RULE.match(words)
