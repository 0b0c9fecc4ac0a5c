"""The shapes of a clause that chooses a value or gives one up. After a change, raise `wording.VERSION`."""

import re

from stillroom_palace.knowledge.language.technologies import NAMES

_M, _V = r"(?P<matter>.+?)", r"(?P<value>.+)"
# A purpose keeps its verb, since one tool may "cache the orders" and another "index the orders".
_FOR = r"(?: (?:for|as(?! of )|to (?:store|hold|handle|run|manage)|to(?= \w+ (?:the|our) )) (?P<matter>.+))?$"
MOVE = (
    r"(?:switch(?:ed|ing)?|mov(?:e|ed|ing)|migrat(?:e|ed|ing)|chang(?:e|ed|ing)|revert(?:ed|ing)?|bump(?:ed|ing)?"
    r"|rais(?:e|ed|ing)|lower(?:ed|ing)?|(?:in|de)creas(?:e|ed|ing)|reduc(?:e|ed|ing)|(?:up|down)grad(?:e|ed|ing)"
    r"|updat(?:e|ed)|extend(?:ed)?|shorten(?:ed)?|cut|drop(?:ped)?(?= .* to \d))"
)
_WAY = r"(?: back| over| up| down)?"
_FROM = r"(?: (?:away )?(?:from|off|out of) (?P<old>.+?))?"
_NOW = r"(?:(?:now|will|should|must|all|always|only|still) )*"
_TOOLS = "|".join(map(re.escape, NAMES))
_MAKE = r"(?:(?:re)?(?:write|build|implement)|seriali[sz]e|encode)"
_LANGUAGES = r"english|german|french|spanish|portuguese|italian|dutch|polish|russian|chinese|japanese|korean"
_FOR_GOOD = r"(?: instead| now| from now on| going forward)?"
_EVERY = r"(?P<every>every) (?P<value>(?:\d|(?:minute|hour|day|week)\b).*)"
USE = (
    r"(?:use|using|go(?:ing)? with|went with|chose|chosen|picked|adopt(?:ed|ing)?|settled on|decided on|agreed on"
    r"|opted for|stick(?:ing)? (?:with|to)|standardi[sz]\w+ on|prefer|deploy(?:ing)? (?:to|on)"
    rf"|(?<=let's )do(?= (?:{_TOOLS})\b)|target(?= \w+ v?\d))"
)
SOMEONE = (
    r"(?:(?:we|i|you|let's|the team|please|ok|okay|so|and|but|then|actually|now|just|have|has|had|will|should"
    r"|must|are|am|be|(?:going|chose)(?= to)|(?:decided|agreed)(?! on)|want|need|to"
    r"|that|always|only|finally|also|still|instead|no(?! longer| more| need| \w+ing)"
    r"|from now on|going forward|on second thoughts?|remember|can|today|yesterday)(?:'\w+)? )*+"
)
# The first that fits a clause gives its parts.
FORMS = [
    re.compile(form)
    for form in (
        rf"^{SOMEONE}(?:replac(?:e|ed|ing)|swap(?:ped|ping)?(?: out)?) (?P<old>.+?)"
        rf" (?:with|by|for) (?P<value>.+?){_FOR}",
        rf"^(?P<old>.+?) (?:is|was|has been) replaced (?:with|by) (?P<value>.+?){_FOR}",
        rf"^(?P<value>.+?) (?:replaces|(?:has )?replaced) (?!.* with )(?P<old>.+?){_FOR}",
        rf"^{SOMEONE}(?:{MOVE}(?: us)?{_WAY}|(?:go(?:ing)? |went )?back|go (?:up|down)(?= to \d))"
        rf"{_FROM} to (?:using )?(?P<value>.+?){_FOR}",
        rf"^{SOMEONE}(?:{MOVE}|set(?:ting)?|pin(?:ned)?) {_M}{_WAY}{_FROM}{_WAY} (?:to|into|onto) {_V}",
        rf"^{_M} (?:(?:is|are|was|were|has|have|been|got|will|be|now) )*(?:{MOVE}|set){_WAY}{_FROM} to {_V}",
        rf"^{SOMEONE}(?:run|schedule) {_M} {_EVERY}",
        rf"^{_M} {_NOW}runs? {_EVERY}",
        rf"^{SOMEONE}(?:stor(?:e|ing)|keep(?:ing)?|put(?:ting)?|host(?:ing)?|run|deploy) {_M}"
        rf" (?:in|on|under|to|as) {_V}",
        rf"^{SOMEONE}{USE} (?P<value>.+?){_FOR}",
        rf"^{SOMEONE}{_MAKE} {_M} (?:in|with|as|using) (?P<value>{_TOOLS}){_FOR_GOOD}$",
        # Not any word: text can be in English, in lower case and in Markdown at once.
        rf"^{SOMEONE}(?P<matter>{_MAKE} .+?) in (?P<value>{_LANGUAGES}){_FOR_GOOD}$",
        rf"^we (?:now )?(?P<matter>lint|format|test|build|bundle) with {_V}",
        rf"^{SOMEONE}(?P<matter>indent) with {_V}",
        rf"^we(?:'re| are) (?:now |back )?on {_V}",
        rf"^{SOMEONE}make {_M} (?P<value>\d.*)",
        rf"^{SOMEONE}make (?P<value>\S+) (?:the|our) (?P<matter>default .+)",
        rf"^for {_M} {SOMEONE}{USE} {_V}",
        rf"^{_M} {_NOW}(?:(?:go(?:es)?|lives?|belongs?|stays?|runs?|deploys?|happens?|listens?|expires?"
        rf"|(?:is|are|be) {_NOW}(?:stored|kept|hosted|deployed|served))(?: back)?"
        rf" (?:in|into|on|to|under|through|at|after|as)|allows?|(?<!to )(?<!make )uses?) {_V}",
        r"^(?:我们|咱们)?(?:决定|现在|以后)?把?(?P<matter>.*?)(?:现在|决定|都|统一|暂时|临时)?(?:从 ?(?P<old>\S+) ?)?"
        r"(?:改用|换成|改为|改成|切换到|迁移到|使用|采用|存放?在|放在|用) ?(?P<value>[a-z0-9][\w.-]*)",
    )
]
# Most such sentences only describe, so the value must be a number, a known tool, or the new name of something.
IS = re.compile(rf"^{_M}(?: {_NOW}(?:is|are|be)(?: now)?(?: back (?:to|on|in|at)| in| on| at)?) {_V}")
INSTEAD = re.compile(
    r"\b(?:instead of|rather than|in place of|(?<=\w )over(?! to)|^(?:and )?(?:not|never)|(?<=\w )(?:and )?not) "
    r"(?!use|using|to )(?P<old>.+?)(?= for | from now| now\b|$)|而不是 ?(?P<old_zh>[a-z][\w.-]*)"
)
DROP = re.compile(
    rf"^{SOMEONE}(?:drop(?:ped|ping)?|ditch(?:ed|ing)?|abandon(?:ed|ing)?|stop(?:ped)? using|no longer us(?:e|ing)"
    r"|(?:don't|do not|never|won't|not(?: going to)?(?: to)?) us(?:e|ing)|(?:mov|migrat)\w+ (?:off|away from)|no more"
    r"|(?:get(?:ting)?|got) rid of|forget(?: about)?|rip(?:ped|ping)? out|scrap(?:ped|ping)?|(?<=decided )against)"
    r" (?P<old>.+?)"
    r"(?: (?:for|in favou?r of|as) (?P<rest>.+))?$|(?:不再(?:使)?用|弃用|放弃) ?(?P<old_zh>[a-z][\w.-]*)"
)
