"""One adapter a host: its payloads in, its replies out."""
