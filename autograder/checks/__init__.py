"""The scenarios that labs share. Importing this package registers them."""

from autograder.checks import echo, faults, leaks, limits, model, pressure, resets, scaling

__all__ = ["echo", "faults", "leaks", "limits", "model", "pressure", "resets", "scaling"]
