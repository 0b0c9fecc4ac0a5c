"""Whether a session is reminded of something, and if it is not, why."""

from collections.abc import Callable
from dataclasses import dataclass

from stillroom_events.operations.recall import Reminder
from stillroom_events.settings import Settings
from stillroom_palace.index.embedding import Embedder
from stillroom_palace.knowledge.calls.gone_files import GoneFiles
from stillroom_palace.knowledge.lessons import reminding, standing
from stillroom_palace.model.entries import storable
from stillroom_palace.palace import Palace
from stillroom_palace.recall.reminders import by_name, by_topic, last_task
from stillroom_palace.recall.reminders.memories import InContext, Recollection, Silence, reminder_text

# Given a prompt and the memories: whether they help, or None if there was no verdict in time.
Judge = Callable[[str, str], bool | None]


@dataclass(frozen=True)
class Occasion:
    trigger: str
    # The prompt, the tool's path or command, or the agent's last message.
    text: str
    wing: str | None
    # None for a fork whose transcript has yet to show what it copied.
    known: InContext | None
    cooling_down: bool = False
    # False for what a host sends as a prompt in its own name, such as a task's report.
    by_user: bool = True


def remind(
    palace: Palace,
    occasion: Occasion,
    settings: Settings,
    embedder: Embedder | None,
    judge: Judge | None = None,
) -> Reminder:
    if occasion.trigger == "prompt_submit" and not occasion.by_user:
        return Reminder(reason="not_a_prompt")
    if occasion.cooling_down:
        return Reminder(reason="cooldown")
    if (wing := occasion.wing) is None:
        return Reminder(reason="no_match")
    if (known := occasion.known) is None:
        return Reminder(reason="fork_unread")
    text, room = occasion.text, settings.interject_max_chars
    if occasion.trigger == "tool_pre":
        return _weighed(palace, by_name.recollect(palace, wing, text, known, room), text, settings, judge)
    # What recurred is surer than what is merely on the same topic.
    if occasion.trigger == "prompt_submit" and (lesson := _lesson(palace, wing, text, known, embedder)):
        return lesson
    reminder = _weighed(
        palace, by_topic.recollect(palace, wing, text, known, room, embedder), text, settings, judge
    )
    if occasion.trigger == "prompt_submit" and not reminder.text and reminder.reason != "already_in_context":
        with palace.database.reading() as db:
            taken_up = last_task.recollect(palace, db, wing, storable(text), known, room)
        if taken_up:
            return _weighed(palace, taken_up, text, settings, None)
    if reminder.reason == "below_threshold" and embedder is None:
        reminder.reason = "no_embedding"
    return reminder


def _lesson(
    palace: Palace, wing: str, prompt: str, known: InContext, embedder: Embedder | None
) -> Reminder | None:
    with palace.database.reading() as db:
        advice = reminding.for_prompt(db, wing, prompt, embedder, known.session_id)
    if advice is None:
        return None
    ids = list(advice.drawer_ids)
    if set(ids) <= set(known.shown):
        return Reminder(reason="already_in_context", candidate_ids=ids)
    if advice.lesson and known.session_id:
        standing.note_told(palace, [advice.lesson], known.session_id)
    return Reminder(text=advice.text, memory_ids=ids, candidate_ids=ids)


def _weighed(
    palace: Palace, found: Recollection | Silence, text: str, settings: Settings, judge: Judge | None
) -> Reminder:
    if isinstance(found, str):
        return Reminder(reason=found)
    reminder = Reminder(top_score=round(found.confidence, 3), candidate_ids=found.candidate_ids)
    shortfall = settings.interject_threshold - found.confidence
    if shortfall > (settings.interject_uncertain_band if judge else 0):
        reminder.reason = "below_threshold"
    elif not found.memories:
        reminder.reason = "already_in_context"
    elif shortfall > 0 and judge:
        reminder.judge_used = True
        verdict = judge(storable(text)[:2000], "\n".join(memory.text for memory in found.memories))
        reminder.reason = {True: None, False: "judge_declined", None: "judge_unavailable"}[verdict]
    if reminder.reason is None:
        with palace.database.reading() as db:
            reminder.text = reminder_text(list(map(GoneFiles(db).noted, found.memories)))
        reminder.memory_ids = [memory.drawer_id for memory in found.memories]
    return reminder
