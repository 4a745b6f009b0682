"""The commands of instructors and maintainers. The student edition has none of this."""
