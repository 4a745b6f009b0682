"""`./lab trace`: one run of the student's loop or server, as a page to step through."""
