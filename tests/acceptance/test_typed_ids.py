"""Commands take ids as they print them, and tell the time on the caller's clock."""

import pytest


@pytest.fixture(scope="module")
def rig(module_rig):
    for session in ("Alpha-one", "alpha-two", "s1", "s10"):
        transcript = module_rig.transcript(session)
        transcript.user(f"We decided to use PostgreSQL for {session}.", at="2026-03-14T23:30:00Z")
        module_rig.cli("mine", transcript.path)
    return module_rig


def printed(rig, *words, **options):
    return rig.run("stillroom", *words, **options).stdout.decode()


def drawer_of(rig, session):
    return rig.cli("drawers", "--session", session)["drawers"][0]["drawer_id"]


def test_a_drawer_goes_by_any_spelling_of_its_id(rig):
    whole = drawer_of(rig, "ALPHA-O")
    for typed in (f"[{whole}]", f"drawer:{whole[:7]}", whole[:7].upper()):
        assert rig.cli("get", typed)["drawer"]["drawer_id"] == whole
    assert rig.cli("pin", whole[:7])["drawer_id"] == whole
    assert whole in rig.error("get", whole[:6] + "zz")


def test_an_ambiguous_or_unknown_session_is_an_error(rig):
    assert "Alpha-one, alpha-two" in rig.error("recap", "alpha")
    assert "Alpha-one, alpha-two" in rig.error("forget", "--session", "alpha", "--yes")
    assert "there is no session 'beta'" in rig.error("recap", "beta")


@pytest.mark.parametrize(
    ("command", "field"), [(["search", "PostgreSQL"], "results"), (["drawers"], "drawers")]
)
def test_a_filter_for_an_unknown_session_matches_nothing_and_warns(rig, command, field):
    result = rig.cli(*command, "--session", "alpha-three")
    assert result[field] == []
    assert "there is no session 'alpha-three'; did you mean Alpha-one or alpha-two?" in result["warnings"]


def test_recap_finds_a_session_from_outside_its_project(rig, tmp_path):
    [asked] = rig.cli("recap", "alpha-t", "--project", tmp_path)["asked"]
    assert "alpha-two" in asked
    assert repr(rig.project.name) in rig.cli("recap", "alpha-t", "--wing", "another")["warnings"][0]


def test_the_preview_of_forget_shows_what_was_meant(rig):
    whole = drawer_of(rig, "alpha-two")
    assert "Session: alpha-two" in printed(rig, "forget", "--session", "alpha-t")
    assert f"Named: [{whole}]" in printed(rig, "forget", whole[:6])


def test_forgetting_a_session_twice_spares_one_whose_id_it_begins(rig):
    assert [rig.cli("forget", "--session", "s1", "--yes")["drawers"] for _ in range(2)] == [1, 0]
    assert rig.cli("drawers", "--session", "s10")["total"] == 1


def test_a_turn_has_one_time_everywhere_whatever_zone_the_worker_has(rig):
    for command in (["wake-up"], ["search", "PostgreSQL"]):
        assert "2026-03-15 08:30 JST" in printed(rig, *command, env={"TZ": "Asia/Tokyo"})
