"""Whose each part of a download is."""
