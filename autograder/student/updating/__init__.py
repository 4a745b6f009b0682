"""`./lab update`: brings a new edition into a folder that has work in it."""
