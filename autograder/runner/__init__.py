"""Runs a lab's checks on its programs, under pytest."""
