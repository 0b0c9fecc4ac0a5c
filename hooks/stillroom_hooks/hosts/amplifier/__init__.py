"""The Amplifier adapter. Unlike a hook command it lives in the host's process, on the host's event loop."""
