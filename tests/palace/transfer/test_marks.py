"""What a transcript says of its turns: the branch, a program in the user's place, and what was taken back."""

import random

import pytest

from stillroom_palace.knowledge import derived
from stillroom_palace.model.entries import Content, Kind, Origin
from stillroom_palace.store import drawers
from stillroom_palace.transfer.exporting import export
from stillroom_palace.transfer.ingest import Ingest
from stillroom_palace.transfer.reading.base import Record
from stillroom_palace.transfer.sources import detect
from tests.palace.chats import PLAN, Chat, column, mine, texts
from tests.palace.sessions import MORNING


def hook(palace, text, **marks):
    Ingest(palace, wing="shop").records(
        [Record(Origin(MORNING, None, "s1", **marks), [Content("user", Kind.MESSAGE, text)])]
    )


@pytest.fixture
def chat(tmp_path):
    return Chat(tmp_path)


@pytest.mark.parametrize(
    ("entrypoint", "headless"),
    [
        ("sdk-cli", True),
        ("sdk-py", True),
        ("cli", False),
        ("claude-vscode", False),
        ("claude-desktop", False),
    ],
)
def test_a_drawer_says_its_branch_and_whether_a_program_ran_the_session(
    palace, tmp_path, entrypoint, headless
):
    chat = Chat(tmp_path, entrypoint=entrypoint, gitBranch="spike")
    chat.turn("Try the new parser.")
    mine(palace, chat.path)
    with palace.database.reading() as db:
        found = [drawers.as_drawer(row) for row in db.execute(drawers.SELECT)]
    assert [(drawer.branch, drawer.headless, drawer.rewound) for drawer in found] == [
        ("spike", headless, False)
    ] * 2


def test_a_person_typing_into_an_sdk_program_is_not_headless_and_a_detached_head_is_no_branch(
    palace, tmp_path
):
    chat = Chat(tmp_path, entrypoint="sdk-ts", gitBranch="HEAD")
    hook(palace, "Try the new parser.", headless=True)
    chat.turn("Try the new parser.", origin={"kind": "human"})
    mine(palace, chat.path)
    assert len(texts(palace, "NOT headless AND branch IS NULL")) == 2


def test_a_hooks_marks_stay_unless_the_transcript_gives_others(palace, chat):
    hook(palace, "Sort the list.", branch="main", headless=True)
    chat.turn("Sort the list.", gitBranch="worktree")
    mine(palace, chat.path)
    assert texts(palace, "headless AND branch = 'worktree'") == ["Sort the list."]


def test_a_rewound_decision_stops_replacing_the_earlier_one_until_the_user_returns_to_it(palace, chat):
    def state():
        mine(palace, chat.path)
        decided = "SELECT object FROM dated_facts WHERE ended_at IS NULL AND context LIKE '%user'"
        return texts(palace, "rewound AND role = 'user'"), [
            fact.partition(":")[2] for fact in column(palace, decided)
        ]

    first, second = (
        "We decided to use MongoDB for orders.",
        "We decided to use PostgreSQL for orders instead of MongoDB.",
    )
    fork = chat.turn(first)
    left = chat.turn(second)
    assert state() == ([], [second])
    chat.turn("Show me the schema.", parentUuid=fork)
    assert state() == ([second], [first])
    assert not column(palace, "SELECT 1 FROM supersessions")
    derived.start_again(palace)
    assert state() == ([second], [first])
    chat.turn("Carry on.", parentUuid=left)
    assert state() == (["Show me the schema."], [second])


def test_a_rewound_turn_takes_its_calls_and_subagents_with_it(palace, chat, tmp_path):
    fork = chat.turn("Look around.")
    chat.row("user", "Add a parser.")
    chat.call("c1", "npm install left-pad")
    chat.result("c1", "added 1 package", toolUseResult={"agentId": "a1"})
    chat.row("attachment", parentUuid=fork)
    chat.turn("Write it by hand.")
    helper = Chat(tmp_path, "agent-a1", sessionId="s1", isSidechain=True, agentId="a1")
    helper.row("assistant", "I read the grammar.")
    mine(palace, chat.path)
    mine(palace, helper.path)
    assert texts(palace, "NOT rewound AND role = 'user'") == ["Look around.", "Write it by hand."]
    assert texts(palace, "rewound") == [
        "Add a parser.",
        "Bash npm install left-pad",
        "added 1 package",
        "I read the grammar.",
    ]
    assert not column(palace, "SELECT 1 FROM facts")


def test_other_forks_of_the_tree_are_no_rewinds(palace, chat):
    chat.row("user", "Run both.")
    one, _ = chat.call("c1", "make a"), chat.call("c2", "make b")
    chat.row("progress", parentUuid=one)
    chat.result("c2", "b is made")
    result = chat.result("c1", "a is made", parentUuid=one)
    chat.row("assistant", "A reply that was retried.")
    done = chat.row("assistant", "Both are made.", parentUuid=result)
    chat.row("user", "<bash-input>git status</bash-input>")
    chat.turn("Now pack them.", parentUuid=done)
    chat.row("system", parentUuid=None, logicalParentUuid="not-in-this-file", subtype="compact_boundary")
    chat.row("user", "A summary.", isCompactSummary=True)
    chat.turn("Ship them.")
    chat.turn("Tag it.", parentUuid="lost")
    mine(palace, chat.path)
    assert len(texts(palace, "role = 'user'")) == 4 and not texts(palace, "rewound")


