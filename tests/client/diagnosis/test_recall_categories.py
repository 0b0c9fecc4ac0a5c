"""Each test plants a defect, and sees the reading move."""

from contextlib import closing
from itertools import pairwise, product

import pytest

from stillroom_palace.knowledge.graph import facts, queries, rivals
from stillroom_palace.recall.search import aliases, disputes
from tests.client.diagnosis.clinic import Clinic
from tests.palace.recall.library import assistant

OURS = ["lookup", "crossing", "dissonance", "archive", "abacus"]


@pytest.fixture
def clinic(tmp_path):
    with closing(Clinic(tmp_path)) as made:
        yield made


def question(id, text, *expected, **more):
    return {"id": id, "text": text, "expected_sources": list(expected), **more}


def lose_indexes(clinic, after=0):
    """Leave the later drawers in the record, but in neither index."""
    clinic.damage("INSERT INTO keywords (keywords) VALUES ('delete-all')")
    clinic.palace.catalog.columns.vector[after + 1 :] = 0


def test_an_empty_palace_gets_nine_categories_and_no_invented_score(clinic):
    card = clinic.card()
    assert [each.number for each in card.categories] == list(range(1, 10))
    for each in card.categories:
        assert each.status == "not measurable" and each.reason, each.name
    assert "easier test" in card.questions.note


def test_lookup_falls_when_the_indexes_lose_drawers(clinic):
    lookup, healthy = clinic.furnish().category("lookup")
    assert lookup.status == "good" and healthy["found"].value == 1

    lose_indexes(clinic, after=6)

    lookup, damaged = clinic.category("lookup")
    assert lookup.status == "weak" and damaged["found"].value < 0.6
    assert "stillroom" in lookup.next_step and "missed" in lookup.examples[0]


def test_abacus_is_weak_when_chatter_buries_the_answers(clinic):
    asked = [
        question("store", "Which database holds the orders?", "refunds need transactions"),
        question("mail", "Who sends the receipts?", "Postmark"),
        question("cache", "How long is a price cached?", "ninety seconds"),
    ]
    clinic.note("Orders are kept in PostgreSQL, because refunds need transactions.")
    clinic.note("Customer mail goes out through Postmark.")
    clinic.note("Amounts stay in memory for ninety seconds.")
    assert clinic.settle().category("abacus", questions=asked, max_chars=300)[0].status == "good"

    for n in range(12):
        clinic.note(f"Who sends the receipts? Asked again at standup {n}.")
        clinic.note(f"How long is a price cached? Asked again at standup {n}.")

    abacus, readings = clinic.settle().category("abacus", questions=asked, max_chars=300)
    assert abacus.status == "weak" and readings["tokens_per_answer"].weak
    assert "brought no answer" in abacus.examples[0]


def test_a_miss_says_when_the_palace_never_held_the_answer(clinic):
    asked = [
        question("held", "Which database holds customer purchases?", "kept\xa0in\n  POSTGRESQL"),
        question("absent", "Who audits the books?", "Grant & Daughters", min_hops=2),
    ]
    lookup, readings = clinic.furnish().category("lookup", questions=asked)
    assert readings["found"].value == 0.5 and readings["found"].sample == 2
    assert lookup.examples == [
        "absent: “Who audits the books?” missed “Grant & Daughters”, which no drawer holds"
    ]
    _, hops = clinic.category("crossing", questions=asked)
    assert [hops[f"hops_{depth}"].value for depth in (1, 2, 3)] == [1, 0, None]


def test_only_the_structure_finds_a_reply_without_the_words_of_its_question(clinic):
    clinic.furnish().session("What should we name the loyalty scheme?", assistant("Juniper, in green ink."))
    asked = [question("name", "name of the loyalty scheme", "Juniper")]
    found = clinic.settle().category("lookup", questions=asked, max_chars=150)[1]["found"].conditions
    assert (found.a, found.b, found.c, found.b_minus_a, found.b_minus_c) == (0, 1, 0, 1, 1)
    assert found.within_noise == ["b_minus_a", "b_minus_c"]


def test_structure_that_does_harm_is_reported_as_a_loss(clinic):
    clinic.furnish().note("The kiln is fired on Thursdays.", wing="pottery")
    asked = [question("kiln", "When is the kiln fired?", "Thursdays", wing="shop")]
    lookup, readings = clinic.settle().category("lookup", questions=asked)
    found = readings["found"].conditions
    assert (found.b_minus_a, found.b_minus_c) == (-1, -1)
    assert lookup.examples[0].endswith("which the wing pottery holds")


