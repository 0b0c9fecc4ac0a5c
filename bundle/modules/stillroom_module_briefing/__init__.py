"""Briefs a session at its first prompt."""

from stillroom_hooks.hosts.amplifier.recalling import mount_briefing as mount

__amplifier_module_type__ = "hook"
__all__ = ["mount"]
