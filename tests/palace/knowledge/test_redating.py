"""Entries that a wrong clock has dated."""

import time

from stillroom_palace.knowledge import redating
from tests.palace.chats import Chat, column, mine

DAY = 86400
IN_ORDER = "SELECT session_id FROM entries ORDER BY authored_at"
TIMES = "SELECT authored_at FROM entries ORDER BY id"


def session(palace, folder, name, days, words="Look around."):
    chat = Chat(folder, name, start=int(time.time() + days * DAY))
    chat.turn(words)
    mine(palace, chat.path)


def test_a_session_from_the_future_goes_before_the_latest_sound_one_whichever_came_first(
    new_palace, tmp_path
):
    for order in (1, -1):
        palace = new_palace()
        (folder := tmp_path / str(order)).mkdir()
        for name, days in [("ahead", 400), ("sound", -1)][::order]:
            session(palace, folder, name, days, f"We decided to use MongoDB for the {name} orders.")
        assert column(palace, IN_ORDER)[-4:] == ["ahead", "ahead", "sound", "sound"]
        derived = "SELECT authored_at FROM statements UNION ALL SELECT valid_from FROM facts"
        assert max(*column(palace, derived), *palace.catalog.columns.authored_at) < time.time()


def test_it_does_not_become_the_newest_again_when_its_stated_day_comes(palace, tmp_path):
    session(palace, tmp_path, "ahead", 400)
    session(palace, tmp_path, "sound", -1)
    placed = column(palace, TIMES)
    for days in (300, 401):
        redating.catch_up(palace, time.time() + days * DAY)
    assert column(palace, TIMES) == placed


def test_a_clock_that_is_behind_for_a_while_costs_no_date(palace, tmp_path):
    for name, days in (("old", -30), ("middle", -5), ("new", -1)):
        session(palace, tmp_path, name, days)
    stated = column(palace, TIMES)
    redating.catch_up(palace, time.time() - 10 * DAY)
    assert column(palace, TIMES) != stated
    redating.catch_up(palace)
    assert column(palace, TIMES) == stated


def test_the_briefing_leads_with_the_session_that_has_a_sound_date(rig):
    rig.without_model()
    for name, days, words in (("sound", -1, "Paint the harbour."), ("ahead", 400, "Rebuild the lighthouse.")):
        chat = Chat(rig.root, name, start=int(time.time() + days * DAY), cwd=str(rig.project))
        chat.turn(words)
        rig.cli("mine", chat.path)
    assert "harbour" in rig.cli("wake-up")["text"].partition("lighthouse")[0]