def test_without_the_model_only_condition_a_is_missing(clinic):
    found = clinic.furnish().category("lookup", model=False)[1]["found"].conditions
    assert (found.a, found.b_minus_a, found.b, found.c) == (None, None, 1, 1)


def test_crossing_falls_when_one_wing_drowns_the_other(clinic):
    topics = "saffron juniper tamarind cardamom marjoram".split()
    for topic in topics:
        clinic.note(f"We buy {topic}.")
        clinic.session(
            f"Is {topic} in the old van or did it all go to the far barn by the mill?", wing="farm"
        )
    assert clinic.settle().category("crossing", max_chars=200)[1]["across_wings"].value == 1

    for topic in topics:
        for n in range(20):
            clinic.note(f"{topic} lot {n}")

    crossing, readings = clinic.settle().category("crossing", max_chars=200)
    assert readings["across_wings"].value == 0.5 and "nothing from farm" in crossing.examples[0]


def test_crossing_falls_when_search_ignores_aliases(clinic, monkeypatch):
    clinic.furnish().note("The ledger service restarts at midnight.")
    clinic.settle().alias("Zanzibar", "ledger-service")
    found = clinic.category("crossing")[1]["through_aliases"]
    assert (found.value, found.conditions.c) == (1, 0)

    monkeypatch.setattr(aliases, "with_other_names", lambda db, query: query)

    crossing, readings = clinic.category("crossing")
    assert readings["through_aliases"].value == 0 and "zanzibar" in crossing.examples[0]


def test_hops_fall_when_a_crowded_entity_uses_up_the_walk(clinic):
    chains = [[f"{letter}{n}x" for letter in "abcd"] for n in range(5)]
    for chain in chains:
        for one, other in pairwise(chain):
            clinic.state(one, "feeds", other)
    _, readings = clinic.category("crossing", sample=60)
    assert [(readings[f"hops_{d}"].value, readings[f"hops_{d}"].sample) for d in (1, 2, 3)] == [
        (1, 20),
        (1, 20),
        (1, 10),
    ]

    with clinic.palace.database.writing() as db:
        for chain, n in product(chains, range(150)):
            facts.add(db, chain[1], "mentions", f"{chain[1]} extra{n}", origin="stated", wing="shop")

    assert clinic.category("crossing", sample=20)[1]["hops_2"].weak


def test_a_chain_that_one_drawer_spells_out_is_no_test_of_hops(clinic):
    for n in range(5):
        clinic.state(f"a{n}x", "feeds", f"b{n}x")
        clinic.state(f"b{n}x", "feeds", f"c{n}x")
        clinic.note(f"In the end a{n}x feeds c{n}x.")
    assert clinic.category("crossing", sample=60)[1]["hops_2"].sample == 0


def test_dissonance_finds_a_conflict_that_curation_has_lost(clinic):
    clinic.furnish().note("The timeout is 30s.", 1)
    clinic.note("The timeout is 60s.", 2)
    dissonance, readings = clinic.settle().category("dissonance")
    assert dissonance.status == "good"
    assert [readings[name].value for name in ("noticed", "both_shown", "flagged")] == [1, 1, 1]

    clinic.damage("DELETE FROM conflicts")

    dissonance, readings = clinic.category("dissonance")
    assert (dissonance.status, readings["noticed"].value, readings["flagged"].value) == ("weak", 0, 0)
    assert "30s" in dissonance.examples[0] and "60s" in dissonance.examples[0]


def test_dissonance_falls_when_search_shows_one_side_only(clinic, monkeypatch):
    clinic.furnish().note("We use npm.", 1)
    clinic.note("We use yarn.", 2)
    for n in range(10):
        clinic.note(f"Run {n}: use npm audit.", 3)
    assert clinic.settle().category("dissonance", max_chars=100)[1]["both_shown"].value == 1
    monkeypatch.setattr(disputes, "around", lambda *arguments: [])
    assert clinic.category("dissonance", max_chars=100)[1]["both_shown"].value == 0


@pytest.mark.parametrize(
    "texts",
    [
        ("Step 1 is done.", "Step 2 is done."),
        ("Fix issue 12 please.", "Fix issue 13 please."),
        ("Is the timeout 30s?", "Is the timeout 60s?"),
        ("Orders go in MongoDB.", "Sessions go in Redis."),
    ],
)
def test_sentences_that_merely_differ_are_no_disagreement(clinic, texts):
    for day, text in enumerate(texts, 1):
        clinic.note(text, day)
    assert clinic.settle().category("dissonance")[0].status == "not measurable"


