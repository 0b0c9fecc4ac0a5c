"""A few tags for a drawer: its category, its file, the tools that it names and its topics."""

import re
from string import ascii_lowercase, digits

from stillroom_palace.knowledge.language.technologies import EVERYDAY, NAMES

MOST = 5
_SPACED = bytes(byte if chr(byte) in ascii_lowercase + digits else ord(" ") for byte in range(256))
_LEADING_DIGITS = re.compile(rb"\d(?<= \d)\d*")
_FILE = re.compile(r"(?:\S*[/\\])?([\w.-]{1,60}\.[A-Za-z]\w{0,5})")
_TOPICS = {
    "testing": "test tests testing coverage pytest jest vitest",
    "auth": "auth authentication authorization login oauth jwt",
    "database": "database databases sql postgresql postgres mysql sqlite mongodb mongo",
    "deployment": "deploy deploys deployed deploying deployment",
    "ci": "ci jenkins circleci",
    "git": "git rebase commit commits",
    "lint": "lint linter linting eslint ruff biome",
    "performance": "performance latency profiling benchmark",
    "security": "security vulnerability xss csrf",
    "docs": "readme documentation docstring",
    "api": "api endpoint endpoints",
    "cache": "cache caching cached",
    "styling": "css stylesheet tailwind",
}
_TOPIC_OF = {word: topic for topic, words in _TOPICS.items() for word in words.split()}
_KNOWN = frozenset(map(str.encode, [*NAMES, *_TOPIC_OF]))


def tags(text: str, category: str | None, target: str | None) -> list[str]:
    spaced = b" " + text.lower().encode(errors="replace").translate(_SPACED)
    words = list(map(bytes.decode, filter(_KNOWN.__contains__, _LEADING_DIGITS.sub(b" ", spaced).split())))
    tools = [NAMES[word] for word in words if word in NAMES and word not in EVERYDAY]
    topics = [_TOPIC_OF[word] for word in words if word in _TOPIC_OF]
    file = _FILE.fullmatch(target) if target and "://" not in target else None
    found = [category, file and file[1].lower(), *_commonest(tools, 3), *_commonest(topics, 2)]
    return list(dict.fromkeys(filter(None, found)))[:MOST]


def _commonest(names: list[str], most: int) -> list[str]:
    return sorted(dict.fromkeys(names), key=names.count, reverse=True)[:most]
