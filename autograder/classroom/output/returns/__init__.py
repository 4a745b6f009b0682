"""Feedback in the forms in which Canvas and Moodle take it back, for a whole class at once."""
