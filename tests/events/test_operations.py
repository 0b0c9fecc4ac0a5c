"""An operation is declared once, and everything that serves it agrees with the declaration."""

import re

import pytest

from stillroom.cli import commands, parser
from stillroom.local import handlers as local
from stillroom.mcp.tools import TOOLS
from stillroom.render import renderer
from stillroom.render.text import RENDERERS
from stillroom_events.operations import OPERATIONS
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
def test_the_overview_names_every_command_once_and_fits_a_screen(words, capsys):
    code, text = explained(capsys, *words)
    everyday, by_topic = text.split("All commands:")
    listed = re.findall(r"(?<= )[a-z][a-z-]+", by_topic)
    assert code == 0 and sorted(listed) == sorted([*OPERATIONS, *parser.FOREGROUND_COMMANDS])
    assert {"install", "search"} <= set(re.findall(r"^  ([a-z-]+)", everyday, re.M)) <= set(listed)
    assert len(text.splitlines()) <= 40 and max(map(len, text.splitlines())) < 80


def test_help_with_a_command_explains_that_command(capsys):
    assert explained(capsys, "help", "search") == explained(capsys, "search", "--help")


@pytest.mark.parametrize("words", [["serach"], ["help", "serach"]])
def test_a_mistyped_command_is_told_the_nearest(words, capsys):
    code, text = explained(capsys, *words)
    assert code == 2 and "did you mean `search`?" in text


@pytest.mark.parametrize(
    ("words", "query"),
    [(["two", "words"], "two words"), (["--no-verify"], "--no-verify"), (["--", "--all"], "--all")],
)
def test_a_query_is_text_however_it_looks(words, query):
    assert parser.parse(["search", *words], commands.derive()) == ("search", {"query": query, "json": False})
