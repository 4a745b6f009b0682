"""From sources to programs."""
