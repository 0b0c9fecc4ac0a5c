"""The wordings that state a decision or leave something open. After a change, raise `VERSION`."""

import re
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from stillroom_palace.knowledge.language.sieve import Sieved, admitted
from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.technologies import EVERYDAY, NAMES

VERSION = 18

# Several rules read each sentence of a message in turn.
_SENTENCES_KEPT = 1024

Voice = Literal["user", "assistant"]


class Category(StrEnum):
    DECISION = "decision"
    OPEN = "open"


class Reach(Enum):
    """How far a decision's own words say that it goes."""

    # "We decided", "from now on".
    DECLARED = auto()
    # It says how things are done: "never", "I prefer", "we use".
    GENERAL = auto()
    # "Let's go with".
    CHOICE = auto()
    ORDER = auto()


class Reading(NamedTuple):
    category: Category
    firm: bool


def whole_words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(patterns)})(?![\w-])")


def sieved_words(*patterns: str) -> Sieved:
    """For the wordings that every sentence is searched for."""
    return Sieved(whole_words(*patterns))


def _opening(*patterns: str) -> Sieved:
    """Match at the start of a clause, where a bare verb is an order."""
    lead = r"(?:(?:ok|okay|so|and|but|then|also|please|just|actually|now|no|yes|instead) ){0,3}"
    return Sieved(re.compile(rf"(?:^|[,;:—] ?| - ){lead}(?:{'|'.join(patterns)})(?![\w-])"))


_ADVERB = r"(?:(?:just|now|also|all|definitely|finally|instead|only|always|simply|actually|already) )?"
_WE_WILL = rf"(?:we'll|we will|we shall|we're going to|we are going to|let's|lets|let us) {_ADVERB}"
_CHOOSE = (
    r"(?:use|go with|go for|go back to|stick (?:with|to)|stay (?:with|on)|switch|adopt|pick|choose|settle on"
    r"|standardi[sz]e|migrate|move to|drop|ditch|keep|store|pin|stop using|not use|avoid|deploy (?:to|on))"
)
_AGAINST = r"(?:instead of|rather than|in favou?r of)"
# An order has a bare verb. "Always fails" and "never got it" are reports that leave out their subject.
_REPORTED = (
    rf"(?:(?:(?!apply|reply|supply|rely)\w+ly|just|even|ever|quite) )?"
    rf"(?!(?:{'|'.join(map(re.escape, NAMES))}|alias|embed|shred|bring|ping)\b)"
    r"(?:\w*[^\Wsu]s(?:n't)?|\w+[^\We]ed|\w{2,}ing|\d+|mind|seen|heard|got|gotten|saw|had|been|came|went|did|made|sent"
    r"|ran|took|knew|thought|found|gave|said|told|meant|broken?|understood|able|stuck|the same|null|undefined|slow"
    r"|empty|blank"
    r"|(?:get|see) (?:\S+ ){0,3}(?:errors?|timeouts?|[45]\d\ds?))(?![\w-])"
)
_AS_A_RULE = rf"(?:always|never)(?! {_REPORTED})"

