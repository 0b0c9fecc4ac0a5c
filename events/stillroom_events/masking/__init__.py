"""Replace secrets and `<private>` passages with `[masked:<kind>]` before text goes anywhere."""

from __future__ import annotations

from stillroom_events.masking.contexts import CONTEXTS
from stillroom_events.masking.formats import FORMAT_WORDS, in_formats
from stillroom_events.masking.names import PASSWORD, compiled, kind_of, secrecy
from stillroom_events.masking.outputs import in_output
from stillroom_events.masking.patterns import SHORTEST_TOKEN, TOKENS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container
    from re import Match
    from typing import Any

    from stillroom_events.masking.patterns import SecretPattern, Span

    # `mask`, or a quicker way to its result.
    Masker = Callable[[str, str, set[str] | None], str]

_MAX_PASSES = 8
_COLOUR = r"(\x1b\[[0-9;]{0,40}[mK])"
_TOKEN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_OTHER_BYTES = bytes(range(256)).translate(None, _TOKEN_BYTES)
_TOKEN_SHAPE = bytes.maketrans(_TOKEN_BYTES + _OTHER_BYTES, (b"x" * len(_TOKEN_BYTES)).ljust(256))
_LONG_WORD = b"x" * SHORTEST_TOKEN
_TOKEN_TRIGGERS = tuple((trigger, pattern) for pattern in TOKENS for trigger in pattern.triggers)
_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")


def _group_by_stem(*stems: str) -> dict[str, list[tuple[str, SecretPattern]]]:
    """Triggers that share a stem cost one scan between them when the stem is absent."""
    groups: dict[str, list[tuple[str, SecretPattern]]] = {}
    for pattern in CONTEXTS:
        for trigger in pattern.triggers:
            stem = next(filter(f"{trigger}\n{pattern.needs}".__contains__, stems), trigger)
            groups.setdefault(stem, []).append((trigger, pattern))
    return groups


_CONTEXT_TRIGGERS = _group_by_stem(
    *("auth", "pass", "key", "token", "secret", "-----", "hooks", "set ", "env", "cookie", "name", "sig"),
    *("sql", "login", "mongo", "ldap", "sudo", "header", "@", "://"),
)


# All that `is_plain` looks for in lower-cased text before it tries a pattern.
WORDS = (
    *_CONTEXT_TRIGGERS,
    *(trigger for pattern in CONTEXTS for trigger in pattern.triggers),
    *FORMAT_WORDS,
    "<private>",
)


def mask(text: str, speaker: str = "user", found: set[str] | None = None, target: str = "") -> str:
    """Return the text with each secret replaced by a marker. Masking the result changes nothing.

    `found` collects the values. `target` is the command or path of the call whose output this is.
    """

    def find(shown: str) -> list[Span]:
        spans = _find(shown, speaker, target)
        if spans and found is not None:
            from stillroom_events.masking.repeats import worth_following

            found.update(
                value for start, end, kind in spans for value in worth_following(shown[start:end], kind)
            )
        return spans

    return _mask(text, find)


def is_plain(text: str, sift: Callable[[str], Container[str]] = str) -> bool:
    """Tell whether `mask` without a target and `mask_as_format_1` leave the text alone, whoever speaks.

    `sift` says which of `WORDS` a text holds. Outside a hook, a library can find them all in one scan.
    """
    shown = (compiled(_COLOUR).sub("", text) if "\x1b" in text else text).replace("\0", "\n")
    spans, words = _by_patterns(shown, "user", sift)
    return not (spans or "<private>" in words or (words and any(in_formats(shown, words))))


def mask_as_format_1(text: str) -> str:
    """Return the text of which a palace of format 1 made its hashes. It is for comparing, never for storing."""
    return _mask(text, lambda shown: _by_patterns(shown.replace("\0", "\n"), "user")[0])


