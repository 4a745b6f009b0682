"""Grading on Gradescope: the bundle, and what runs in it."""
