"""Getting things back: search, reminders, the briefing and browsing."""
