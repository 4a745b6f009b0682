"""`./lab term`: from the grading folders of a term's labs to each student's total."""
