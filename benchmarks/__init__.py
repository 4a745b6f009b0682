"""Measures class grading. `benchmarks/run` is the entry point."""
