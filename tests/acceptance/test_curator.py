"""The curator's list, and when a hook asks for the curator."""

from stillroom_hooks.actions.curator import TURNS_BETWEEN

DECISION = "We decided to store invoices in PostgreSQL instead of MongoDB, because refunds need transactions."
OPTED_IN = {"STILLROOM_CURATOR_DELEGATED": "true"}


def awaiting(rig):
    return [session["session_id"] for session in rig.cli("curator-list")["sessions"]]


def test_a_session_is_read_page_by_page_and_returns_when_the_user_says_more(shared, tmp_path):
    transcript = shared.transcript("paged").user("First ask.").assistant("First reply.").user("Second ask.")
    shared.cli("mine", transcript.tool("Bash", {"command": "ls"}, "a.py").path)
    assert awaiting(shared) == ["paged"] and awaiting(shared.within(tmp_path)) == []

    page = shared.cli("curator-fetch", "paged", "--max-chars", 25)
    assert ([drawer["text"] for drawer in page["drawers"]], page["more"]) == (
        ["First ask.", "First reply."],
        True,
    )
    shared.cli("curator-clear", "paged", "--through", page["through"])
    page = shared.cli("curator-fetch", "paged")
    assert ([drawer["text"] for drawer in page["drawers"]], page["more"]) == (["Second ask."], False)

    shared.cli("curator-clear", "paged", "--through", 10**9)
    shared.cli("mine", transcript.assistant("The curator is done.").path)
    assert awaiting(shared) == []
    shared.cli("mine", transcript.user("Third ask.").path)
    assert awaiting(shared) == ["paged"]
    assert shared.cli("curator-clear", "--all")["cleared"] == 1
    assert awaiting(shared) == [] and "First ask." in shared.texts("First ask")
    assert "no session" in shared.error("curator-clear", "unheard-of")


def test_the_curator_is_asked_for_only_on_opting_in_and_never_in_a_loop(shared):
    def stop(env=OPTED_IN, forced=False):
        return shared.hook("Stop", "asks", env=env, last_assistant_message="Done.", stop_hook_active=forced)

    assert stop() == "", "nothing awaits the curator yet"
    shared.hook("UserPromptSubmit", "asks", prompt=DECISION)
    shared.cli("drain")
    assert stop(env={}) == stop(forced=True) == ""
    asked = [turn for turn in range(TURNS_BETWEEN + 2) if "`stillroom-curator`" in stop()]
    assert asked == [0, TURNS_BETWEEN]
    assert len(shared.events("--session", "asks", "--event", "curator_delegated")) == 2
