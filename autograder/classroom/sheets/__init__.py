"""The instructor's tables: rosters, gradebooks, times and groups."""
