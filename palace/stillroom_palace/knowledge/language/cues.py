"""The wordings that give a sentence a category other than decision. After a change, raise `wording.VERSION`."""

import re

from stillroom_palace.knowledge.language.rubric import Category
from stillroom_palace.knowledge.language.sieve import Sieved, admitted
from stillroom_palace.knowledge.language.wording import is_asserted, meant, sieved_words, whole_words

_TROUBLE = r"(?:bug|issue|error|problem|failure|crash|leak|blocker|regression|conflict|warning)s?"
_BE = r"(?:is|are|was|were|has been|have been)"
_RESOLVED = sieved_words(
    r"(?:^\W*|(?:i|we|that|this|which|and)(?:'ve| have| has)? (?:\w+ly |also |now |just )?)"
    r"(?:fixed|resolved|solved|repaired|unblocked)(?! (?:width|size|point|position|height))",
    rf"(?:{_BE} (?:now |all |\w+ly ){{0,2}}|{_TROUBLE} )(?:fixed|resolved|solved|unblocked|restored)(?! at| to| from)",
    rf"{_TROUBLE} {_BE} gone|no longer (?:blocked|fail(?:s|ing)?|broken|crash(?:es)?|hangs?)",
    r"now pass(?:es|ing)?|(?:pass(?:es|ing)?|works?|working|green) (?:now|again)(?! (?:let|i|we))",
)
_RESOLVED_ZH = Sieved(re.compile("已(?:经)?(?:修复|解决)|修好了|解决了|修复了"))
_CAUSE = sieved_words(
    r"(?:the|root) (?:real |actual |underlying )?(?:issue|problem|cause|bug|culprit|reason) (?:here )?"
    r"(?:is|was)(?! (?:now|still|fixed|resolved|gone))",
    r"^the (?:issue|problem)(?=: \S)|root cause|(?:it )?turn(?:s|ed) out|caused by",
    r"(?:i (?:can |now )?(?:see|found|understand)|found|that's) the (?:real |actual )?(?:issue|problem|bug)",
    r"(?:fail(?:s|ed|ing)?|broke|breaks|crash(?:es|ed)) because",
    r"lessons?(?: learned)?(?=:)|(?:i|we) learn(?:ed|t)|til(?=:)|gotcha(?=:| is)|beware|watch out",
)
_CAUSE_ZH = Sieved(re.compile("原因是|教训|原来是"))
_FAILING = sieved_words(
    r"(?:is|are|'s|'re|keeps?) (?:still |now |also )?(?:failing|broken|crashing|hanging|blocked|stuck|timing out)",
    r"(?:doesn't|does not|don't|do not|isn't|is not|aren't|are not|won't|didn't|still not) "
    r"(?:work(?:ing)?|build(?:ing)?|compil(?:e|ing))",
    r"still (?:fail(?:s|ing)?|broken|crashes)|blocked (?:on|by|until)|stuck on|^blocker(?=:)|the blocker is",
    rf"(?:i|we)(?:'m|'re| am| are| keep| still)* (?:get|getting|seeing) (?:\S+ ){{0,3}}{_TROUBLE}",
    r"^the (?:\w+ ){1,2}(?:failed|fails|crashes)|(?:can't|cannot) .{1,50} until",
)
_FAILING_ZH = Sieved(re.compile("卡在|仍然失败|还是报错|无法(?:启动|构建|部署)"))
_STRUCTURE = sieved_words(
    r"(?:the|our|this) (?:\w+ )?architecture (?:is|has|uses|consists|becomes)|^architecture(?=:)",
    r"architectural (?:decision|choice)|(?:system|service|app|application|backend|pipeline) "
    r"(?:consists of|is (?:split|divided|layered|organi[sz]ed|structured|made up))",
    r"abstraction layer|(?:talks?|communicates?) (?:to|with) .{1,50} (?:over|through|via)",
    r"sits (?:between|in front of|behind)",
)
_PACKAGES = sieved_words(
    r"(?:added|removed|installed|upgraded|bumped|pinned|updated) .{0,50}(?:dependency|dependencies)",
    r"(?:upgraded|downgraded|bumped|pinned) \S+ (?:from \S+ )?(?:to|at) v?\d+\.[\dx.]+",
    r"(?:requires|depends on|needs) \S+ (?:>=? ?|v|version )?\d+\.[\dx.]+|^\S+ is (?:now )?installed",
)
_HABIT = sieved_words(
    r"(?:the|our) (?:\w+ )?(?:pattern|convention|idiom) (?:here )?is|by convention|^pattern(?=:)",
    r"(?:all|every|each) (?:\w+ ){1,3}follows? the (?:\w+ ){0,2}(?:pattern|convention)",
)
_CUES: tuple[tuple[Category, tuple[Sieved, ...]], ...] = (
    (Category.RESOLVED_BLOCKER, (_RESOLVED, _RESOLVED_ZH)),
    (Category.LESSON_LEARNED, (_CAUSE, _CAUSE_ZH)),
    (Category.BLOCKER, (_FAILING, _FAILING_ZH)),
    (Category.ARCHITECTURE, (_STRUCTURE,)),
    (Category.DEPENDENCY, (_PACKAGES,)),
    (Category.PATTERN, (_HABIT,)),
)
_ANY = frozenset(pattern for _, patterns in _CUES for pattern in patterns)
# Earlier in a clause, these deny what follows or put it in the future.
_NOT_SO = re.compile(
    r"(?:\b(?:not|no|never|nothing|none|neither|no longer|should|would|will|until|once|if|why|whether|sure|verify"
    r"|check|ensure|confirm|see if|hope|hopefully|thought)|n't|'ll)\b[^,;:—]*$|[没未不]\w{0,3}$"
)
_BUT = re.compile(r"\b(?:but|however|though)\b")

_WIDE = whole_words(r"(?:across|all|every|other|both) (?:\w+ )?(?:projects?|repos?|repositories|wings)")
BOOSTS = {
    Category.DECISION: whole_words(
        r"architectur(?:e|al)|database|schema|framework|protocol|monolith|microservices?|infrastructure|data model"
    ),
    Category.ARCHITECTURE: _WIDE,
    Category.RESOLVED_BLOCKER: whole_words(
        r"because|root cause|caused by|due to|(?:cause|issue|problem) was"
    ),
    Category.DEPENDENCY: whole_words(r"breaking|incompatible|deprecated|end of life"),
    Category.PATTERN: _WIDE,
    Category.LESSON_LEARNED: whole_words(
        r"gotcha|beware|watch out|careful|silently|pitfall|surprising(?:ly)?"
    ),
}


def category(sentence: str) -> Category | None:
    words = meant(sentence)
    if _ANY.isdisjoint(admitted(words)):
        return None
    # "Fixed the parser, but the build is failing" is about what comes after the "but".
    for clause in reversed(_BUT.split(words)):
        for found, patterns in _CUES:
            for pattern in patterns:
                cue = pattern.search(clause.strip())
                if cue and holds(clause.strip(), cue):
                    return found
    return None


def holds(words: str, cue: re.Match[str]) -> bool:
    """Whether the cue is stated as so, and not denied, asked or hoped for."""
    comma = words.find(",", cue.end())
    return not _NOT_SO.search(words[: cue.start()]) and is_asserted(words[:comma] if comma > 0 else words)
