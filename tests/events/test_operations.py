"""An operation is declared once, and everything that serves it agrees with the declaration."""

import re
from typing import get_args

import pytest

from stillroom.cli import commands, parser
from stillroom.local import handlers as local
from stillroom.mcp.tools import TOOLS
from stillroom.render import renderer
from stillroom.render.text import RENDERERS
from stillroom_events.operations import OPERATIONS
from stillroom_events.operations.base import Topic
from stillroom_workers.writer.handlers.call import HANDLERS


def test_every_operation_has_a_handler_where_it_runs_and_a_renderer():
    declared_local = {name for name, operation in OPERATIONS.items() if operation.local}
    assert declared_local == {name for name in local.HANDLERS if callable(local.handler(name))}
    assert set(HANDLERS) == set(OPERATIONS) - declared_local
    assert {name for name in OPERATIONS if renderer(name)} == set(RENDERERS)


def test_what_is_offered_over_mcp_is_in_a_tool():
    offered = {name for name, one in OPERATIONS.items() if one.for_agents and one.for_agents.mcp_tool}
    assert offered == {name for tool in TOOLS for name in tool.offers}


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_command_has_help_and_takes_json(name, capsys):
    with pytest.raises(SystemExit) as exit:
        parser.parse([name, "--help"], commands.derive())
    assert exit.value.code == 0 and "--json" in capsys.readouterr().out


def explained(capsys, *words):
    with pytest.raises(SystemExit) as exit:
        parser.parse(list(words), commands.derive())
    return exit.value.code, "".join(capsys.readouterr())


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"]])
def test_help_shows_eight_commands_and_fits_a_small_screen(words, capsys):
    code, text = explained(capsys, *words)
    assert code == 0
    assert (
        listed(text.partition("More:")[0])
        == "install search history lessons remember forget ui doctor".split()
    )
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) < 80


def listed(text):
    return re.findall(r"^  ([a-z-]+)", text, re.M)


def test_every_command_is_under_one_topic_and_under_all(capsys):
    first_screen = explained(capsys, "--help")[1]
    under_topics = []
    for topic in get_args(Topic):
        code, text = explained(capsys, "help", topic.lower())
        assert code == 0 and text.startswith(f"{topic}:") and topic.lower() in first_screen
        under_topics += listed(text)
    everything = explained(capsys, "help", "all")[1]
    assert listed(everything) == under_topics and max(map(len, everything.splitlines())) < 80
    assert sorted(under_topics) == sorted([*OPERATIONS, *parser.OTHER_COMMANDS])


def test_help_with_a_command_explains_that_command(capsys):
    assert explained(capsys, "help", "search") == explained(capsys, "search", "--help")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("serach", "search"),
        ("help serach", "search"),
        ("SEARCH", "search"),
        ("hlep", "help"),
        ("help setup", "help set-up"),
        ("graph", "help graph"),
        ("search pool --limt 3", "--limit"),
    ],
)
def test_a_mistyped_command_topic_or_flag_is_told_the_nearest(line, meant, capsys):
    code, text = explained(capsys, *line.split())
    assert code == 2 and f"did you mean `{meant}`?" in text


@pytest.mark.parametrize(
    ("words", "query"),
    [(["two", "words"], "two words"), (["--no-verify"], "--no-verify"), (["--", "--all"], "--all")],
)
def test_a_query_is_text_however_it_looks(words, query):
    assert parser.parse(["search", *words], commands.derive()) == ("search", {"query": query, "json": False})