_DECLARED = sieved_words(
    rf"(?:we|i|team)(?:'ve|'d| have| has| had)? {_ADVERB}(?:decided|chose|chosen|opted|settled on|agreed"
    r"|picked(?! up)|went with|ruled out|landed on|standardi[sz]ed|adopted)",
    r"^(?:decided|agreed (?:to|on|that)|chose|settled on|opted)",
    r"(?:it was|it's|it is|it's been|it has been) (?:decided|agreed|settled)",
    r"(?:the|our|my|final) (?:decision|choice|convention|policy|rule|verdict) (?:here )?(?:is|was)",
    r"(?:we're|we are|i'm|i am|i'll be|we'll be) (?:going with|sticking (?:with|to)|standardi[sz]ing on)",
    r"(?:we're|we are|we'll be) (?:switching|moving (?:to|from|off)|migrating|dropping|adopting|keeping"
    r"|staying)",
    r"from now on|from here on|henceforth",
)
_CHOICE = sieved_words(
    r"we(?:'ll| will) (?:use|switch|adopt|store|keep|drop)|(?:i'll|i will|we'll|let's) go with|going forward",
    r"^(?:going|sticking) with",
)
_LABELLED_CHOICE = Sieved(
    re.compile(
        r"(?:^|[,:] )(?:\w+ ){0,2}(?:decision|decided|verdict|convention|policy|rule"
        r"|chosen)(?: made)? ?(?:[:：]|[—-] )\s*\S"
        r"|决定(?!于|了?是否)|決定|决策[:：]|选定|敲定|选用|选择了|采用|改用|换成|切换到|迁移到|统一(?:使)?用"
        r"|弃用|不再(?:使)?用"
        r"|从现在(?:开始|起)|今后|以后(?:都|一律|不要|请)|一律|(?:我们|咱们)(?:就|将|会|要)?(?:使用|用|选)|就用"
    )
)
_USER_CHOICE = sieved_words(
    _WE_WILL + _CHOOSE,
    r"we(?: won't| will not|'re not going to| don't| do not| no longer| never| always| only) (?:be )?"
    r"(?:use|using|support|allow|store|commit|deploy|run)",
    rf"we {_ADVERB}use|we(?:'ve| have)? (?:switched|migrated|moved (?:to|from|off)|dropped|replaced|ditched)",
    r"(?:i|we)(?:'d| would)? (?:strongly |much )?(?:prefer|rather)|(?:i|we) want (?:you )?to (?:use|switch)",
    r"now (?:uses?|lives? in|runs? on|go(?:es)? (?:in|into|to|through))",
    rf"(?:use|using|go with|store|keep|should) .{{1,80}} (?:{_AGAINST}|instead)",
    r"(?:must|should) (?:always|never)(?! happen| have \w+(?:ed|en)\b)|must not|change of plans?|remember(?: that|:)",
)
_USER_RULE = _opening(
    rf"{_AS_A_RULE}|prefer|go with|stick (?:with|to)|stop using|only use|ditch",
    r"use (?:\S+ ){1,2}for|replace .{1,60} with .{1,60} everywhere|(?:keep|put|store) .{1,60}, not",
    r"switch (?:\S+ ){0,4}(?:to|from)(?! (?:the )?(?:\S+ )?branch)|(?:don't|do not) (?:ever|use)"
    r"|use .{1,60} (?:not|over|never)",
    r"(?<!: )(?:dropping|ditching|abandoning|migrating|switch(?:ing|ed)|moving (?:off|away from)) \S+",
    # A plain statement of where something belongs.
    r"(?!(?:i|you|it|this|that|what|which|let's|to) )(?:[\w./-]+ ){1,4}(?<!to )(?:go(?:es)?|belongs?|lives?"
    r"|stays?) (?:in|under)",
)
_USER_LEANING = sieved_words(
    _WE_WILL + r"(?:do|call it|not|put|move|rename|replace|leave)",
    r"we must|must (?:be|use|stay|have)",
    r"should (?:use|stay|only|not|go in|live in)|will (?:use|live in|be stored)"
    r"|(?:is|are|be) (?:stored|kept) (?:in|as)",
    r"(?:we're|we are) using|it is, then|(?:is|are) the way to go",
)
# Most of these ask for a feature, and choose nothing.
_USER_WISH = whole_words(r"we (?:should|want to)|(?:i|we) (?:don't|do not) want")
_USER_ORDER = _opening(
    r"use|avoid|keep(?! going| getting| up)|pin|replace .{1,60} with",
    r"(?:don't|do not)(?! know| think| worry| see| understand| care| have| get|.*:$)",
)
_USER_ORDER_ZH = re.compile("不要|别用|禁止|必须|务必|请(?:使)?用|而不是")
_ASSISTANT_LEANING = sieved_words(
    rf"(?:i|we)(?:'ve| have|'ll| will)? (?:use|used|switched|kept) .{{1,80}} (?:{_AGAINST}|because)",
    r"(?:i|we)(?:'ve| have)? (?:switched|migrated) (?:\S+ ){0,4}(?:to|from)",
)
_DECISIONS_HEADING = re.compile(r"\W*(?:\w+ ){0,2}(?:decisions?|decided|conventions|决定|决策)(?: made)?\W*")

