"""Head-turn challenges: their `rules`, their `records` in the database, and the `flow`."""
