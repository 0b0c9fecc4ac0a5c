"""What a prompt is reminded of, through the library and with the real model."""

from datetime import UTC, datetime

import pytest

from stillroom_events.settings import Settings
from stillroom_palace.knowledge import derived
from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.recall.reminders import by_topic
from stillroom_palace.recall.reminders.memories import InContext
from stillroom_palace.recall.reminders.policy import Occasion, remind
from tests.palace.recall import corpus
from tests.palace.recall.library import assistant, output
from tests.palace.sessions import Sessions, fail, run, said

SLOW = "The docker build is super slow"
CAUSE = "COPY came before npm ci, so the layer cache never hit. I reordered them."
WHY_SLOW = "why is the docker build so slow?"


def recollect(library, prompt, wing="shop", max_chars=800):
    return by_topic.recollect(library.palace, wing, prompt, InContext(None, 0, []), max_chars, library.model)


def reminded(library, prompt, **options):
    found = recollect(library, prompt, **options)
    return [memory.text for memory in found.memories] if not isinstance(found, str) else []


def test_an_old_complaint_brings_the_reply_that_closed_its_turn(library):
    later = ("Now add a footer to the invoice", assistant("The footer shows the VAT number and our address."))
    library.session(SLOW, assistant("I'll take a look."), output("ok"), assistant(CAUSE), *later).embed()
    assert reminded(library, WHY_SLOW) == [SLOW, CAUSE]
    assert sum(map(len, reminded(library, WHY_SLOW, max_chars=100))) <= 100


def test_a_prompt_that_was_typed_in_many_sessions_still_brings_its_rule(library):
    rule, prompt = "We decided to number invoices by year and sequence.", "how are invoices numbered?"
    library.session(rule).sessions([prompt] * 50).embed()
    assert reminded(library, prompt) == [rule]


def test_a_subagents_survey_answers_a_question_but_does_not_come_with_a_task(library):
    survey = (
        "The refund button in the order page opens a confirmation modal, and then calls the payment gateway."
    )
    Sessions(library.palace).file(said("assistant", survey), agent="explorer")
    assert reminded(library.embed(), "what does the refund button in the order page open?") == [survey]
    assert reminded(library, "remove the confirmation modal from the refund button in the order page") == []


def test_a_reply_takes_the_place_of_a_second_asking(library):
    for asked in (SLOW, "Our docker build has got really slow"):
        library.session(asked, assistant("I'll take a look."), assistant(CAUSE))
    assert CAUSE in reminded(library.embed(), WHY_SLOW)


def test_a_complaint_that_was_only_acknowledged_or_never_answered_comes_alone(library):
    library.session(SLOW, assistant("Understood."), wing="acknowledged")
    library.session(
        SLOW, "Never mind, fix the footer", assistant(CAUSE.replace("npm", "yarn")), wing="cut-off"
    )
    for wing in ("acknowledged", "cut-off"):
        assert reminded(library.embed(), WHY_SLOW, wing=wing) == [SLOW]


def test_a_reply_that_repeats_a_replaced_decision_does_not_come(library):
    slow, reply = (
        "The checkout page is super slow",
        "Orders are stored in MongoDB, so I added a compound index.",
    )
    library.session("We decided to use MongoDB for orders.", on="2025-01-01").session(slow, assistant(reply))
    assert reminded(library.embed(), "why is the checkout page so slow?") == [slow, reply]
    library.session("We decided to switch orders from MongoDB to PostgreSQL.", on="2025-02-01").embed()
    while derived.catch_up(library.palace):
        pass
    assert reminded(library, "why is the checkout page so slow?") == [slow]


def test_a_reply_that_the_session_gave_since_its_compaction_does_not_come(library):
    library.session(SLOW, name="own", on="2025-01-15")
    library.session(assistant(CAUSE), *(output(f"step {n}") for n in range(50)), name="own", on="2025-01-17")
    known = InContext("own", datetime(2025, 1, 16, tzinfo=UTC).timestamp(), [])
    prompt = "why was our docker build so slow?"
    found = by_topic.recollect(library.embed().palace, "shop", prompt, known, 800, library.model)
    assert found == "nothing_to_quote"


