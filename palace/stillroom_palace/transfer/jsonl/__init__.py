"""Writing a palace out as Markdown or JSON Lines, in forms that `mine` reads back."""
