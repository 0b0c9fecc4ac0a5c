"""What a sentence says is used for what. After a change, raise `wording.VERSION`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stillroom_palace.curation import habits, phrases, wording
from stillroom_palace.curation.phrases import matter_of, values_of
from stillroom_palace.curation.wording import Voice, whole_words


@dataclass(frozen=True, slots=True)
class Claim:
    # The stems of what it is about, such as "order". Empty in "we use npm".
    matter: frozenset[str] = frozenset()
    chosen: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()
    # What is given up altogether, whatever it was used for. Always among the rejected.
    dropped: frozenset[str] = frozenset()
    # It says that something changes: "now", "switch", "instead".
    changes: bool = False
    # It is worded as a decision, and not as a plain fact.
    decides: bool = False
    # It says outright that one thing takes another's place, which "now" alone does not.
    swaps: bool = False

    def packed(self) -> str:
        sets = (self.matter, self.chosen, self.rejected, self.dropped)
        return json.dumps([*map(sorted, sets), self.changes, self.decides, self.swaps])

    @classmethod
    def unpacked(cls, packed: str) -> "Claim":
        *sets, changes, decides, swaps = json.loads(packed)
        matter, chosen, rejected, dropped = map(frozenset, sets)
        return cls(matter, chosen, rejected, dropped, changes, decides, swaps)


_M, _V = r"(?P<matter>.+?)", r"(?P<value>.+)"
_FOR = r"(?: (?:for|as|to (?:store|hold|handle|run|manage)) (?P<matter>.+))?$"
_MOVE = (
    r"(?:switch(?:ed|ing)?|mov(?:e|ed|ing)|migrat(?:e|ed|ing)|chang(?:e|ed|ing)|revert(?:ed|ing)?|bump(?:ed|ing)?"
    r"|rais(?:e|ed|ing)|lower(?:ed|ing)?|(?:in|de)creas(?:e|ed|ing)|reduc(?:e|ed|ing)|(?:up|down)grad(?:e|ed|ing)"
    r"|updat(?:e|ed)|extend(?:ed)?|shorten(?:ed)?|cut|drop(?:ped)?(?= .* to \d))"
)
_WAY = r"(?: back| over| up| down)?"
_FROM = r"(?: (?:away )?(?:from|off|out of) (?P<old>.+?))?"
_NOW = r"(?:(?:now|will|should|must|all|always|only|still) )*"
_USE = (
    r"(?:use|using|go(?:ing)? with|went with|chose|chosen|picked|adopt(?:ed|ing)?|settled on|decided on|agreed on"
    r"|opted for|stick(?:ing)? (?:with|to)|standardi[sz]\w+ on|prefer|let's do|deploy(?:ing)? (?:to|on))"
)
_SOMEONE = (
    r"(?:(?:we|i|you|let's|the team|please|ok|okay|so|and|but|then|actually|now|just|have|has|had|will|should"
    r"|must|are|am|be|(?:going|chose)(?= to)|(?:decided|agreed)(?! on)|want|need|to"
    r"|that|always|only|finally|also|still|instead|no(?! longer| more| need| \w+ing)"
    r"|from now on|going forward|remember|can|today|yesterday)(?:'\w+)? )*+"
)
# The first that fits a clause gives its parts.
_FORMS = [
    re.compile(form)
    for form in (
        rf"^{_SOMEONE}(?:replac(?:e|ed|ing)|swap(?:ped|ping)?(?: out)?) (?P<old>.+?)"
        rf" (?:with|by|for) (?P<value>.+?){_FOR}",
        rf"^(?P<old>.+?) (?:is|was|has been) replaced (?:with|by) (?P<value>.+?){_FOR}",
        rf"^(?P<value>.+?) (?:replaces|(?:has )?replaced) (?!.* with )(?P<old>.+?){_FOR}",
        rf"^{_SOMEONE}(?:{_MOVE}{_WAY}|(?:go(?:ing)? |went )?back){_FROM} to (?:using )?(?P<value>.+?){_FOR}",
        rf"^{_SOMEONE}(?:{_MOVE}|set(?:ting)?|pin(?:ned)?) {_M}{_WAY}{_FROM}{_WAY} (?:to|into|onto) {_V}",
        rf"^{_M} (?:(?:is|are|was|were|has|have|been|got|will|be|now) )*(?:{_MOVE}|set){_WAY}{_FROM} to {_V}",
        rf"^{_SOMEONE}(?:stor(?:e|ing)|keep(?:ing)?|put(?:ting)?|host(?:ing)?|run|deploy) {_M}"
        rf" (?:in|on|under|to|as) {_V}",
        rf"^{_SOMEONE}{_USE} (?P<value>.+?){_FOR}",
        rf"^we (?:now )?(?P<matter>lint|format|test|build|bundle) with {_V}",
        rf"^{_SOMEONE}(?P<matter>indent) with {_V}",
        rf"^we(?:'re| are) (?:now |back )?on {_V}",
        rf"^{_SOMEONE}make {_M} (?P<value>\d.*)",
        rf"^for {_M} {_SOMEONE}{_USE} {_V}",
        rf"^{_M} {_NOW}(?:(?:go(?:es)?|lives?|belongs?|stays?|runs?|deploys?|happens?|listens?|expires?"
        rf"|(?:is|are|be) {_NOW}(?:stored|kept|hosted|deployed|served))(?: back)?"
        rf" (?:in|into|on|to|under|through|at|after|as)|allows?|(?<!to )(?<!make )uses?) {_V}",
        r"^(?:我们|咱们)?(?:决定|现在|以后)?把?(?P<matter>.*?)(?:现在|决定|都|统一)?(?:从 ?(?P<old>\S+) ?)?"
        r"(?:改用|换成|改为|改成|切换到|迁移到|使用|采用|存放?在|放在|用) ?(?P<value>[a-z0-9][\w.-]*)",
    )
]
# Most such sentences only describe, so the value must be a number, a known tool, or the new name of something.
_IS = re.compile(rf"^{_M}(?: {_NOW}(?:is|are|be)(?: now)?(?: back (?:to|on|in|at)| in| on| at)?) {_V}")
_INSTEAD = re.compile(
    r"\b(?:instead of|rather than|in place of|(?<=\w )over(?! to)|^(?:and )?(?:not|never)|(?<=\w )(?:and )?not) "
    r"(?!use|using|to )(?P<old>.+?)(?= for | from now| now\b|$)|而不是 ?(?P<old_zh>[a-z][\w.-]*)"
)
_DROP = re.compile(
    rf"^{_SOMEONE}(?:drop(?:ped|ping)?|ditch(?:ed|ing)?|abandon(?:ed|ing)?|stop(?:ped)? using|no longer us(?:e|ing)"
    r"|(?:don't|do not|never|won't|not(?: going to)?(?: to)?) us(?:e|ing)|(?:mov|migrat)\w+ (?:off|away from)|no more"
    r"|(?:get(?:ting)?|got) rid of|forget(?: about)?|ripp(?:ed|ing) out) (?P<old>.+?)"
    r"(?: (?:for|in favou?r of|as) (?P<rest>.+))?$|(?:不再(?:使)?用|弃用|放弃) ?(?P<old_zh>[a-z][\w.-]*)"
)
# "Never use npm instead of pnpm" bans npm alone, and "don't use pnpm with sudo" bans no tool.
_PREFERRED = re.compile(r" (?:instead of|rather than|in place of|over) .*")
_QUALIFIED = re.compile(r" (?:with|without|when|where|while|unless|until|via|to|at(?! all)) ")
# "Use SQLite for bookings and Celery for jobs": the second clause borrows the verb of the first.
_LENDS = re.compile(
    rf"^{_SOMEONE}(?:(?P<use>{_USE}) .+ (?:for|as)|(?P<put>{_MOVE}|store|keep|put) .+ (?:in|to)) "
)
_BORROWS_USE = re.compile(r"(\S+) (?:for|as) .+")
_BORROWS_PUT = re.compile(r"(?:\S+ ){1,3}(?:in|to) (\S+)")
_CHANGE = whole_words(
    _MOVE,
    r"now(?<!for now)|instead|no longer|any ?more|back (?:to|in|on)|replac\w+|swap\w*|from now on|going forward",
    r"change of plans?|changed (?:my|our) minds?|on second thoughts?|scra(?:tch|p) that|actually|correction|after all",
)
_SWAP = whole_words(r"switch\w*|migrat\w+|instead|replac\w+|change of plans?|changed (?:my|our) minds?")
_CHANGE_ZH = re.compile("改|换|迁移|现在|不再")
_ADDS = whole_words(r"also|too(?! \w)|as well|in addition|alongside|additionally")
_NOT_NOW = whole_words(
    r"used to|previously|originally|formerly|at first|last (?:year|spring|summer|autumn|winter)|tried|try|almost",
    r"would|could|may|someday|eventually|they|(?:an)?other teams?",
    r"says?|said|suggest\w*|propos\w+|consider\w*|evaluat\w+|temporarily",
)
_DENIED = re.compile(
    r"(?:n't|\b(?:not|never|cannot|no longer|against|nobody|no (?:need|reason|point|plans?)))\b|不要|不用|没有"
    r"|\b(?:no|stop|quit|avoid) \w+ing\b"
)
# A denial can reach past its own clause: "do not, ever, switch", "don't delete the lockfile and switch".
_STILL_DENIED = re.compile(
    r"\b(?:never|don['’]?t|do not)(?:(?: ever)?(?=,)| (?!use )[^,;:—]+?(?= and (?!always|never|we|let|use )))(.*)",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"(?:(?![,;:] |[，；：—]| - | (?:and|but|so) (?!not\b)).)+", re.DOTALL | re.IGNORECASE)
_JOINT = re.compile(r"[\s,;:，；：—-]*(?:(?:and|but|so) )?", re.IGNORECASE)
_REASON = re.compile(r" (?:because|since|so that)\b|因为", re.IGNORECASE)
_QUOTED = re.compile(r"[\"“`][^\"”`]*[\"”`]")


def find(sentence: str, voice: Voice) -> list[tuple[int, int, Claim]]:
    """Return a sentence's claims with their spans. A lone claim spans the whole sentence."""
    reading = wording.read(sentence, voice)
    decides = reading is not None and reading.category is wording.Category.DECISION
    # The assistant changes and describes things all day. Only what it calls a choice is one.
    if (voice == "assistant" or reading) and not decides:
        return []
    said = _REASON.split(sentence)[0]
    words = wording.meant(said)
    if not wording.is_asserted(words) or sentence.rstrip().endswith(("?", "？")) > decides:
        return []
    if wording.is_passing(words) or _NOT_NOW.search(words):
        return []
    # A quoted name is meant, but a quoted sentence is only mentioned.
    if any(quoted.count(" ") > 1 for quoted in _QUOTED.findall(said)):
        return []
    if denied := _STILL_DENIED.search(said):
        said = said[: denied.start(1)]
    said = wording.without_remarks(said)
    words = wording.meant(said)
    if re.search(r"\beither\b.* or |[,;] or ", words):
        return []
    changes = bool(_CHANGE.search(words) or _CHANGE_ZH.search(words))
    found = [(start, end, claim) for start, end, text in _clauses(said) if (claim := _claim(text, changes))]
    choices = [part for part in found if part[2].chosen]
    # "Dropping Mongo, orders go in PostgreSQL": what one clause gives up, the other replaces.
    if len(choices) == 1:
        joined = choices[0][2]
        for _, _, other in found:
            if not other.matter or other.matter == joined.matter:
                joined = replace(
                    joined, rejected=joined.rejected | other.rejected, dropped=joined.dropped | other.dropped
                )
        found = [(0, len(sentence), joined)]
    elif len(found) == 1:
        found = [(0, len(sentence), found[0][2])]
    adds, swaps = bool(_ADDS.search(words)), bool(_SWAP.search(words))
    claims = [
        (start, end, replace(claim, changes=changes or bool(claim.rejected), decides=decides, swaps=swaps))
        for start, end, claim in found
        if (claim.rejected or not adds)
        and (claim.chosen or claim.dropped)
        and not claim.chosen & claim.rejected
    ]
    if not claims and voice == "user" and (habit := habits.find(words)) and (decides or habit.is_banned):
        deed = frozenset({habit.deed})
        rule = Claim(rejected=deed, dropped=deed) if habit.is_banned else Claim(chosen=deed)
        return [(0, len(sentence), replace(rule, changes=True, decides=True))]
    return claims


