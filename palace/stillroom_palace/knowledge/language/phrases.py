"""The two halves of a claim in a form that can be compared: the matter, and the value that is chosen for it."""

import re

from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.technologies import JOBS, NAMES
from stillroom_palace.model.terms import STOP_WORDS, WORD, stem

_LONGEST_MATTER = 5
_LONGEST_VALUE = 3
_FILLER = STOP_WORDS | frozenset(
    """now instead actually ok okay always only everywhere everything going forward anymore altogether entirely
    completely new current currently project repo team decided decision agreed update note correction remember
    every proper plain called named back still just finally better best again today yesterday good after
    thanks thx btw tbh lol""".split()
)
# "The orders database" and "orders" are one matter.
_CONTAINERS = frozenset(map(stem, "data database db storage store table value setting".split()))
_PLACES = frozenset("module file folder directory function class package branch".split())
_TAIL = re.compile(
    r" (?:from now|going forward|after all|as of|last \w+|with|which|that|when|where|until|via|by|to|at)\b.*| \(.*"
)
_VAGUE = re.compile(
    r"\b(?:it|its|they|them|this|that|these|those|there|here|what|which|who|why|how|he|she)\b"
)
_OWN_PROJECT = re.compile(
    r"\bthis (?:project|repo|repository|codebase)\b|\b(?:decided|agreed|remember|note) that\b"
)
_NAMED_THING = re.compile(r"\b(?:default \w+|name|region|provider|licen[cs]e|time ?zone|log level)$")
_TOKEN = re.compile(r"[\w@~./+#-]*[\w+#/]")
_AMOUNT = re.compile(r"(?:(?:port|version|about|at most|max) |v)?(\d+(?:[.,:]\d+)*) ?(%|[a-z]*)(?: |$)")
_ONE_UNIT = re.compile(r"^(?:an? |one )?(?=(?:minute|hour|day|week)(?: instead| now)?$)")
# A unit's measure, and how many of the measure's smallest unit it is.
_UNITS = {
    spelling: (measure, size)
    for spellings, measure, size in (
        ("ms millisecond", "ms", 1),
        ("s sec second", "ms", 1000),
        ("m min minute", "ms", 60_000),
        ("h hr hour", "ms", 3_600_000),
        ("d day", "ms", 86_400_000),
        ("week", "ms", 604_800_000),
        ("kb kib", "kb", 1),
        ("mb mib", "kb", 1024),
        ("gb gib", "kb", 1024**2),
    )
    for spelling in spellings.split()
}


def plain(clause: str) -> str:
    words = regular(re.sub(r"[`\"“”]", "", clause))
    words = re.sub(r"\b(github|gitlab) (actions|ci)\b", r"\1-\2", words)
    return " ".join(words.split()).rstrip(".!。！")


def matter_of(phrase: str) -> frozenset[str]:
    words = [word for word in WORD.findall(phrase) if word not in _FILLER]
    stems = frozenset(stem(NAMES.get(word, "database" if word == "db" else word)) for word in words)
    return stems - _CONTAINERS or stems


def is_vague(phrase: str) -> bool:
    """Whether it points at something said elsewhere, or runs on for too long to be the name of a matter."""
    return bool(_VAGUE.search(_OWN_PROJECT.sub("", phrase))) or len(matter_of(phrase)) > _LONGEST_MATTER


def values_of(phrase: str) -> frozenset[str]:
    """Return an amount, or the known tools that a phrase names, or else the phrase if it is short."""
    phrase = _TAIL.sub("", phrase.removeprefix("now "))
    if amount := _AMOUNT.match(_ONE_UNIT.sub("1 ", phrase)):
        number, unit = amount.groups()
        if (known := _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s"))) and re.fullmatch(
            r"\d+(\.\d+)?", number
        ):
            return frozenset({f"={float(number) * known[1]:.0f} {known[0]}"})
        return frozenset({f"={number.replace(',', '')} "})
    words = [word for word in _TOKEN.findall(phrase) if word not in _FILLER]
    if set(words) <= _PLACES or len(words) > _LONGEST_VALUE or _VAGUE.search(phrase):
        return frozenset()
    # In "the Mongo index", Mongo is not what is meant.
    named = [word for word in words if stem(word) not in _CONTAINERS and not re.fullmatch(r"v?[\d.]+", word)]
    if named and all(word in NAMES for word in named):
        return frozenset(NAMES[word] for word in named)
    return frozenset({" ".join(words)})


def names_in(sentence: str) -> frozenset[str]:
    """Return a sentence's words and amounts, spelled as values are."""
    words = plain(sentence)
    amounts = (values_of(found[0]) for found in re.finditer(r"(?<![\w.,])\d[\d.,:]* ?[%a-z]*", words))
    return frozenset(NAMES.get(word, word) for word in _TOKEN.findall(words)).union(*amounts)


def sort_of(values: frozenset[str]) -> str | None:
    """Return what the values are alternatives for, if that is known: a tool's job, or an amount's measure."""
    sorts = {f"amount {value.partition(' ')[2]}" if value[0] == "=" else JOBS.get(value) for value in values}
    return sorts.pop() if len(sorts) == 1 else None


def is_amount(values: frozenset[str]) -> bool:
    return any(value[0] == "=" for value in values)


def is_measured(values: frozenset[str]) -> bool:
    """Whether it is a time or a size, and not a bare number."""
    return is_amount(values) and not any(value.endswith(" ") for value in values)


def counted_in(phrase: str) -> frozenset[str]:
    """Return the matter that "4 worker threads" is a count of."""
    count = re.fullmatch(r"\d+ ([a-z]+(?: [a-z]+){0,2})", _TAIL.sub("", phrase))
    return matter_of(count[1]) if count and not is_measured(values_of(phrase)) else frozenset()


def is_known(values: frozenset[str]) -> bool:
    return bool(values) and all(value in JOBS for value in values)


def is_name(subject: str, phrase: str) -> bool:
    """Whether "SUBJECT is PHRASE" names the subject, and does not describe it."""
    if _NAMED_THING.search(subject) and re.fullmatch(r"[\w-]+(?<!ed)(?<!ing)(?: now)?", phrase):
        return True
    return bool(
        re.fullmatch(r"(?:called|named) \S+(?: now)?|\S*\w[/_.]\w\S*(?: now)?|\w+-\S*\d(?: now)?", phrase)
    )