_OPEN = sieved_words(
    r"still (?:needs?|have to|has to|to do|to be|missing|open|pending|outstanding|unresolved|broken"
    r"|fail(?:s|ing)?|(?:doesn't|does not|don't|isn't) work(?:ing)?)",
    r"not yet|yet to|(?:haven't|hasn't|isn't|aren't|not|didn't) .{1,50} yet|left to do|remains? to be",
    r"blocked (?:on|by|until)|(?:we're|i'm|we are|still) waiting (?:on|for)"
    r"|remains? (?:open|unresolved|broken)",
    r"next steps? (?:is|are|will be|would be)|(?:remaining|outstanding) (?:work|task|step|item)s? (?:is|are)",
    r"(?:need to|have to|should|we'll|i'll|let's|will) .{1,80} (?:tomorrow|next (?:time|session|week)|later)",
    r"^(?:tomorrow|next time|next session),? (?:we|i|let's)|^next,? we (?:need|should|have)",
    r"(?:is|are|'re|'m) (?:still )?(?:blocked|stuck on)|the blocker is|(?:can't|cannot) .{1,50} until",
    r"don't forget to|remind me to|come back to|haven't decided|undecided|tbd|(?:is|as) a todo",
)
_LABELLED_OPEN = Sieved(
    re.compile(
        r"(?:^|[,;:] )(?:todo|to do|to-do|fixme|next steps?|next up|next|open (?:question|item|issue)s?"
        r"|still open"
        r"|remaining|blocker|follow-up|known issue) ?(?:[:：]|[—-] )\s*\S|^todo \w"
        r"|还需要|仍需|还没|尚未|还未|待办|下一步|待解决|未完成|卡在"
    )
)
_OPEN_HEADING = re.compile(
    r"\W*(?:next steps?|todos?|to do|still (?:to do|open|needed)|what's left|not (?:yet )?done|blockers?"
    r"|(?:remaining|outstanding|open|known)(?: (?:work|tasks?|items?|issues?|questions?|steps?))?|待办"
    r"|下一步)\W*"
)
_CLOSED = re.compile(
    r"\b(?:no longer|not|nothing|none|no|was|were) (?:\w+ )?(?:blocked|still|left to|remains?)\b"
    r"|\b(?:is|are) now (?:fixed|resolved|done|passing)\b|[:：] ?(?:none|nothing|n/a|done)\b|^\[x\]|[✅✓✔]"
    r"|^(?:i |we )?(?:fixed|resolved|finished)\b(?!.*(?:\bbut\b|[;,]))"
)

