"""Takes the figures of the slides and of docs/costs.md from one stored run of `./lab bench`."""
