"""What a sentence says is used for what. After a change, raise `wording.VERSION`."""

import json
import re
from dataclasses import dataclass, replace

from stillroom_palace.knowledge.language import phrases, standing_rules, wording
from stillroom_palace.knowledge.language.clauses import clauses
from stillroom_palace.knowledge.language.forms import DROP, FORMS, INSTEAD, IS, MOVE
from stillroom_palace.knowledge.language.phrases import matter_of, values_of
from stillroom_palace.knowledge.language.wording import Voice, whole_words
from stillroom_palace.model.sieve import Sieve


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
    # The stems of what an amount counts: "thread" in "use 4 threads for the import".
    counted: str = ""
    # It is meant for a while, or for one machine: "for now", "until the outage is over".
    is_stopgap: bool = False
    # The drawer id and start of the sentence that it says it corrects.
    corrects: str = ""

    @property
    def is_bare_amount(self) -> bool:
        return not self.matter and phrases.is_amount(self.chosen)

    @property
    def names_a_value(self) -> bool:
        """A standing rule names only a deed, as in "to run test"."""
        return any(not value.startswith("to ") for value in self.chosen | self.rejected)

    def packed(self) -> str:
        sets = (self.matter, self.chosen, self.rejected, self.dropped)
        marks = (self.changes, self.decides, self.swaps, self.counted, self.is_stopgap, self.corrects)
        return json.dumps([*map(sorted, sets), *marks])

    def packed_choice(self) -> str:
        """Return how every packed claim starts that chooses the same for the same matter."""
        return json.dumps([sorted(self.matter), sorted(self.chosen)])[:-1]

    @classmethod
    def unpacked(cls, packed: str) -> "Claim":
        fields = json.loads(packed)
        matter, chosen, rejected, dropped = map(frozenset, fields[:4])
        return cls(matter, chosen, rejected, dropped, *fields[4:])


# "Never use npm instead of pnpm" bans npm alone, and "don't use pnpm with sudo" bans no tool.
_PREFERRED = re.compile(r" (?:instead of|rather than|in place of|over) .*")
_QUALIFIED = re.compile(r" (?:with|without|when|where|while|unless|until|via|to|at(?! all)) ")
_CHANGE = whole_words(
    MOVE,
    r"as of|make \S+ (?:the|our) default|go (?:up|down) to",
    r"now(?<!for now)|instead|no longer|any ?more|back (?:to|in|on)|replac\w+|swap\w*|from now on|going forward",
    r"change of plans?|changed (?:my|our) minds?|on second thoughts?|scra(?:tch|p) that|actually|correction|after all",
)
_SWAP = whole_words(r"switch\w*|migrat\w+|instead|replac\w+|change of plans?|changed (?:my|our) minds?")
# "Now run the tests in Docker" is the next step, and no change of mind.
_NEXT_STEP = re.compile(
    r"^(?:(?:ok|okay|and|so),? )*now,? (?=(?:please )?(?:run|put|deploy|write|build|implement|let's do) )"
)
_CHANGE_ZH = re.compile("改|换|迁移|现在|不再")
_ADDS = whole_words(r"also|too(?! \w)|as well|in addition|alongside|additionally")
_NOT_NOW = whole_words(
    r"used to|previously|originally|formerly|at first|last (?:year|spring|summer|autumn|winter)|tried|try|almost",
    r"would|could|may|someday|eventually|they|(?:an)?other teams?",
    r"says?|said|suggest\w*|propos\w+|consider\w*|evaluat\w+|temporarily",
    r"(?:to|and) (?:see|reproduce)|for a (?:sec|second|minute|moment|bit)",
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
_FORMS = Sieve((form, (place, form)) for place, form in enumerate((*FORMS, IS)))
_QUOTED = re.compile(r"[\"“`][^\"”`]*[\"”`]")


def find(sentence: str, voice: Voice) -> list[tuple[int, int, Claim]]:
    """Return a sentence's claims with their spans. A lone claim spans the whole sentence."""
    reading = wording.read(sentence, voice)
    decides = reading is not None and reading.category is wording.Category.DECISION
    # The assistant changes and describes things all day. Only what it calls a choice is one.
    if (voice == "assistant" or reading) and not decides:
        return []
    said = wording.without_reason(sentence)
    words = wording.meant(said)
    if not wording.is_asserted(words) or wording.meant(sentence).rstrip().endswith(("?", "？")) > decides:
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
    changes = bool(_CHANGE.search(_NEXT_STEP.sub("", words)) or _CHANGE_ZH.search(words))
    found = [(start, end, claim) for start, end, text in clauses(said) if (claim := _claim(text, changes))]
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
        and _says_what_for(claim)
        and (claim.chosen or claim.dropped)
        and not claim.chosen & claim.rejected
    ]
    if not claims and voice == "user" and (rule := _of_rule(words, decides)):
        return [(0, len(sentence), rule)]
    return claims


def _of_rule(words: str, decides: bool) -> Claim | None:
    if not (rule := standing_rules.find(words)):
        return None
    deed = frozenset({rule.deed})
    if rule.is_banned:
        return Claim(rejected=deed, dropped=deed, changes=rule.lasts, decides=True)
    if not rule.lasts:
        # It can be lifted, but it lifts no ban.
        return Claim(chosen=deed)
    return Claim(chosen=deed, changes=True, decides=True) if decides else None


def _says_what_for(claim: Claim) -> bool:
    """An amount alone could be of anything. "48 hours, not 24" at least names the measured one that it corrects."""
    if not claim.is_bare_amount:
        return True
    is_correction = phrases.sort_of(claim.chosen) == phrases.sort_of(claim.rejected)
    return is_correction and phrases.is_measured(claim.chosen)


def _claim(clause: str, changes: bool) -> Claim | None:
    if (drop := DROP.search(clause)) and not re.search(r" to \d", clause):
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
    if instead := INSTEAD.search(clause):
        rejected = values_of(instead["old"] or instead["old_zh"])
        clause = " ".join((clause[: instead.start()] + clause[instead.end() :]).split())
        if not clause:
            return Claim(rejected=rejected)
        if not rejected and not instead[0].startswith(("instead", "rather")):
            return None
    if _DENIED.search(clause):
        return None
    for _, form in sorted(_FORMS.admitted(clause)):
        if parts := form.search(clause):
            return _from_parts(parts.groupdict(), rejected, changes, described=form is IS)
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
    if subject == "it" and phrases.is_measured(values_of(value)):
        subject = ""
    if phrases.is_vague(subject) or " or " in value:
        return None
    # How often a job runs is another matter than how long it takes.
    aspect = "interval" if parts.get("every") else ""
    chosen, matter = values_of(value), matter_of(f"{subject} {aspect} {scope}")
    rejected |= values_of(parts.get("old") or "")
    if described and phrases.is_known(named := values_of(subject)) and not phrases.is_amount(chosen):
        # "PostgreSQL is our database"
        return Claim(matter_of(value), named, rejected) if value.startswith(("our ", "the ")) else None
    if described and not (phrases.sort_of(chosen) or phrases.is_name(subject, value)):
        return None
    if not matter and (release := re.fullmatch(r"(\w+) v?(\d[\d.]*)(?: now)?", value)):
        # "We use Node 18" is about Node.
        matter, chosen = matter_of(release[1]), values_of(release[2])
    counted = phrases.counted_in(value)
    matter = matter or counted
    if not chosen or phrases.is_vague(scope):
        return None
    return Claim(matter, chosen, rejected, changes=changes, counted=" ".join(sorted(counted)))
