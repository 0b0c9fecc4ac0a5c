"""Code, Markdown and text in a project."""
