"""Grades a class: intake finds the work, marking scores it, and books report it."""
