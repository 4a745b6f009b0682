"""Maintainers' measurements. `benchmarks/run` is the entry point."""
