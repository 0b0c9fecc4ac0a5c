"""The handler that tells what a session's end would write."""

from stillroom_events.operations.coordination import RECAP, Recap, Recapped
from stillroom_palace.store.queries import work
from stillroom_workers.intake import handoff
from stillroom_workers.writer.handlers.call import Call, handles


@handles(RECAP)
def recap(call: Call, request: Recap) -> Recapped:
    project = call.project(request.project)
    wing = request.wing or call.wing(request.project)
    with call.palace.database.reading() as db:
        ends = work.ends(db, request.session, wing) or work.ends(db, request.session)
    own = ends[0]["wing"] if ends else wing
    told = call.patiently(
        lambda: handoff.recap(call.palace, call.foreground, request.session, project, wing or own)
    )
    if wing and own != wing:
        told.warnings.append(f"that session is in the wing {own!r}; give it as `wing`")
    told.warnings += call.unknown(request.wing)
    return told
