"""Generated problems, for `./lab quiz` and `./lab exam`."""
