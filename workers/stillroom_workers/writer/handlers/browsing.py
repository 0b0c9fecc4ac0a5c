"""Handlers that lay the palace out for looking around."""

from stillroom_events.log import feed as log_feed
from stillroom_events.operations import browsing as declared
from stillroom_palace.knowledge.graph import overview
from stillroom_palace.recall import browsing
from stillroom_palace.store.wings import folders_by_wing
from stillroom_workers.writer.handlers.call import Call, handles


@handles(declared.ROOMS)
def rooms(call: Call, request: declared.Rooms) -> declared.FloorPlan:
    sizes = call.palace.catalog.room_sizes()
    wings = {wing: rooms for wing, rooms in sizes.items() if request.wing in (None, wing)}
    with call.palace.database.reading() as db:
        folders = {wing: own for wing, own in folders_by_wing(db).items() if wing in wings}
    return declared.FloorPlan(wings=wings, folders=folders, warnings=call.unknown(request.wing))


@handles(declared.ACTIVITY)
def activity(call: Call, request: declared.Activity) -> declared.Calendar:
    days = browsing.days(call.palace, request.wing)
    return declared.Calendar(days=days, warnings=call.unknown(request.wing))


@handles(declared.DRAWERS)
def drawers(call: Call, request: declared.Drawers) -> declared.DrawerPage:
    with call.foreground.reading():
        found = browsing.page(call.palace, request)
    found.warnings += call.unknown(request.wing)
    return found


@handles(declared.KG_MAP)
def kg_map(call: Call, request: declared.KgMap) -> declared.GraphMap:
    with call.foreground.reading(), call.palace.database.reading() as db:
        return overview.lay_out(db, request)


@handles(declared.FEED)
def feed(call: Call, request: declared.Feed) -> declared.FeedPage:
    return log_feed.latest(call.home, request)
