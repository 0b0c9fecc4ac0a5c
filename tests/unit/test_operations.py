"""An operation is declared once, and everything that serves it agrees with the declaration."""

import pytest

from stillroom import client, local
from stillroom.cli import commands, parser
from stillroom.cli.render import renderer
from stillroom_events.operations import OPERATIONS
from stillroom_workers.handlers.call import HANDLERS


def test_every_operation_has_a_handler_where_it_runs_and_a_renderer():
    declared_local = {name for name, operation in OPERATIONS.items() if operation.local}
    assert client.LOCAL_OPERATIONS == declared_local == {*local.HANDLERS, *local.ASKING}
    assert set(HANDLERS) == set(OPERATIONS) - declared_local
    for name, command in commands.derive().items():
        assert callable(renderer(command["area"], name))


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_command_has_help_and_takes_json(name, capsys):
    with pytest.raises(SystemExit) as exit:
        parser.parse([name, "--help"], commands.derive())
    assert exit.value.code == 0 and "--json" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "query"),
    [(["two", "words"], "two words"), (["--no-verify"], "--no-verify"), (["--", "--all"], "--all")],
)
def test_a_query_is_text_however_it_looks(words, query):
    assert parser.parse(["search", *words], commands.derive()) == ("search", {"query": query, "json": False})
