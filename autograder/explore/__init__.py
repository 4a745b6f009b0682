"""Model-based testing: makes up sequences of steps, plays them, and shrinks one that fails."""