_QUESTION = re.compile(
    r"[?？][\W]*$|[吗呢]\W*$|^(?:(?:ok|so|and|but|wait),? )*(?:(?:why|how|when) )?"
    r"(?:(?:should|shall|can|could|would|will|do|did|does|is|are|was|were|have|has)(?:n't)?|won't|can't|why|how)"
    r" (?:we|i|you|it)\b(?<!do it)(?<!don't you)"
    r"|^(?:what|which|where|who)(?:'?s|(?: \w+){0,2} (?:do|does|did|should|is|are)) (?:we|our|i|you)\b"
)
# What "you" did or are doing is a remark on the work, and so is "using X breaks Y". What "you should" do is an order.
_IN_CLAUSE = r"(?:(?![,;:] |—| - | (?:but|so) ).)"
_REMARK = re.compile(
    r"(?:^|(?<=[,;:—] )|(?<= - )|(?<= and )|(?<= but ))"
    r"(?:(?:ok|no|so|and|but|now|then|again|today|yesterday|earlier|ugh|wait|why|i see|i noticed|that"
    r"|(?:it )?(?:looks|seems) like) )*"
    r"(?:(?:you|u)(?:['’]?(?:re|ve|d))?(?= )(?! (?:(?:\w+ly|now|also|still) )?"
    r"(?:should(?! have|'ve|n't have)|must(?! have)|can|will|(?:don'?t |no longer )?(?:need|have) to|are to)\b)"
    rf"{_IN_CLAUSE}*(?:, (?:and |then )*(?:\w+[^\We]ed|went)\b{_IN_CLAUSE}*)*"
    r"|(?:us|switch|chang|mov|replac|dropp|sett|migrat)ing (?:(?! (?:and|because|since|as|which|that) )"
    rf"{_IN_CLAUSE})+ (?:is|was|has|breaks|broke|cause[sd]|fail(?:s|ed)|makes|made|will|takes|took)\b{_IN_CLAUSE}*)",
    re.IGNORECASE,
)
# A question tacked on to a statement leaves the statement standing.
_REQUEST_AFTER = re.compile(r"(?:[,;—]| -) ?(?:so )?(?:(?:can|could|would|will) you .*|ok|okay|all right)\?$")
# "Can you switch us to pnpm?" is an order. With a condition or an alternative, it asks what is possible.
_POLITE_ORDER = re.compile(
    r"^(?:(?:ok|okay|so|and|also|actually),? )*(?:can|could) you (?:please |just )*"
    r"(?=(?:switch|move|migrate|change|replace|swap|bump|raise|lower|increase|reduce|set|make it|ditch) )"
    r"(?!(?:switch|move|migrate) .* with |.*\b(?:or|if|when|once|without|even|easily|safely|later|somehow|at all"
    r"|at runtime|in theory|in principle|possible)\b)([^?]*)\?*$"
)
_SUPPOSED = re.compile(
    r"(?:^|[,;] )(?:(?:and|but|or|so) )?(?:if|unless|once|when|suppose|imagine|pretend|assuming)\b"
    r"|\b(?:what if|maybe|perhaps|might|whether|wonder(?:ing)?|not sure|(?:we|you|i) could|hypothetically"
    r"|for example|considering|thinking (?:about|of)|don't think|if (?:we|you|i))\b|如果|假如|要不要|是否"
    r"|也许|可能"
)
_NARRATION = re.compile(r"\b(?:let me|let's|now i|i need to|i'll now|i'm going to)\b(?! go with)")
_LOOKING = whole_words(
    r"to (?:check|see|look|find|search|inspect|read|examine|verify|explore|investigate|debug|list)",
    r"(?:\w+) tool",
)
_FOR_A_WHILE = re.compile(
    r"\b(?:tonight|today(?!')|this (?:time|once|session|run|turn|morning|afternoon|evening)|right now|just once"
    r"|for (?:this (?:task|one|step|commit)|the (?:moment|next \w+|rest of the (?:day|night|session)))"
    r"|while i'm (?:away|out|asleep|gone)|until (?:i'm back|i get back|tomorrow|morning))\b|今晚|今天|这次"
)
# In "we switched to Caddy today", the time says when it was settled and not how long it holds.
_SETTLED = re.compile(
    r"\b(?:decided|decision|agreed|chose|settled|switched|migrated|moved|changed|dropped|replaced|from now on"
    r"|(?:as of|from|starting) today)\b|决定"
)
_LASTING = re.compile(
    rf"(?:^|[,;:—] ?|\b(?:ok|please|and|but|we|you|must|should) ){_AS_A_RULE}\b|\buse .{{1,60}} never\b"
    r"|\b(?:prefer|from now on|going forward|from here on|(?:don't|do not) ever)\b|以后|今后|一律|从现在"
)
_WISH_FOR_THE_JOB = re.compile(
    r"(?:(?<!\byou )(?<!\bwe )\bshould|\bthe (?:\S+ ){1,3}must) (?:always|never)"
    r"|\bprefer (?:the|th(?:is|at|ese|ose)|it|your|option)\b"
    r"|(?:'d| would) (?:\w+ )?prefer|(?<=.{100})going forward"
)
_HOW_IT_IS = re.compile(
    rf"\bwe (?:{_ADVERB}use|(?:won't|don't|do not|no longer|only) (?:use|support|allow))\b"
    r"|\bremember that|(?<!should)(?<!to) (?:go(?:es)?|belongs?|lives?) (?:in|under)\b"
    r"|^\W*(?:(?:please|also|and|ok),? )*(?:(?:don't|do not) use|stop using)\b"
)
_REASON = re.compile(r" (?:because|since|so that)\b|因为", re.IGNORECASE)
_MENTION = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
# Not every apostrophe opens or closes a quotation.
_SINGLY_QUOTED = re.compile(r"(?<!\S)['‘]\w+(?:'\w+)? (?:[^']|'(?=\w)){1,200}'(?!\w)")


def read(sentence: str, voice: Voice, heading: str = "") -> Reading | None:
    """Say what a sentence states. Words in quotation marks or code are mentioned, not meant."""
    words = meant(sentence)
    reading = _stated(words, voice) or (heading and _listed(heading))
    if not reading or _QUESTION.search(words) or (voice == "assistant" and words.endswith(":")):
        return None
    if reading.category is Category.OPEN and _CLOSED.search(words):
        return None
    if reading.category is Category.DECISION and is_passing(words):
        return None
    # A doubt in the reason does not undo the choice, and a standing rule may have a condition.
    claim = without_reason(words)
    if _SUPPOSED.search(claim) and not re.search(
        r"\b(?:always|never|from now on)\b|^(?:decision|(?:we|i) decided)", claim
    ):
        return None
    if voice == "assistant" and (_NARRATION.search(words) or _LOOKING.search(claim)):
        return None
    return reading


