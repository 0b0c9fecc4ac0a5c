"""Other models, through sentence-transformers. One module, so that few processes import PyTorch."""

from contextlib import closing
from importlib.util import find_spec

import pytest

from stillroom_events.settings import DEFAULT_MODEL
from stillroom_palace.index.library_models import CrossEncoder, LibraryEmbedder
from stillroom_palace.index.loading import load_embedder
from stillroom_palace.recall.search import weights
from stillroom_workers.models import judges
from tests.palace.recall.corpus import TOPICS
from tests.palace.recall.library import Library, default_model
from tests.programs import unavailable
from tests.rig import eventually

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ANSWERS = [topic.answer for topic in TOPICS[:12]]


@pytest.fixture(autouse=True)
def _models_extra():
    if find_spec("sentence_transformers") is None:
        unavailable("the `models` extra is not installed: run scripts/setup dev,models")


def test_the_onnx_default_agrees_with_the_library():
    texts = [ANSWERS[0], "Độ ★ 支付 getUserById --force", " ".join(ANSWERS * 2)]
    theirs = LibraryEmbedder(DEFAULT_MODEL, download=True).embed(texts)
    for ours, other in zip(default_model().embed(texts), theirs, strict=True):
        assert ours.vector @ other.vector > 0.9999
        assert ours.offsets.tolist() == other.offsets.tolist()
        assert (ours.pieces * other.pieces).sum(axis=1).min() > 0.999


def test_a_multilingual_model_finds_across_languages(tmp_path):
    questions = {
        "Wie werden Fotos verkleinert?": 3,
        "订单保存在哪个数据库？": 0,
        "¿Cómo evitamos cobrar dos veces?": 4,
    }
    with closing(Library(tmp_path, LibraryEmbedder(MULTILINGUAL, download=True), MULTILINGUAL)) as library:
        library.sessions(ANSWERS).embed()
        assert {question: ANSWERS.index(library.texts(question)[0]) for question in questions} == questions


def test_a_multilingual_model_has_weights_of_its_own_and_other_models_borrow_the_defaults():
    assert weights.for_model(MULTILINGUAL).model == MULTILINGUAL
    assert weights.for_model("intfloat/e5-small-v2").model == DEFAULT_MODEL
    own, default = (weights.for_model(name).stages for name in (MULTILINGUAL, DEFAULT_MODEL))
    assert {stage: set(signals) for stage, signals in own.items()} == {s: set(w) for s, w in default.items()}


def test_a_model_without_an_export_loads_by_its_name():
    (embedding,) = load_embedder("intfloat/e5-small-v2", download=True).embed(["Orders are in PostgreSQL."])
    assert len(embedding.vector) == 384 and len(embedding.pieces)


def test_a_change_of_model_embeds_again_and_never_mixes_spaces(tmp_path):
    with closing(Library(tmp_path / "home")) as library:
        library.sessions(ANSWERS).embed()
    # From a folder. Its vectors are as long as the default's, so mixing them would raise no error.
    folder = str(tmp_path / "e5")
    LibraryEmbedder("intfloat/e5-small-v2", download=True)._model.save(folder)
    model = LibraryEmbedder(folder, download=False)
    with closing(Library(tmp_path / "home", model, folder)) as library:
        found = library.search("PostgreSQL")
        assert [(hit.text, hit.matched_via) for hit in found.results] == [(ANSWERS[0], "keyword")]
        assert "12 in scope" in found.warnings[0]
        library.embed()
        assert sum(topic.answer in library.texts(topic.question, limit=2) for topic in TOPICS[:12]) >= 10
    with closing(Library(tmp_path / "home", model, "the same model, moved")) as library:
        assert library.search("PostgreSQL").warnings == []


def test_a_mistyped_model_loses_no_vector_and_the_cross_encoder_reranks_and_judges(rig):
    CrossEncoder(judges.DEFAULT_CROSS_ENCODER, download=True)
    rig.unhurried()
    for answer in ANSWERS[:3]:
        rig.cli("remember", answer)
    rig.cli("drain")
    rig.stop()

    rig.configure(
        f'embedding_model = "{rig.root}/no/such/model"\nrerank_model = "{judges.DEFAULT_CROSS_ENCODER}"\n'
        'interject_judge = "cross-encoder"\ninterject_threshold = 1\ninterject_uncertain_band = 1'
    )
    eventually(lambda: "unavailable" in str(rig.cli("search", "orders")["warnings"]), 180)
    eventually(lambda: "rerank" in rig.cli("search", "orders", "--explain")["results"][0]["why"], 180)
    hits = rig.cli("search", "where are orders kept, pool or tokens?", "--explain")["results"]
    assert hits[0]["text"] == ANSWERS[0] and hits[0]["why"]["rerank"] > hits[1]["why"]["rerank"]
    assert (
        "rerank" not in rig.cli("search", "orders", "--explain", "--without", "rerank")["results"][0]["why"]
    )

    def verdict(prompt):
        reminder = rig.cli("interject", prompt)
        return reminder["reason"] != "judge_unavailable" and reminder

    approved = eventually(lambda: verdict("Where are the orders kept, and why?"), 180)
    assert approved["judge_used"] and ANSWERS[0] in approved["text"]
    assert eventually(lambda: verdict("Book tables for the wedding dinner"))["reason"] == "judge_declined"
    rig.stop()

    with closing(Library(rig.home)) as library:
        found = library.search(TOPICS[0].question, wing=None)
        assert (found.results[0].text, found.warnings) == (ANSWERS[0], [])
