"""Turning text into search terms. Drawers and queries take the same path, so nothing typed is syntax."""

import re
import threading
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer

# Raise the number whenever the terms of any text change: the keyword index is then rebuilt.
IDENTITY = f"2/{Stemmer.version()}"

ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_UNSPACED = re.compile(f"[{_CJK}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# `(?:x|)` matches what `(?:x)?` does, in less time.
_TOKEN = re.compile(r"(?:--|)\w+(?:[-./:@]{1,3}\w+)*(?:\+\+|#|)")
WORD = re.compile(r"[^\W_]+")
_NAMES = re.compile(r"[^/:@]+"), re.compile(r"[^/:@.]+")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLAIN_LETTERS = str.maketrans({"đ": "d", "Đ": "D", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"})
_LONGEST_TERM = 120
_RUNS_KEPT = 100_000
_ASCII = bytes(range(128))
_SPACED = bytes(byte if re.match(rb"[-\w./:@+#]", bytes([byte])) else ord(" ") for byte in range(256))
_OF_A_WORD = re.compile(f"[\\w\u0300-\u036f{_CJK}]")

# They are indexed like any word, but a query leaves them out unless it has no others.
STOP_WORDS = frozenset(
    """a about again all also an and any are as at be been being but by can could d did didn do does doesn don done for
    from had has have he her here him his how i if in into is isn it its just let ll m may me might must my no not of on
    or our out over please re s shall she should so some t than that the their them then there these they this those to
    up us ve was wasn we were what when where which who whom whose why will with would you your""".split()
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word.casefold()))


def tokens(text: str) -> list[str]:
    """Return words and whole identifiers, unaccented. Unspaced scripts give characters and pairs."""
    text = ANSI.sub("", text)
    if text.isascii():
        return _TOKEN.findall(text)
    text = unicodedata.normalize("NFKC", text)
    unspaced = [
        run[i : i + n] for run in _UNSPACED.findall(text) for n in (1, 2) for i in range(len(run) - n + 1)
    ]
    spaced = _ACCENTS.sub("", unicodedata.normalize("NFD", _UNSPACED.sub(" ", text)))
    plain = [
        token if token.isascii() else token.translate(_PLAIN_LETTERS) for token in _TOKEN.findall(spaced)
    ]
    return plain + unspaced


@lru_cache(maxsize=50_000)
def expand(token: str) -> tuple[str, ...]:
    """Return a token's terms: first the whole of it, then the names and words inside it."""
    token = token[:_LONGEST_TERM]
    if token.isalnum():
        return _word_terms(token)
    whole = token.casefold()
    names = [name for part in _NAMES for name in part.findall(whole.lstrip("-")) if not name.isalnum()]
    return tuple(dict.fromkeys(chain((whole,), names, *map(expand, WORD.findall(token)))))


def _word_terms(word: str) -> tuple[str, ...]:
    is_simple = not word.isascii() or word.isdigit() or (word.isalpha() and word[1:].islower())
    parts = [] if is_simple else _CAMEL_PART.findall(word)
    # Many short parts mean a hash or an encoded blob, not a name.
    if len(parts) < 2 or len(word) < 2.5 * len(parts):
        return (stem(word),)
    return tuple(dict.fromkeys(stem(part) for part in [word, *parts] if len(part) > 1))


class _Runs(dict[bytes, str]):
    """The terms of each run of bytes between separators. It is read several times faster than an `lru_cache`."""

    def __missing__(self, run: bytes) -> str:
        if len(self) > _RUNS_KEPT:
            self.clear()
        found = [run.decode()] if run.isalnum() else _TOKEN.findall(run.decode())
        spelled = " ".join(chain(*map(expand, found)))
        if len(run) <= _LONGEST_TERM:
            self[run] = spelled
        return spelled


_runs = _Runs()


def spaced(text: str) -> str:
    """Return the terms of all tokens between spaces, with repeats."""
    raw = (ANSI.sub("", text) if "\x1b" in text else text).encode(errors="replace")
    if not text.isascii():
        foreign = raw.translate(None, _ASCII).decode()
        if _OF_A_WORD.search(foreign) or not unicodedata.is_normalized("NFKD", foreign):
            return " ".join(chain(*map(expand, set(tokens(text)))))
    # Where only ASCII makes words, bytes are cut much faster than text.
    return " ".join(map(_runs.__getitem__, raw.translate(_SPACED).split()))


def terms(text: str) -> frozenset[str]:
    return frozenset(spaced(text).split())


def clear_caches() -> None:
    expand.cache_clear()
    _runs.clear()


@lru_cache(maxsize=10_000)
def of_name(name: str) -> frozenset[str]:
    """Return the terms that a text holds if it has the name in it, however its words are joined."""
    words = [word for token in tokens(name) for word in WORD.findall(token)]
    return frozenset(expand(word)[0] for word in [w for w in words if w.lower() not in STOP_WORDS] or words)