def _clauses(sentence: str) -> Iterator[tuple[int, int, str]]:
    position, scope, previous = 0, "", ""
    while (joint := _JOINT.match(sentence, position)) and (clause := _CLAUSE.match(sentence, joint.end())):
        position, text = clause.end(), phrases.plain(clause[0])
        if re.fullmatch(r"(?:for|in|on)(?: \S+){1,4}", text) and not re.search(rf"{_USE}|now|second", text):
            scope = f"for {text.partition(' ')[2]} "
            continue
        previous = _borrowed_verb(previous, clause[0]) + text
        yield clause.start(), clause.end(), scope + previous
        scope = ""


def _borrowed_verb(previous: str, clause: str) -> str:
    if not (lent := _LENDS.match(previous)):
        return ""
    if not (parts := (_BORROWS_USE if lent["use"] else _BORROWS_PUT).fullmatch(clause)):
        return ""
    # It must be a name: "and wait for my review" chooses nothing.
    is_name = parts[1][0].isupper() or parts[1][0] == "`" or phrases.is_known(values_of(parts[1].lower()))
    has_a_verb = any(form.search(phrases.plain(clause)) for form in (*_FORMS, _IS))
    return f"{lent['use'] or lent['put']} " if is_name and not has_a_verb else ""


def _claim(clause: str, changes: bool) -> Claim | None:
    if (drop := _DROP.search(clause)) and not re.search(r" to \d", clause):
        banned, rest = _PREFERRED.sub("", drop["old"] or drop["old_zh"]), drop["rest"] or ""
        if _QUALIFIED.search(banned) and _DENIED.search(clause):
            return None
        old, rest = values_of(banned), _PREFERRED.sub("", rest)
        if "in favo" in clause or (values_of(rest) and phrases.is_known(values_of(rest))):
            return Claim(chosen=values_of(rest), rejected=old, dropped=old)
        return Claim(matter_of(rest), rejected=old, dropped=old) if old else None
    if "no longer " in clause:
        was = _claim(clause.replace("no longer ", ""), changes)
        return was and Claim(was.matter, rejected=was.chosen, dropped=was.chosen)
    rejected: frozenset[str] = frozenset()
    if instead := _INSTEAD.search(clause):
        rejected = values_of(instead["old"] or instead["old_zh"])
        clause = " ".join((clause[: instead.start()] + clause[instead.end() :]).split())
        if not clause:
            return Claim(rejected=rejected)
        if not rejected and not instead[0].startswith(("instead", "rather")):
            return None
    if _DENIED.search(clause):
        return None
    for form in (*_FORMS, _IS):
        if parts := form.search(clause):
            return _from_parts(parts.groupdict(), rejected, changes, described=form is _IS)
    # "pnpm instead of npm". With "again" it is a complaint.
    bare = values_of(clause)
    is_meant = rejected and phrases.is_known(bare) and not (instead and instead[0].endswith(" again"))
    return Claim(chosen=bare, rejected=rejected) if is_meant else None


