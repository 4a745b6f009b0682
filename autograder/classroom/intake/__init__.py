"""From a download to each student's source files. Nothing here runs or unpacks anything."""
