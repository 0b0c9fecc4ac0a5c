"""Fails when a change makes recall clearly worse. The real measurement is in evals/."""

from stillroom_palace.recall.search import signals
from tests.palace.recall.corpus import TOPICS


def answered(shop, **options):
    return sum(topic.answer in "\n".join(shop.texts(topic.question, **options)) for topic in TOPICS)


def test_paraphrased_questions_find_their_answers_within_a_small_budget(shop):
    assert answered(shop, max_chars=1500) >= 30


def test_the_questions_need_more_than_keywords(shop, monkeypatch):
    monkeypatch.setattr(shop, "model", None)
    assert answered(shop, max_chars=1500) <= 10


def test_a_wide_scope_through_chroma_agrees_with_the_exact_scan(shop, monkeypatch, unhurried_index):
    def leaders():
        return [shop.search(topic.question, limit=1).results[0].drawer_id for topic in TOPICS]

    # For both sides: at full size the sample would hold every vector, and hide what the index misses.
    monkeypatch.setattr(signals, "_SAMPLE", 40)
    exact, asked, nearest = leaders(), [], shop.palace.index.nearest
    monkeypatch.setattr(signals, "EXACT_SCAN", 0)
    monkeypatch.setattr(signals, "_FROM_INDEX", 40)
    monkeypatch.setattr(
        shop.palace.index, "nearest", lambda *query: asked.append(nearest(*query)) or asked[-1]
    )

    def agreement():
        asked.clear()
        return sum(ours == theirs for ours, theirs in zip(leaders(), exact, strict=True))

    assert agreement() == 40 and asked == [None] * 40, "without an index, the exact scan answers"
    shop.palace.index.catch_up()
    assert agreement() == 40 and asked == [None] * 40, "nor is one trusted before its recall is known"
    while shop.palace.index.catch_up():
        pass
    assert agreement() >= 38 and [len(ids) for ids in asked] == [40] * 40
    monkeypatch.setattr(shop.palace.index, "last_id", 1)
    monkeypatch.setattr(shop.palace.index, "nearest", lambda *query: [1])
    assert agreement() == 40, "vectors that the index lacks yet are scanned"
