"""Keeps students' code from the rest of the machine. See docs/sandbox.md."""
