"""A palace of format 1 gets its marks from the transcripts that it has read."""

from stillroom_palace.knowledge import derived
from stillroom_palace.transfer import remarking
from tests.palace.chats import PLAN, Chat, column, mine, texts


def as_format_1_left_it(palace, *statements):
    with palace.database.writing() as db:
        db.execute("UPDATE entries SET branch = NULL, headless = 0, rewound = 0")
        db.execute("UPDATE entries SET role = 'user', kind = 'message' WHERE kind = 'plan'")
        db.execute("INSERT INTO unmarked SELECT path, source FROM cursors")
        for statement in statements:
            db.execute(statement)
    derived.start_again(palace)
    settle(palace)


def settle(palace):
    while derived.catch_up(palace):
        pass


def remark(palace, refusal=None):
    while remarking.catch_up(palace, lambda: lambda origin: refusal):
        settle(palace)


def test_entries_get_their_marks_and_none_is_filed_again(palace, tmp_path):
    chat, gone = (
        Chat(tmp_path, gitBranch="spike", entrypoint="sdk-cli"),
        Chat(tmp_path, "gone", gitBranch="main"),
    )
    fork = chat.turn(PLAN, planContent="# Cache")
    chat.turn("We decided to use MongoDB for orders.")
    chat.turn("Write it by hand.", parentUuid=fork)
    gone.turn("Look around.")
    for each in (chat, gone):
        mine(palace, each.path)
    gone.path.unlink()
    # Without its copies, as after a change to masking, filing anything again would double it.
    as_format_1_left_it(palace, "DELETE FROM copies")
    before = texts(palace, "1")
    assert "decision:We decided to use MongoDB for orders." in column(palace, "SELECT object FROM facts")
    remark(palace)
    assert texts(palace, "1") == before
    assert len(texts(palace, "headless AND branch = 'spike'")) == 6
    assert texts(palace, "rewound AND role = 'user'") == ["We decided to use MongoDB for orders."]
    assert texts(palace, "kind = 'plan'") == [PLAN]
    assert not column(palace, "SELECT 1 FROM facts WHERE object LIKE '%MongoDB%'")


def test_a_missed_prompt_is_added_unless_capture_was_paused(palace, tmp_path):
    chat = Chat(tmp_path)
    chat.turn("Rename the module.")
    chat.queue("enqueue", content="Keep the old name.")
    chat.queue("remove")
    mine(palace, chat.path)
    for refusal, added in (("paused", []), (None, ["Keep the old name."])):
        as_format_1_left_it(palace, "DELETE FROM copies", "DELETE FROM entries WHERE source_line = 4")
        remark(palace, refusal)
        assert texts(palace, "role = 'user' AND wing = 'shop'") == ["Rename the module.", *added]


def test_a_missed_prompt_does_not_bring_a_masked_value_back(palace, tmp_path):
    chat, value = Chat(tmp_path, "queued-secret"), "Vt47" + "hpRw93ks"
    chat.turn(f"DB_PASSWORD={value}")
    chat.queue("enqueue", content=f"Try {value} again.")
    chat.queue("remove")
    mine(palace, chat.path)
    as_format_1_left_it(palace, "DELETE FROM copies", "DELETE FROM entries WHERE source_line = 4")
    remark(palace)
    assert texts(palace, "source_line = 4") == ["Try [masked:secret] again."]
