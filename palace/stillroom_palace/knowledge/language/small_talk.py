"""Messages that say nothing of their own: greetings, assent, and the announcement of a tool call."""

import re

_SMALL_TALK = re.compile(
    r"(?:\b(?:hi|hello|hey|there|claude|good|morning|night|ok|okay|k|yes|yeah|yep|y|no|nope|n|sure|thanks?|thx|ty"
    r"|you|please|go|ahead|on|continue|proceed|do|it|that|that's|all|for|now|today|great|nice|cool|perfect|fine"
    r"|excellent|awesome|work|job|looks|sounds|lgtm|done|bye|exit|quit|test|testing|ping|warm|up|warmup|very|much"
    r"|keep|going|got|how|are|again|\d)\b|你好|好的?|谢谢|继续|可以|是的|嗯|\W)*+",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\W*(?:you're welcome|you are welcome|glad|happy to help|no problem|any ?time|hi|hello"
    r"|no response requested|不客气)\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"(?:^|[.!] )(?:now,? |first,? )?(?:let me(?! know)|let's|i'll)\b"
    r"|^now (?:update|add|fix|run|check|create|remove)\b",
    re.IGNORECASE,
)


def is_small_talk(text: str) -> bool:
    return len(text) < 80 and bool(_SMALL_TALK.fullmatch(text.replace("'s", "")))


def announces(answer: str) -> bool:
    """Whether it ends by saying what the agent is about to do."""
    ending = re.split(r"[.!?]\s+|\n", answer.strip()[-300:])[-1]
    return ending.endswith((":", "：")) or bool(_ANNOUNCEMENT.match(ending))


def is_substantial(answer: str) -> bool:
    """Tell an answer from a courtesy, and from the line that announces a tool call."""
    text = answer.strip()
    # The host's own words, in place of an answer. A transcript marks them as such, but a hook does not.
    if text.startswith("API Error"):
        return False
    if len(text) > 300:
        return True
    if text.endswith(":"):
        return False
    if _COURTESY.match(text) and len(text) < 120:
        return False
    # A finding that ends with an announcement is still a finding.
    announcement = _ANNOUNCEMENT.search(text)
    if announcement and announcement.start() < 60 and not re.search(r"\b(?:because|instead|with)\b", text):
        return False
    return not is_small_talk(text)