def _mask(text: str, find: Callable[[str], list[Span]]) -> str:
    # A marker can bring a name and a value within reach of each other, so repeat until nothing is found.
    for _ in range(_MAX_PASSES):
        spans = _find_through_colours(text, find) if "\x1b" in text else find(text)
        if not spans:
            return text
        text = _replace(text, spans)
    # Only crafted text gets here. Giving it up keeps the time linear and lets nothing through.
    return "[masked:secret]"


def mask_fields(value: Any, found: set[str] | None = None, masker: Masker = mask) -> Any:
    """Mask every string in a JSON-like value, reading each key as the name of what it holds."""
    masked = _mask_field("", value, found, masker)
    # Masking a field's name can make it read as a secret's, so a second call would otherwise mask more.
    return masked if masked == value else _mask_field("", masked, found, masker)


def _mask_field(name: str, value: object, found: set[str] | None, masker: Masker) -> object:
    if isinstance(value, str):
        return mask_named(name, value, "tool", found, masker)
    if isinstance(value, dict):
        fields: dict[object, object] = {}
        for key, item in value.items():
            label = value.get("name", value.get("key", name)) if key == "value" else key
            label = value.get("predicate", key) if key == "object" else label
            safe_key = masker(key, "user", None) if isinstance(key, str) else key
            while safe_key in fields:  # Two secrets used as keys must not collapse into one entry.
                safe_key = f"{safe_key} {len(fields)}"
            fields[safe_key] = _mask_field(label if isinstance(label, str) else "", item, found, masker)
        return fields
    if isinstance(value, list | tuple):
        items, label = [], name
        for item in value:
            items.append(_mask_field(label, item, found, masker))
            is_flag = isinstance(item, str) and item.startswith("--") and "=" not in item
            label = item if is_flag and not label.startswith("--") else name
        return tuple(items) if isinstance(value, tuple) else items
    if type(value) is int and value > 999 and secrecy(name) == PASSWORD:
        return "[masked:password]"
    return value


def mask_named(
    name: str, value: str, speaker: str = "user", found: set[str] | None = None, masker: Masker = mask
) -> str:
    """Mask a value that is kept apart from its name, and whole if the name says that it is a secret."""
    if name.lower() in _HEADERS:
        header = name + ": "
        return mask(header + value, speaker, found).removeprefix(header)
    masked = masker(value, speaker, found)
    strength = secrecy(name)
    if strength is None or compiled(r"\[masked:[a-z-]+\]").fullmatch(masked):
        return masked
    from stillroom_events.masking.values import is_secret

    # The masked form is judged too, or a second call could reach another verdict.
    if is_secret(name, strength, value) or is_secret(name, strength, masked):
        if found is not None:
            from stillroom_events.masking.repeats import worth_following

            found.update(worth_following(value, "secret"))
        return f"[masked:{kind_of(strength)}]"
    return masked


def _find(text: str, speaker: str, target: str) -> list[Span]:
    text = text.replace("\0", "\n")
    spans, words = _by_patterns(text, speaker)
    if spans:
        from stillroom_events.masking.lookalikes import is_lookalike

        spans = [span for span in spans if not is_lookalike(text, *span)]
    if words:
        spans += in_formats(text, words)
    if target:
        spans += (span for span in in_output(target, text) if not text.startswith("[masked:", span[0]))
    return spans


def _by_patterns(
    text: str, speaker: str, sift: Callable[[str], Container[str]] = str
) -> tuple[list[Span], Container[str]]:
    """Also return the text in lower case, as `sift` leaves it. What this finds decides the hashes of format 1."""
    if len(text) < 6:
        return [], ""
    # One byte a character keeps offsets true, which `str.lower` alone does not.
    narrow = text.encode("ascii", "replace")
    lowered = narrow.lower().decode("ascii")
    words = sift(lowered)
    spans = _private_passages(text, lowered, speaker) if "<private>" in words else []
    long_words = _long_words(narrow) if len(text) >= SHORTEST_TOKEN else ""
    if long_words:
        for trigger, pattern in _TOKEN_TRIGGERS:
            if trigger in long_words:
                spans += _scan(pattern, trigger, text, text, word_start=True)
    for stem in _CONTEXT_TRIGGERS if words else ():
        if stem in words:
            for trigger, pattern in _CONTEXT_TRIGGERS[stem]:
                if trigger in words and pattern.needs in lowered:
                    spans += _scan(pattern, trigger, text, lowered, word_start=False)
    return spans, words


