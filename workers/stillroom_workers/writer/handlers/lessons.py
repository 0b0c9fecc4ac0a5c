"""The handler that lists, dismisses and restores lessons."""

import time

from stillroom_events.operations.lessons import LESSONS, Learnt, Lessons
from stillroom_palace.knowledge.lessons import instructions, listing, standing
from stillroom_workers.runtime.chores import Chore
from stillroom_workers.writer.deriving import Deriving
from stillroom_workers.writer.handlers.call import Call, handles

# Someone who has just imported a history asks for its lessons next.
_SETTLE_S = 10.0


@handles(LESSONS)
def lessons(call: Call, request: Lessons, deriving: Deriving) -> Learnt:
    database, own_wing = call.palace.database, call.wing(request.project)
    wing = request.wing or own_wing
    warnings = call.unknown(wing) + call.patiently(lambda: _let_reading_finish(deriving.curation))
    files = instructions.of_project(call.project(request.project)) if wing == own_wing else []

    def standings() -> list[standing.Standing]:
        with database.reading() as db:
            return listing.standings(db, wing, files) if wing else []

    changed = []
    for name, change in ((request.dismiss, standing.dismiss), (request.restore, standing.restore)):
        if name:
            changed.append(lesson := listing.named(standings(), name))
            with database.writing() as db:
                change(db, lesson)
    if changed:
        listed = [each for each in standings() if each.lesson in changed]
    else:
        listed = [each for each in standings() if request.all or each.state in ("current", "written")]
    unwritten = [each.lesson for each in listed if request.all or each.state == "current"]
    return Learnt(
        wing=wing,
        lessons=[listing.described(each) for each in listed],
        markdown=listing.markdown(unwritten) if request.markdown else None,
        warnings=warnings,
    )


def _let_reading_finish(curation: Chore) -> list[str]:
    deadline = time.monotonic() + _SETTLE_S
    while not curation.settled:
        if time.monotonic() > deadline:
            return ["sessions are still being read, so there may be more; `stillroom drain` waits for that"]
        time.sleep(0.02)
    return []
