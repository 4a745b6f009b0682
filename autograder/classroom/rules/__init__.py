"""The policy, and how it turns uploads and marks into grades."""
