"""What an agent recalls from earlier sessions is the user's words too."""

from contextlib import closing

from stillroom_events.home import Home
from stillroom_events.operations.coordination import Recapped
from stillroom_palace.handoff import discretion
from stillroom_palace.palace import Palace
from tests.palace.erasure.test_erasure import arrive
from tests.palace.sessions import said


def test_phrases_and_codes_from_another_session_stay_out(tmp_path):
    reply = "Unlocked it with qz81mv. Recall that layoffs start next month. The cart now rounds totals."
    with closing(Palace(Home(tmp_path))) as palace:
        arrive(
            palace, said("user", "The cart opens with qz81mv, and layoffs start next month."), "r1", "first"
        )
        arrive(palace, said("assistant", reply), "r2", "second")
        with palace.database.reading() as db:
            typed = discretion.typed_in(db, "second")
    assert discretion.without_typed(Recapped(done=reply), typed).done == "The cart now rounds totals."
