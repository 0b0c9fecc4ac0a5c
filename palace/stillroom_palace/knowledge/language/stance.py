"""Whether a speaker stands behind a sentence, going by what surrounds it. After a change, raise `wording.VERSION`."""

import re

from stillroom_palace.knowledge.language import hearsay
from stillroom_palace.knowledge.language.sentences import BULLET
from stillroom_palace.knowledge.language.spelling import regular
from stillroom_palace.knowledge.language.wording import whole_words

# How far from a sentence its lead-in, or the verdict on it, is looked for.
_REACH = 1500
_LABEL = re.compile(
    r"\W*(?:(?:option|alternative|approach|idea|proposal)(?: #?\w)?|plan [a-c]) ?(?:[:.)(—]|- |$| is to | would )"
    r"|\W*(?:or|either|alternatively)\b|\W*(?:one|another|the other) (?:option|idea|way|possibility)\b"
)
_COUNTED = re.compile(r"\b(?:two|three|four|\d|some|a few) (?:options|alternatives|choices|ideas)\b")
_AIRS = whole_words(
    r"^\W*(?:please )?(?:don't|do not|never|avoid)(?! forget)|not to|to avoid|(?:must|should|will|do) not|don'ts",
    r"(?:won't|not) do(?:ing)?|forbidden|banned|rejected|ruled out|out of scope|non-goals?|mistakes?",
    r"options?|alternatives?|ideas?|choices|possibilit\w+|proposals?|suggest\w+|candidates|approaches|wish ?list",
    r"estimate|compare|evaluate|assess|consider|rank|weigh|which|pros|could|might|maybe|someday",
    r"(?:pick|choose) one|^\W*review|titles?|examples?|questions?",
)
_ORDERS = whole_words(
    r"decisions?|decided|agreed|conventions?|rules?|polic(?:y|ies)|changes?|updates?|from now on|going forward",
    r"do (?:this|these|the following)|go ahead|remember|forget|notes?|tasks?|(?:few|two|three|more) things",
    r"^\W*please(?=\W*$)",
)
_TAKEN = re.compile(
    r"\b(?:let's|we'll|we will|we're going|go(?:ing)? with|went with|decided|chose|chosen|picked"
    r"|from now on|it is(?=:))\b"
)
_RULE = re.compile(r"\W*(?:always|never|don't|do not)\b(?! do .{1,30}: )")
_OBJECTION = (
    r"(?:(?:that|this|which|it)(?:'s| is| was) (?:\w+ )?(?:wrong|a mistake|a bug|not (?:ok|okay|allowed|what i \w+))"
    r"|(?:please )?(?:(?:undo|revert|stop) (?:it|that|this)|(?:change|put|switch|set|move) (?:it|that|them) back"
    r"|(?:don't|do not|never|stop) do(?:ing)? (?:it|that|this))(?: again| now| yet| please)?|please don't|no thanks"
    r"|please (?:undo|revert)"
    r"|i (?:didn't|never) asked?(?: you)?(?: for| to)?(?: that| this)?|just (?:kidding|asking|curious|wondering))"
)
_OBJECTS = re.compile(rf"(?:[,;—]| -| and| but) ?(?:and |but |so )?{_OBJECTION} ?(?:[,.!]|$)")
_OBJECTS_NEXT = re.compile(rf"\W*(?:no,? )?{_OBJECTION} ?(?:[,.!\n]|$)")
_SLIP = whole_words(r"by (?:mistake|accident)|accidentally|mistakenly|wrongly|without asking")
_ASKS_WHICH = re.compile(
    r"\W*(?:which(?: one| option| of \w+)? (?:is (?:better|best|\w+er\b)|(?:do|would|should) (?:you|we|i))"
    r"|what do you think|thoughts\?|(?:pick|choose) one|or\b)"
)
_OPENS_WITH_AMOUNT = re.compile(
    r"\W*(?:(?:ok|okay|no|so|actually|wait|hmm|sorry|please|can you|let'?s|scratch that|on second thoughts?)\W+)*+"
    r"(?:[a-z]+ ){1,4}\d",
    re.IGNORECASE,
)
_POLITE = re.compile(r"\b(?:can|could) you\b")
_ASKS_THE_COST = whole_words(
    r"how (?:hard|difficult|easy|long|much|big|risky|painful)|what(?:'d| would| will)",
    r"(?:would|will) (?:it|that|this|anything)|(?:is|would) (?:it|that|this) (?:\w+ ){0,2}"
    r"(?:possible|feasible|doable|worth|hard|easy|safe|risky|work|idea)|any (?:downsides?|risks?)",
)
# "You don't have to run the tests any more, I ran them" is about this once.
_EXCUSES = re.compile(
    r"(?:n't|\bnot|\bno|\bno longer) (?:need|have) to\b|^\W*(?:don't|do not) .* any ?more\b"
)
_DONE_ALREADY = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:(?:already|just) )?(?:\w+ed|ran|run|did|done|wrote|written|made|built)"
    r"(?: it| them| that| those)?(?: already| myself| earlier| just now| for you| locally| by hand)* ?(?:[,.!\n]|$)"
    r"|\b(?:i|we)(?:'ve| have)? (?:already|just) (?:ran|run|did|done)\b|\b(?:ran|did) [\w ]{1,30} (?:myself|already)"
    r"|\b(?:it's|that's|they're|it is|they are|they|it) (?:already |all )?(?:done|passed|ran|green)\b"
)
_STOPGAP = whole_words(
    r"for (?:now|the time being|a (?:while|few \w+|day|week)|th(?:is|e) (?:demo|week(?:end)?|sprint))",
    r"(?:un)?till?(?! (?:now|today|recently))|in the meantime|meanwhile|stop-?gap",
    r"temporarily|temporary(?= (?:fix|workaround|switch|change|measure|solution)|[,.!]|$)",
    r"as a (?:\w+ )?(?:workaround|fallback)|to work around|during the (?:outage|incident|downtime)",
    r"(?:while|as long as) (?:\S+ ){1,4}(?:down|broken|unavailable|offline|being \w+)",
    r"(?:just|only) (?:for this \w+|here|locally|on (?:my|this) \w+)|on (?:my|this) \w+ only",
    r"(?:down|broken|unavailable|not installed|(?:not|isn't) working) (?:here|again|atm|at the moment|on (?:my|this))",
    r"(?:we'll|we will|we can|i'll|then) (?:switch|go|move|change)(?: it)? back",
)
_STOPGAP_ZH = re.compile("暂时|临时|暂且")
_STOPGAP_NEXT = re.compile(
    r"\W*(?:(?:but|just|only|it's|that's|this is|it is|a) )*"
    r"(?:for now|for the time being|until|temporar|stop-?gap|workaround|(?:we'll|we can|i'll) \w+ (?:it )?back)"
)
_FOR_GOOD = whole_words(
    r"for good|permanent(?:ly)?|from now on|(?:was|were) (?:\w+ ){0,2}(?:temporary|stop-?gap)"
)
_ITEM = re.compile(rf"{BULLET.pattern}|\s*\(?[a-dA-D]\) ")


