"""`scan` and what it found, as tables with the user's own ids."""
