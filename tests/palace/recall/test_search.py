"""What search finds, and what it returns of it."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stillroom.render import recall as render
from stillroom_events.errors import StillroomError
from stillroom_palace.model.entries import Content, Kind
from stillroom_palace.recall.search import answered
from stillroom_palace.recall.search.stages import STAGES
from tests.palace.recall.corpus import TOPICS
from tests.palace.recall.library import Library, assistant, output

IDENTIFIERS = """
    retry_count max_retry_count _private_cache __init_subclass__ ORDER_TIMEOUT_MS ERR_POOL_4471 getUserById
    getUserByName HTTPClientPool parseJSONBody useCartStore src/cart/totals.py src/orders/totals.py
    docs/setup.md /etc/nginx/nginx.conf .env.local C++ C# --force-with-lease --no-verify --dry-run
    std::vector os.path.join @shop/checkout v2.14.3 CVE-2031-4471 4f9c2ab7 x-request-id utf8mb4 10.0.4.17
""".split()
SYNTAX = [
    '"',
    "'",
    "*",
    "(",
    ")",
    "^",
    ":",
    "-",
    "\\",
    "%",
    "\0",
    " AND ",
    " OR ",
    " NOT ",
    "NEAR(",
    "orders",
]
SYNTAX += [
    "text:",
    "{",
    "\u0301",
    "支",
    "ſince ",
    "in march",
    " 0 days ago",
    "<private>",
    "_",
    " ",
    "\x1b[1m",
]


def test_each_of_30_identifiers_ranks_first_among_text_made_of_its_words(library):
    assert len(IDENTIFIERS) == 30
    for name in IDENTIFIERS:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
        library.session(f"What about {' '.join(words).lower()}?")
        library.session(output(f"step 7 of the nightly job mentions {name} and then carries on as usual"))
    library.embed()
    assert [name for name in IDENTIFIERS if f" {name} and" not in library.texts(name)[0]] == []


def test_a_wing_is_complete_right_after_600_writes(library):
    library.session("An earlier message").embed()
    for number in range(600):
        library.session(f"Parcel P{number:04} has left the depot", name="depot")
    found = library.search("parcel", limit=1000)
    assert len({hit.text for hit in found.results if "Parcel" in hit.text}) == 600
    assert library.texts("P0599")[0] == "Parcel P0599 has left the depot"


@pytest.mark.parametrize("embedded", [False, True])
def test_unspaced_scripts_and_accents_are_found(library, embedded):
    cases = {"回调": "我们用消息队列处理支付回调", "cafe": "Meet at the café", "résumé": "Send the resume"}
    library.sessions([*cases.values(), "我们明天调整价格", "Meet at the office"])
    if embedded:
        library.embed()
    assert {query: library.texts(query)[0] for query in cases} == cases


@given(st.one_of(st.text(min_size=1), st.lists(st.sampled_from(SYNTAX), min_size=1).map("".join)))
@example(" ".join(f"word{number}_part{number}" for number in range(900)))
def test_nothing_typed_is_a_syntax_error(shop, query):
    assert shop.search(query).available_in_scope == 240


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    texts = [
        " ".join(topic.answer for topic in TOPICS),
        "orders " + "x" * 2000,
        "订单保存在数据库里。" * 150,
        "\n" * 900 + "orders   \n\n\t" + " " * 900 + "page",
        "\n".join(f"{n}\t\x1b[31morders\x1b[0m row {n} 🙂" for n in range(90)),
    ]
    made = Library(tmp_path_factory.mktemp("awkward")).sessions(texts).embed()
    yield made, texts
    made.close()


@given(
    query=st.sampled_from(["orders", "订单", "row 44", "page", TOPICS[0].question]),
    max_chars=st.one_of(st.integers(1, 60), st.integers(1, 5000)),
    limit=st.none() | st.integers(1, 5),
)
def test_results_are_verbatim_and_within_max_chars(awkward, query, max_chars, limit):
    library, originals = awkward
    texts = library.texts(query, max_chars=max_chars, limit=limit)
    assert 0 < len(texts) <= (limit or len(texts))
    assert sum(map(len, texts)) <= max_chars
    assert all(text and any(text in original for original in originals) for text in texts)


def test_near_duplicates_go_but_another_number_or_a_negation_stays(library):
    said = (
        "The nightly export job should {}wait for {} seconds before it writes the report to the shared bucket"
    )
    distinct = [said.format("", 30), said.format("", 45), said.format("not ", 30)]
    library.sessions([*distinct, distinct[0], distinct[0].upper(), f"{distinct[0]}, okay"]).embed()
    texts = library.texts("nightly export wait", max_chars=4000)
    assert sorted(text.lower().removesuffix(", okay") for text in texts) == sorted(map(str.lower, distinct))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "ABCD"),
        ({"wing": None}, "ABCDE"),
        ({"wing": "blog"}, "E"),
        ({"wing": "nowhere"}, ""),
        ({"room": "bash"}, "C"),
        ({"role": "assistant"}, "B"),
        ({"session": "later"}, "D"),
        ({"since": "2025-06-01"}, "D"),
        ({"before": "2025-06-01", "role": "user"}, "A"),
    ],
)
def test_filters_decide_what_is_in_scope(library, filters, expected):
    library.session("invoice A", assistant("invoice B"), output("invoice C"))
    library.session("invoice D", name="later", on="2025-09-01").session("invoice E", wing="blog").embed()
    found = library.search("invoice", **filters)
    assert "".join(sorted(hit.text[-1] for hit in found.results)) == expected
    assert found.available_in_scope == len(expected)


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("in March", "2025-03-12"),
        ("last week", "2025-09-10"),
        ("yesterday", "2025-09-16"),
        ("in 2024", "2024-05-05"),
    ],
)
def test_a_time_phrase_counts_from_asked_at_and_hides_nothing(library, phrase, day):
    for on in ("2024-05-05", "2025-03-12", "2025-09-10", "2025-09-16"):
        library.session("We changed the invoice layout.", on=on)
    hits = library.embed().search(f"invoice changes {phrase}", asked_at="2025-09-17T12:00:00Z").results
    assert (hits[0].authored_at[:10], len(hits)) == (day, 4)


def test_drawers_without_a_vector_compete_fairly_and_are_announced(library):
    library.sessions(text for topic in TOPICS for text in (topic.answer, topic.distractor)).embed()
    fresh = "Gift vouchers are printed by the warehouse in Leeds."
    library.sessions([fresh, "The database of office plants needs a new owner."])
    assert fresh in library.texts("where do gift vouchers get printed and posted?", limit=2)
    found = library.search("which warehouse handles gift vouchers?")
    assert (found.results[0].text, found.results[0].matched_via) == (fresh, "keyword")
    assert found.warnings == ["vectors are behind: 2 in scope are matched by keyword only for now"]
    assert library.texts("which database has the orders and refunds?")[0] == TOPICS[0].answer
    assert library.embed().search("gift vouchers").warnings == []


def test_a_reason_for_refusing_is_the_users_own_words_and_a_question_put_to_them_is_not(library):
    asked = 'User has answered your questions: "Is the refund plan fine?"="Yes"'
    refusal = (
        "The tool use was rejected. To tell you how to proceed, the user said:\nA refund must go to the card."
    )
    library.session(
        "Go on.",
        assistant("The refund plan is to pay each refund out as a voucher."),
        Content("tool", Kind.FEEDBACK, asked),
        Content("tool", Kind.FEEDBACK, refusal),
        assistant("I have updated the refund plan."),
    )
    library.sessions(topic.distractor for topic in TOPICS).embed()
    hits = library.search("what did I say about the refund plan?", explain=True).results
    as_answer = {hit.text: hit.why["answer"] for hit in hits}
    assert hits[0].text == refusal
    assert as_answer[refusal] > 0 == as_answer[asked]


@pytest.mark.parametrize(
    "frame",
    ["Here is how the refund retries work:", "How do the refund retries work?", "```refund retries work```"],
)
def test_a_statement_leads_a_text_that_only_frames_its_subject(library, frame):
    statement = "A refund is retried only twice, because the bank locks the card after that."
    library.session("Go on.", assistant(frame))
    library.session("Go on.", assistant(statement))
    library.sessions(topic.distractor for topic in TOPICS).embed()
    hits = library.search("how often do we retry a refund, and what limits it", explain=True).results
    why = {hit.text: hit.why["substance"] for hit in hits}
    assert hits[0].text == statement and why[statement] > why[frame] + 0.5


def test_a_reply_is_found_by_the_words_of_its_question(library):
    library.session("Which port does the staging proxy listen on?", assistant("8443."))
    library.sessions(topic.distractor for topic in TOPICS).embed()
    assert "8443." in library.texts("staging proxy port")[:2]


def test_explain_accounts_for_the_score_and_without_removes_a_stage(shop):
    question, names = TOPICS[0].question, [stage.__name__ for stage in STAGES]
    assert shop.search(question).results[0].why is None
    whole = {hit.drawer_id: hit for hit in shop.search(question, explain=True).results}
    for hit in whole.values():
        assert hit.why.keys() >= set(names)
        assert sum(hit.why.values()) == pytest.approx(hit.score, abs=0.01)
    hit = shop.search(question, explain=True, without=["session"]).results[0]
    before = whole[hit.drawer_id]
    assert "session" not in hit.why and before.why["session"] > 0
    assert hit.score == pytest.approx(before.score - before.why["session"], abs=0.01)
    with pytest.raises(StillroomError, match=r"no ranking stage 'luck'.*meaning"):
        shop.search(question, without=["luck"])


def test_tool_output_is_found_by_the_words_of_its_call(library):
    for tool in ("hadolint", "shellcheck", "yamllint"):
        call = Content("tool", Kind.CALL, f"{tool} --version", room="bash")
        library.session("Check the tools", call, output(f"version {len(tool)}.1.{ord(tool[0])}"))
    found = library.embed().search("which version of shellcheck is installed?", explain=True).results
    best, *others = (hit for hit in found if hit.text.startswith("version"))
    assert best.text == "version 10.1.115" and best.why["tool_text"] > max(
        hit.why["tool_text"] for hit in others
    )


def test_a_search_says_when_nothing_matches_well(shop):
    unanswerable = [
        "zzqxv flurble",
        "Why did we move the mobile app to Flutter?",
        "how do I prune a rose bush",
    ]
    assert [query for query in unanswerable if not shop.search(query).weak_match] == []
    assert sum(shop.search(topic.request).weak_match for topic in TOPICS) == 0
    assert sum(shop.search(topic.question).weak_match for topic in TOPICS) <= len(TOPICS) // 5
    lines = list(render.search(shop.search(unanswerable[1]).model_dump()))
    assert lines[0].startswith("Nothing matches well") and len(lines) > 2


@pytest.mark.parametrize(
    ("query", "counts"),
    [
        ("why did we move the orders from PostgreSQL to CockroachDB?", True),
        ("why did we put the orders in PostgreSQL?", False),
        ("why did we put the orders in that big box?", False),
        ("Warum speichern wir Bestellungen überhaupt in PostgreSQL?", False),
    ],
)
def test_a_name_that_nobody_has_said_counts_against_a_match(shop, monkeypatch, query, counts):
    seen = {}
    monkeypatch.setattr(answered, "is_weak", lambda spans: seen.update(answered.signals(spans)) or False)
    shop.search(query)
    assert (seen["unspoken_name"] > 0) == counts


def test_a_mined_file_speaks_as_a_message_does(library, monkeypatch):
    seen, text = {}, "Hooks write dramatiq's messages themselves, which is why its version is pinned."
    monkeypatch.setattr(answered, "is_weak", lambda spans: seen.update(answered.signals(spans)) or False)
    library.session(Content("tool", Kind.FILE, text)).embed().search("why is the dramatiq version pinned?")
    assert (seen["unspoken_name"], seen["task_coverage"]) == (0, pytest.approx(1))


def test_without_vectors_a_match_may_be_spread_over_a_task(library):
    replies = [Content("assistant", Kind.MESSAGE, text) for text in ("It is the font.", "I embedded it.")]
    library.session("Why is the invoice so large?", *replies).session("Lunch is at noon.")
    assert not library.search("which huge font had we embedded that made invoices large").weak_match
    assert library.search("which huge font had the Lisbon conference chosen for its posters").weak_match


def test_without_vectors_one_word_of_many_is_no_match_in_a_grown_wing(library):
    library.session("The invoice layout has two columns.").sessions(f"Room {n} is free." for n in range(100))
    assert library.search("is the invoice for the Lisbon conference hotel paid").weak_match


def test_words_alone_or_a_period_can_make_a_good_match(library):
    library.session("The invoice layout has two columns.", on="2025-09-16").session("Lunch is at noon.")
    assert not library.search("invoice layout colours").weak_match
    assert library.search("is the invoice for the Lisbon conference hotel paid").weak_match
    assert not library.embed().search("what happened yesterday", asked_at="2025-09-17T12:00:00Z").weak_match
