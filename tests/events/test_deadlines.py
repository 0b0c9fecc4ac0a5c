import runpy

from stillroom_events import deadlines


def test_each_wait_ends_within_the_one_around_it():
    shipped = runpy.run_path(deadlines.__file__)  # The fixtures stretch the module's own values.
    enqueue, judge, answer, cold_start, hook, host = (
        shipped[f"{name}_S"] for name in ("ENQUEUE", "JUDGE", "ANSWER", "COLD_START", "HOOK", "HOST")
    )
    assert enqueue < judge < answer < cold_start
    assert cold_start + answer + enqueue < hook < host
