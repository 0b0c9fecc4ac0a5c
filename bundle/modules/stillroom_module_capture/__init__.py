"""Files what a session says and does."""

from stillroom_hooks.hosts.amplifier.capturing import mount

__amplifier_module_type__ = "hook"
__all__ = ["mount"]
