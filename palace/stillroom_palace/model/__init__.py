"""What the palace is made of: entries, passages, terms and quotations."""