def _long_words(narrow: bytes) -> str:
    """The few words long enough to be a token: searching only these spares the text sixty scans."""
    shape = narrow.translate(_TOKEN_SHAPE) + b" "
    words = []
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.find(b" ", start)
        word = narrow[start:end]
        # Hashes and UUIDs abound, and no token is all hexadecimal.
        if word.strip(b"0123456789abcdef-"):
            words.append(word)
    return b" ".join(words).decode("ascii")


def _scan(pattern: SecretPattern, trigger: str, text: str, view: str, *, word_start: bool) -> list[Span]:
    spans = []
    resume = 0
    while (start := view.find(trigger, resume)) >= 0:
        resume = start + 1
        if word_start and not _starts_word(view, start):
            continue
        if pattern.plausible and not pattern.plausible(view, start):
            continue
        if match := compiled(pattern.regex).match(view, start):
            resume = match.end()
            if span := _judge(pattern, text, match):
                spans.append(span)
                resume = max(resume, span[1])
    return spans


def _judge(pattern: SecretPattern, text: str, match: Match[str]) -> Span | None:
    from stillroom_events.masking.judges import JUDGES

    return JUDGES[pattern.judge](text, match, pattern.kind)


def _starts_word(text: str, start: int) -> bool:
    previous = text[start - 1 : start]
    if not (previous.isascii() and previous.isalnum()):
        return True
    # An escape such as `\n` or `%3D` ends in a letter, yet separates words.
    return text[start - 2 : start - 1] == "\\" or text[start - 3 : start - 2] == "%"


def _private_passages(text: str, lowered: str, speaker: str) -> list[Span]:
    spans = []
    unclosed: list[int] = []
    for tag in compiled("</?private>").finditer(lowered):
        if tag[0] == "<private>":
            unclosed.append(tag.start())
        elif unclosed and not is_quoted(text, *tag.span()):
            spans.append((unclosed.pop(), tag.end(), "private"))
    for start in unclosed:
        end = start + len("<private>")
        # A reply's passage may be closed in a later block. A tag that stands as a word opens none.
        is_word = compiled(r"[\s.,;:)]|$").match(text, end) and not compiled(r"(?m)^<private>$").match(
            lowered, start
        )
        if speaker == "tool" or (speaker == "assistant" and is_word):
            continue
        is_type_argument = text[start - 1 : start].isalnum() and text.startswith("<Private>", start)
        is_named = compiled(r" tags?\b").match(lowered, end) is not None
        if not (is_quoted(text, start, end) or is_type_argument or is_named):
            return [*spans, (start, len(text), "private")]
    return spans


def is_quoted(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start] + text[end : end + 1] in ("``", '""', "''")


def _find_through_colours(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """Search the text as a terminal shows it, then map what is found back onto the original."""
    from bisect import bisect_left, bisect_right

    pieces = compiled(_COLOUR).split(text)
    positions, hidden = [], [0]
    shown = 0
    for visible, code in zip(pieces[::2], pieces[1::2], strict=False):
        shown += len(visible)
        positions.append(shown)
        hidden.append(hidden[-1] + len(code))
    return [
        (start + hidden[bisect_right(positions, start)], end + hidden[bisect_left(positions, end)], kind)
        for start, end, kind in find("".join(pieces[::2]))
    ]


def _replace(text: str, spans: list[Span]) -> str:
    """Overlapping spans become one marker, named after the first; on a tie, the more specific pattern."""
    pieces = []
    done = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if start >= done:
            pieces += [text[done:start], f"[masked:{kind}]"]
        done = max(done, end)
    return "".join(pieces) + text[done:]