def is_disowned(text: str, start: int, end: int) -> bool:
    """Whether the sentence is one option among others, a thing not to do, someone else's, or objected to."""
    words, after = regular(text[start:end]), regular(text[end : end + _REACH])
    if hearsay.is_reported(text, start, end) or _is_excused_once(words, after):
        return True
    if _RULE.match(words) or _TAKEN.search(words):
        return False
    is_objected_to = _OBJECTS.search(words) or _SLIP.search(words) or _OBJECTS_NEXT.match(after)
    lead_ins = (_lead_in(text, start), words.rpartition(": ")[0])
    if is_objected_to or any(_AIRS.search(lead) and not _TAKEN.search(lead) for lead in lead_ins):
        return True
    same_line = regular(text[max(0, start - _REACH) : start].rpartition("\n")[2])
    if _LABEL.match(words) or _LABEL.match(same_line) or _COUNTED.search(same_line):
        return True
    rest_of_line, *lines = after.split("\n")
    if _POLITE.search(words) and _ASKS_THE_COST.search(f"{same_line} {words} {rest_of_line}"):
        return True
    past_the_list = next((line for line in lines if line.strip() and not _ITEM.match(line)), "")
    return bool(_ASKS_WHICH.match(rest_of_line) or _ASKS_WHICH.match(past_the_list))


def is_stopgap(text: str, start: int, end: int) -> bool:
    """Whether the sentence, or the one after it, says that its choice is not for good."""
    words = regular(text[start:end])
    said_so = _STOPGAP.search(words) or _STOPGAP_ZH.search(words)
    return bool(said_so or _STOPGAP_NEXT.match(regular(text[end : end + 80]))) and not _FOR_GOOD.search(words)


def may_change(text: str, start: int) -> bool:
    """A list can be of anything, so a change in one counts only if the lead-in says that it is to be made."""
    lead_in = _lead_in(text, start)
    return not lead_in or bool(_ORDERS.search(lead_in) or _TAKEN.search(lead_in))


def opens_with_amount(text: str, start: int) -> bool:
    """Whether nothing comes before the sentence's amount that it could be of, as "The toast lingers" would."""
    return bool((opening := _OPENS_WITH_AMOUNT.match(text)) and opening.end() > start)


def _is_excused_once(words: str, after: str) -> bool:
    if not (excuse := _EXCUSES.search(words)) or _FOR_GOOD.search(words):
        return False
    return bool(_DONE_ALREADY.search(words, excuse.end()) or _DONE_ALREADY.match(after.lstrip()))


def _lead_in(text: str, start: int) -> str:
    """Return the sentence that introduces the list that `start` is in, if it is in one."""
    *above, own = text[max(0, start - _REACH) : start + 4].split("\n")
    is_item = bool(_ITEM.match(own))
    for line in reversed(above):
        if not line.strip() and not is_item:
            break
        if line.strip() and not _ITEM.match(line) and not line[0].isspace():
            words = regular(line).strip()
            if is_item or words.endswith(":"):
                return re.split(r"(?<=[.!?]) ", words)[-1]
    return ""
