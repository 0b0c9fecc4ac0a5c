"""Reads the coordination files, and hands a finished session to the curator."""

from stillroom_hooks.hosts.amplifier.coordinating import mount

__amplifier_module_type__ = "hook"
__all__ = ["mount"]
