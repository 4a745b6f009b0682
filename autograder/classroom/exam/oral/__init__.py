"""The oral check: lines of a student's own code, and what goes wrong without each."""