@lru_cache(_SENTENCES_KEPT)
def meant(sentence: str) -> str:
    """Return a sentence as the rules read it: in lower case, and without what it only mentions."""
    words = as_an_order(without_mentions(regular(sentence)))
    return (_REQUEST_AFTER.sub("", words) if "?" in words else words).replace("\n", " ")


def without_mentions(words: str) -> str:
    words = _MENTION.sub("x", words) if '"' in words or "`" in words or "“" in words else words
    return _SINGLY_QUOTED.sub("x", words) if words.count("'") > 1 or "‘" in words else words


def without_reason(sentence: str) -> str:
    return _REASON.split(sentence)[0]


def as_an_order(words: str) -> str:
    return _POLITE_ORDER.sub(r"please \1", words) if _POLITE_ORDER.match(words) else words


@lru_cache(_SENTENCES_KEPT)
def without_remarks(sentence: str) -> str:
    """Blank the clauses that only remark on what was done, and keep the rest in its place."""
    return _REMARK.sub(lambda remark: " " * len(remark[0]), sentence)


def is_question(words: str) -> bool:
    return bool(_QUESTION.search(words))


def is_asserted(words: str) -> bool:
    return not (_QUESTION.search(words) or _SUPPOSED.search(words))


def is_passing(words: str) -> bool:
    """Whether it holds only for the moment in which it was said."""
    return bool(_FOR_A_WHILE.search(words)) and not _SETTLED.search(words)


def reach(words: str) -> Reach:
    if _DECLARED.search(words) or _LABELLED_CHOICE.search(words) or "remember:" in words:
        return Reach.DECLARED
    if _LASTING.search(_WISH_FOR_THE_JOB.sub("", words)) or _HOW_IT_IS.search(words):
        return Reach.GENERAL
    return Reach.CHOICE if _CHOICE.search(words) else Reach.ORDER


def is_preference(sentence: str) -> bool:
    """Whether a user's decision is a lasting rule or liking."""
    words = meant(sentence)
    return bool(_LASTING.search(words)) and not _FOR_A_WHILE.search(words) and "for now" not in words


def is_task_order(sentence: str) -> bool:
    """Whether a user's loose decision only says how to do the job at hand: it chooses no tool."""
    # What comes before a wish is its background.
    asked = _USER_WISH.split(regular(sentence), maxsplit=1)[-1]
    names_a_tool = any(word in NAMES and word not in EVERYDAY for word in re.findall(r"\w+", asked))
    return not (names_a_tool or _USER_LEANING.search(meant(sentence)))


@lru_cache(_SENTENCES_KEPT)
def _stated(words: str, voice: Voice) -> Reading | None:
    if words.startswith("[ ] ") or _LABELLED_OPEN.search(words):
        return Reading(Category.OPEN, True)
    own = without_remarks(words) if voice == "user" else words
    if voice == "assistant" and not admitted(words):
        return None
    if _DECLARED.search(own) or _CHOICE.search(own) or _LABELLED_CHOICE.search(own):
        return Reading(Category.DECISION, True)
    if voice == "user" and (_USER_CHOICE.search(own) or _USER_RULE.search(own)):
        return Reading(Category.DECISION, True)
    if _OPEN.search(words):
        # "It still fails" is a remark in the middle of the work, and is usually dealt with in the next turn.
        return Reading(Category.OPEN, not re.search(r"still (?:fail|broken|\S+ (?:not )?work)", words))
    if voice == "assistant":
        return Reading(Category.DECISION, False) if _ASSISTANT_LEANING.search(own) else None
    if not any(cue.search(own) for cue in (_USER_LEANING, _USER_WISH, _USER_ORDER, _USER_ORDER_ZH)):
        return None
    return Reading(Category.DECISION, "because" in words)


@lru_cache(8)
def _listed(heading: str) -> Reading | None:
    if _OPEN_HEADING.fullmatch(heading := regular(heading)):
        return Reading(Category.OPEN, True)
    return Reading(Category.DECISION, True) if _DECISIONS_HEADING.fullmatch(heading) else None
