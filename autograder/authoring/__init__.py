"""The commands of the course's maintainers and lecturers. They need reference/."""