@pytest.mark.parametrize(
    "prompt",
    [
        "Run the tests and fix whatever fails",
        "looks good, continue with the next step",
        "commit this and push it",
        "run the tests and commit",
        "is that overkill, or too clever?",
        "where were we, what is the status?",
        "what do you think of that approach?",
        "ok, do 1 and 3, and then option B",
    ],
)
def test_a_prompt_with_no_subject_is_told_nothing(library, prompt):
    library.session("Please run the tests and fix anything that fails", assistant("All 112 tests pass now."))
    library.session("Looks good, please continue with the following step", assistant("On to the CSV parser."))
    library.session("Commit this and push it to the remote", assistant("Committed as 9ab12cd and pushed."))
    assert recollect(library.embed(), prompt) == "no_subject"


def test_a_chore_is_a_subject_when_the_prompt_asks_how_it_is_done(library):
    rule, answer = "We decided to run the tests with nox.", "To run the tests, call make verify."
    library.session(rule, on="2025-01-01").session("Tidy up", assistant(answer)).embed()
    while derived.catch_up(library.palace):
        pass
    assert answer in reminded(library, "How do we run the tests?")
    assert answer in reminded(library, "Do we run the tests with make?")


def test_a_loose_match_counts_for_less_in_a_large_wing(library):
    for wing in ("small", "large"):
        library.sessions([topic.distractor for topic in corpus.TOPICS] + [CAUSE], wing=wing)
    library.session(*(output(f"build step {number} done") for number in range(3000)), wing="large").embed()
    loose = "reorder the layers of the wedding cake"
    assert recollect(library, loose, "large").confidence < recollect(library, loose, "small").confidence / 2
    assert recollect(library, "why did the layer cache never hit?", "large").confidence > 0.9


RULE = "Never send refund emails from the payment webhook, because it is retried."
FINDING = "The invoice exporter rounds each line to whole cents in round_line, before the VAT is added."
INVOICES = "Make the invoice exporter round each line after the VAT is added"


def told(library, text, session=None, branch=None, trigger="prompt_submit"):
    """Return the reminder's lines, or the reason that there is none."""
    while derived.catch_up(library.embed().palace):
        pass
    occasion = Occasion(trigger, text, "shop", InContext(session, 0, [], branch=branch))
    reminder = remind(library.palace, occasion, Settings(), library.model)
    return reminder.reason or reminder.text


def mark(library, assignment):
    with library.palace.database.writing() as db:
        db.execute(f"UPDATE entries SET {assignment}")


def test_a_finding_opens_a_session_but_only_a_rule_interrupts_one(library):
    library.session(assistant(FINDING)).session(RULE)
    library.session("Tidy the billing folder", assistant("It has three modules now."), name="own")
    assert FINDING in told(library, INVOICES)
    assert told(library, INVOICES, "own") == "nothing_to_quote"
    assert RULE in told(library, "Now send the refund email from the webhook", "own")
    assert FINDING in told(library, "Where did we round the invoice lines?", "own")


def test_a_prompt_that_only_echoes_its_session_has_no_subject_even_once_it_is_filed(library):
    prompt = "Now send the refund email from the webhook"
    library.session(RULE).session("Tidy the billing folder", assistant("Done."), prompt, name="filed")
    library.session(assistant("I could send the refund email from the webhook."), name="echoed")
    assert RULE in told(library, prompt, "filed")
    assert told(library, prompt, "echoed") == "no_subject"


@pytest.mark.parametrize(
    "turns",
    [
        [assistant("Let me look at how the invoice exporter rounds each line."), output("ok")],
        [assistant("Checking how the invoice exporter rounds each line before the VAT."), output("ok")],
        ["Fix how the invoice exporter rounds each line and its VAT"],
        ["The invoice exporter rounds each line oddly with VAT", assistant("Looking."), output("ok")],
        [Content("tool", Kind.ERROR, "invoice exporter: cannot round line, VAT is added twice")],
    ],
)
def test_narration_a_request_without_its_outcome_and_a_bare_error_are_never_quoted(library, turns):
    library.session(*turns)
    assert told(library, INVOICES) == "nothing_to_quote"
    assert told(library, "How does the invoice exporter round each line?") == "nothing_to_quote"


def test_a_finding_is_quoted_without_the_narration_after_it(library):
    library.session(assistant(f"{FINDING} Opening the template next."), output("ok"))
    assert f"“{FINDING}”" in told(library, INVOICES)


