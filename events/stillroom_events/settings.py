"""Every setting, with its default and meaning. The reference page is generated from this model."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from stillroom_events.errors import StillroomError
from stillroom_events.home import Home, config
from stillroom_events.home.config import DEFAULTS
from stillroom_events.operations.base import Lowered, Role, first_problem

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OFF = "off"
Flag = Annotated[bool, BeforeValidator(config.as_flag)]
Listed = BeforeValidator(config.as_list)


def _checked_schedule(text: str) -> str:
    try:
        if text == OFF or (len(text.split()) == 5 and CronSim(text, datetime.now())):
            return text
        fault = "not five fields"
    except CronSimError as error:
        fault = str(error).lower()
    raise ValueError(f'{fault}; give cron text such as "30 3 * * *", or "off"')


Schedule = Annotated[str, Lowered, AfterValidator(_checked_schedule)]


class WorkerSettings(BaseModel):
    """Settings that hold for the life of a worker. It restarts when the file changes one."""

    model_config = ConfigDict(frozen=True)

    queue: Annotated[Literal["auto", "spool"], Lowered] = Field(
        "auto", description="`auto` uses Redis where there is one; `spool` never does."
    )
    redis_url: str = Field(
        "",
        pattern=r"^$|^(redis|rediss|unix)://",
        description="An existing Redis to use instead of a private one. Give each palace its own database.",
    )
    postgres_url: str = Field(
        "",
        repr=False,
        pattern=r"^$|^postgres(ql)?://",
        description="A PostgreSQL database through which to share. It needs the `postgres` extra.",
    )
    shared_wings: Annotated[tuple[str, ...], Listed] = Field(
        (), description="The wings to push whole, or `*` for all. Others send at most their new sessions."
    )
    chroma_url: str = Field(
        "",
        pattern=r"^$|^https?://[^\s@?#]+$",
        description="A Chroma server to keep the vector index in, instead of the palace's folder.",
    )
    embedders_only: Flag = Field(
        False, description="While embedders run, leave the embedding wholly to them."
    )
    embedding_model: str = Field(
        DEFAULT_MODEL,
        min_length=1,
        description="A hub name or a folder. A model without an ONNX export needs the `models` extra.",
    )
    rerank_model: str = Field(
        "", description="A cross-encoder that reranks searches. It needs the `models` extra."
    )
    interject_judge: str = Field(
        "",
        pattern=r"^$|^cross-encoder$|^https?://",
        description="Who decides uncertain reminders: `cross-encoder`, or the URL of an OpenAI-style chat endpoint.",
    )
    interject_judge_model: str = Field("", description="The judge's model, if not the default one.")
    interject_judge_key: str = Field("", description="The API key for the judge's endpoint.")
    embed_roles: Annotated[tuple[Annotated[Role, Lowered], ...], Listed] = Field(
        ("user", "note", "assistant", "tool", "file"), description="The roles whose text gets vectors."
    )
    events_keep_days: float = Field(30, gt=0, description="Event logs older than this are removed.")
    events_max_mb: float = Field(50, gt=0, description="Beyond this size, the oldest event logs go first.")
    garden_schedule: Schedule = Field("30 3 * * *", description="When the garden runs: cron text, or `off`.")
    decay_schedule: Schedule = Field("0 3 * * *", description="When `decay` runs.")
    check_schedule: Schedule = Field("0 4 * * *", description="When the contradiction check runs.")
    discover_schedule: Schedule = Field(OFF, description="When `mine --discover` runs by itself.")

    def schedules(self) -> dict[str, str]:
        upkeep = {"garden": self.garden_schedule, "decay": self.decay_schedule, "check": self.check_schedule}
        return upkeep if self.discover_schedule == OFF else {**upkeep, "discover": self.discover_schedule}


class ServerSettings(BaseModel):
    """Settings of `stillroom serve`. No caller can override them, and no job carries them."""

    model_config = ConfigDict(frozen=True)

    api_key: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]*$")] = Field(
        "",
        repr=False,
        description="The key that `serve` takes, by default a generated one.",
    )
    http_hosts: Annotated[tuple[str, ...], Listed] = Field(
        (), description="The names that the server answers to, besides loopback's and its own address."
    )
    http_folders: Annotated[tuple[str, ...], Listed] = Field(
        (), description="The folders that HTTP callers may mine, export to, or name as a project."
    )
    http_max_body_mb: float = Field(8, gt=0, le=30, description="The largest request that the server takes.")


class Settings(ServerSettings, WorkerSettings):
    """All settings. Those declared here can differ from one call or hook to the next."""

    exclude: Annotated[tuple[str, ...], Listed] = Field(
        (),
        description="Folders, or glob patterns for them, in which sessions are not recorded, briefed or reminded.",
    )
    paused: Flag = Field(
        DEFAULTS["paused"], description="Record nothing. As a variable, it pauses one session."
    )
    file_chunk_chars: int = Field(800, ge=100, le=4000, description="The longest drawer of a project file.")
    file_chunk_min_chars: int = Field(
        200, ge=0, description="A file's shorter sections are joined to the next."
    )
    briefing_tokens: int = Field(
        DEFAULTS["briefing_tokens"], ge=0, description="The most tokens in a briefing; 0 turns it off."
    )
    briefing_importance_weight: float = Field(
        1.0, ge=0, description="How much importance counts in a briefing; 0 is off."
    )
    setup_if_missing: Flag = Field(
        DEFAULTS["setup_if_missing"],
        description="Create the coordination files when a session starts in a git repository without them.",
    )
    handoff_on_end: Flag = Field(
        DEFAULTS["handoff_on_end"],
        description="Update HANDOFF.md and PROVENANCE.md, where they exist, when a session ends.",
    )
    interject_on_prompt: Flag = Field(
        DEFAULTS["interject_on_prompt"], description="Remind when the user submits a prompt."
    )
    interject_on_tool: Flag = Field(
        DEFAULTS["interject_on_tool"], description="Remind of what is known about a file or command in use."
    )
    interject_on_completion: Flag = Field(
        DEFAULTS["interject_on_completion"], description="Remind when the agent ends a turn. It costs a turn."
    )
    interject_threshold: float = Field(0.4, ge=0, le=1, description="The confidence that a reminder needs.")
    interject_uncertain_band: float = Field(
        0.3, ge=0, le=1, description="How far below that a judge is asked."
    )
    interject_cooldown_turns: int = Field(0, ge=0, description="Prompts to stay silent for after a reminder.")
    interject_max_chars: int = Field(800, ge=100, le=8000, description="The most quoted text in a reminder.")
    curator_delegated: Flag = Field(
        DEFAULTS["curator_delegated"],
        description="Have the host run the curator agent by itself. It costs model calls.",
    )
    emit_events: Flag = Field(DEFAULTS["emit_events"], description="Write the event log.")
    capture_emit_events: Flag = Field(True, description="Write the capture hook's events.")
    briefing_emit_events: Flag = Field(True, description="Write the briefing hook's events.")
    interject_emit_events: Flag = Field(True, description="Write the reminders' events.")
    coordination_emit_events: Flag = Field(
        True, description="Write the events about coordination files and the curator."
    )

    def emits(self, hook: str) -> bool:
        return self.emit_events and getattr(self, f"{hook}_emit_events", True)

    def overridden(self, overrides: Mapping[str, Any]) -> "Settings":
        """Apply one caller's overrides to the settings that can differ between calls."""
        own = {key: value for key, value in overrides.items() if key in PER_CALL}
        return parse({**self.model_dump(), **own}) if own else self

    def differences(self, other: "Settings") -> list[str]:
        """Name the settings that a worker would have to restart for."""
        return [key for key in WorkerSettings.model_fields if getattr(self, key) != getattr(other, key)]


PER_CALL = frozenset(Settings.model_fields) - {*WorkerSettings.model_fields, *ServerSettings.model_fields}


def parse(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(config.in_effect(values))
    except ValidationError as error:
        raise StillroomError(f"bad setting {first_problem(error)}") from None


def for_worker(home: Home) -> Settings:
    """Load settings, leaving out per-call variables: they belong to whoever happened to start the worker."""
    lasting = {key: value for key, value in config.from_environment().items() if key not in PER_CALL}
    return parse({**config.from_file(home), **lasting})


def for_server(home: Home) -> ServerSettings:
    return parse({**config.from_file(home), **config.from_environment()})


def unknown_keys(home: Home) -> list[str]:
    values = config.from_file(home)
    # These have a notice of their own.
    retired = {"server_url", "server_ca"} if values.get("server_url") else set()
    return sorted(set(values) - set(Settings.model_fields) - retired)
