"""`./lab bench`: experiments that measure servers, and judge nothing."""
