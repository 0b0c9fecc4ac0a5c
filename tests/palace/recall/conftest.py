from contextlib import closing

import pytest

from tests.palace.recall import corpus
from tests.palace.recall.library import Library, assistant, output


@pytest.fixture
def library(tmp_path):
    with closing(Library(tmp_path)) as made:
        yield made


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The invented corpus with its vectors. Tests only read it."""
    with closing(Library(tmp_path_factory.mktemp("shop"))) as made:
        for topic in corpus.TOPICS:
            made.session(
                topic.request,
                assistant(f"I will look into this: {topic.request}"),
                output(f"$ git log --oneline -1\n4f2a91c {topic.distractor}"),
                assistant(f"{corpus.OPENING} {topic.answer} {corpus.CLOSING}"),
            )
            made.session(topic.distractor, assistant("That is done, and the checks pass."))
        yield made.embed()
