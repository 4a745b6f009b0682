"""Finds submissions that are unusually alike. It is evidence for a person, and changes no grade."""
