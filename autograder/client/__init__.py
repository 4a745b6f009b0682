"""The client of `./lab client`: its scripts, its connections, and what it can see of a server."""
