"""Reminds a session of what bears on a prompt, a file or an error."""

from stillroom_hooks.hosts.amplifier.recalling import mount_interject as mount

__amplifier_module_type__ = "hook"
__all__ = ["mount"]
