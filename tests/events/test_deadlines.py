from stillroom_events import deadlines


def test_each_wait_ends_within_the_one_around_it():
    assert deadlines.ENQUEUE_S < deadlines.JUDGE_S < deadlines.ANSWER_S < deadlines.COLD_START_S
    briefing = deadlines.COLD_START_S + deadlines.ANSWER_S
    assert briefing + deadlines.ENQUEUE_S < deadlines.HOOK_S < deadlines.HOST_S
