"""From one student's source files to a mark, in a sandbox."""
