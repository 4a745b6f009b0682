"""Measures the reference loop beside libuv. `benchmarks/run` is the entry point."""
