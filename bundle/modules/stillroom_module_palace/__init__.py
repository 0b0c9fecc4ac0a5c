"""The palace tool."""

from stillroom.amplifier.tool import mount

__amplifier_module_type__ = "tool"
__all__ = ["mount"]
