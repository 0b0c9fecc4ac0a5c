"""Masking a happening, and with it the secrets that its session has shown before."""

from stillroom_events.masking import mask, mask_fields
from stillroom_events.masking.outputs import TARGET_FIELDS
from stillroom_events.masking.repeats import Fingerprints, without
from stillroom_events.wire.captures import Happening


def masked(happening: Happening, fingerprints: Fingerprints) -> Happening:
    found: set[str] = set()
    safe, speaker, target = Happening(**vars(happening)), happening.role, ""
    if happening.type == "tool":
        speaker, fields = "tool", mask_fields(happening.input, found)
        safe.input = fields
        if isinstance(fields, dict):
            target = next((fields[name] for name in TARGET_FIELDS if isinstance(fields.get(name), str)), "")
    safe.text = mask(happening.text, speaker, found, target)
    known = fingerprints.found_in("\n".join([*_strings(vars(safe)), *found]))
    fingerprints.add(found - known)
    if values := found | known:
        safe.text, safe.input = without(safe.text, values), _without(safe.input, values)
    return safe


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)
        ]
    return [value] if isinstance(value, str) else []


def _without(value: object, secrets: set[str]) -> object:
    if isinstance(value, dict):
        return {name: _without(item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [_without(item, secrets) for item in value]
    return without(value, secrets) if isinstance(value, str) else value
