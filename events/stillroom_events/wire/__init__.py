"""What goes between processes: jobs, calls, and text for a model."""