def test_dissonance_counts_stated_facts_that_cannot_both_hold(clinic):
    clinic.state("orders", "stored_in", "MongoDB")
    clinic.state("orders", "uses", "Redis")
    clinic.state("orders", "uses", "Kafka")
    assert clinic.category("dissonance")[1]["rival_facts"].value == 0

    clinic.state("Orders", "stored_in", "PostgreSQL")

    dissonance, readings = clinic.category("dissonance")
    assert readings["rival_facts"].value == 1 and "kg-invalidate" in dissonance.next_step
    with clinic.palace.database.reading() as db:
        [group] = rivals.among(db, queries.about(db, ["orders"], "shop", 2e9 * 2, 50))
    assert {fact.object for fact in group} == {"MongoDB", "PostgreSQL"}


@pytest.fixture
def history(clinic):
    old, new = (
        clinic.note("Orders go in MongoDB.", 1),
        clinic.note("Dropping Mongo, orders now use PostgreSQL.", 9),
    )
    clinic.session("We decided to print labels on recycled paper.")
    clinic.state("orders", "stored_in", "MongoDB", valid_from="2025-02-01", source=old)
    clinic.state("orders", "stored_in", "PostgreSQL", valid_from="2025-02-09", source=new, replaces="MongoDB")
    archive, readings = clinic.settle().category("archive")
    assert archive.status == "good" and {reading.value for reading in readings.values()} == {1}
    assert readings["current_leads"].conditions.c == 0
    return clinic


@pytest.mark.parametrize(
    "defect, reading, example",
    [
        ("UPDATE facts SET valid_to = NULL", "as_of", "wrongly given"),
        ("UPDATE facts SET subject_id = 'lost'", "as_of", "is missing"),
        ("UPDATE facts SET source = NULL WHERE origin != 'stated'", "provenance", "has no source"),
        ("UPDATE facts SET source = 1", "sources_agree", "does not mention"),
        ("UPDATE entries SET authored_at = 9e9 WHERE id = 2", "current_leads", "did not put"),
    ],
)
def test_archive_sees_each_defect(history, defect, reading, example):
    history.damage(defect)
    with history.palace.database.reading() as db:
        history.palace.catalog.refresh(db, [1, 2])
    archive, readings = history.category("archive")
    assert readings[reading].weak and any(example in each for each in archive.examples)


def test_a_stated_fact_needs_no_source(clinic):
    clinic.state("orders", "stored_in", "MongoDB")
    archive, readings = clinic.category("archive")
    assert archive.status == "good"
    assert (readings["provenance"].value, readings["stated_with_source"].value) == (None, 0)
    clinic.state("orders", "stored_in", "MongoDB", source=clinic.note("Orders go in MongoDB."))
    assert clinic.category("archive")[1]["stated_with_source"].value == 1


def test_names_without_a_word_in_them_stop_no_reading(clinic):
    clinic.furnish()
    for one, other in pairwise(["???", '"', "*", "NEAR(", "%"]):
        clinic.state(one, "feeds", other)
    clinic.alias("+++", "???")
    clinic.alias("!!", "orders")
    assert clinic.card().categories[0].status == "good"


def test_measuring_changes_nothing_and_repeats_exactly(history):
    history.furnish().alias("pg", "PostgreSQL")
    history.note("The timeout is 30s.", 1)
    history.note("The timeout is 60s.", 2)
    history.settle()

    def contents():
        with history.palace.database.reading() as db:
            tables = [
                row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'")
            ]
            return {name: [tuple(row) for row in db.execute(f"SELECT * FROM {name}")] for name in tables}

    before, steps = contents(), []
    first = history.card(step=lambda: steps.append(1))
    assert contents() == before
    assert len(steps) > 30
    assert [each for each in history.card().categories if each.name in OURS] == [
        each for each in first.categories if each.name in OURS
    ]


def test_an_anchor_keeps_the_probes_while_the_palace_grows(clinic):
    anchor = clinic.furnish().card(category="lookup").anchor
    lose_indexes(clinic)
    probes = clinic.category("lookup")[0].examples
    for n in range(60):
        clinic.note(f"Shipment {n} left the northern warehouse before the weekly count.")
    lose_indexes(clinic)
    assert clinic.category("lookup", anchor=anchor)[0].examples == probes
    assert clinic.category("lookup")[0].examples != probes
