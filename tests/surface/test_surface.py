"""A program that follows the released docs keeps working."""

from tests.surface.surface import pinned, surface


def test_every_released_name_is_still_there():
    """To drop one on purpose, give its upgrade step in CHANGELOG.md and take it out of released.txt."""
    now = surface()
    gone = {group: names - now[group] if group in now else "all" for group, names in pinned().items()}
    assert {group: names for group, names in gone.items() if names} == {}
