"""Written answers: laying them out for marking, and taking the marks back."""
