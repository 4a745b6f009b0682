"""Scenarios that test the order of callbacks, and what Node printed for them."""
