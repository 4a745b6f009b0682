"""The commands that a student works with."""
