"""Dates and times in any language."""
