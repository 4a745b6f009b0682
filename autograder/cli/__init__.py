"""The command line of `./lab`: its arguments, and nothing else."""
