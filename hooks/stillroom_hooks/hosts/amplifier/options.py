"""A module's `config` as Stillroom settings. The names of the MemPalace bundle work beside our own."""

from collections.abc import Mapping
from typing import Any

_RENAMED = {
    "token_budget": "briefing_tokens",
    "cooldown_turns": "interject_cooldown_turns",
    "max_inject_chars": "interject_max_chars",
    "prompt_enabled": "interject_on_prompt",
    "tool_pre_enabled": "interject_on_tool",
    "orc_enabled": "interject_on_completion",
}
# The worker's. A hook with a queue of its own would put jobs where no worker looks.
_NOT_A_HOOKS = ("queue", "redis_url")
# The default threshold on each scale: a cosine there, a confidence here.
_COSINE, _CONFIDENCE = 0.72, 0.4
_BAND_SCALE = 3


def as_settings(hook: str, config: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {**_RENAMED, "emit_events": f"{hook}_emit_events"}
    settings = {
        renamed.get(key, key): value
        for key, value in config.items()
        if value is not None and key not in _NOT_A_HOOKS
    }
    if "cosine_threshold" in settings:
        settings.setdefault("interject_threshold", _confidence(float(settings.pop("cosine_threshold"))))
    if "uncertain_band" in settings:
        band = min(1.0, float(settings.pop("uncertain_band")) * _BAND_SCALE)
        settings.setdefault("interject_uncertain_band", band)
    return settings


def _confidence(cosine: float) -> float:
    """Keep both ends and the default in place, so that stricter still means stricter."""
    if cosine <= _COSINE:
        return cosine / _COSINE * _CONFIDENCE
    return _CONFIDENCE + (cosine - _COSINE) / (1 - _COSINE) * (1 - _CONFIDENCE)