def test_a_fork_that_rewinds_its_copy_leaves_the_original_session_alone(palace, chat, tmp_path):
    fork = chat.turn("Look around.")
    chat.turn("Add a parser.")
    mine(palace, chat.path)
    copy = Chat(tmp_path, "s2")
    copy.path.write_text(chat.path.read_text().replace('"s1"', '"s2"'))
    copy.turn("Write it by hand.", parentUuid=fork)
    mine(palace, copy.path)
    assert not texts(palace, "rewound")


@pytest.mark.parametrize("seed", range(8))
def test_exactly_the_turns_off_the_last_path_are_rewound_however_the_file_is_sliced(palace, chat, seed):
    chance, paths = random.Random(seed), {None: []}
    for number in range(12):
        parent = chance.choice(list(paths)) if chance.random() < 0.4 else chat.last
        paths[chat.turn(f"Step {number}.", parentUuid=parent)] = [*paths[parent], f"Step {number}."]
        if chance.random() < 0.5:
            mine(palace, chat.path)
    mine(palace, chat.path)
    assert texts(palace, "NOT rewound AND role = 'user'") == paths[chat.last]


def test_codex_gives_its_branch_its_exec_runs_and_its_rollbacks(palace, chat):
    chat.write(type="session_meta", payload={"id": "c1", "source": "exec", "git": {"branch": "spike"}})
    for step in ("Keep this.", "Drop this.", 1, "And this.", "This too.", 2, "The end."):
        if isinstance(step, int):
            chat.write(type="event_msg", payload={"type": "thread_rolled_back", "num_turns": step})
        else:
            chat.write(type="response_item", payload={"type": "message", "role": "user", "content": step})
        mine(palace, chat.path, "codex")
    assert texts(palace, "headless AND branch = 'spike' AND NOT rewound") == ["Keep this.", "The end."]


def test_what_the_host_writes_in_the_users_name_is_not_the_users(palace, chat):
    loaded = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "tool_reference"}]}
    chat.row("user", PLAN, planContent=PLAN.partition("\n\n")[2])
    chat.row("user", [loaded, {"type": "text", "text": "Tool loaded."}])
    chat.row("user", "Check the build again.", promptSource="system")
    chat.row("user", "Never rebase my branch.", origin={"kind": "peer"})
    chat.row("user", "The steps of a skill.", sourceToolUseID="c2")
    chat.row("user", [loaded, {"type": "text", "text": "Yes, and keep the old name."}])
    mine(palace, chat.path)
    assert texts(palace, "role = 'user'") == ["Yes, and keep the old name."]
    assert texts(palace, "kind = 'plan' AND role = 'assistant'") == [PLAN]


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("own_row", [None, "before", "after"])
@pytest.mark.parametrize("removal", [{}, {"content": "Keep the old name.", "reason": "absorbed_mid_turn"}])
def test_a_prompt_typed_mid_turn_is_stored_once(palace, chat, live, own_row, removal):
    words = "Keep the old name."
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": words}
    steps = {
        "start": lambda: chat.turn("Rename the module."),
        "enqueue": lambda: chat.queue("enqueue", content=words),
        "before": lambda: own_row == "before" and chat.row("attachment", attachment=attachment),
        "remove": lambda: chat.queue("remove", **removal),
        "after": lambda: own_row == "after" and chat.row("attachment", attachment=attachment),
        "reply": lambda: chat.row("assistant", "Kept."),
    }
    for name, step in steps.items():
        step()
        if live:
            mine(palace, chat.path)
        if live and name == "enqueue":
            hook(palace, words)
            assert words not in column(palace, "SELECT state FROM cursors")[0]
    mine(palace, chat.path)
    assert (
        texts(palace, "role = 'user' AND NOT from_hook")
        == texts(palace, "role = 'user'")
        == ["Rename the module.", words]
    )


def test_a_queued_prompt_that_was_taken_back_and_the_hosts_own_notices_are_not_stored(palace, chat):
    chat.turn("Rename the module.")
    chat.queue("enqueue", content="No, wait.")
    chat.queue("popAll", content="No, wait.")
    chat.queue("enqueue", content="Delete it.")
    chat.queue("remove", content="Delete it.", reason="cancelled")
    for notice in ('{"task_id": "b1"}', "<task-notification>done</task-notification>"):
        chat.queue("enqueue", content=notice)
        chat.queue("remove")
    mine(palace, chat.path)
    assert texts(palace, "role = 'user'") == ["Rename the module."]


def test_gemini_gives_its_rewinds(palace, chat):
    chat.write(sessionId="g1", projectHash="0")
    for own, kind, text in (
        ("1", "user", "Keep this."),
        ("2", "user", "Drop this."),
        ("3", "gemini", "Dropped."),
    ):
        chat.write(id=own, type=kind, content=text)
    chat.write(**{"$rewindTo": "2"})
    chat.write(id="4", type="user", content="The end.")
    mine(palace, chat.path, "gemini")
    assert texts(palace, "rewound") == ["Drop this.", "Dropped."]


@pytest.mark.parametrize("form", ["jsonl", "markdown"])
def test_marks_survive_an_export(new_palace, tmp_path, out, form):
    chat, first, second = Chat(tmp_path, gitBranch="spike", entrypoint="sdk-cli"), new_palace(), new_palace()
    fork = chat.turn("Look around.")
    chat.turn("We decided to use MongoDB for orders.")
    chat.turn("Write it by hand.", parentUuid=fork)
    mine(first, chat.path)
    export(first, out, form)
    mine(second, out, detect(out).name)
    assert len(texts(second, "headless AND branch = 'spike'")) == 6
    assert texts(second, "rewound") == texts(first, "rewound") != []
    assert not column(second, "SELECT 1 FROM facts")
