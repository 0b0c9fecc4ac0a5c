"""Turning text into search terms. Drawers and queries take the same path, so nothing typed is syntax."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Raise the number whenever the terms of any text change: the keyword index is then rebuilt.
IDENTITY = f"1/{Stemmer.version()}"

ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_UNSPACED = re.compile(f"[{_CJK}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TOKEN = re.compile(r"(?:--)?\w+(?:[-./:@]{1,3}\w+)*(?:\+\+|#)?")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLAIN_LETTERS = str.maketrans({"đ": "d", "Đ": "D", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"})
_LONGEST_TERM = 120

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
    return _TOKEN.findall(spaced.translate(_PLAIN_LETTERS)) + unspaced


@lru_cache(maxsize=50_000)
def expand(token: str) -> tuple[str, ...]:
    """Return a token's terms: first the whole of it, then the names and words inside it."""
    token = token[:_LONGEST_TERM]
    words = _WORD.findall(token)
    found = [stem(token) if words == [token] else token.casefold()]
    for separator in (r"[/:@]+", r"[/:@.]+"):
        found += [name.casefold() for name in re.split(separator, token.lstrip("-")) if not name.isalnum()]
    for word in words:
        found.append(stem(word))
        if word.isascii() and not _looks_like_a_hash(word):
            found += [stem(part) for part in _CAMEL_PART.findall(word) if len(part) > 1]
    return tuple(dict.fromkeys(term for term in found if term))


def _looks_like_a_hash(word: str) -> bool:
    return len(re.findall(r"\d+", word)) > 2


def terms(text: str) -> set[str]:
    return {term for token in set(tokens(text)) for term in expand(token)}