def _from_parts(
    parts: dict[str, str | None], rejected: frozenset[str], changes: bool, *, described: bool
) -> Claim | None:
    value, _, scope = (parts["value"] or "").partition(" for ")
    if not scope and (within := re.fullmatch(r"(.+?) (?:in|on) (?!top )(.+)", value)):
        value, scope = within.groups()
    subject = parts.get("matter") or ""
    if phrases.is_vague(subject) or " or " in value:
        return None
    chosen, matter = values_of(value), matter_of(f"{subject} {scope}")
    rejected |= values_of(parts.get("old") or "")
    if described and phrases.is_known(named := values_of(subject)) and not phrases.is_amount(chosen):
        # "PostgreSQL is our database"
        return Claim(matter_of(value), named, rejected) if value.startswith(("our ", "the ")) else None
    if described and not (phrases.sort_of(chosen) or phrases.is_name(subject, value)):
        return None
    if not matter and (release := re.fullmatch(r"(\w+) v?(\d[\d.]*)(?: now)?", value)):
        # "We use Node 18" is about Node.
        matter, chosen = matter_of(release[1]), values_of(release[2])
    if not chosen or phrases.is_vague(scope) or (not matter and phrases.is_amount(chosen) and not rejected):
        return None
    return Claim(matter, chosen, rejected, changes=changes)
