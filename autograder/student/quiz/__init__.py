"""`./lab quiz`."""
