"""The instructor's files: rosters, policies and gradebooks in; grades and reports out."""