def test_the_same_request_about_another_pull_request_or_file_brings_nothing(library):
    reply = "Pull request 412 leaks a cursor in ledger.py, and its migration locks the audit table."
    library.session("Look for leaked cursors in pull request 412", output("diff"), assistant(reply))
    assert reply in told(library, "Which cursor leaks in pull request 412?")
    assert told(library, "Which cursor leaks in pull request 587?") == "below_threshold"
    assert told(library, "Which cursor leaks in refunds.py?") == "below_threshold"


@pytest.mark.parametrize("assignment", ["rewound = 1", "headless = 1"])
def test_a_rewound_turn_and_a_programs_instructions_are_not_quoted(library, assignment):
    library.session(rule := "Never run reseed.sh against staging, it wipes the customer table.")
    askings = [("Is it safe to run reseed.sh on staging?", "prompt_submit"), ("./reseed.sh", "tool_pre")]
    assert all(rule in told(library, text, trigger=trigger) for text, trigger in askings)
    mark(library, assignment)
    assert {told(library, text, trigger=trigger) for text, trigger in askings} == {"nothing_to_quote"}


def test_pasted_advice_and_an_agents_remark_are_no_rule_for_a_command(library):
    library.session("what do you think of this blog post?\n\nAlways run make reseed before a deploy.")
    library.session(assistant("You must never run make reseed twice."))
    assert told(library, "make reseed", trigger="tool_pre") == "nothing_to_quote"


def test_a_redirection_is_no_name(library):
    library.session("Never set the scale to 1 in production.")
    assert told(library, "make 2>&1", trigger="tool_pre") == "no_match"


def test_work_on_another_branch_is_named(library):
    mark(library.session(assistant(FINDING)), "branch = 'spike'")
    assert "assistant on branch spike" in told(library, INVOICES, branch="main")
    assert " assistant [" in told(library, INVOICES, branch="spike")


@pytest.mark.parametrize(
    ("note", "related", "unrelated"),
    [
        (
            "Отчёт отправляется по почте в пятницу.",
            ["Когда отправляется отчёт?", "Отправляй отчёт по почте в понедельник"],
            ["Добавь тёмную тему в настройки профиля", "Почему сборка падает по ночам?"],
        ),
        (
            "보고서는 금요일에 메일로 발송됩니다.",
            ["보고서는 언제 발송되나요?", "보고서를 월요일에 메일로 발송해줘"],
            ["프로필 설정에 다크 테마를 추가해줘", "빌드가 왜 밤에 실패합니까?"],
        ),
        (
            "报告每周五通过邮件发送。",
            ["报告什么时候发送？", "把报告改成周一用邮件发送"],
            ["给个人资料设置添加深色主题", "为什么测试没有通过？"],
        ),
        (
            "レポートは金曜日にメールで送信されます。",
            ["レポートはいつ送信されますか？", "レポートを月曜日にメールで送信して"],
            ["プロフィール設定にダークテーマを追加して", "サポートページはどこに表示されますか？"],
        ),
    ],
)
def test_a_script_that_the_model_cannot_read_goes_by_words(library, note, related, unrelated):
    library.session(Content("note", Kind.NOTE, note))
    assert [prompt for prompt in related + unrelated if note in told(library, prompt)] == related


def test_a_pasted_error_brings_its_remedy_once(library):
    error = "bash: python: command not found"
    for name in ("first", "second"):
        steps = fail("python manage.py migrate", error), run("python3 manage.py migrate")
        Sessions(library.palace).file(said("user", f"Start the {name} job"), *steps, session=name)

    def reminder(shown):
        occasion = Occasion("prompt_submit", f"it broke again:\n{error}", "shop", InContext("new", 0, shown))
        return remind(library.palace, occasion, Settings(), None)

    assert "python3 manage.py migrate" in reminder([]).text
    assert reminder(reminder([]).memory_ids).reason == "already_in_context"


def test_a_rule_outlasts_the_request_that_it_came_with(library):
    rule = "Invoices must be numbered with the prefix ZK and never reused."
    library.session(f"Add the invoice list. {rule}", output("ok"), assistant("Done."))
    assert f"“{rule}”" in told(library, "How must invoices be numbered?")


def test_an_order_given_again_is_not_told_how_it_went_but_a_complaint_is(library):
    report = "The dependency licence table now lists 14 packages, with the new chart library under MIT."
    library.session("Update the dependency licence table", output("ok"), assistant(report))
    library.session(SLOW, output("ok"), assistant(CAUSE))
    assert told(library, "Update the licence table with the latest dependencies") == "nothing_to_quote"
    assert CAUSE in told(library, "Our docker build has got really slow again")
