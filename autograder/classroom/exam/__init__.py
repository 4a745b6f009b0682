"""`./lab exam`: a paper for each student, and the keys."""
