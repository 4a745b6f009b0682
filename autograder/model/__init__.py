"""The data that every layer shares: a lab, a check, a verdict, a score."""
