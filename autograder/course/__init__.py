"""The course's files: its labs, their sources and starters, and what each edition has."""
