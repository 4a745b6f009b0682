"""For maintainers: the means to test the grader itself. It needs reference/."""
